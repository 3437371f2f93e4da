package duck

import (
	"strings"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

func distinctWord(a *query.Aggregate) string {
	if a.Distinct {
		return "DISTINCT "
	}
	return ""
}

// exactSum prints the sum of the operand of a SUM or an AVG. Each addend is rounded to its type first.
func (p *Printer) exactSum(a *query.Aggregate) number {
	const mostRows = 19 // digits
	t := a.Args[0].Type()
	sum := number{sql: "sum(" + distinctWord(a) + p.Value(a.Args[0]) + ")", storage: "HUGEINT", scale: t.Scale}
	if t.Kind == query.KindDecimal {
		sum.storage = decimalStorage(query.MaxDigits, t.Scale)
	}
	sum.whole = min(t.WholeDigits()+mostRows, query.MaxDigits-t.Scale)
	return sum
}

func (p *Printer) aggregateValue(a *query.Aggregate) string {
	if len(a.Args) == 0 {
		return "count(*)"
	}
	if a.Func == query.AggGroupConcat {
		return p.groupConcat(a)
	}
	operand, t := p.Value(a.Args[0]), a.Args[0].Type()
	switch a.Func {
	case query.AggCount:
		if a.Distinct {
			return "count(DISTINCT " + p.distinctKey(a.Args) + ")"
		}
		return "count(" + operand + ")"
	case query.AggSum, query.AggAvg:
		return a.Func + "(" + distinctWord(a) + operand + ")"
	case query.AggMin, query.AggMax:
		if t.IsCollated() {
			return "arg_" + a.Func + "(" + operand + ", " + SortKey(operand, t) + ")"
		}
		return a.Func + "(" + operand + ")"
	case query.AggVarPop, query.AggVarSamp, query.AggStddevPop, query.AggStddevSamp, query.AggDeviations, query.AggMergeDeviations:
		return p.spreadValue(a)
	case query.AggBitAnd, query.AggBitOr, query.AggBitXor:
		return a.Func + "(" + operand + ")"
	case query.AggAnyValue:
		return "first(" + operand + ")"
	}
	return p.fail(sqlerr.Unsupported("the aggregate function %s", a.Func))
}

// whenEmpty gives an aggregate or a window function MySQL's value for no rows, where DuckDB's is NULL.
func whenEmpty(function, sql string) string {
	switch function {
	case query.AggBitAnd:
		return "coalesce(" + sql + ", ~ CAST(0 AS UBIGINT))"
	case query.AggBitOr, query.AggBitXor:
		return "coalesce(" + sql + ", CAST(0 AS UBIGINT))"
	}
	return sql
}

// distinctKey is NULL when any of exprs is.
func (p *Printer) distinctKey(exprs []query.Expr) string {
	keys := printEach(exprs, func(e query.Expr) string { return EqualityKey(p.Value(e), e.Type()) })
	if len(keys) == 1 {
		return keys[0]
	}
	return share(keys, func(names []string) string {
		return "CASE WHEN " + strings.Join(names, " IS NOT NULL AND ") + " IS NOT NULL THEN row(" + strings.Join(names, ", ") + ") END"
	})
}

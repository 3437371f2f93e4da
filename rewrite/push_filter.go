package rewrite

// A condition on the group keys of a derived table is repeated inside it, where a filtered view can meet it.
//
//	view:   SELECT day, SUM(x) FROM sales WHERE day >= '2024-01-01' GROUP BY day
//	before: SELECT * FROM (SELECT day, SUM(x) FROM sales GROUP BY day) AS d WHERE day >= '2024-01-01'
//	after:  SELECT * FROM (SELECT day, SUM(x) FROM sales WHERE day >= '2024-01-01' GROUP BY day) AS d WHERE day >= '2024-01-01'
//
// The condition must keep or drop whole groups, so it may not tell apart two spellings that are grouped together.

import (
	"slices"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/star"
)

func pushFilters(block *query.Select) *query.Select {
	pushed := *block
	pushed.From = pushInto(block.From, query.Conjuncts(block.Where))
	return &pushed
}

// pushInto repeats conditions, which the rows of from that count all meet, inside its derived tables.
func pushInto(from query.Relation, conditions []query.Expr) query.Relation {
	switch from := from.(type) {
	case *query.Join:
		join, on := *from, query.Conjuncts(from.On)
		if from.Outer {
			join.Left, join.Right = pushInto(from.Left, conditions), pushInto(from.Right, on)
		} else {
			all := slices.Concat(conditions, on)
			join.Left, join.Right = pushInto(from.Left, all), pushInto(from.Right, all)
		}
		return &join
	case *query.Derived:
		derived := *from
		for _, condition := range conditions {
			if !query.HasSubquery(condition) && len(query.Columns(condition)) > 0 && star.DependsOnly(condition, star.ColumnOf(from)) {
				derived.Query = filtered(derived.Query, condition)
			}
		}
		return &derived
	}
	return from
}

// filtered returns q with a condition on its columns applied before each grouping that allows it.
func filtered(q query.Query, condition query.Expr) query.Query {
	switch q := q.(type) {
	case *query.SetOp:
		if q.Kind == query.Union && q.All {
			set := *q
			set.Inputs = lo.Map(q.Inputs, func(input query.Query, _ int) query.Query { return filtered(input, condition) })
			return &set
		}
	case *query.Select:
		block := *groupDistinct(q)
		inner := beforeOutputs(&block, condition)
		if inner == nil {
			return q
		}
		if block.From = pushInto(block.From, []query.Expr{inner}); block.Grouped {
			block.Where = query.And(block.Where, inner)
		}
		return &block
	}
	return q
}

// beforeOutputs returns a condition on the outputs of block as one on its FROM, or nil if that could change other rows.
func beforeOutputs(block *query.Select, condition query.Expr) query.Expr {
	if block.Limit != nil || block.Rollup || block.Distinct || block.HasWindow() || block.Grouped && !ignoresSpelling(condition) {
		return nil
	}
	own := star.ColumnOf(block.From)
	for _, column := range query.Columns(condition) {
		e := block.Outputs[column.Index].Expr
		if _, plain := e.(*query.Column); block.Grouped && query.IndexOf(block.GroupBy, e) < 0 || !block.Grouped && !plain ||
			query.HasSubquery(e) || !star.DependsOnly(e, own) || !star.KeepsInStore(e, block.From) {
			return nil
		}
	}
	return query.Rewrite(condition, func(e query.Expr) query.Expr {
		if column, ok := e.(*query.Column); ok {
			return block.Outputs[column.Index].Expr
		}
		return nil
	})
}

// ignoresSpelling reports whether e reads collated columns only to compare them under their own collation.
func ignoresSpelling(e query.Expr) bool {
	call, ok := e.(*query.Call)
	if !ok {
		_, isColumn := e.(*query.Column)
		return !isColumn || !e.Type().IsCollated()
	}
	compares := slices.Contains([]string{
		query.FuncEqual, query.FuncNullSafe, query.FuncNotEqual, query.FuncLess, query.FuncLessEqual,
		query.FuncGreater, query.FuncGreaterEqual, query.FuncIn, query.FuncIsNull,
	}, call.Func)
	return lo.EveryBy(call.Args, func(arg query.Expr) bool {
		_, isColumn := arg.(*query.Column)
		return compares && isColumn || ignoresSpelling(arg)
	})
}

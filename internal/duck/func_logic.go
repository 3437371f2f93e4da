package duck

import (
	"strings"

	"github.com/starfold/starfold/internal/query"
)

func logicTranslations() map[string]translation {
	connective := translation{condition: func(p *Printer, c *query.Call) string {
		return strings.Join(printEach(c.Args, p.Condition), " "+strings.ToUpper(c.Func)+" ")
	}}
	test := func(format string) translation {
		return translation{condition: func(p *Printer, c *query.Call) string { return fill(format, printEach(c.Args, p.Condition)...) }}
	}
	return map[string]translation{
		query.FuncAnd:    connective,
		query.FuncOr:     connective,
		query.FuncNot:    test("NOT $1"),
		"xor":            test("$1 <> $2"),
		"istrue":         test("$1 IS TRUE"),
		"isfalse":        test("$1 IS FALSE"),
		query.FuncIsNull: {condition: func(p *Printer, c *query.Call) string { return p.Value(c.Args[0]) + " IS NULL" }},
		query.FuncCase:   choice(caseBranches, printCase),
		query.FuncCoalesce: choice(allOperands, func(_ *Printer, _ *query.Call, values []string) string {
			return "coalesce(" + strings.Join(values, ", ") + ")"
		}),
		"nullif":  {value: printNullIf, exact: printExactNullIf},
		"collate": {value: func(p *Printer, c *query.Call) string { return p.Value(c.Args[0]) }},
	}
}

// choice translates a function whose result is one of its branches, which reach pick in one DuckDB type.
func choice(branches func(*query.Call) []query.Expr, pick func(*Printer, *query.Call, []string) string) translation {
	return translation{
		value: func(p *Printer, c *query.Call) string { return pick(p, c, p.operands(branches(c))) },
		exact: func(p *Printer, c *query.Call) number {
			values, common := p.sameNumbers(branches(c), c.T)
			return common.named(pick(p, c, values))
		},
	}
}

func allOperands(c *query.Call) []query.Expr { return c.Args }

func caseBranches(c *query.Call) []query.Expr { return query.CaseValues(c.Args) }

func printCase(p *Printer, c *query.Call, values []string) string {
	var sql strings.Builder
	sql.WriteString("CASE")
	for i, value := range values[:len(values)-1] {
		sql.WriteString(" WHEN " + p.Condition(c.Args[2*i]) + " THEN " + value)
	}
	return sql.String() + " ELSE " + values[len(values)-1] + " END"
}

func printNullIf(p *Printer, c *query.Call) string {
	return nullIfEqual(p.Value(c.Args[0]), p.Value(c.Args[1]), c.T)
}

func printExactNullIf(p *Printer, c *query.Call) number {
	n := p.exact(c.Args[0])
	return n.named(nullIfEqual(n.sql, p.comparand(c.Args[1]), c.T))
}

func nullIfEqual(a, b string, t query.Type) string {
	return share([]string{a, b}, func(names []string) string {
		return fill("CASE WHEN $1 = $2 THEN NULL ELSE $3 END", EqualityKey(names[0], t), EqualityKey(names[1], t), names[0])
	})
}

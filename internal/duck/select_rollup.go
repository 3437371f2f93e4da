package duck

import (
	"slices"
	"strconv"
	"strings"

	"github.com/starfold/starfold/internal/query"
)

// rollup prints a block WITH ROLLUP as three. The first gives each key a column of its own, so that no key is taken
// for another or for an aggregate's argument, and groups by bytes if it can. The second rolls up, and the third works
// out the expressions.
func (g *grouping) rollup(keys []query.Expr, rows string) string {
	inner, totals := &layer{name: g.p.layerName(), values: g.p.operands(keys)}, &layer{name: g.p.layerName(), values: []string{"count(*)"}}
	var byteKeys []string
	column := func(i int) string { return inner.name + "." + ColumnName(i) }
	groupKeys := make([]string, len(keys))
	for i, key := range keys {
		byteKeys, groupKeys[i] = append(byteKeys, strconv.Itoa(i+1)), EqualityKey(column(i), key.Type())
	}
	merges := !slices.ContainsFunc(g.aggregates, cannotMerge)
	argument := func(e query.Expr) string {
		value := g.p.Value(e)
		name := inner.column(value)
		if position := strconv.Itoa(slices.Index(inner.values, value) + 1); !slices.Contains(byteKeys, position) {
			byteKeys = append(byteKeys, position)
		}
		return name
	}
	isTotal := func(i int) string { return "grouping(" + groupKeys[i] + ")" }
	keyValue := func(i int) string {
		if isCollatedExpr(keys[i]) {
			return "CASE WHEN " + isTotal(i) + " = 0 THEN any_value(" + column(i) + ") END"
		}
		return column(i)
	}
	g.printLeaves(func(e query.Expr) string {
		switch e := e.(type) {
		case *query.RollupKey:
			return totals.column(keyValue(e.Index))
		case *query.Aggregate:
			if merges {
				return totals.column(g.merged(e, inner, argument))
			}
			return totals.column(g.overArguments(e, argument))
		case *query.Call:
			if e.Func == query.FuncGrouping {
				bits := "0"
				for _, arg := range e.Args {
					bits = "(" + bits + " << 1 | " + isTotal(arg.(*query.RollupKey).Index) + ")"
				}
				return totals.column(castSQL(bits, "BIGINT"))
			}
		}
		// A sub-select reads a key.
		return totals.column(keyValue(query.IndexOf(keys, e)))
	})
	if len(g.s.OrderBy) == 0 {
		g.s.OrderBy = rollupOrder(keys)
	}
	where := g.having(" WHERE ")
	head, tail := g.p.selectEnds(g.s, g.output)
	if merges {
		rows += groupByClause(byteKeys)
	}
	return head + totals.from(inner.from(rows)+" GROUP BY ROLLUP ("+strings.Join(groupKeys, ", ")+")"+havingRows) + where + tail
}

// overArguments prints a over the columns that hold its arguments.
func (g *grouping) overArguments(a *query.Aggregate, column func(query.Expr) string) string {
	outer, columns := *a, map[query.Expr]string{}
	outer.Args = nil
	for _, arg := range a.Args {
		stand := &query.Column{T: arg.Type()}
		outer.Args, columns[stand] = append(outer.Args, stand), column(arg)
	}
	g.p.computed = func(e query.Expr) string { return columns[e] }
	return g.p.Value(&outer)
}

// rollupOrder is the order in which MySQL yields the rows: by the keys, each total after its groups.
func rollupOrder(keys []query.Expr) []query.Order {
	var order []query.Order
	for i, key := range keys {
		rolled := &query.RollupKey{Index: i, T: key.Type()}
		isTotal := &query.Call{Func: query.FuncGrouping, Args: []query.Expr{rolled}, T: query.BigInt()}
		order = append(order, query.Order{Expr: isTotal}, query.Order{Expr: rolled})
	}
	return order
}

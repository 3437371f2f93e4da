package duck

import (
	"slices"
	"strconv"
	"strings"

	"github.com/starfold/starfold/internal/query"
)

// grouping prints one grouped block. The clauses that follow GROUP BY are built from its leaves: keys, aggregates,
// and columns that have one value in a group. The three ways to group differ in how they print these.
type grouping struct {
	p      *Printer
	s      *query.Select
	output outputPrinter
	// enclosing is the printer's hook outside this block.
	enclosing func(query.Expr) string
	sources   []query.SourceID
	// keys are those of GROUP BY that can vary.
	keys       []query.Expr
	aggregates []*query.Aggregate
	// correlated is set if a sub-select reads a leaf.
	correlated bool
}

func (p *Printer) groupedSelect(s *query.Select, output outputPrinter) string {
	g := &grouping{p: p, s: s.Map(splitAverages), output: output, enclosing: p.computed, sources: query.SourceIDs(s.From)}
	defer func() { p.computed = g.enclosing }()
	for _, key := range s.GroupBy {
		if (g.readsRows(key) || !query.IsDeterministic(key)) && query.IndexOf(g.keys, key) < 0 {
			g.keys = append(g.keys, key)
		}
	}
	g.s.Where, g.s.GroupBy = nil, nil
	g.s.Map(g.survey)
	rows := p.fromWhere(s.From, s.Where)
	// Constant keys make one group, as no keys do, but none out of no rows.
	onlyIfRows := len(s.GroupBy) > 0 && len(g.keys) == 0
	switch {
	case s.Rollup:
		return g.rollup(s.GroupBy, rows)
	case g.correlated:
		return g.beforeSubqueries(rows, onlyIfRows)
	case slices.ContainsFunc(g.keys, isCollatedExpr) && !slices.ContainsFunc(g.aggregates, cannotMerge):
		return g.bytesFirst(rows)
	}
	return g.direct(rows, onlyIfRows)
}

// splitAverages writes AVG as SUM / COUNT, so that the division stays beside the arithmetic that sees its hidden digits.
func splitAverages(e query.Expr) query.Expr {
	return query.Rewrite(e, func(e query.Expr) query.Expr {
		avg, ok := e.(*query.Aggregate)
		if !ok || avg.Func != query.AggAvg {
			return nil
		}
		sum, err := query.NewAggregate(query.AggSum, avg.Distinct, avg.Args...)
		if err != nil {
			return nil
		}
		var count query.Expr = &query.Aggregate{Func: query.AggCount, Args: avg.Args, Distinct: avg.Distinct, T: query.BigInt()}
		if avg.T.IsApproximate() {
			count = query.Cast(count, query.Double())
		}
		return &query.Call{Func: query.FuncDivide, Args: []query.Expr{sum, count}, T: avg.T}
	})
}

func isCollatedExpr(e query.Expr) bool { return e.Type().IsCollated() }

// cannotMerge reports whether a's value for a group cannot be had from its values for parts of the group.
func cannotMerge(a *query.Aggregate) bool {
	switch a.Func {
	case query.AggCount, query.AggSum, query.AggMin, query.AggMax, query.AggAnyValue:
		return a.Distinct && slices.ContainsFunc(a.Args, func(e query.Expr) bool { return isFixed(e) || !repeatsVerbatim(e) })
	}
	return true
}

// repeatsVerbatim reports whether DuckDB takes a second copy of e's SQL for the same value.
func repeatsVerbatim(e query.Expr) bool { return !query.HasSubquery(e) && query.IsDeterministic(e) }

func (g *grouping) owns(c *query.Column) bool { return slices.Contains(g.sources, c.Source) }

func (g *grouping) readsRows(e query.Expr) bool {
	return slices.ContainsFunc(query.FreeColumns(e), g.owns)
}

// survey notes the aggregates and the correlated sub-selects in e, and returns it.
func (g *grouping) survey(e query.Expr) query.Expr {
	query.Walk(e, func(e query.Expr) bool {
		switch e := e.(type) {
		case *query.Aggregate:
			g.aggregates = append(g.aggregates, e)
			return false
		case *query.Subquery:
			// The left side of IN for rows is printed inside the sub-select.
			g.correlated = g.correlated || len(e.Left) > 1 || slices.ContainsFunc(query.OuterColumns(e.Query), g.owns)
		}
		return true
	})
	return e
}

// printLeaves makes the printer hand each leaf to leaf, which runs under the enclosing hook.
func (g *grouping) printLeaves(leaf func(query.Expr) string) {
	var hook func(query.Expr) string
	hook = func(e query.Expr) string {
		isLeaf := query.IndexOf(g.keys, e) >= 0
		switch e := e.(type) {
		case *query.Aggregate:
			isLeaf = slices.Contains(g.aggregates, e)
		case *query.Column:
			isLeaf = g.owns(e)
		case *query.RollupKey:
			isLeaf = true
		case *query.Call:
			isLeaf = isLeaf || e.Func == query.FuncGrouping
		}
		switch {
		case isLeaf:
			g.p.computed = g.enclosing
			defer func() { g.p.computed = hook }()
			return leaf(e)
		case g.enclosing != nil:
			return g.enclosing(e)
		}
		return ""
	}
	g.p.computed = hook
}

// collatedKeys prints the clause that groups rows by collation.
func (g *grouping) collatedKeys() string {
	keys := make([]string, len(g.keys))
	for i, key := range g.keys {
		if keys[i] = g.p.Value(key); isCollatedExpr(key) {
			keys[i] = EqualityKey(keys[i], key.Type())
		}
	}
	return groupByClause(keys)
}

func groupByClause(keys []string) string {
	if len(keys) == 0 {
		return " GROUP BY ()"
	}
	return " GROUP BY " + strings.Join(keys, ", ")
}

// collatedLeaf prints a leaf for rows that are grouped by collatedKeys.
func (g *grouping) collatedLeaf(e query.Expr) string {
	_, isAggregate := e.(*query.Aggregate)
	if isAggregate || query.IndexOf(g.keys, e) >= 0 && !isCollatedExpr(e) && repeatsVerbatim(e) {
		return g.p.Value(e)
	}
	return "any_value(" + g.p.Value(e) + ")"
}

const havingRows = " HAVING count(*) > 0"

// direct groups in a single block.
func (g *grouping) direct(rows string, onlyIfRows bool) string {
	if len(g.keys) > 0 || len(g.aggregates) == 0 {
		rows += g.collatedKeys()
	}
	g.printLeaves(g.collatedLeaf)
	if onlyIfRows {
		rows += havingRows + " AND " + g.p.Condition(g.s.Having)
	} else {
		rows += g.having(" HAVING ")
	}
	head, tail := g.p.selectEnds(g.s, g.output)
	return head + rows + tail
}

func (g *grouping) having(keyword string) string {
	if g.s.Having == nil {
		return ""
	}
	return keyword + g.p.Condition(g.s.Having)
}

// layer is an inner block whose select list grows as the outer block is printed.
type layer struct {
	name   string
	values []string
}

// column returns the outer block's name for a value of the inner one.
func (l *layer) column(value string) string {
	i := slices.Index(l.values, value)
	if i < 0 {
		i, l.values = len(l.values), append(l.values, value)
	}
	return l.name + "." + ColumnName(i)
}

func (l *layer) from(rows string) string {
	list := make([]string, len(l.values))
	for i, value := range l.values {
		list[i] = value + " AS " + ColumnName(i)
	}
	return " FROM (SELECT " + strings.Join(list, ", ") + rows + ") AS " + l.name
}

// beforeSubqueries groups in an inner block, so that sub-selects read leaves as plain columns.
func (g *grouping) beforeSubqueries(rows string, onlyIfRows bool) string {
	inner := &layer{name: g.p.layerName(), values: []string{"count(*)"}}
	if rows += g.collatedKeys(); onlyIfRows {
		rows += havingRows
	}
	g.printLeaves(func(e query.Expr) string { return inner.column(g.collatedLeaf(e)) })
	where := g.having(" WHERE ")
	head, tail := g.p.selectEnds(g.s, g.output)
	return head + inner.from(rows) + where + tail
}

// bytesFirst groups by bytes and then merges the groups whose keys collate alike. A sort key costs far more than the
// grouping itself, and this way there is one for each spelling, not for each row.
func (g *grouping) bytesFirst(rows string) string {
	inner := &layer{name: g.p.layerName()}
	var byteKeys []string
	groupBy := func(e query.Expr) string {
		value := g.p.Value(e)
		column := inner.column(value)
		if position := strconv.Itoa(slices.Index(inner.values, value) + 1); !slices.Contains(byteKeys, position) {
			byteKeys = append(byteKeys, position)
		}
		return column
	}
	keys, keyColumns := make([]string, len(g.keys)), make([]string, len(g.keys))
	for i, key := range g.keys {
		keyColumns[i] = groupBy(key)
		if keys[i] = keyColumns[i]; isCollatedExpr(key) {
			keys[i] = EqualityKey(keys[i], key.Type())
		}
	}
	g.printLeaves(func(e query.Expr) string {
		if a, ok := e.(*query.Aggregate); ok {
			return g.merged(a, inner, groupBy)
		}
		switch i := query.IndexOf(g.keys, e); {
		case i < 0:
			return "any_value(" + inner.column("any_value("+g.p.Value(e)+")") + ")"
		case isCollatedExpr(e):
			return "any_value(" + keyColumns[i] + ")"
		default:
			return keyColumns[i]
		}
	})
	having := g.having(" HAVING ")
	head, tail := g.p.selectEnds(g.s, g.output)
	return head + inner.from(rows+groupByClause(byteKeys)) + groupByClause(keys) + having + tail
}

// merged prints a over the inner block's groups. The arguments of a DISTINCT aggregate become keys of that block.
func (g *grouping) merged(a *query.Aggregate, inner *layer, groupBy func(query.Expr) string) string {
	if a.Func == query.AggCount && !a.Distinct {
		return "CAST(sum(" + inner.column(g.p.Value(a)) + ") AS BIGINT)"
	}
	outer, columns := *a, map[query.Expr]string{}
	outer.Args = nil
	addArgument := func(t query.Type, column string) {
		arg := &query.Column{T: t}
		outer.Args, columns[arg] = append(outer.Args, arg), column
	}
	if a.Distinct {
		for _, arg := range a.Args {
			addArgument(arg.Type(), groupBy(arg))
		}
	} else {
		addArgument(a.T, inner.column(g.p.Value(a)))
	}
	g.p.computed = func(e query.Expr) string { return columns[e] }
	return g.p.Value(&outer)
}

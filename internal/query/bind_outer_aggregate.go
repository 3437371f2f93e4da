package query

// An aggregate in a sub-select that reads only an enclosing query's columns is that query's. The tree has no such
// thing, so the enclosing query is grouped first, and the sub-select reads the aggregate as a column.
//
//	before: SELECT g, (SELECT COUNT(*) FROM b WHERE b.n < MAX(a.n)) FROM a GROUP BY g
//	after:  SELECT g, (SELECT COUNT(*) FROM b WHERE b.n < m) FROM (SELECT MAX(a.n) AS m, g FROM a GROUP BY g)

import "slices"

// aggregatingScope returns the innermost scope whose tables args read, or s if they read none.
func aggregatingScope(args []Expr, s *scope) *scope {
	var reads []*Column
	for _, arg := range args {
		reads = append(reads, FreeColumns(arg)...)
	}
	for level := s; level != nil; level = level.outer {
		if slices.ContainsFunc(reads, level.names.owns) {
			return level
		}
	}
	return s
}

// lendAggregates returns e with its aggregates, which are those of owner, as columns that a sub-select can read.
func (b *binder) lendAggregates(e Expr, owner *block) Expr {
	if owner.lent == nil {
		owner.lent = &Derived{ID: b.env.Sources.Next(), Query: &Select{}}
	}
	return Rewrite(e, func(e Expr) Expr {
		if _, ok := e.(*Aggregate); ok {
			return owner.lent.Carry(e)
		}
		return nil
	})
}

// overLentAggregates returns s as a block over its groups, whose first columns sub-selects have been lent.
func overLentAggregates(s *Select, groups *Derived, from fromNames) *Select {
	if s.Rollup {
		unsupported("an aggregate of a query WITH ROLLUP inside its sub-select")
	}
	inner := groups.Query.(*Select)
	inner.From, inner.Where, inner.Grouped, inner.GroupBy = s.From, s.Where, true, s.GroupBy
	outer := &Select{Where: s.Having, Outputs: s.Outputs, Distinct: s.Distinct, OrderBy: s.OrderBy, Limit: s.Limit}
	var lift func(Expr) Expr
	lift = func(e Expr) Expr {
		a, isAggregate := e.(*Aggregate)
		switch {
		case isAggregate && a.Func == AggAvg && a.T.IsExact():
			// The division stays beside the arithmetic that sees its hidden digits.
			sum, count := must(NewAggregate(AggSum, a.Distinct, a.Args...)), must(NewAggregate(AggCount, a.Distinct, a.Args...))
			return &Call{Func: FuncDivide, Args: []Expr{lift(sum), lift(count)}, T: a.T}
		case isAggregate, IndexOf(s.GroupBy, e) >= 0 && len(FreeColumns(e)) > 0:
			return groups.Carry(e)
		}
		return nil
	}
	outer = outer.Map(func(e Expr) Expr { return Rewrite(e, lift) }).Substitute(func(e Expr) Expr {
		if c, ok := e.(*Column); ok && from.owns(c) {
			return groups.Carry(c)
		}
		return nil
	})
	outer.From = groups
	return outer
}

// Carry returns the column of d that holds e, and adds it if there is none. d must be a Select still being built.
func (d *Derived) Carry(e Expr) *Column {
	s := d.Query.(*Select)
	i := slices.IndexFunc(s.Outputs, func(out Output) bool { return out.Expr == e || Equal(out.Expr, e) && IsDeterministic(e) })
	if i < 0 {
		i, s.Outputs = len(s.Outputs), append(s.Outputs, Output{Label: Format(e), Expr: e})
	}
	return &Column{Source: d.ID, Index: i, Name: s.Outputs[i].Label, T: e.Type()}
}

package duck

import "github.com/starfold/starfold/internal/query"

// In MySQL a plain SELECT from one ordered derived table keeps its order. So it does in DuckDB, unless a sub-select
// becomes a join.

// inheritsOrder reports whether s has no order of its own, and yields the rows of an ordered derived table.
func inheritsOrder(s *query.Select) bool {
	d, ok := s.From.(*query.Derived)
	if !ok || s.Grouped || s.Distinct || len(s.OrderBy) > 0 {
		return false
	}
	switch inner := d.Query.(type) {
	case *query.Select:
		return len(inner.OrderBy) > 0 || inner.Rollup || inheritsOrder(inner)
	case *query.Recursive:
		return true
	}
	return false
}

func hasSubquery(s *query.Select) bool {
	found := false
	s.Map(func(e query.Expr) query.Expr {
		found = found || query.HasSubquery(e)
		return e
	})
	return found
}

// inDerivedOrder prints s, which reads only d, sorted by the positions of d's rows.
func (p *Printer) inDerivedOrder(s *query.Select, d *query.Derived, output outputPrinter) string {
	rows := " FROM (SELECT *, row_number() OVER () AS place FROM " + p.Relation(d) + ") AS " + Alias(d.ID) +
		p.fromWhere(nil, query.And(s.Where, s.Having))
	head, tail := p.selectEnds(s, output)
	return head + rows + " ORDER BY " + Alias(d.ID) + ".place" + tail
}

package duck

import (
	"slices"
	"strconv"

	"github.com/starfold/starfold/internal/query"
)

// A quotient's hidden digits pass out of a sub-select, unless MySQL would store its rows in a temporary table.

type columnID struct {
	source query.SourceID
	index  int
}

// exactSubquery prints a scalar sub-select with its hidden digits.
func (p *Printer) exactSubquery(s *query.Select, scale int) number {
	var n number
	sql := p.selectBlock(s, func(_ int, e query.Expr) string {
		n = p.rounded(e, scale)
		return n.sql
	})
	return n.named("(" + sql + ")")
}

// comparedRows prints the right side of an ANY.
func (p *Printer) comparedRows(q query.Query) string {
	s, ok := q.(*query.Select)
	if !ok || s.Distinct {
		return p.Query(q)
	}
	return p.selectBlock(s, func(index int, e query.Expr) string { return p.comparand(e) + " AS " + ColumnName(index) })
}

// derived prints a derived table. If MySQL would merge it into its reader, a column with hidden digits gets a twin that
// holds them, for the expressions that are printed after it.
func (p *Printer) derived(d *query.Derived) string {
	s, ok := d.Query.(*query.Select)
	if !ok || !query.IsMerged(s) || d.ID >= firstOwnSource ||
		slices.ContainsFunc(s.Outputs, func(out query.Output) bool { return !repeatsVerbatim(out.Expr) }) {
		return p.Query(d.Query)
	}
	return p.selectBlock(s, func(index int, e query.Expr) string {
		item, id := p.output(index, e), columnID{d.ID, index}
		delete(p.unrounded, id)
		if e.Type().Kind != query.KindDecimal {
			return item
		}
		n, twin := p.exact(e), "h"+strconv.Itoa(index)
		if n.scale <= e.Type().Scale {
			return item
		}
		if p.unrounded == nil {
			p.unrounded = map[columnID]number{}
		}
		p.unrounded[id] = n.named(Alias(d.ID) + "." + twin)
		return item + ", " + n.sql + " AS " + twin
	})
}

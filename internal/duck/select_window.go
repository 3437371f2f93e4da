package duck

// A block with windows is printed as three, which round where MySQL's temporary tables do.
//
//	before: SELECT city, SUM(x) / SUM(SUM(x)) OVER () FROM t GROUP BY city
//	after:  SELECT c0, c1 / c2 FROM (SELECT c0, c1, SUM(c1) OVER () FROM (SELECT city, SUM(x) FROM t GROUP BY city))

import (
	"slices"
	"strconv"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// firstOwnSource is past the ids of any statement. The printer's own derived tables count on from it.
const firstOwnSource query.SourceID = 1 << 30

func (p *Printer) ownTable(s *query.Select) *query.Derived {
	p.layers++
	return &query.Derived{ID: firstOwnSource + query.SourceID(p.layers), Query: s}
}

func readsOwnTable(s *query.Select) bool {
	d, ok := s.From.(*query.Derived)
	return ok && d.ID >= firstOwnSource
}

// columnOf returns the column of one of the printer's own tables that holds e, and adds it if there is none.
func columnOf(d *query.Derived, e query.Expr) query.Expr {
	s := d.Query.(*query.Select)
	i := slices.IndexFunc(s.Outputs, func(out query.Output) bool {
		return out.Expr == e || query.Equal(out.Expr, e) && query.IsDeterministic(e)
	})
	if i < 0 {
		i, s.Outputs = len(s.Outputs), append(s.Outputs, query.Output{Expr: e})
	}
	return &query.Column{Source: d.ID, Index: i, T: e.Type()}
}

// windowLayers holds the rows that a block's windows read, and the same rows with the windows' values.
type windowLayers struct {
	p             *Printer
	rows, windows *query.Derived
}

// layerWindows returns a block that has no window, over one that has little else.
func (p *Printer) layerWindows(s *query.Select) *query.Select {
	rows := *s
	rows.Outputs, rows.Distinct, rows.OrderBy, rows.Limit = []query.Output{{Expr: query.Int(1)}}, false, nil, nil
	l := &windowLayers{p: p, rows: p.ownTable(&rows)}
	l.windows = p.ownTable(&query.Select{From: l.rows})
	result := &query.Select{From: l.windows, Outputs: s.Outputs, Distinct: s.Distinct, OrderBy: s.OrderBy, Limit: s.Limit}
	return result.Map(func(e query.Expr) query.Expr {
		if !query.HasWindow(e) && !isFixed(e) {
			return l.carried(e)
		}
		return query.Rewrite(e, l.lift)
	})
}

func (l *windowLayers) carried(e query.Expr) query.Expr {
	return columnOf(l.windows, columnOf(l.rows, e))
}

// lift returns the column that stands for e, or nil if e is to be worked out from its operands.
func (l *windowLayers) lift(e query.Expr) query.Expr {
	switch e := e.(type) {
	case *query.Window:
		return columnOf(l.windows, l.overRows(e))
	case *query.Subquery:
		if query.HasWindow(e) && len(query.OuterColumns(e.Query)) > 0 {
			l.p.fail(sqlerr.Unsupported("comparing a window function with a correlated sub-select"))
		}
	}
	_, isCall := e.(*query.Call)
	switch {
	case isFixed(e):
		return e
	case query.HasWindow(e), isCall && holdsAggregate(e):
		return nil
	}
	return l.carried(e)
}

func holdsAggregate(e query.Expr) bool {
	_, is := e.(*query.Aggregate)
	return is || slices.ContainsFunc(query.Children(e), holdsAggregate)
}

// overRows returns w over the columns of the inner block.
func (l *windowLayers) overRows(w *query.Window) query.Expr {
	operands := slices.Clone(query.Children(w))
	for i, operand := range operands {
		if i >= len(w.Args) || !isFixed(operand) {
			operands[i] = columnOf(l.rows, operand)
		}
	}
	w = query.WithChildren(w, operands).(*query.Window)
	if windowFunctions[w.Func] {
		return w
	}
	return query.Rewrite(splitAverages(&query.Aggregate{Func: w.Func, Args: w.Args, T: w.T}), func(e query.Expr) query.Expr {
		a, ok := e.(*query.Aggregate)
		if !ok {
			return nil
		}
		part := *w
		part.Func, part.Args, part.T = a.Func, a.Args, a.T
		return &part
	})
}

// rowCount prints a count of rows so that DuckDB can add it to a position.
func rowCount(digits string) string {
	n, _ := strconv.ParseUint(digits, 10, 64) // gives the greatest value for one that is too long
	return strconv.FormatUint(min(n, mostRows), 10)
}

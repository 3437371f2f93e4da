package rewrite

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
)

// inputs names what a FROM clause reads.
type inputs struct {
	// tables holds the tables whose rows arrive unaggregated, and sources the items of FROM that bring them.
	tables  []*query.Table
	sources []query.SourceID
	// views names the materialized views that are read.
	views []string
	// aggregated says that some rows come from a materialized view or an aggregating block.
	aggregated bool
}

func inputsOf(from query.Relation) inputs {
	var in inputs
	in.addScans(from)
	for _, item := range itemsOf(from) {
		if derived, ok := item.(*query.Derived); ok {
			before := len(in.tables)
			if in.addQuery(derived.Query); len(in.tables) > before {
				in.sources = append(in.sources, derived.ID)
			}
		}
	}
	return in
}

// addScans adds the tables that stand in from itself.
func (in *inputs) addScans(from query.Relation) {
	for _, item := range itemsOf(from) {
		switch scan, ok := item.(*query.Scan); {
		case !ok:
		case scan.Table.Aggregate:
			in.views, in.aggregated = append(in.views, scan.Table.Name.Name), true
		default:
			in.tables, in.sources = append(in.tables, scan.Table), append(in.sources, scan.ID)
		}
	}
}

func (in *inputs) addQuery(q query.Query) {
	switch q := q.(type) {
	case *query.Recursive:
		for _, part := range q.Parts() {
			in.addQuery(part)
		}
	case *query.SetOp:
		for _, input := range q.Inputs {
			in.addQuery(input)
		}
	case *query.Select:
		if groupDistinct(q).Grouped {
			in.aggregated = true
			return
		}
		inner := inputsOf(q.From)
		in.tables, in.aggregated = append(in.tables, inner.tables...), in.aggregated || inner.aggregated
	}
}

// isAggregatedBy reports whether a grouped block over these inputs aggregates detail, and does not merely look up
// dimensions for rows that are aggregated already.
func (in *inputs) isAggregatedBy(block *query.Select) bool {
	if len(in.tables) == 0 || !in.aggregated {
		return len(in.tables) > 0
	}
	isDetail := func(column *query.Column) bool { return slices.Contains(in.sources, column.Source) }
	return hasNode(block, func(e query.Expr) bool {
		measure, ok := e.(*query.Aggregate)
		return ok && slices.ContainsFunc(query.Columns(measure), isDetail)
	})
}

// itemsOf returns the scans and derived tables that from joins.
func itemsOf(from query.Relation) []query.Relation {
	switch from := from.(type) {
	case nil:
		return nil
	case *query.Join:
		return append(itemsOf(from.Left), itemsOf(from.Right)...)
	}
	return []query.Relation{from}
}

// hasNode reports whether is holds for some node in the block's clauses, FROM apart.
func hasNode(block *query.Select, is func(query.Expr) bool) bool {
	found := false
	block.Map(func(e query.Expr) query.Expr {
		query.Walk(e, func(e query.Expr) bool {
			found = found || is(e)
			return !found
		})
		return e
	})
	return found
}

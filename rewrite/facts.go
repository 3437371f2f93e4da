package rewrite

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/star"
)

// A table beside the facts is minor if it has this many times fewer rows, or is a dimension and has few rows anyway.
const (
	minorRatio          = 10
	minorDimensionRatio = 2
	minorDimensionRows  = 1000
)

// factsIn returns the table of block's FROM, or the UNION ALL, that has the most rows among those that views aggregate.
// It returns nil if there is none.
func (r *routing) factsIn(block *query.Select) query.Relation {
	var facts query.Relation
	most := int64(-1)
	for _, item := range itemsOf(block.From) {
		if _, isScan := item.(*query.Scan); !isScan && unionAll(item) == nil {
			continue
		}
		for _, table := range inputsOf(item).tables {
			if rows := r.size(table); r.isRoot(table) && (rows > most || rows == most && isMeasured(item, block)) {
				facts, most = item, rows
			}
		}
	}
	return facts
}

// finest returns facts, or a table of other facts that looks them up, as payments do rentals.
func (r *routing) finest(facts query.Relation, chain *star.Chain) query.Relation {
	for _, item := range chain.Inner {
		if scan, ok := item.(*query.Scan); ok && item != facts && r.isRoot(scan.Table) {
			if around, _ := chain.Split(scan); around.Scan(query.SourceIDs(facts)[0]) != nil {
				facts = scan
			}
		}
	}
	return facts
}

// isMeasured reports whether an aggregate function of block reads item.
func isMeasured(item query.Relation, block *query.Select) bool {
	return hasNode(block, func(e query.Expr) bool {
		measure, ok := e.(*query.Aggregate)
		return ok && slices.ContainsFunc(query.Columns(measure), star.ColumnOf(item))
	})
}

func (r *routing) size(table *query.Table) int64 { return r.txn.Stats(table.Storage).Rows }

// isRoot reports whether some view aggregates the rows of table.
func (r *routing) isRoot(table *query.Table) bool {
	return slices.ContainsFunc(r.views, func(v star.View) bool { return v.Star.Root.Table.Storage == table.Storage })
}

// isDimension reports whether a foreign key, a view or a block of the statement looks rows up in table.
func (r *routing) isDimension(table *query.Table) bool {
	hasRole := func(s *star.Star) bool {
		return slices.ContainsFunc(s.Roles, func(role star.Role) bool { return role.Scan.Table.Storage == table.Storage })
	}
	return len(r.txn.Schema().References(table)) > 0 ||
		slices.ContainsFunc(r.views, func(v star.View) bool { return hasRole(v.Star) }) ||
		slices.ContainsFunc(r.decisions, func(d decision) bool { return d.chosen != nil && hasRole(d.chosen.target) })
}

func (r *routing) holdsFacts(table *query.Table) bool {
	return r.isRoot(table) && !r.isDimension(table)
}

// excuseMinorBlocks marks the blocks that read only small tables beside facts that views answer for.
func (r *routing) excuseMinorBlocks() {
	var facts []*query.Table
	for _, d := range r.decisions {
		if d.chosen != nil {
			facts = append(facts, d.chosen.target.Root.Table)
		}
	}
	isMajor := func(table *query.Table) bool {
		rows, dimension := r.size(table), r.isDimension(table)
		return r.holdsFacts(table) || slices.ContainsFunc(facts, func(t *query.Table) bool { return t.Storage == table.Storage }) ||
			!slices.ContainsFunc(facts, func(t *query.Table) bool {
				return rows*minorRatio <= r.size(t) || dimension && (rows <= minorDimensionRows || rows*minorDimensionRatio <= r.size(t))
			})
	}
	for i, d := range r.decisions {
		r.decisions[i].minor = !slices.ContainsFunc(d.tables, isMajor)
	}
}

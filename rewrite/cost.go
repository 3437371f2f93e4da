package rewrite

import (
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/star"
)

// Costs are in rows read. An aggregate gives way to detail only when it is dearer by both of these margins.
const (
	closeFactor = 2
	closeRows   = 10_000
)

// cheapest prices the matches and returns the best, or nil if detail is cheaper.
func (r *routing) cheapest(target *star.Star, verdicts []verdict) *match {
	var best *match
	for _, v := range verdicts {
		if v.match == nil {
			continue
		}
		if v.match.cost = r.matchCost(v.match); best == nil || v.match.cost < best.cost {
			best = v.match
		}
	}
	if best != nil && r.mode != Force && best.cost > closeFactor*r.detailCost(target)+closeRows {
		return nil
	}
	return best
}

func (r *routing) matchCost(m *match) int64 {
	var cost int64
	tables, dimensions := m.cover.Reads()
	for _, table := range tables {
		cost += m.view.Rows[table]
	}
	for _, dimension := range dimensions {
		cost += r.rows(dimension)
	}
	return cost
}

func (r *routing) detailCost(target *star.Star) int64 {
	cost := r.rows(target.Root)
	for _, role := range target.Roles {
		cost += r.rows(role.Scan)
	}
	return cost
}

func (r *routing) rows(scan *query.Scan) int64 { return r.txn.Stats(scan.Table.Storage).Rows }

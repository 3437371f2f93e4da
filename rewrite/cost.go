package rewrite

import (
	"math"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/star"
)

// Costs are in rows read. An aggregate gives way to detail only when it is dearer by both of these margins.
const (
	closeFactor = 2
	closeRows   = 10_000
)

// endRows is what planning and starting a read of detail costs, however few rows it finds.
const endRows = 50_000

// cheapest prices the matches and returns the best, or nil if detail is cheaper.
func (r *routing) cheapest(target *star.Star, verdicts []verdict) *match {
	var best *match
	for _, v := range verdicts {
		if v.match == nil {
			continue
		}
		if v.match.cost = r.matchCost(v.match); best == nil || v.match.rank() < best.rank() {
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
	if ends := m.cover.Ends(); ends != nil {
		shape := m.view.Star
		facts := r.rows(shape.Root)
		dimensions := r.detailCost(shape) - facts
		cost += int64(len(tables)) * (int64(math.Ceil(ends.Share*float64(facts))) + int64(len(ends.Ends))*dimensions)
	}
	return cost
}

// rank orders the matches of one block.
func (m *match) rank() int64 {
	if ends := m.cover.Ends(); ends != nil {
		return m.cost + endRows*int64(len(ends.Ends))
	}
	return m.cost
}

func (r *routing) detailCost(target *star.Star) int64 {
	cost := r.rows(target.Root)
	for _, role := range target.Roles {
		cost += r.rows(role.Scan)
	}
	return cost
}

func (r *routing) rows(scan *query.Scan) int64 { return r.txn.Stats(scan.Table.Storage).Rows }

// Package bucket rolls time up. It finds the buckets of a date or a time x that a view's keys name, and proves that an
// expression of x has one value in each, so that the bucket's first instant can stand for x.
//
//	view:   SELECT DATE_FORMAT(x, '%Y-%m') AS k, SUM(m) FROM t GROUP BY k
//	before: SELECT QUARTER(x), SUM(m) FROM t WHERE x <= '2024-06-30 23:59:59' GROUP BY 1
//	after:  SELECT QUARTER(start), SUM(sum_m) FROM view WHERE start < '2024-07-01' GROUP BY 1
//	        -- where start is CAST(CONCAT(k, '-01') AS DATE)
package bucket

import (
	"cmp"
	"slices"
	"time"

	"github.com/starfold/starfold/internal/query"
)

// Bucket says that the rows of each of a view's groups have Of in one bucket of a grain, or all have it NULL.
type Bucket struct {
	Of query.Expr

	grain grain
	// local, over the stored keys, is shift later than the bucket's first instant, while Of lies within needs.
	local query.Expr
	shift int64
	needs Span
	key   *clue // that rises with the bucket, if there is one
}

// Subject is a query's view of what is bucketed.
type Subject struct {
	// Is recognises the query's spelling of Bucket.Of.
	Is func(query.Expr) bool
	// Extent returns a span that holds all of its values. It is called only when their type's range will not do.
	Extent func() Span
}

// Answer translates e to the stored keys, or says why it cannot. It returns neither result if e is not a function of the subject alone.
func (b *Bucket) Answer(e query.Expr, x Subject) (translated query.Expr, obstacle string) {
	if !readsOnly(e, x.Is) {
		return nil, ""
	}
	r := newReader(b.Of.Type(), x.Is, false)
	v := r.read(e)
	if b.tooCoarse(v) != nil && r.doubted {
		r = newReader(b.Of.Type(), x.Is, true)
		v = r.read(e)
	}
	if needed := b.tooCoarse(v); needed != nil {
		return nil, b.coarseObstacle(needed)
	}
	if needs := b.needs.intersect(r.needs); !b.holds(needs, x) {
		return nil, b.rangeObstacle(needs)
	}
	if limit, ok := r.limit(e); ok {
		return b.Test(limit), ""
	}
	start := query.Cast(later(b.local, -b.shift), b.Of.Type())
	return query.Rewrite(e, func(e query.Expr) query.Expr {
		if x.Is(e) {
			return start
		}
		return nil
	}), ""
}

// IsShorter reports whether b's buckets are shorter than other's.
func (b *Bucket) IsShorter(other *Bucket) bool { return b.grain.longest() < other.grain.longest() }

// tooCoarse returns the grains on which v depends and that cut through buckets.
func (b *Bucket) tooCoarse(v value) (needed []grain) {
	for _, t := range v.terms {
		// A bucket that holds one value of x answers everything.
		if !b.grain.refines(t.grain) && (b.grain.kind != fixed || b.grain.size > unitOf(b.Of.Type())) {
			needed = append(needed, t.grain)
		}
	}
	return needed
}

// holds reports whether needs has each value of x, and the start of its bucket.
func (b *Bucket) holds(needs Span, x Subject) bool {
	if needs == AllTime() {
		return true
	}
	extent := x.Extent()
	extent.From = b.grain.floor(extent.From)
	return needs.contains(extent)
}

func (b *Bucket) coarseObstacle(needed []grain) string {
	finest := slices.MinFunc(needed, func(g, h grain) int { return cmp.Compare(g.longest(), h.longest()) })
	reason := "it keeps time by " + b.grain.String() + ", and the query "
	switch {
	case finest.kind == cut:
		return reason + "cuts it at " + instant(finest.phase).Text
	case finest.kind == fixed && finest.size == unitOf(b.Of.Type()) && finest.size < day:
		return reason + "needs it exact"
	}
	return reason + "needs it by " + finest.String()
}

func (b *Bucket) rangeObstacle(needs Span) string {
	return "its buckets by " + b.grain.String() + " answer the query only between " +
		timeAt(needs.From).Format(time.DateOnly) + " and " + timeAt(needs.To).Format(time.DateOnly) + ", and some dates lie outside"
}

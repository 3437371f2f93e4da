package star

// What is joined to a star only on expressions of a view's keys can be joined to the view's rows in just the same way.
// It may repeat them: every row of a group is repeated alike, and so are the group's states.
//
//	view:   SELECT film_id, SUM(x) FROM rental GROUP BY film_id
//	before: SELECT category_id, SUM(x) FROM rental JOIN film_category USING (film_id) GROUP BY category_id
//	after:  SELECT category_id, SUM(sum_x) FROM view JOIN film_category USING (film_id) GROUP BY category_id

import (
	"slices"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/query"
)

// Split returns the largest star around root, which is one of Inner, and the tables that are left to carry over.
// The star's filter has all the conditions that are left, so it may read those tables: their columns are constants for
// each pairing of a group with their rows.
func (c *Chain) Split(root *query.Scan) (*Star, *Chain) {
	tables := &region{others: query.SourceIDs(c.After(nil))}
	b := &builder{Star: &Star{Root: root}, tables: tables}
	plain, nested := lo.FilterReject(c.Conditions, func(e query.Expr, _ int) bool { return checkConditions([]query.Expr{e}) == nil })
	var scans []*query.Scan
	for _, item := range c.Inner {
		if scan, ok := item.(*query.Scan); ok && scan != root && !scan.Table.Aggregate {
			scans = append(scans, scan)
		}
	}
	rest := &Chain{Optional: c.Optional}
	for constants := false; ; {
		placed := len(b.Roles)
		if scans, plain = b.placeInner(scans, plain, constants, true); len(b.Roles) == placed {
			rest.Optional = lo.Reject(rest.Optional, func(side Optional, _ int) bool { return b.tryOptional(side) })
		}
		if len(b.Roles) == placed && constants {
			break
		}
		constants = len(b.Roles) == placed
	}
	b.Filter = slices.Concat(plain, nested)
	rest.Inner = lo.Reject(c.Inner, func(item query.Relation, _ int) bool { return b.Scan(query.SourceIDs(item)[0]) != nil })
	return b.Star, rest
}

// tryOptional places the right side of a LEFT JOIN if it is made of dimensions of the star so far.
func (b *builder) tryOptional(side Optional) bool {
	r := &region{on: side.On}
	if checkConditions(side.On) != nil || r.add(side.From, side.On) != nil || !b.isReady(r) {
		return false
	}
	placed := len(b.Roles)
	if b.placeOptional(r) != nil {
		b.Roles = b.Roles[:placed]
	}
	return len(b.Roles) > placed
}

// Carry returns the tables that Split left, joined on the view's keys.
func (c *Cover) Carry(rest *Chain) (*Chain, *Refusal) {
	carried := &Chain{Inner: rest.Inner}
	for _, side := range rest.Optional {
		on := make([]query.Expr, len(side.On))
		for i, condition := range side.On {
			var refusal *Refusal
			if on[i], refusal = c.Express(condition); refusal != nil {
				return nil, refusal
			}
		}
		carried.Optional = append(carried.Optional, Optional{From: side.From, On: on})
	}
	return carried, nil
}

package star

import (
	"slices"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/query"
)

// Determined returns the columns, other than keys, that keys determine through hierarchies and the star's joins.
// A column that a join merely equates with a known one leads on to others, and is not returned itself.
func (s *Star) Determined(keys []query.Expr) []query.Expr {
	known := slices.Clone(keys)
	isKnown := func(e query.Expr) bool { return isFixedBy(e, known) }
	learn := func(e query.Expr) bool {
		fresh := !isKnown(e)
		if fresh {
			known = append(known, e)
		}
		return fresh
	}
	var determined []query.Expr
	climb := func(scan *query.Scan) {
		for _, hierarchy := range scan.Table.Hierarchies {
			for i := 1; i < len(hierarchy.Levels); i++ {
				if level := scan.Column(hierarchy.Levels[i]); isKnown(scan.Column(hierarchy.Levels[i-1])) && learn(level) {
					determined = append(determined, level)
				}
			}
		}
	}
	for before := -1; before < len(known); {
		before = len(known)
		climb(s.Root)
		for _, role := range s.Roles {
			role.equate(isKnown, learn)
			climb(role.Scan)
		}
	}
	return determined
}

// equate learns each side of the role's equalities from the other.
func (r *Role) equate(isKnown, learn func(query.Expr) bool) {
	always := r.Required || r.Lossless
	// An unmatched row has NULL for its key, so an outer join needs all that decides the match.
	decided := len(r.Extra) == 0 && lo.EveryBy(lo.Range(len(r.Key)), func(i int) bool { return isKnown(r.valueSide(i)) })
	for i, column := range r.Key {
		if decided || always && isKnown(r.valueSide(i)) {
			learn(r.Scan.Column(column))
		}
		if always && isKnown(r.Scan.Column(column)) {
			learn(uncast(r.valueSide(i), keepsEquality))
		}
	}
}

func isFixedBy(e query.Expr, known []query.Expr) bool {
	if query.IndexOf(known, e) >= 0 {
		return true
	}
	_, isColumn := e.(*query.Column)
	return !isColumn && lo.EveryBy(query.Children(e), func(child query.Expr) bool { return isFixedBy(child, known) })
}

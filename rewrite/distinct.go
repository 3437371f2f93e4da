package rewrite

// SELECT DISTINCT is a grouping without measures.
//
//	before: SELECT DISTINCT city, state FROM store
//	after:  SELECT city, state FROM store GROUP BY city, state

import (
	"github.com/starfold/starfold/internal/query"
)

// groupDistinct returns block itself where the rule does not apply.
func groupDistinct(block *query.Select) *query.Select {
	if !block.Distinct || block.Grouped || block.Having != nil || block.HasWindow() {
		return block
	}
	grouped := *block
	grouped.Distinct, grouped.Grouped = false, true
	for _, out := range block.Outputs {
		if query.HasSubquery(out.Expr) || !query.IsDeterministic(out.Expr) {
			return block
		}
		if len(query.Columns(out.Expr)) > 0 && query.IndexOf(grouped.GroupBy, out.Expr) < 0 {
			grouped.GroupBy = append(grouped.GroupBy, out.Expr)
		}
	}
	if len(grouped.GroupBy) == 0 {
		return block
	}
	return &grouped
}

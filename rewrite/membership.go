package rewrite

// IN, ANY and EXISTS ask which rows there are and not how many, so their sub-select may be grouped.
//
//	before: SELECT city FROM store WHERE id IN (SELECT store_id FROM sales WHERE day > '2024-01-01')
//	after:  SELECT city FROM store WHERE id IN (SELECT store_id FROM sales WHERE day > '2024-01-01' GROUP BY store_id)

import (
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/star"
)

// answerMemberships returns block with views behind the tests in its WHERE that they can answer.
func (r *routing) answerMemberships(block *query.Select) *query.Select {
	if !query.HasSubquery(block.Where) {
		return block
	}
	answered := *block
	answered.Where = query.Rewrite(block.Where, func(e query.Expr) query.Expr {
		sub, ok := e.(*query.Subquery)
		if !ok {
			return nil
		}
		grouped := groupMembers(sub)
		if grouped == nil {
			return nil
		}
		before := len(r.decisions)
		answer := r.answer(grouped)
		if answer == nil {
			// As written it does not aggregate, so it has no route to explain.
			r.decisions = r.decisions[:before]
			return nil
		}
		routed := *sub
		routed.Query = answer
		return &routed
	})
	return &answered
}

// groupMembers returns the query of a sub-select as a grouped block, or nil where the rule does not apply.
func groupMembers(sub *query.Subquery) *query.Select {
	block, ok := sub.Query.(*query.Select)
	if !ok || sub.Kind == query.SubqueryScalar || !star.IsRowByRow(block) {
		return nil
	}
	grouped := *block
	grouped.Grouped, grouped.OrderBy = true, nil
	if sub.Kind == query.SubqueryExists {
		grouped.Outputs = []query.Output{{Expr: query.Int(1)}}
	}
	for _, out := range grouped.Outputs {
		if query.HasSubquery(out.Expr) || !star.KeepsInStore(out.Expr, block.From) {
			return nil
		}
		grouped.GroupBy = append(grouped.GroupBy, out.Expr)
	}
	return star.Flatten(&grouped)
}

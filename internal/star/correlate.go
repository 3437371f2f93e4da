package star

// A sub-select that reads only expressions of the view's keys has one result for each group.
//
//	view:   SELECT store_id, SUM(x) FROM sales GROUP BY store_id
//	before: SELECT SUM(x) FROM sales WHERE EXISTS (SELECT 1 FROM audit WHERE audit.store_id = sales.store_id)
//	after:  SELECT SUM(sum_x) FROM view WHERE EXISTS (SELECT 1 FROM audit WHERE audit.store_id = view.store_id)

import "github.com/starfold/starfold/internal/query"

// correlate translates a sub-select, or returns the part of it that is missing.
func (c *Cover) correlate(sub *query.Subquery) (translated, missing query.Expr) {
	translated = query.Substitute(sub, func(e query.Expr) query.Expr {
		if query.HasSubquery(e) || !reads(e, c.target.Owns) || !DependsOnly(e, c.target.Owns) {
			return nil
		}
		operand, lacks := c.operand(e)
		if operand == nil {
			missing = lacks
			return e
		}
		return operand
	})
	if missing != nil {
		return nil, missing
	}
	// A scalar sub-select fails on a second row, which it might find for a dead group alone.
	c.live = c.live || isScalar(sub) || sub.Contains(isScalar)
	return translated, nil
}

func isScalar(e query.Expr) bool {
	sub, ok := e.(*query.Subquery)
	return ok && sub.Kind == query.SubqueryScalar
}

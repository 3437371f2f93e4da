package star

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
)

// same reports whether t, an expression of the target, and v, one of the view, have identical values in every row of
// the target. It sees through spellings, and through joins that make two columns twins.
func (c *Cover) same(t, v query.Expr) bool { return alike(t, v, c.sameColumn) }

func (c *Cover) sameColumn(t, v query.Expr) bool {
	tColumn, _ := t.(*query.Column)
	vColumn, _ := v.(*query.Column)
	if tColumn != nil && vColumn != nil && tColumn.Index == vColumn.Index && c.paired(tColumn.Source, vColumn.Source) {
		return true
	}
	if twin := c.targetTwin(tColumn); twin != nil && c.same(twin, v) {
		return true
	}
	twin := c.viewTwin(vColumn)
	return twin != nil && c.same(t, twin)
}

func (c *Cover) targetTwin(column *query.Column) query.Expr {
	if column == nil {
		return nil
	}
	if role := c.target.role(column.Source); role != nil && (role.Required || role.Lossless) {
		return role.twin(column)
	}
	return nil
}

func (c *Cover) viewTwin(column *query.Column) query.Expr {
	if column == nil {
		return nil
	}
	if role := c.Summary.Star.role(column.Source); role != nil && (role.Required || c.targetHas(column.Source)) {
		return role.twin(column)
	}
	return nil
}

// find returns the position in the view's list of an expression that is the same as the target's e, or -1.
func (c *Cover) find(list []query.Expr, e query.Expr) int {
	return slices.IndexFunc(list, func(v query.Expr) bool { return c.same(e, v) })
}

package star

import (
	"slices"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/query"
)

// same reports whether t, an expression of the target, and v, one of the view, have identical values in every row of
// the target. It sees through the order of operands, and through joins that make two columns twins.
func (c *Cover) same(t, v query.Expr) bool {
	tColumn, _ := t.(*query.Column)
	vColumn, _ := v.(*query.Column)
	if tColumn != nil && vColumn != nil && tColumn.Index == vColumn.Index && c.paired(tColumn.Source, vColumn.Source) {
		return true
	}
	if twin := c.targetTwin(tColumn); twin != nil && c.same(twin, v) {
		return true
	}
	if twin := c.viewTwin(vColumn); twin != nil && c.same(t, twin) {
		return true
	}
	switch t := t.(type) {
	case *query.Literal:
		return query.Equal(t, v)
	case *query.Call:
		v, ok := v.(*query.Call)
		return ok && t.T.Equal(v.T) && c.sameCall(t, v)
	}
	return false
}

func (c *Cover) sameCall(t, v *query.Call) bool {
	if len(t.Args) == 2 && len(v.Args) == 2 && mirror(t.Func) == v.Func &&
		c.same(t.Args[0], v.Args[1]) && c.same(t.Args[1], v.Args[0]) {
		return true
	}
	if t.Func != v.Func {
		return false
	}
	switch t.Func {
	case query.FuncAnd, query.FuncOr:
		return sameSet(t.Args, v.Args, c.same)
	case query.FuncIn:
		return c.same(t.Args[0], v.Args[0]) && sameSet(t.Args[1:], v.Args[1:], c.same)
	}
	return slices.EqualFunc(t.Args, v.Args, c.same)
}

// mirror returns the operator that gives the same result on swapped operands, or "".
func mirror(operator string) string {
	switch operator {
	case query.FuncEqual, query.FuncNullSafe, query.FuncNotEqual, query.FuncAdd, query.FuncMultiply:
		return operator
	case query.FuncLess:
		return query.FuncGreater
	case query.FuncLessEqual:
		return query.FuncGreaterEqual
	case query.FuncGreater:
		return query.FuncLess
	case query.FuncGreaterEqual:
		return query.FuncLessEqual
	}
	return ""
}

func sameSet(a, b []query.Expr, same func(a, b query.Expr) bool) bool {
	return lo.EveryBy(a, func(x query.Expr) bool { return lo.SomeBy(b, func(y query.Expr) bool { return same(x, y) }) }) &&
		lo.EveryBy(b, func(y query.Expr) bool { return lo.SomeBy(a, func(x query.Expr) bool { return same(x, y) }) })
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

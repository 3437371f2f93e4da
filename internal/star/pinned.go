package star

// What the view's filter pins to one value is as good as a key.
//
//	view:   SELECT day, SUM(x) FROM sales WHERE shop = 3 GROUP BY day
//	before: SELECT shop, SUM(x) FROM sales WHERE shop = 3 GROUP BY shop
//	after:  SELECT 3, SUM(sum_x) FROM view GROUP BY 3
//
// Equal values must be identical: under most collations, city = 'rome' leaves the spelling open.

import (
	"github.com/starfold/starfold/internal/query"
)

// pinned returns the value that the target's e has in every row of the view, or nil.
func (c *Cover) pinned(e query.Expr) query.Expr {
	if _, constant := e.(*query.Literal); constant || hidesDigits(e) {
		return nil
	}
	for _, condition := range c.Summary.Star.Filter {
		call, ok := respelt(condition).(*query.Call)
		if !ok {
			continue
		}
		if call.Func == query.FuncIsNull && c.same(e, call.Args[0]) {
			return query.Null(e.Type())
		}
		if call.Func != query.FuncEqual && call.Func != query.FuncNullSafe {
			continue
		}
		for i, side := range call.Args {
			if constant, ok := call.Args[1-i].(*query.Literal); ok && c.same(e, uncast(side, keepsOrder)) {
				if value := onlyEqual(e.Type(), constant); value != nil {
					return value
				}
			}
		}
	}
	return nil
}

// onlyEqual returns the one value of type t that equals a constant, or nil.
func onlyEqual(t query.Type, constant *query.Literal) query.Expr {
	if constant.Null {
		return nil
	}
	if t.Kind == query.KindEnum {
		return onlyMember(t, constant)
	}
	stored, fault := query.AssignValue(constant.Value, constant.T, t, query.UTC)
	if fault != 0 || stored.Null || !equalIsIdentical(t, t) {
		return nil
	}
	compared := t
	if t.Kind == query.KindYear {
		compared = query.BigInt()
	}
	// It must not have been rounded.
	was, wasCertain := pointOf(constant, compared)
	is, isCertain := pointOf(&query.Literal{Value: stored, T: compared}, compared)
	if !wasCertain || !isCertain || (cut{point: was}).compare(cut{point: is}) != 0 {
		return nil
	}
	return &query.Literal{Value: stored, T: t}
}

func onlyMember(t query.Type, constant *query.Literal) query.Expr {
	wanted, certain := pointOf(constant, query.TextType(t))
	if !certain || wanted.text == "" {
		return nil
	}
	var only query.Expr
	for _, member := range t.Members {
		at, certain := textPoint(member, t.Collation)
		if !certain || at.text == wanted.text && only != nil {
			return nil
		}
		if at.text == wanted.text {
			only = &query.Literal{Value: query.Value{Text: member}, T: t}
		}
	}
	return only
}

package star

// Expressions match in spite of spellings that change neither value nor type.
//
//	one:   NOT (qty <= 4 OR kind IN ('a', 'b')), price * qty, CAST(qty AS SIGNED) > 4.0
//	other: kind NOT IN ('b', 'a') AND 4 < qty,   qty * price, qty > 4

import (
	"maps"
	"slices"

	"github.com/samber/lo"
	"github.com/shopspring/decimal"

	"github.com/starfold/starfold/internal/query"
)

// alike reports whether a and b have identical values. sameColumn judges a pair of which at least one is a column.
func alike(a, b query.Expr, sameColumn func(a, b query.Expr) bool) bool {
	a, b = respelt(a), respelt(b)
	_, aIsColumn := a.(*query.Column)
	if _, bIsColumn := b.(*query.Column); aIsColumn || bIsColumn {
		return sameColumn(a, b)
	}
	switch a := a.(type) {
	case *query.Literal:
		return query.Equal(a, b)
	case *query.Call:
		b, ok := b.(*query.Call)
		return ok && a.T.Equal(b.T) && (a.Func == b.Func || mirror(a.Func) == b.Func) && alikeCalls(a, b, sameColumn)
	}
	return false
}

func alikeCalls(a, b *query.Call, sameColumn func(a, b query.Expr) bool) bool {
	same := func(x, y query.Expr) bool {
		if !isComparison(a.Func) {
			return alike(x, y, sameColumn)
		}
		if p, ok := comparedConstant(x); ok {
			if q, ok := comparedConstant(y); ok {
				return p == q
			}
		}
		return alike(unwidened(x), unwidened(y), sameColumn)
	}
	if len(a.Args) == 2 && len(b.Args) == 2 && mirror(a.Func) == b.Func && same(a.Args[0], b.Args[1]) && same(a.Args[1], b.Args[0]) {
		return true
	}
	if a.Func != b.Func {
		return false
	}
	switch a.Func {
	case query.FuncAnd, query.FuncOr:
		return sameSet(a.Args, b.Args, same)
	case query.FuncIn:
		return same(a.Args[0], b.Args[0]) && sameList(a.Args[1:], b.Args[1:], same)
	}
	return slices.EqualFunc(a.Args, b.Args, same)
}

// comparand is all of a constant that matters to a comparison.
type comparand struct {
	query.Value
	kind      query.Kind
	collation query.Collation
}

func comparedConstant(e query.Expr) (comparand, bool) {
	literal, ok := e.(*query.Literal)
	if !ok || literal.T.IsApproximate() && literal.T.Fixed {
		return comparand{}, false
	}
	c := comparand{Value: literal.Value, kind: literal.T.Kind, collation: literal.T.Collation}
	if literal.T.Kind == query.KindDecimal {
		if n, err := decimal.NewFromString(c.Text); err == nil {
			c.Text, c.kind = n.String(), query.KindInt
		}
	}
	return c, true
}

// sameList compares IN lists, whose constants may be many.
func sameList(a, b []query.Expr, same func(a, b query.Expr) bool) bool {
	split := func(list []query.Expr) (constants map[comparand]bool, others []query.Expr) {
		constants = make(map[comparand]bool, len(list))
		for _, item := range list {
			if c, ok := comparedConstant(item); ok {
				constants[c] = true
			} else {
				others = append(others, item)
			}
		}
		return constants, others
	}
	aConstants, aOthers := split(a)
	bConstants, bOthers := split(b)
	return maps.Equal(aConstants, bConstants) && sameSet(aOthers, bOthers, same)
}

// longestShuffled is the most operands that are matched out of order, which takes quadratic time.
const longestShuffled = 64

// sameSet compares each pair at most once, or nesting would take exponential time.
func sameSet(a, b []query.Expr, same func(a, b query.Expr) bool) bool {
	if max(len(a), len(b)) > longestShuffled {
		return slices.EqualFunc(a, b, same)
	}
	matched := make([]bool, len(b))
	for _, x := range a {
		found := false
		for i, y := range b {
			if (!found || !matched[i]) && same(x, y) {
				found, matched[i] = true, true
			}
		}
		if !found {
			return false
		}
	}
	return !slices.Contains(matched, false)
}

// respelt returns e with its outermost operator in the usual spelling.
func respelt(e query.Expr) query.Expr {
	call, ok := e.(*query.Call)
	if !ok {
		return e
	}
	switch call.Func {
	case query.FuncCast:
		if inner := uncast(call.Args[0], keepsOrder); inner.Type().Equal(call.T) && !hidesDigits(inner) {
			return respelt(inner)
		}
	case query.FuncIn:
		if len(call.Args) == 2 {
			return &query.Call{Func: query.FuncEqual, Args: call.Args, T: call.T}
		}
	case query.FuncNot:
		if inner, ok := respelt(call.Args[0]).(*query.Call); ok {
			return negatedInside(inner)
		}
	}
	return e
}

// negatedInside returns NOT call, with the NOT moved a level inward where it can be.
func negatedInside(call *query.Call) query.Expr {
	switch call.Func {
	case query.FuncNot:
		// NOT NOT 5 is 1.
		if inner, ok := call.Args[0].(*query.Call); ok && isLogical(inner) {
			return inner
		}
	case query.FuncAnd, query.FuncOr:
		return &query.Call{
			Func: lo.Ternary(call.Func == query.FuncAnd, query.FuncOr, query.FuncAnd), T: call.T,
			Args: lo.Map(call.Args, func(arg query.Expr, _ int) query.Expr { return negation(arg) }),
		}
	}
	if operator := opposite(call.Func); operator != "" {
		return &query.Call{Func: operator, Args: call.Args, T: call.T}
	}
	return negation(call)
}

func negation(e query.Expr) query.Expr {
	return &query.Call{Func: query.FuncNot, Args: []query.Expr{e}, T: query.Boolean()}
}

// unwidened strips the casts that make no difference to a comparison.
func unwidened(e query.Expr) query.Expr {
	bare := uncast(e, func(from, to query.Type) bool {
		return keepsOrder(from, to) && from.IsExact() == to.IsExact() && !to.IsApproximate()
	})
	if bare != e && hidesDigits(bare) {
		return e
	}
	return bare
}

// opposite returns the comparison that is TRUE where operator is FALSE and FALSE where it is TRUE, or "".
func opposite(operator string) string {
	switch operator {
	case query.FuncEqual:
		return query.FuncNotEqual
	case query.FuncNotEqual:
		return query.FuncEqual
	case query.FuncLess:
		return query.FuncGreaterEqual
	case query.FuncLessEqual:
		return query.FuncGreater
	case query.FuncGreater:
		return query.FuncLessEqual
	case query.FuncGreaterEqual:
		return query.FuncLess
	}
	return ""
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

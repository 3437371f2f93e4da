package star

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
)

// doubleDigits is how many decimal digits a DOUBLE always tells apart.
const doubleDigits = 15

// keyMatch returns condition as "column = value", if it is an equality that no two distinct values of the column can
// both satisfy, and nil otherwise.
func keyMatch(condition query.Expr, scan *query.Scan, column int) *query.Call {
	call, ok := condition.(*query.Call)
	if !ok || call.Func != query.FuncEqual && (call.Func != query.FuncNullSafe || !scan.Table.Columns[column].NotNull) {
		return nil
	}
	call = withoutDoubles(call)
	for i, side := range call.Args {
		value := call.Args[1-i]
		key, ok := uncast(side, keepsApart).(*query.Column)
		if ok && key.Source == scan.ID && key.Index == column && comparesAsIs(side.Type(), value.Type()) {
			return &query.Call{Func: query.FuncEqual, Args: []query.Expr{side, value}, T: call.T}
		}
	}
	return nil
}

// withoutDoubles returns an equality of two integers that are cast to DOUBLE as one of the integers. That is the same
// if either is small, since no other integer rounds to a small one.
func withoutDoubles(equality *query.Call) *query.Call {
	isToDouble := func(from, to query.Type) bool {
		return from.Kind == query.KindInt && to.Kind == query.KindDouble && !to.Fixed
	}
	a, b := uncast(equality.Args[0], isToDouble), uncast(equality.Args[1], isToDouble)
	if a.Type().Kind != query.KindInt || b.Type().Kind != query.KindInt || a == equality.Args[0] && b == equality.Args[1] ||
		min(a.Type().Size, b.Type().Size) == query.BigInt().Size {
		return equality
	}
	plain, _ := query.NewCall(equality.Func, a, b)
	if call, ok := plain.(*query.Call); ok {
		return call
	}
	return equality
}

// comparesAsIs reports whether a comparison of key with other leaves key's own notion of equality in force.
func comparesAsIs(key, other query.Type) bool {
	if key.IsText() {
		return other.IsText() && key.Collation == other.Collation
	}
	return key.IsApproximate() || !other.IsApproximate()
}

// uncast strips from e the casts that harmless accepts.
func uncast(e query.Expr, harmless func(from, to query.Type) bool) query.Expr {
	for {
		call, ok := e.(*query.Call)
		if !ok || call.Func != query.FuncCast || !harmless(call.Args[0].Type(), call.T) {
			return e
		}
		e = call.Args[0]
	}
}

// keepsApart reports whether values that differ still differ after a cast.
func keepsApart(from, to query.Type) bool {
	if from.IsText() && to.Kind == query.KindString && to.Collation == query.ByteCollation {
		return holdsText(from, to)
	}
	return keepsEquality(from, to)
}

// keepsEquality reports whether two values are equal after a cast exactly when they were before.
func keepsEquality(from, to query.Type) bool {
	switch {
	case from.Kind == query.KindInt && to.Kind == query.KindInt:
		return from.Unsigned == to.Unsigned && to.Size >= from.Size || !to.Unsigned && to.Size > from.Size
	case from.IsExact() && to.Kind == query.KindDecimal:
		return to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
	case from.IsExact() && to.Kind == query.KindDouble:
		return from.Precision <= doubleDigits && !to.Fixed
	case from.Kind == query.KindFloat:
		return to.Kind == query.KindDouble && !to.Fixed
	case from.Kind == query.KindYear:
		return to.Kind == query.KindInt && to.Size >= 2
	case from.IsDated():
		return to.Kind == query.KindDatetime && to.Scale >= from.Scale
	case from.Kind == query.KindTime:
		return to.Kind == query.KindTime && to.Scale >= from.Scale
	case from.IsText():
		return to.Kind == query.KindString && to.Collation == from.Collation && holdsText(from, to)
	}
	return false
}

func holdsText(from, to query.Type) bool { return to.Length >= from.Length && to.Size >= from.Size }

// equalIsIdentical reports whether equal values of types a and b also print alike, so that one can stand for the other.
func equalIsIdentical(a, b query.Type) bool {
	if a.Kind != b.Kind || a.Scale != b.Scale {
		return false
	}
	switch a.Kind {
	case query.KindString:
		return a.Collation == query.ByteCollation && b.Collation == query.ByteCollation
	case query.KindInt, query.KindDecimal, query.KindYear, query.KindBytes,
		query.KindDate, query.KindDatetime, query.KindTimestamp, query.KindTime:
		return true
	}
	return false
}

// twin returns the expression over earlier sources that is identical to a column of the role wherever the role is
// matched, or nil.
func (r *Role) twin(column *query.Column) query.Expr {
	i := slices.Index(r.Key, column.Index)
	if i < 0 {
		return nil
	}
	value := uncast(r.valueSide(i), keepsEquality)
	if !equalIsIdentical(column.T, value.Type()) || hidesDigits(value) {
		return nil
	}
	return value
}

// hidesDigits reports whether e may be a quotient, which hands an enclosing expression more digits than it stores.
func hidesDigits(e query.Expr) bool {
	call, ok := e.(*query.Call)
	if !ok || call.T.Kind != query.KindDecimal {
		return false
	}
	switch call.Func {
	case query.FuncDivide:
		return true
	case "round", "truncate", "floor", "ceil", "ceiling":
		return false
	}
	return slices.ContainsFunc(call.Args, hidesDigits)
}

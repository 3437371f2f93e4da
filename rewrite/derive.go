package rewrite

// A state that the view lacks is worked out, for each stored row, from the states and the keys that it has.
//
//	view:   SELECT kind, SUM(price), SUM(cost), COUNT(*) FROM sales GROUP BY kind
//	before: SUM(price - cost)            SUM(IF(kind = 1, price, 0))        SUM(kind)
//	after:  SUM(sum_price - sum_cost)    SUM(IF(kind = 1, sum_price, 0))    SUM(kind * row_count)
//
// A difference is NULL in a row where either side is, and a stored sum skips only its own NULLs. So two sums combine
// only if they are NULL in the same rows.

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/star"
)

// deriver derives the states of one measure. Each method returns nil for what it cannot derive.
type deriver struct {
	*match
	query.Builder
	// needsLive says that a result would not cancel over a dead group's rows.
	needsLive bool
}

func (d *deriver) partial(state star.State) query.Expr {
	if stored := d.stored(state); stored != nil {
		return stored
	}
	switch state.Func {
	case query.AggCount:
		return d.count(state.Arg)
	case query.AggSum:
		if !query.HasQuotient(state.Arg) {
			return d.sum(state.Arg)
		}
		// A sum of quotients depends on where each is rounded, so they must be all alike.
		if key := d.key(state.Arg); key != nil {
			return d.times(asAddend(key), d.rows())
		}
	case query.AggMin, query.AggMax:
		return d.extreme(state.Func, state.Arg)
	}
	return nil
}

func (d *deriver) stored(state star.State) query.Expr {
	if column := d.cover.State(state); column != nil {
		return column
	}
	return nil
}

func (d *deriver) rows() query.Expr { return d.stored(star.State{Func: query.AggCount}) }

// key translates an expression that has one value in each group.
func (d *deriver) key(e query.Expr) query.Expr {
	if key, refusal := d.cover.Express(e); refusal == nil {
		return key
	}
	return nil
}

// branches translates a CASE whose conditions read only keys, and derives each of its values.
func (d *deriver) branches(e query.Expr, derive func(query.Expr) query.Expr) []query.Expr {
	call, ok := e.(*query.Call)
	if !ok || call.Func != query.FuncCase {
		return nil
	}
	args := slices.Clone(call.Args)
	for i, arg := range args {
		if isCondition := i%2 == 0 && i < len(args)-1; isCondition {
			args[i] = d.key(arg)
		} else {
			args[i] = derive(arg)
		}
		if args[i] == nil {
			return nil
		}
	}
	return args
}

// count derives how many of a stored row's values of e are not NULL.
func (d *deriver) count(e query.Expr) query.Expr {
	if stored := d.stored(star.State{Func: query.AggCount, Arg: e}); stored != nil {
		return stored
	}
	if args := d.branches(e, d.count); args != nil {
		return d.Call(query.FuncCase, args...)
	}
	if e.Type().IsDated() && d.target.Nullable(e) {
		// A bucket does not tell the time, but it does tell whether there is one.
		if missing := d.key(d.Call(query.FuncIsNull, e)); missing != nil {
			return d.Call(query.FuncCase, missing, query.Int(0), d.rows())
		}
	}
	keys, others := d.nullCauses(e)
	var count query.Expr
	switch {
	case len(others) == 0:
		count = d.rows()
	case len(others) == 1 && others[0] != e:
		count = d.count(others[0])
	}
	if count == nil || len(keys) == 0 {
		return count
	}
	for i, key := range keys {
		keys[i] = d.Call(query.FuncIsNull, key)
	}
	return d.Call(query.FuncCase, d.Call(query.FuncOr, keys...), query.Int(0), count)
}

// nullCauses returns the parts of e such that e is NULL just when one of them is: those that have one value in each
// group, translated, and the others.
func (d *deriver) nullCauses(e query.Expr) (keys, others []query.Expr) {
	query.Walk(e, func(part query.Expr) bool {
		if !d.target.Nullable(part) {
			return false
		}
		if key := d.key(part); key != nil {
			keys = append(keys, key)
			return false
		}
		if call, ok := part.(*query.Call); ok && (isLinear(call) || isWidening(call)) {
			return true
		}
		if query.IndexOf(others, part) < 0 {
			others = append(others, part)
		}
		return false
	})
	return keys, others
}

// sum derives the sum of a stored row's values of e. It is NULL only if they all are, and it is NULL if a key is why.
func (d *deriver) sum(e query.Expr) query.Expr {
	if stored := d.stored(star.State{Func: query.AggSum, Arg: e}); stored != nil {
		return d.unlessNone(stored, e)
	}
	if factor := d.key(e); factor != nil {
		return d.times(factor, d.rows())
	}
	if args := d.branches(e, d.sum); args != nil {
		return d.Call(query.FuncCase, args...)
	}
	call, ok := e.(*query.Call)
	switch {
	case !ok:
		return nil
	case isWidening(call):
		return d.sumOfCast(call)
	case call.Func == query.FuncCoalesce && len(call.Args) == 2 && call.T.IsExact():
		return d.sumOfCoalesce(call.Args[0], call.Args[1])
	case !isLinear(call) || canGoBelowZero(call):
		return nil
	case call.Func == query.FuncNegate:
		return d.apply(call.Func, d.sum(call.Args[0]))
	case call.Func == query.FuncMultiply && call.T.IsExact() && query.Equal(call.Args[0], call.Args[1]):
		return d.sumOfSquare(call.Args[0])
	case call.Func == query.FuncMultiply:
		return d.sumOfProduct(call.Args[0], call.Args[1])
	case call.T.IsExact():
		// DOUBLE sums are left out: their difference can lose all the digits that the rows' differences had.
		return d.sumOfTerms(call.Func, call.Args[0], call.Args[1])
	}
	return nil
}

// unlessNone makes a stored sum of e, which is 0 where a key makes every e NULL, NULL there.
func (d *deriver) unlessNone(sum, e query.Expr) query.Expr {
	keys, _ := d.nullCauses(e)
	for _, key := range keys {
		sum = d.Call(query.FuncCase, d.Call(query.FuncIsNull, key), query.Null(sum.Type()), sum)
	}
	return sum
}

// apply is Call for operands that may not have been derived.
func (d *deriver) apply(name string, args ...query.Expr) query.Expr {
	if slices.Contains(args, nil) {
		return nil
	}
	return d.Call(name, args...)
}

// times multiplies a count or a sum, as a decimal so that it cannot overflow.
func (d *deriver) times(factor, total query.Expr) query.Expr {
	if total == nil {
		return nil
	}
	if t := total.Type(); t.Kind == query.KindInt {
		total = query.Cast(total, query.Decimal(t.WholeDigits(), 0))
	}
	product := d.Call(query.FuncMultiply, factor, total)
	d.needsLive = d.needsLive || product.Type().IsApproximate()
	return product
}

func (d *deriver) sumOfCast(cast *query.Call) query.Expr {
	sum := d.sum(cast.Args[0])
	if sum == nil || cast.T.IsExact() {
		return sum
	}
	d.needsLive = true
	return query.Cast(sum, query.Double())
}

func (d *deriver) sumOfProduct(a, b query.Expr) query.Expr {
	if factor := d.key(a); factor != nil {
		return d.times(factor, d.sum(b))
	}
	if factor := d.key(b); factor != nil {
		return d.times(factor, d.sum(a))
	}
	return nil
}

// sumOfSquare derives what the variance of a CASE needs.
func (d *deriver) sumOfSquare(e query.Expr) query.Expr {
	if literal, ok := e.(*query.Literal); ok && literal.Null {
		return e
	}
	if stored := d.stored(star.State{Func: query.AggSum, Arg: star.Square(e)}); stored != nil {
		return d.unlessNone(stored, e)
	}
	if factor := d.key(e); factor != nil {
		return d.times(factor, d.times(factor, d.rows()))
	}
	if call, ok := e.(*query.Call); ok && isWidening(call) {
		return d.sumOfSquare(call.Args[0])
	}
	if args := d.branches(e, d.sumOfSquare); args != nil {
		return d.Call(query.FuncCase, args...)
	}
	return nil
}

func (d *deriver) sumOfTerms(operator string, a, b query.Expr) query.Expr {
	if term := d.key(a); term != nil {
		return d.apply(operator, d.times(term, d.count(b)), d.sum(b))
	}
	if term := d.key(b); term != nil {
		return d.apply(operator, d.sum(a), d.times(term, d.count(a)))
	}
	_, nullA := d.nullCauses(a)
	_, nullB := d.nullCauses(b)
	if len(nullA) != len(nullB) || slices.ContainsFunc(nullA, func(e query.Expr) bool { return query.IndexOf(nullB, e) < 0 }) {
		return nil
	}
	return d.apply(operator, d.sum(a), d.sum(b))
}

func (d *deriver) sumOfCoalesce(value, fallback query.Expr) query.Expr {
	term := d.key(fallback)
	if term == nil || d.target.Nullable(fallback) {
		return nil
	}
	missing := d.apply(query.FuncSubtract, d.rows(), d.count(value))
	return d.apply(query.FuncAdd, d.apply(query.FuncCoalesce, d.sum(value), query.Int(0)), d.times(term, missing))
}

// asAddend drops a quotient's hidden digits, as SUM does before it adds it.
func asAddend(e query.Expr) query.Expr {
	if t := e.Type(); t.Kind == query.KindDecimal {
		return &query.Call{Func: query.FuncCast, Args: []query.Expr{e}, T: t}
	}
	return e
}

// isLinear reports whether call is arithmetic that is NULL just when an operand is.
func isLinear(call *query.Call) bool {
	return slices.Contains([]string{query.FuncAdd, query.FuncSubtract, query.FuncMultiply, query.FuncNegate}, call.Func)
}

// canGoBelowZero reports whether call is unsigned arithmetic that fails in a row where its result would be negative.
func canGoBelowZero(call *query.Call) bool {
	return call.T.Unsigned && (call.Func == query.FuncSubtract || slices.ContainsFunc(call.Args, func(e query.Expr) bool {
		n, isConstant := query.ConstantInt(e)
		return !e.Type().Unsigned && (!isConstant || n < 0)
	}))
}

// isWidening reports whether call casts a number to a type that holds it, or to the nearest DOUBLE.
func isWidening(call *query.Call) bool {
	if call.Func != query.FuncCast || query.HasQuotient(call) {
		return false
	}
	from, to := call.Args[0].Type(), call.T
	return from.IsExact() && (to.Kind == query.KindDouble && !to.Fixed ||
		to.Kind == query.KindDecimal && to.Scale >= from.Scale && to.WholeDigits() >= from.WholeDigits())
}

package aggregates

import (
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/star"
)

// squarableDigits is the most digits that a value can have for ten billion of its squares to sum within 38.
const squarableDigits = 14

// spread is VARIANCE or STDDEV, of a population or of a sample.
//
// A narrow exact argument keeps its sum of squares, which is exact and can be signed. For any other, a sum of squares
// in DOUBLE would lose every digit when the mean dwarfs the spread, so it keeps the deviations from each row's own mean.
type spread struct{ sample, root bool }

func (s spread) function() function { return function{states: spreadStates, finish: s.finish} }

func spreadStates(arg query.Expr) []star.State {
	t := arg.Type()
	if t.IsExact() && t.WholeDigits()+t.Scale <= squarableDigits && !query.HasQuotient(arg) {
		return []star.State{{Func: query.AggCount, Arg: arg}, {Func: query.AggSum, Arg: arg}, {Func: query.AggSum, Arg: star.Square(arg)}}
	}
	return statesNamed(query.AggCount, query.AggSum, query.AggDeviations, query.AggMin, query.AggMax)(query.Cast(arg, query.Double()))
}

func (s spread) finish(t query.Type, merged []query.Expr, _ bool) (query.Expr, error) {
	var b query.Builder
	divisor := merged[0]
	if s.sample {
		divisor = b.Call(query.FuncSubtract, divisor, query.Int(1))
	}
	var variance query.Expr
	if merged[1].Type().IsExact() {
		variance = &query.Call{Func: query.FuncExactVariance, Args: []query.Expr{merged[0], merged[1], merged[2], divisor}, T: t}
	} else {
		// Equal values have no spread, whatever rounding did to their means.
		deviations := b.Call(query.FuncCase, b.Call(query.FuncEqual, merged[3], merged[4]), query.Int(0), merged[2])
		variance = b.Call(query.FuncCase, b.Call(query.FuncGreater, divisor, query.Int(0)), b.Call(query.FuncDivide, deviations, divisor))
	}
	if s.root {
		variance = b.Call("sqrt", variance)
	}
	return query.Cast(variance, t), b.Err
}

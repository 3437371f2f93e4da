package star

import "github.com/starfold/starfold/internal/query"

// Square returns the square of an exact number, in the form in which a view sums it for a variance.
func Square(e query.Expr) query.Expr {
	t := e.Type()
	digits := t.WholeDigits() + t.Scale
	factor := query.Cast(e, query.Decimal(digits, t.Scale)) // an integer's square could overflow
	return &query.Call{Func: query.FuncMultiply, Args: []query.Expr{factor, factor}, T: query.Decimal(2*digits, 2*t.Scale)}
}

package duck

import (
	"errors"
	"math/big"
	"strconv"

	"github.com/starfold/starfold/internal/query"
)

// spreadValue prints an aggregate function of spread.
func (p *Printer) spreadValue(a *query.Aggregate) string {
	operands := printEach(a.Args, func(e query.Expr) string { return p.Value(query.Cast(e, query.Double())) })
	switch a.Func {
	case query.AggDeviations:
		return fill("coalesce(var_pop($1) * count($1), 0)", operands...)
	case query.AggMergeDeviations:
		// The parts' means add the sum of n (mean - overall mean)². Written as covariances, which DuckDB keeps
		// centred, it escapes the cancellation that a plain sum of squares suffers when the mean is large.
		mean := fill("($2 / nullif($1, 0))", operands...)
		return fill("greatest(0, sum($3) + count($4) * (covar_pop($2, $4) - sum($2) / nullif(sum($1), 0) * covar_pop($1, $4)))",
			append(operands, mean)...)
	}
	return a.Func + "(" + operands[0] + ")"
}

func printExactVariance(p *Printer, c *query.Call) string {
	operands := printEach(c.Args, func(e query.Expr) string { return castSQL(p.Value(e), "VARCHAR") })
	return castSQL(fill("exact_variance($1, $2, $3, $4)", operands...), "DOUBLE")
}

// applyExactVariance works in Go because the square of a sum can pass 38 digits.
func applyExactVariance(args []string) (query.Value, error) {
	var numbers [4]big.Rat
	for i := range numbers {
		if _, ok := numbers[i].SetString(args[i]); !ok {
			return query.Value{}, errors.New("a variance of something that is no number: " + args[i])
		}
	}
	count, sum, squares, divisor := &numbers[0], &numbers[1], &numbers[2], &numbers[3]
	if divisor.Sign() <= 0 {
		return query.Value{Null: true}, nil
	}
	deviations := squares.Sub(squares, sum.Quo(sum.Mul(sum, sum), count))
	variance, _ := deviations.Quo(deviations, divisor).Float64()
	return query.Value{Text: strconv.FormatFloat(variance, 'g', -1, 64)}, nil
}

package query

// The aggregate functions of spread, whose operand is an exact number or a double.
const (
	AggVarPop     = "var_pop"
	AggVarSamp    = "var_samp"
	AggStddevPop  = "stddev_pop"
	AggStddevSamp = "stddev_samp"
)

// The functions with which stored states give a spread. No client can name them.
const (
	// AggDeviations sums the squares of its operand's deviations from their mean.
	AggDeviations = "sum of squared deviations"
	// AggMergeDeviations gives that sum for a whole from the count, the sum and that sum of each of its parts.
	AggMergeDeviations = "merged squared deviations"
	// FuncExactVariance gives the double nearest to a variance, from an exact count, sum, sum of squares and divisor.
	FuncExactVariance = "variance from sums"
)

func newSpread(name string, distinct bool, args []Expr) (*Aggregate, error) {
	if distinct || len(args) != 1 {
		return nil, wrongOperandCount(name)
	}
	operand := AsNumber(args[0])
	if !operand.Type().IsExact() {
		operand = asDouble(operand)
	}
	return &Aggregate{Func: name, Args: []Expr{operand}, T: Double()}, nil
}

package query

// realRules are the functions of doubles. Outside its domain, each gives NULL.
func realRules() map[string]typeRule {
	real := returns(Double(), asDouble)
	total := typeRule{least: 1, most: 1, bind: real, nulls: nullIfAny}
	partial := typeRule{least: 1, most: 1, bind: real}
	return map[string]typeRule{
		"pi":      {bind: bindPi},
		"sqrt":    partial,
		"pow":     {least: 2, most: 2, bind: real, nulls: nullIfAny, synonyms: []string{"power"}},
		"exp":     total,
		"ln":      partial,
		"log":     {least: 1, most: 2, bind: bindLog},
		"log2":    partial,
		"log10":   partial,
		"sin":     total,
		"cos":     total,
		"tan":     total,
		"cot":     total,
		"asin":    partial,
		"acos":    partial,
		"atan":    {least: 1, most: 2, bind: real, nulls: nullIfAny, synonyms: []string{"atan2"}},
		"degrees": total,
		"radians": total,
	}
}

// bindPi gives a call and not a literal, which would hold only the six decimals that PI() prints.
func bindPi(name string, _ []Expr) (Expr, error) {
	return &Call{Func: name, T: Type{Kind: KindDouble, Fixed: true, Precision: 8, Scale: 6}}, nil
}

func bindLog(name string, args []Expr) (Expr, error) {
	if len(args) == 1 {
		name = "ln"
	}
	return returns(Double(), asDouble)(name, args)
}

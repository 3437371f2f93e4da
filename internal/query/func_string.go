package query

import "github.com/starfold/starfold/internal/sqlerr"

func stringRules() map[string]typeRule {
	length := returns(integerOf(10, false), asString)
	return map[string]typeRule{
		"concat":      {least: 1, most: manyOperands, bind: bindConcat, nulls: nullIfAny},
		"left":        {least: 2, most: 2, bind: bindPiece, nulls: nullIfAny},
		"right":       {least: 2, most: 2, bind: bindPiece, nulls: nullIfAny},
		"substring":   {least: 2, most: 3, bind: bindPiece, nulls: nullIfAny, synonyms: []string{"substr", "mid"}},
		"upper":       {least: 1, most: 1, bind: bindPiece, nulls: nullIfAny, synonyms: []string{"ucase"}},
		"lower":       {least: 1, most: 1, bind: bindPiece, nulls: nullIfAny, synonyms: []string{"lcase"}},
		"trim":        {least: 1, most: 3, bind: bindTrimCall, nulls: nullIfAny},
		"ltrim":       {least: 1, most: 1, bind: trimsSide("LEADING")},
		"rtrim":       {least: 1, most: 1, bind: trimsSide("TRAILING")},
		"length":      {least: 1, most: 1, bind: length, nulls: nullIfAny, synonyms: []string{"octet_length"}},
		"char_length": {least: 1, most: 1, bind: length, nulls: nullIfAny, synonyms: []string{"character_length"}},
	}
}

// stringLike is a string of at most length characters, with t's collation, or bytes if t is.
func stringLike(t Type, length int) Type {
	if t.Kind == KindBytes {
		return varbinaryOf(length)
	}
	return varcharOf(length, t.Collation)
}

func bindConcat(name string, args []Expr) (Expr, error) {
	args, err := asStrings(false, args)
	if err != nil {
		return nil, err
	}
	length := 0
	for _, arg := range args {
		length += arg.Type().MaxChars()
	}
	return &Call{Func: name, Args: args, T: stringLike(args[0].Type(), length)}, nil
}

// bindPiece binds a function of a string and of integers, whose result is no longer than the string.
func bindPiece(name string, args []Expr) (Expr, error) {
	args = convertOperands(args, asString, asInteger)
	length := int64(args[0].Type().MaxChars())
	if name == "substring" {
		if start, ok := ConstantInt(args[1]); ok && start > 0 {
			length = max(length-start+1, 0)
		} else if ok && start < 0 && start > -length {
			length = -start
		}
	}
	if count, ok := ConstantInt(args[len(args)-1]); ok && (name != "substring" || len(args) == 3) {
		length = min(length, max(count, 0))
	}
	return &Call{Func: name, Args: args, T: stringLike(args[0].Type(), int(length))}, nil
}

func trimsSide(side string) func(string, []Expr) (Expr, error) {
	return func(_ string, args []Expr) (Expr, error) { return NewCall("trim", args[0], Text(" "), Text(side)) }
}

// bindTrimCall always gives the call three operands: the string, what to remove, and the side.
func bindTrimCall(name string, args []Expr) (Expr, error) {
	args = append(args, []Expr{Text(" "), Text("BOTH")}[len(args)-1:]...)
	side := keywordOperand(args[2])
	if side != "BOTH" && side != "LEADING" && side != "TRAILING" {
		return nil, sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to TRIM")
	}
	operand := asString(args[0])
	t := operand.Type()
	removed := Cast(args[1], stringLike(t, asBytes(args[1]).Type().MaxChars()))
	return &Call{Func: name, Args: []Expr{operand, removed, Text(side)}, T: stringLike(t, t.MaxChars())}, nil
}

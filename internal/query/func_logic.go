package query

import "github.com/starfold/starfold/internal/sqlerr"

func logicRules() map[string]typeRule {
	test := returns(Boolean(), asCondition)
	return map[string]typeRule{
		FuncAnd:      {least: 1, most: manyOperands, bind: bindConnective, nulls: nullIfAny},
		FuncOr:       {least: 1, most: manyOperands, bind: bindConnective, nulls: nullIfAny},
		FuncNot:      {least: 1, most: 1, bind: test, nulls: nullIfAny},
		"xor":        {least: 2, most: 2, bind: test, nulls: nullIfAny},
		"istrue":     {least: 1, most: 1, bind: test, nulls: nullNever},
		"isfalse":    {least: 1, most: 1, bind: test, nulls: nullNever},
		FuncIsNull:   {least: 1, most: 1, bind: returns(Boolean()), nulls: nullNever},
		FuncCase:     {least: 2, most: manyOperands, bind: bindCaseCall},
		"if":         {least: 3, most: 3, bind: bindCaseCall},
		FuncCoalesce: {least: 1, most: manyOperands, bind: bindCoalesce, nulls: nullIfAll},
		"ifnull":     {least: 2, most: 2, bind: bindCoalesce},
		"nullif":     {least: 2, most: 2, bind: bindNullIf},
		"collate":    {least: 2, most: 2, bind: bindCollateCall, nulls: nullIfAny},
	}
}

// bindConnective flattens a chain of ANDs or ORs, so that a long one is not deep.
func bindConnective(name string, args []Expr) (Expr, error) {
	if len(args) == 1 {
		return args[0], nil
	}
	var flat []Expr
	for _, arg := range args {
		if call, ok := arg.(*Call); ok && call.Func == name {
			flat = append(flat, call.Args...)
		} else {
			flat = append(flat, asCondition(arg))
		}
	}
	return &Call{Func: name, Args: flat, T: Boolean()}, nil
}

// CaseValues returns the operands of a CASE that can be its result.
func CaseValues(args []Expr) []Expr {
	var values []Expr
	for i := 1; i < len(args); i += 2 {
		values = append(values, args[i])
	}
	return append(values, args[len(args)-1])
}

func bindCaseCall(_ string, args []Expr) (Expr, error) {
	if len(args)%2 == 0 {
		args = append(args, Null(Type{Kind: KindNull}))
	}
	t, err := CommonType(CaseValues(args)...)
	if err != nil {
		return nil, err
	}
	for i, arg := range args {
		if i%2 == 1 || i == len(args)-1 {
			args[i] = asBranch(arg, t)
		} else {
			args[i] = asCondition(arg)
		}
	}
	return &Call{Func: FuncCase, Args: args, T: t}, nil
}

func bindCoalesce(_ string, args []Expr) (Expr, error) {
	t, err := CommonType(args...)
	if err != nil {
		return nil, err
	}
	return &Call{Func: FuncCoalesce, Args: convertOperands(args, func(e Expr) Expr { return asBranch(e, t) }), T: t}, nil
}

// FuncSpelled is the text of a date, a time or a year that is still that value where a number or a date is wanted.
const FuncSpelled = "spelled"

// bindNullIf gives text for a date, a time or a year, as MySQL does.
func bindNullIf(name string, args []Expr) (Expr, error) {
	compared, err := Comparable(args...)
	if err != nil {
		return nil, err
	}
	t := args[0].Type()
	var value Expr = &Call{Func: name, Args: compared, T: t}
	if compared[0] != args[0] {
		if value, err = NewCall(FuncCase, &Call{Func: FuncEqual, Args: compared, T: Boolean()}, Null(Type{Kind: KindNull}), args[0]); err != nil {
			return nil, err
		}
	}
	switch {
	case t.IsTemporal() || t.Kind == KindYear:
		return &Call{Func: FuncSpelled, Args: []Expr{value}, T: TextType(t)}, nil
	case t.Kind == KindEnum || t.Kind == KindSet:
		return asFixedText(value), nil
	}
	return value, nil
}

func bindCollateCall(name string, args []Expr) (Expr, error) {
	written, _ := ConstantText(args[1])
	collation, err := ParseCollation(written)
	if err != nil {
		return nil, err
	}
	operand := asString(args[0])
	t := operand.Type()
	charset := t.Collation.Charset()
	if t.Kind == KindBytes {
		charset = "binary"
	}
	if charset != collation.Charset() {
		return nil, sqlerr.New(sqlerr.CollationCharset, "COLLATION '%s' is not valid for CHARACTER SET '%s'", collation, charset)
	}
	t.Collation = collation
	return &Call{Func: name, Args: []Expr{operand, Text(string(collation))}, T: t}, nil
}

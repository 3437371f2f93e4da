package query

import "slices"

// LongestResult is MySQL's default max_allowed_packet. A function whose result would have more bytes gives NULL.
const LongestResult = 64 << 20

// editRules are the functions that build a string from others.
func editRules() map[string]typeRule {
	return map[string]typeRule{
		"concat_ws":       {least: 2, most: manyOperands, bind: bindConcatWithSeparator},
		"replace":         {least: 3, most: 3, bind: bindReplace, nulls: nullIfAny},
		"substring_index": {least: 3, most: 3, bind: bindSubstringIndex, nulls: nullIfAny},
		"insert":          {least: 4, most: 4, bind: bindSplice, nulls: nullIfAny},
		"lpad":            {least: 3, most: 3, bind: bindPad},
		"rpad":            {least: 3, most: 3, bind: bindPad},
		"repeat":          {least: 2, most: 2, bind: bindRepeat},
		"space":           {least: 1, most: 1, bind: bindSpace},
		"reverse":         {least: 1, most: 1, bind: bindPiece, nulls: nullIfAny},
		"quote":           {least: 1, most: 1, bind: bindQuote, nulls: nullNever},
		"elt":             {least: 2, most: manyOperands, bind: bindElement},
	}
}

// asStringLike converts e to t's collation, or to bytes if t is.
func asStringLike(e Expr, t Type) Expr {
	if t.Kind == KindBytes {
		return asBytes(e)
	}
	return Cast(e, varcharOf(e.Type().MaxChars(), t.Collation))
}

// countOrMost is the value of a constant count, and for any other the most that it could usefully be.
func countOrMost(e Expr) int {
	if n, ok := ConstantInt(e); ok {
		return int(min(max(n, 0), LongestResult))
	}
	if literal, ok := e.(*Literal); ok && literal.Null {
		return 0
	}
	return LongestResult
}

func bindConcatWithSeparator(name string, args []Expr) (Expr, error) {
	args, err := asStrings(false, args)
	if err != nil {
		return nil, err
	}
	length := (len(args) - 2) * args[0].Type().MaxChars()
	for _, arg := range args[1:] {
		length += arg.Type().MaxChars()
	}
	return &Call{Func: name, Args: args, T: stringLike(args[0].Type(), length)}, nil
}

func bindReplace(name string, args []Expr) (Expr, error) {
	text := asString(args[0])
	t := text.Type()
	old, replacement := asStringLike(args[1], t), asStringLike(args[2], t)
	length := t.MaxChars() * min(max(replacement.Type().MaxChars(), 1), LongestResult)
	return &Call{Func: name, Args: []Expr{text, old, replacement}, T: stringLike(t, length)}, nil
}

func bindSubstringIndex(name string, args []Expr) (Expr, error) {
	text := asString(args[0])
	t := text.Type()
	return &Call{Func: name, Args: []Expr{text, asStringLike(args[1], t), asInteger(args[2])}, T: stringLike(t, t.MaxChars())}, nil
}

func bindSplice(name string, args []Expr) (Expr, error) {
	text := asString(args[0])
	t := text.Type()
	piece := asStringLike(args[3], t)
	args = []Expr{text, asInteger(args[1]), asInteger(args[2]), piece}
	return &Call{Func: name, Args: args, T: stringLike(t, t.MaxChars()+piece.Type().MaxChars())}, nil
}

func bindPad(name string, args []Expr) (Expr, error) {
	text, length := asString(args[0]), asInteger(args[1])
	t := text.Type()
	return &Call{Func: name, Args: []Expr{text, length, asStringLike(args[2], t)}, T: stringLike(t, countOrMost(length))}, nil
}

func bindRepeat(name string, args []Expr) (Expr, error) {
	args = convertOperands(args, asString, asInteger)
	t := args[0].Type()
	length := t.MaxChars() * countOrMost(args[1])
	if _, constant := args[1].(*Literal); !constant {
		length = LongestResult
	}
	return &Call{Func: name, Args: args, T: stringLike(t, length)}, nil
}

func bindSpace(_ string, args []Expr) (Expr, error) { return NewCall("repeat", Text(" "), args[0]) }

func bindQuote(name string, args []Expr) (Expr, error) {
	text := asString(args[0])
	if isBinary(text) {
		text = asStringLike(text, Text("").T)
	}
	t := text.Type()
	return &Call{Func: name, Args: []Expr{text}, T: stringLike(t, max(2*t.MaxChars()+2, len("NULL")))}, nil
}

func bindElement(name string, args []Expr) (Expr, error) {
	items, err := asStrings(false, args[1:])
	if err != nil {
		return nil, err
	}
	t := stringLike(items[0].Type(), greatestOf(items, Type.MaxChars))
	return &Call{Func: name, Args: slices.Concat([]Expr{asInteger(args[0])}, items), T: t}, nil
}

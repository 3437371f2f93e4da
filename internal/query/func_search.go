package query

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/starfold/starfold/internal/sqlerr"
)

// searchRules are the functions that look for one value among others.
func searchRules() map[string]typeRule {
	return map[string]typeRule{
		"locate":      {least: 2, most: 3, bind: bindLocate, nulls: nullIfAny, synonyms: []string{"position"}},
		"instr":       {least: 2, most: 2, bind: func(_ string, args []Expr) (Expr, error) { return NewCall("locate", args[1], args[0]) }},
		"find_in_set": {least: 2, most: 2, bind: bindFindInSet, nulls: nullIfAny},
		"strcmp":      {least: 2, most: 2, bind: bindStringTest, nulls: nullIfAny},
		"field":       {least: 2, most: manyOperands, bind: bindField, nulls: nullNever},
		"interval":    {least: 2, most: manyOperands, bind: bindIntervalSearch, nulls: nullNever},
	}
}

// bindLocate always gives the call its third operand, the start. The text's collation holds, whatever the other's.
func bindLocate(name string, args []Expr) (Expr, error) {
	args = append(args, Int(1))
	text := asString(args[1])
	return &Call{Func: name, Args: []Expr{asStringLike(args[0], text.Type()), text, asInteger(args[2])}, T: integerOf(10, false)}, nil
}

func bindStringTest(name string, args []Expr) (Expr, error) {
	args, err := asStrings(true, args)
	if err != nil {
		return nil, err
	}
	return &Call{Func: name, Args: args, T: integerOf(2, false)}, nil
}

// bindFindInSet gives, for a SET column, the member's place among all that are declared.
func bindFindInSet(name string, args []Expr) (Expr, error) {
	wanted, t := args[0], args[1].Type()
	_, isColumn := args[1].(*Column)
	found, err := bindStringTest(name, args)
	if err != nil || !isColumn || t.Kind != KindSet {
		return found, err
	}
	members := Text(strings.Join(t.Members, ","))
	declared := &Call{Func: name, Args: []Expr{args[0], Cast(members, stringLike(args[0].Type(), members.T.Length))}, T: found.Type()}
	if !IsDeterministic(wanted) {
		return nil, sqlerr.Unsupported("FIND_IN_SET of a random value in a SET")
	}
	return NewCall(FuncCase, found, declared, found)
}

// asNumbersAlike converts exprs all to exact numbers, or all to doubles.
func asNumbersAlike(exprs []Expr) []Expr {
	if allTypes(exprs, func(t Type) bool { return t.IsNumeric() && !t.IsApproximate() }) {
		return convertOperands(exprs, AsNumber)
	}
	return convertOperands(exprs, asDouble)
}

func bindField(name string, args []Expr) (Expr, error) {
	if slices.ContainsFunc(args, func(e Expr) bool { return e.Type().IsNumeric() }) {
		return &Call{Func: name, Args: asNumbersAlike(args), T: integerOf(2, false)}, nil
	}
	return bindStringTest(name, args)
}

func bindIntervalSearch(name string, args []Expr) (Expr, error) {
	return &Call{Func: name, Args: asNumbersAlike(args), T: integerOf(1, false)}, nil
}

// Locate returns the position, from 1, of the first piece of text at or after start that equals wanted, or 0. As in
// MySQL, the piece must have as many bytes as wanted: 'ss' is found in 'ß', and 'e' is not found in 'é'.
func (c Collation) Locate(wanted, text string, start int, oneByteEach bool) int {
	if start < 1 || start > utf8.RuneCountInString(text)+1 {
		return 0
	}
	skipped := len(firstChars(text, start-1))
	if wanted == "" && !oneByteEach {
		return skipped + 1
	}
	weights, chars := c.Weights(), utf8.RuneCountInString(wanted)
	for rest := text[skipped:]; ; start++ {
		piece := rest[:min(len(wanted), len(rest))]
		if oneByteEach {
			piece = firstChars(rest, chars)
		}
		long := oneByteEach || len(piece) == len(wanted)
		if weights != WeighBytes && weights != WeighGeneral {
			// Unicode's collations pass over a character that is cut short.
			piece = strings.ToValidUTF8(piece, "")
		}
		if long && utf8.ValidString(piece) && weights.equalTexts(piece, wanted) {
			return start
		}
		if rest == "" {
			return 0
		}
		_, width := utf8.DecodeRuneInString(rest)
		rest = rest[width:]
	}
}

// FindInSet returns the position, from 1, of wanted in a list with commas, or 0. Trailing spaces count, and
// MySQL does not search a list that has fewer bytes than wanted.
func (c Collation) FindInSet(wanted, list string, oneByteEach bool) int {
	if list == "" || !oneByteEach && len(list) < len(wanted) {
		return 0
	}
	return 1 + slices.IndexFunc(strings.Split(list, ","), func(item string) bool { return c.Weights().equalTexts(item, wanted) })
}

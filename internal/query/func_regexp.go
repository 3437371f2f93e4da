package query

import (
	"slices"
	"strings"

	"github.com/starfold/starfold/internal/sqlerr"
)

// regexpRules give each call all of its optional operands. The match type is the last.
func regexpRules() map[string]typeRule {
	return map[string]typeRule{
		"regexp":         {least: 2, most: 3, bind: bindRegexpCall(2), nulls: nullIfAny, synonyms: []string{"regexp_like"}},
		"regexp_instr":   {least: 2, most: 6, bind: bindRegexpCall(2, 1, 1, 0), nulls: nullIfAny},
		"regexp_substr":  {least: 2, most: 5, bind: bindRegexpCall(2, 1, 1)},
		"regexp_replace": {least: 3, most: 6, bind: bindRegexpCall(3, 1, 0), nulls: nullIfAny},
	}
}

// bindRegexpCall binds a function of some strings, then of integers with these defaults, and then of a match type.
func bindRegexpCall(texts int, defaults ...int64) func(string, []Expr) (Expr, error) {
	return func(name string, args []Expr) (Expr, error) {
		if slices.ContainsFunc(args[:texts], isBinary) {
			return nil, sqlerr.Unsupported("%s on binary strings", strings.ToUpper(name))
		}
		operands, err := asStrings(true, slices.Clone(args[:2]))
		if err != nil {
			return nil, err
		}
		subject := operands[0].Type()
		if texts == 3 {
			operands = append(operands, asStringLike(args[2], subject))
		}
		for _, value := range defaults {
			if len(operands) < len(args) {
				operands = append(operands, asInteger(args[len(operands)]))
			} else {
				operands = append(operands, Int(value))
			}
		}
		var matchType Expr = Text("")
		if len(operands) < len(args) {
			matchType = asStringLike(args[len(operands)], matchType.Type())
		}
		t := Boolean()
		switch name {
		case "regexp_instr":
			t = BigInt()
		case "regexp_substr":
			t = stringLike(subject, subject.MaxChars())
		case "regexp_replace":
			t = stringLike(subject, LongestResult)
		}
		if text, ok := ConstantText(matchType); ok && text == "" && name == "regexp" {
			return &Call{Func: name, Args: operands, T: t}, nil
		}
		return &Call{Func: name, Args: append(operands, matchType), T: t}, nil
	}
}

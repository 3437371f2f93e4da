package query

import (
	"strconv"
	"strings"
)

// FuncShown gives a decimal a type of fewer places. The rest become hidden digits, which arithmetic still sees.
const FuncShown = "shown"

// LongestQuotient is the scale at which a quotient's hidden digits stop, to leave room before the point.
const LongestQuotient = 18

// QuotientScale is the digits that MySQL works out after the point of a quotient, given those of its operands. It works
// in words of nine digits, and cuts the quotient off at the end of the word that holds its last visible digit.
func QuotientScale(dividend, divisor int) int {
	toWord := func(digits int) int { return (digits + 8) / 9 * 9 }
	return max(toWord(dividend)+toWord(divisor), toWord(dividend+divisor+DivisionScale))
}

// fullScale is the most places of an exact number that can be other than zero, its hidden digits included.
func fullScale(e Expr) int {
	scale := e.Type().Scale
	c, ok := e.(*Call)
	if !ok || c.T.Kind != KindDecimal {
		return scale
	}
	switch c.Func {
	case FuncDivide:
		dividend := fullScale(c.Args[0])
		if dividend == c.Args[0].Type().Scale && dividesEvenly(c.Args[1]) {
			return scale
		}
		return QuotientScale(dividend, fullScale(c.Args[1]))
	case FuncMultiply:
		return fullScale(c.Args[0]) + fullScale(c.Args[1])
	case FuncCase:
		return greatestScale(scale, CaseValues(c.Args))
	case "nullif":
		return fullScale(c.Args[0])
	case FuncAdd, FuncSubtract, FuncNegate, FuncCoalesce, FuncShown, "mod", "abs", "greatest", "least":
		return greatestScale(scale, c.Args)
	}
	return scale
}

func greatestScale(scale int, exprs []Expr) int {
	for _, e := range exprs {
		scale = max(scale, fullScale(e))
	}
	return scale
}

// dividesEvenly reports whether e is a constant, such as 100 or 4.0, whose quotients need no hidden digits.
func dividesEvenly(e Expr) bool {
	literal, ok := e.(*Literal)
	if !ok {
		return false
	}
	whole, fraction, _ := strings.Cut(literal.Text, ".")
	n, err := strconv.Atoi(whole)
	return err == nil && n != 0 && strings.Trim(fraction, "0") == "" && 10000%n == 0
}

// keepingHiddenDigits makes a SUM or an AVG add up its operand's hidden digits, as MySQL's does without GROUP BY.
func keepingHiddenDigits(a *Aggregate) Expr {
	if a.Func != AggSum && a.Func != AggAvg || a.Distinct || a.T.Kind != KindDecimal {
		return a
	}
	t := a.Args[0].Type()
	scale := min(fullScale(a.Args[0]), LongestQuotient)
	if scale <= t.Scale {
		return a
	}
	addend := Cast(a.Args[0], decimalOf(t.WholeDigits()+1, scale))
	return &Call{Func: FuncShown, Args: []Expr{must(NewAggregate(a.Func, false, addend))}, T: a.T}
}

// branchesAsText converts a CASE of exact numbers to text branch by branch, since each keeps its own scale there:
// CONCAT(IF(TRUE, 0, 1.50)) is '0'. It returns nil for any other expression.
func branchesAsText(e Expr, t Type) Expr {
	c, ok := e.(*Call)
	if !ok || c.T.Kind != KindDecimal || t.Kind != KindString && t.Kind != KindBytes {
		return nil
	}
	if c.Func == "nullif" && branchesAsText(c.Args[0], t) != nil {
		return &Call{Func: FuncCase, Args: []Expr{&Call{Func: FuncEqual, Args: c.Args, T: Boolean()}, Null(t), Cast(c.Args[0], t)}, T: t}
	}
	if c.Func != FuncCase {
		return nil
	}
	text := &Call{Func: FuncCase, T: t}
	for i, arg := range c.Args {
		if i%2 == 1 || i == len(c.Args)-1 {
			arg = Cast(arg, t)
		}
		text.Args = append(text.Args, arg)
	}
	return text
}

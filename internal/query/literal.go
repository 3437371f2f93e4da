package query

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"
)

// Int returns an integer literal.
func Int(n int64) *Literal {
	text := strconv.FormatInt(n, 10)
	return &Literal{Value: Value{Text: text}, T: integerOf(len(strings.TrimPrefix(text, "-")), false)}
}

// Text returns a string literal.
func Text(s string) *Literal {
	return &Literal{Value: Value{Text: s}, T: varcharOf(utf8.RuneCountInString(s), DefaultCollation)}
}

// Hex returns the literal x'..' or b'..': bytes that count as an unsigned integer where a number is wanted.
func Hex(bytes string) *Literal {
	return &Literal{Value: Value{Text: bytes}, T: Type{Kind: KindBytes, Length: len(bytes), Unsigned: true}}
}

// Null returns a NULL of type t.
func Null(t Type) *Literal { return &Literal{Value: Value{Null: true}, T: t} }

// Number types the text of a number as MySQL does: an integer where one fits, then a decimal, then a double.
func Number(text string) *Literal {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Int(n)
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		text = strconv.FormatUint(n, 10)
		return &Literal{Value: Value{Text: text}, T: integerOf(len(text), true)}
	}
	if !strings.ContainsAny(text, "eE") {
		if d, err := decimal.NewFromString(text); err == nil {
			scale := int(-d.Exponent())
			text = d.StringFixed(int32(scale))
			whole, _, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
			return &Literal{Value: Value{Text: text}, T: Decimal(len(whole)+scale, scale)}
		}
	}
	f, _ := strconv.ParseFloat(text, 64)
	return &Literal{Value: Value{Text: FormatDouble(min(max(f, -math.MaxFloat64), math.MaxFloat64), Double())}, T: Double()}
}

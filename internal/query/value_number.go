package query

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// reading says how much of a text was a value.
type reading uint8

const (
	readAll reading = iota
	readPrefix
	readNothing
)

const blankChars = " \t\n\r\v\f"

func countDigits(text string) int {
	n := 0
	for n < len(text) && text[n] >= '0' && text[n] <= '9' {
		n++
	}
	return n
}

func countSign(text string) int {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return 1
	}
	return 0
}

// numberPrefix returns the number with which text starts, or "0".
func numberPrefix(text string, wholeOnly bool) (string, reading) {
	text = strings.Trim(text, blankChars)
	end := countSign(text)
	digits := countDigits(text[end:])
	end += digits
	if !wholeOnly && strings.HasPrefix(text[end:], ".") {
		fraction := countDigits(text[end+1:])
		digits, end = digits+fraction, end+1+fraction
	}
	if digits == 0 {
		return "0", readNothing
	}
	if !wholeOnly && end < len(text) && text[end]|0x20 == 'e' {
		start := end + 1 + countSign(text[end+1:])
		if n := countDigits(text[start:]); n > 0 {
			end = start + n
		}
	}
	if end < len(text) {
		return text[:end], readPrefix
	}
	return text, readAll
}

func isCharacters(t Type) bool { return t.Kind == KindString || t.Kind == KindBytes && !t.Unsigned }

// numberText returns the text of the number that a value counts as.
func numberText(text string, t Type) (string, reading) {
	switch {
	case isCharacters(t):
		return numberPrefix(text, false)
	case t.Kind == KindBit || t.Kind == KindBytes:
		return new(big.Int).SetBytes([]byte(text[max(len(text)-8, 0):])).String(), readAll
	case t.Kind == KindEnum:
		return strconv.Itoa(slices.Index(t.Members, text) + 1), readAll
	case t.Kind == KindSet:
		var mask uint64
		for member := range strings.SplitSeq(text, ",") {
			if i := slices.Index(t.Members, member); i >= 0 {
				mask |= 1 << i
			}
		}
		return strconv.FormatUint(mask, 10), readAll
	case t.IsTemporal():
		return text[:countSign(text)] + strings.NewReplacer("-", "", ":", "", " ", "").Replace(text), readAll
	}
	return text, readAll
}

func readDouble(text string, t Type) (float64, reading) {
	number, read := numberText(text, t)
	bits := 64
	if t.Kind == KindFloat {
		bits = 32
	}
	f, _ := strconv.ParseFloat(number, bits)
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return math.Copysign(math.MaxFloat64, f), readPrefix
	}
	return f, read
}

func readDecimal(text string, t Type) (decimal.Decimal, reading) {
	number, read := numberText(text, t)
	d, err := decimal.NewFromString(number)
	// An enormous exponent would cost as much memory as it has zeros.
	if err != nil || t.Kind == KindFloat || d.Exponent() > 400 || int(d.Exponent()) < -400-len(number) {
		f, _ := readDouble(text, t)
		return decimal.NewFromFloat(f), read
	}
	return d, read
}

// readWhole rounds a value to an integer: a double to the even one, and others away from zero.
func readWhole(text string, t Type) (decimal.Decimal, reading) {
	if t.IsApproximate() {
		f, read := readDouble(text, t)
		whole, _ := big.NewFloat(math.RoundToEven(f)).Int(nil)
		return decimal.NewFromBigInt(whole, 0), read
	}
	d, read := readDecimal(text, t)
	return d.Round(0), read
}

// clampExact brings d, which has t's scale, into t's range, and reports whether it was there already.
func clampExact(d decimal.Decimal, t Type) (decimal.Decimal, bool) {
	var least, most decimal.Decimal
	if t.Kind == KindInt {
		low, high := t.IntRange()
		least, most = decimal.NewFromInt(low), decimal.NewFromUint64(high)
	} else {
		most = decimal.New(1, int32(t.Precision-t.Scale)).Sub(decimal.New(1, int32(-t.Scale)))
		if !t.Unsigned {
			least = most.Neg()
		}
	}
	switch {
	case d.LessThan(least):
		return least, false
	case d.GreaterThan(most):
		return most, false
	}
	return d, true
}

// FormatDouble prints a FLOAT or a DOUBLE as MySQL does.
func FormatDouble(f float64, t Type) string {
	if t.Fixed {
		return formatFixed(f, t.Scale)
	}
	digits := -1
	if t.Kind == KindFloat {
		digits = 5
	}
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(f, 'e', digits, 64), "e")
	if strings.Contains(mantissa, ".") {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	exponent, _ := strconv.Atoi(power)
	fraction := max(len(mantissa)-countSign(mantissa)-2, 0)
	if exponent < -15 || exponent >= 15 && fraction <= exponent {
		return mantissa + "e" + strconv.Itoa(exponent)
	}
	rounded, _ := strconv.ParseFloat(mantissa+"e"+power, 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// formatFixed pads the shortest text of f with zeros, where that has no more than scale decimals.
func formatFixed(f float64, scale int) string {
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(f, 'f', -1, 64), ".")
	if len(fraction) >= scale {
		return strconv.FormatFloat(f, 'f', scale, 64)
	}
	return whole + "." + fraction + strings.Repeat("0", scale-len(fraction))
}

// approximateValue keeps every digit of a FLOAT, of which MySQL prints only six.
func approximateValue(f float64, t Type) Value {
	if t.Kind == KindFloat {
		f = float64(float32(f))
		text := FormatDouble(f, t)
		if back, _ := strconv.ParseFloat(text, 32); back != f {
			text = strconv.FormatFloat(f, 'g', -1, 32)
		}
		return Value{Text: text}
	}
	return Value{Text: FormatDouble(f, t)}
}

// BitValue returns the value n of a BIT type.
func BitValue(n uint64, t Type) Value {
	return Value{Text: string(new(big.Int).SetUint64(n).FillBytes(make([]byte, 8))[8-t.MaxChars():])}
}

package loader

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// number is a decimal numeral in its parts.
type number struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

func cutDigits(text []byte) (digits, rest []byte) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func parseNumber(text []byte) (n number, problem *fault) {
	n.negative, text = cutSign(text)
	n.whole, text = cutDigits(text)
	if len(text) > 0 && text[0] == '.' {
		n.fraction, text = cutDigits(text[1:])
	}
	valid := len(n.whole)+len(n.fraction) > 0
	if len(text) > 0 && (text[0] == 'e' || text[0] == 'E') {
		negative, rest := cutSign(text[1:])
		var digits []byte
		digits, text = cutDigits(rest)
		valid = valid && len(digits) > 0 && len(digits) <= 3
		if n.exponent = smallNumber(digits); negative {
			n.exponent = -n.exponent
		}
	}
	switch {
	case valid && len(text) == 0:
		return n, nil
	case bytes.ContainsAny(text, ",_' \u00a0\u202f"):
		return n, &fault{sqlerr.WrongValueForColumn, "it is not a number with a decimal point and no separators or units"}
	}
	return n, &fault{sqlerr.WrongValueForColumn, "it is not a number"}
}

func smallNumber(digits []byte) int {
	n := 0
	for _, digit := range digits {
		n = n*10 + int(digit-'0')
	}
	return n
}

// exact returns the number with no exponent and no leading zeros, and with trailing zeros only within scale places.
func (n number) exact(scale int) number {
	if n.exponent != 0 {
		zeros := bytes.Repeat([]byte("0"), max(n.exponent, -n.exponent))
		digits := bytes.Join([][]byte{zeros, n.whole, n.fraction, zeros}, nil)
		point := len(zeros) + len(n.whole) + n.exponent
		n.whole, n.fraction, n.exponent = digits[:point], digits[point:], 0
	}
	n.whole, n.fraction = bytes.TrimLeft(n.whole, "0"), trimPlaces(n.fraction, scale)
	n.negative = n.negative && (len(n.whole) > 0 || len(trimPlaces(n.fraction, 0)) > 0)
	return n
}

func trimPlaces(fraction []byte, scale int) []byte {
	for len(fraction) > scale && fraction[len(fraction)-1] == '0' {
		fraction = fraction[:len(fraction)-1]
	}
	return fraction
}

func (n number) appendTo(out []byte) []byte {
	if n.negative {
		out = append(out, '-')
	}
	if len(n.whole) == 0 {
		out = append(out, '0')
	}
	if out = append(out, n.whole...); len(n.fraction) > 0 {
		out = append(append(out, '.'), n.fraction...)
	}
	return out
}

func (c *cell) convertInteger(out, text []byte) ([]byte, *fault) {
	n, problem := parseNumber(text)
	if problem != nil {
		// BOOLEAN is TINYINT or BIT(1).
		switch flag := c.highest <= math.MaxUint8; {
		case flag && bytes.EqualFold(text, []byte("true")):
			return append(out, '1'), nil
		case flag && bytes.EqualFold(text, []byte("false")):
			return append(out, '0'), nil
		}
		return out, problem
	}
	if n = n.exact(0); len(n.fraction) > 0 {
		return out, &fault{sqlerr.WrongValueForColumn, "it is not a whole number"}
	}
	if len(n.whole) > 0 {
		magnitude, err := strconv.ParseUint(string(n.whole), 10, 64)
		if err != nil || n.negative && magnitude > c.lowest || !n.negative && magnitude > c.highest {
			return out, &fault{sqlerr.OutOfRange, fmt.Sprintf("the column holds %d to %d", -int64(c.lowest), c.highest)}
		}
	}
	return n.appendTo(out), nil
}

func (c *cell) convertDecimal(out, text []byte) ([]byte, *fault) {
	n, problem := parseNumber(text)
	if problem != nil {
		return out, problem
	}
	switch n = n.exact(c.Scale); {
	case n.negative && c.Unsigned:
		return out, &fault{sqlerr.OutOfRange, "the column is unsigned"}
	case len(n.whole) > c.Precision-c.Scale:
		return out, &fault{sqlerr.OutOfRange, fmt.Sprintf("the column holds %d digits before the point", c.Precision-c.Scale)}
	case len(n.fraction) > c.Scale:
		return out, c.tooPrecise()
	}
	return n.appendTo(out), nil
}

func (c *cell) tooPrecise() *fault {
	return &fault{sqlerr.DataTruncated, fmt.Sprintf("the column holds %d digits after the point", c.Scale)}
}

func (c *cell) convertFloat(out, text []byte) ([]byte, *fault) {
	if c.Fixed {
		return c.convertDecimal(out, text)
	}
	if _, problem := parseNumber(text); problem != nil {
		return out, problem
	}
	switch value, err := strconv.ParseFloat(string(text), 64); {
	case err != nil || c.Kind == query.KindFloat && math.Abs(value) > math.MaxFloat32:
		return out, &fault{sqlerr.OutOfRange, "it is too large"}
	case value < 0 && c.Unsigned:
		return out, &fault{sqlerr.OutOfRange, "the column is unsigned"}
	}
	return append(out, bytes.TrimPrefix(text, []byte("+"))...), nil
}

package duck

import (
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/starfold/starfold/internal/query"
)

// exactText is MySQL's text for the number digits × 10^-scale as a value of type t.
func exactText(digits string, scale int, t query.Type) string {
	switch t.Kind {
	case query.KindInt:
		return rescaledText(digits, scale, 0)
	case query.KindDecimal:
		return rescaledText(digits, scale, t.Scale)
	case query.KindFloat, query.KindDouble:
		f, _ := strconv.ParseFloat(pointedText(digits, scale), 64)
		return floatText(f, t)
	case query.KindYear:
		return padLeft(rescaledText(digits, scale, 0), 4)
	case query.KindTime:
		micros, _ := strconv.ParseInt(rescaledText(digits, scale, 0), 10, 64)
		return query.FormatTime(micros, t.Scale)
	case query.KindBit:
		bits, _ := strconv.ParseUint(rescaledText(digits, scale, 0), 10, 64)
		return query.BitValue(bits, t).Text
	}
	return pointedText(digits, scale)
}

// rescaledText prints digits × 10^-scale with exactly places after the point, rounding half away from zero.
func rescaledText(digits string, scale, places int) string {
	if places < scale {
		return decimal.RequireFromString(digits).Shift(int32(-scale)).StringFixed(int32(places))
	}
	return pointedText(digits+strings.Repeat("0", places-scale), places)
}

func pointedText(digits string, scale int) string {
	if scale == 0 {
		return digits
	}
	sign := ""
	if digits[0] == '-' {
		sign, digits = "-", digits[1:]
	}
	digits = padLeft(digits, scale+1)
	point := len(digits) - scale
	return sign + digits[:point] + "." + digits[point:]
}

func padLeft(digits string, width int) string {
	return strings.Repeat("0", max(width-len(digits), 0)) + digits
}

// floatText is MySQL's text for the finite f as a value of type t.
func floatText(f float64, t query.Type) string {
	switch {
	case t.IsExact():
		return decimal.NewFromFloat(f).StringFixed(int32(t.Scale))
	case t.IsApproximate():
		return query.FormatDouble(f, t)
	}
	return query.FormatDouble(f, query.Double())
}

// momentText prints a DATE, a DATETIME or a TIMESTAMP.
func momentText(moment time.Time, t query.Type) string {
	moment = moment.UTC()
	if t.Kind == query.KindDate {
		return moment.Format(time.DateOnly)
	}
	micros, scale := int64(moment.Nanosecond()/1000), t.Scale
	if !t.IsDated() && micros != 0 {
		scale = 6
	}
	if scale == 0 {
		return moment.Format(time.DateTime)
	}
	return moment.Format(time.DateTime) + "." + padLeft(strconv.FormatInt(micros, 10), 6)[:min(scale, 6)]
}

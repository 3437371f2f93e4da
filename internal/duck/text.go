package duck

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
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
		return timeText(micros, t.Scale)
	case query.KindBit:
		bits, _ := strconv.ParseUint(rescaledText(digits, scale, 0), 10, 64)
		size := min(max((t.Precision+7)/8, 1), 8)
		return string(binary.BigEndian.AppendUint64(nil, bits)[8-size:])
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

// floatText is MySQL's text for f as a value of type t. A FLOAT shows six digits, and a DOUBLE as many as identify it.
func floatText(f float64, t query.Type) string {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return strconv.FormatFloat(f, 'g', -1, 64)
	}
	if t.IsExact() {
		return decimal.NewFromFloat(f).StringFixed(int32(t.Scale))
	}
	if t.IsApproximate() && t.Fixed {
		return fixedText(f, t.Scale)
	}
	if t.Kind == query.KindFloat {
		f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'e', 5, 64), 64)
	}
	// From 1e15 on, only a number with a fraction is written out.
	if size := math.Abs(f); f == 0 || size >= 1e-15 && (size < 1e15 || f != math.Trunc(f)) {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return strings.Replace(strconv.FormatFloat(f, 'e', -1, 64), "e+", "e", 1)
}

// fixedText prints f with exactly places after the point. Past the digits that identify f, MySQL writes zeros.
func fixedText(f float64, places int) string {
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(f, 'f', -1, 64), ".")
	switch {
	case len(fraction) > places:
		return strconv.FormatFloat(f, 'f', places, 64)
	case places == 0:
		return whole
	}
	return whole + "." + fraction + strings.Repeat("0", places-len(fraction))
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
	return moment.Format(time.DateTime) + fractionText(micros, scale)
}

func timeText(micros int64, scale int) string {
	sign := ""
	if micros < 0 {
		sign, micros = "-", -micros
	}
	seconds := micros / 1e6
	return fmt.Sprintf("%s%02d:%02d:%02d%s", sign, seconds/3600, seconds/60%60, seconds%60, fractionText(micros%1e6, scale))
}

func fractionText(micros int64, scale int) string {
	if scale <= 0 {
		return ""
	}
	return "." + padLeft(strconv.FormatInt(micros, 10), 6)[:min(scale, 6)]
}

// readTime is the inverse of timeText.
func readTime(text string) (micros int64, err error) {
	span, err := time.ParseDuration(strings.Replace(strings.Replace(text, ":", "h", 1), ":", "m", 1) + "s")
	if err != nil || strings.Count(text, ":") != 2 {
		return 0, sqlerr.New(sqlerr.WrongValue, "Incorrect time value: '%s'", text)
	}
	return span.Microseconds(), nil
}

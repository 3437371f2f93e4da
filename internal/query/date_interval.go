package query

import (
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/starfold/starfold/internal/sqlerr"
)

// UnitFields returns the simple units that make up a unit such as DAY_SECOND, coarse to fine, or nil if it is none.
func UnitFields(unit string) []string {
	switch unit {
	case "YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MICROSECOND":
		return []string{unit}
	case "YEAR_MONTH":
		return []string{"YEAR", "MONTH"}
	}
	first, last, _ := strings.Cut(unit, "_")
	var fields []string
	for _, field := range []string{"DAY", "HOUR", "MINUTE", "SECOND", "MICROSECOND"} {
		if fields != nil && field == last {
			return append(fields, field)
		}
		if fields != nil || field == first {
			fields = append(fields, field)
		}
	}
	return nil
}

// IsClockUnit reports whether a simple unit is shorter than a day.
func IsClockUnit(unit string) bool {
	return unit == "HOUR" || unit == "MINUTE" || strings.HasSuffix(unit, "SECOND")
}

// UnitSize returns the months in a simple unit, or else its microseconds, and how many of it span every date.
func UnitSize(unit string) (size int64, inMonths bool, most int64) {
	const years = 10000
	switch unit {
	case "YEAR":
		return 12, true, years
	case "QUARTER":
		return 3, true, 4 * years
	case "MONTH":
		return 1, true, 12 * years
	case "WEEK":
		size = 7 * microsPerDay
	case "DAY":
		size = microsPerDay
	case "HOUR":
		size = 3600e6
	case "MINUTE":
		size = 60e6
	case "SECOND":
		size = 1e6
	default:
		size = 1
	}
	return size, false, years * 366 * microsPerDay / size
}

func unitOperand(e Expr) (string, []string, error) {
	unit := keywordOperand(e)
	fields := UnitFields(unit)
	if fields == nil {
		return "", nil, sqlerr.Unsupported("the unit %s", Format(e))
	}
	return unit, fields, nil
}

// bindDateShift gives the call a simple unit and a count that is an integer, or a decimal of seconds. A compound unit
// stays only if its text is not a constant. What is not a date or a TIME stays as it is, and gives text.
func bindDateShift(name string, args []Expr) (Expr, error) {
	if len(args) == 2 {
		args = append(args, Text("DAY"))
	}
	unit, fields, err := unitOperand(args[2])
	if err != nil {
		return nil, err
	}
	operand, count, finest := args[0], asInteger(args[1]), fields[len(fields)-1]
	scale := 0
	switch {
	case len(fields) > 1:
		count = Cast(args[1], TextType(args[1].Type()))
		if text, ok := ConstantText(count); ok {
			if n, ok := compoundCount(text, fields); ok {
				count, unit = Int(n), finest
			}
		}
	case unit == "SECOND" && secondsDigits(args[1].Type()) > 0:
		count, scale = asCutSeconds(args[1], secondsScale), secondsDigits(args[1].Type())
	case count.Type().Unsigned && count.Type().WholeDigits() >= 19:
		count = Cast(count, BigInt())
	}
	if operand.Type().Kind == KindTime && !IsClockUnit(fields[0]) && unit != "DAY_MICROSECOND" {
		operand = asDated(operand)
	}
	t := Type{Kind: operand.Type().Kind, Scale: max(operand.Type().Scale, scale)}
	if finest == "MICROSECOND" {
		t.Scale = secondsScale
	}
	switch {
	case !t.IsTemporal():
		t = momentText()
	case t.Kind == KindTimestamp || t.Kind == KindDate && IsClockUnit(finest):
		t.Kind = KindDatetime
	}
	return &Call{Func: name, Args: []Expr{operand, count, Text(unit)}, T: t}, nil
}

// momentText is the type of a date or a time that was worked out from text.
func momentText() Type {
	return Type{Kind: KindString, Length: 29, Fixed: true, Collation: DefaultCollation}
}

// compoundCount counts text such as '1 12:30' in the last of its fields. Missing numbers are the first ones.
func compoundCount(text string, fields []string) (int64, bool) {
	numbers := strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	if len(numbers) > len(fields) {
		return 0, false
	}
	perCoarser := map[string]float64{"MONTH": 12, "HOUR": 24, "MINUTE": 60, "SECOND": 60, "MICROSECOND": 1e6}
	var total int64
	for i, number := range numbers {
		field := fields[len(fields)-len(numbers)+i]
		if field == "MICROSECOND" {
			number += "000000"[min(len(number), secondsScale):]
		}
		n, err := strconv.ParseInt(number, 10, 64)
		if err != nil || float64(total)*perCoarser[field]+float64(n) > 1e18 {
			return 0, false
		}
		total = total*int64(perCoarser[field]) + n
	}
	if strings.HasPrefix(strings.TrimLeft(text, blankChars), "-") {
		total = -total
	}
	return total, true
}

// intervalAmount returns an interval's finest unit, and its months or microseconds if a date can move so far.
func intervalAmount(count *Literal, unit string) (amount int64, finest string, ok bool) {
	fields := UnitFields(unit)
	finest = fields[len(fields)-1]
	if len(fields) > 1 {
		n, ok := compoundCount(count.Text, fields)
		if !ok {
			return 0, finest, false
		}
		count = Int(n)
	}
	size, _, most := UnitSize(finest)
	n, _ := readDecimal(count.Text, count.T)
	return n.Mul(decimal.NewFromInt(size)).IntPart(), finest, n.Abs().LessThanOrEqual(decimal.NewFromInt(most))
}

func shiftEvaluator(sign int64) evaluator {
	return func(args []*Literal, t Type) (Value, error) {
		amount, unit, ok := intervalAmount(args[1], args[2].Text)
		if amount *= sign; !ok {
			return Value{Null: true}, nil
		}
		if t.Kind == KindTime {
			micros := args[0].clock().Microseconds() + amount
			return Value{Text: FormatTime(micros, t.Scale), Null: max(micros, -micros) > longestTime.Microseconds()}, nil
		}
		m, read := readMoment(args[0].Text, args[0].T)
		if read == readNothing || args[0].T.IsNumeric() && !m.hasTime && m.at.Year() < 1000 {
			return Value{Null: true}, UnheldDate(args[0].Value, args[0].T, false)
		}
		at := time.UnixMicro(m.at.UnixMicro() + amount).UTC()
		if _, inMonths, _ := UnitSize(unit); inMonths {
			first := m.at.AddDate(0, int(amount), 1-m.at.Day())
			at = first.AddDate(0, 0, min(m.at.Day(), lastOfMonth(first).Day())-1)
		}
		return computedMoment(at, t, m.hasTime || IsClockUnit(unit))
	}
}

// computedMoment gives the result of date arithmetic. As text it has no more parts than it needs.
func computedMoment(at time.Time, t Type, hasTime bool) (Value, error) {
	switch {
	case at.Year() == 0:
		return Value{}, ZeroDateError("date arithmetic")
	case at.Year() < 0:
		return Value{Null: true}, nil
	case t.IsDated():
		at = at.Truncate(secondsUnit(t.Scale))
	case !hasTime:
		t = Type{Kind: KindDate}
	case at.Nanosecond() == 0:
		t = datetimeOf(0)
	default:
		t = datetimeOf(secondsScale)
	}
	return momentValue(at, t), nil
}

func bindTimestampAdd(_ string, args []Expr) (Expr, error) {
	return NewCall("date_add", args[2], args[1], args[0])
}

func bindTimestampDiff(name string, args []Expr) (Expr, error) {
	unit, fields, err := unitOperand(args[0])
	if err != nil || len(fields) > 1 {
		return nil, sqlerr.Unsupported("the unit %s in TIMESTAMPDIFF", Format(args[0]))
	}
	return &Call{Func: name, Args: []Expr{Text(unit), asDated(args[1]), asDated(args[2])}, T: integerOf(20, false)}, nil
}

// PaddedMonth is more microseconds than any month has. With every month that long, whole months are a quotient.
const PaddedMonth = 32 * microsPerDay

func evaluateTimestampDiff(args []*Literal, _ Type) (Value, error) {
	size, inMonths, _ := UnitSize(args[0].Text)
	position := time.Time.UnixMicro
	if inMonths {
		size *= PaddedMonth
		position = func(at time.Time) int64 {
			return int64(12*at.Year()+int(at.Month()))*PaddedMonth + int64(at.Day())*microsPerDay + sinceMidnight(at).Microseconds()
		}
	}
	return intValue((position(args[2].moment()) - position(args[1].moment())) / size), nil
}

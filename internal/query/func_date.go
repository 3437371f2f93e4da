package query

import (
	"strings"

	"github.com/starfold/starfold/internal/sqlerr"
)

func dateRules() map[string]typeRule {
	part := func(digits int, convert func(Expr) Expr, synonyms ...string) typeRule {
		return typeRule{least: 1, most: 1, bind: returns(integerOf(digits, false), convert), nulls: nullIfAny, synonyms: synonyms}
	}
	return map[string]typeRule{
		"year":           {least: 1, most: 1, bind: returns(Type{Kind: KindInt, Size: 2, Precision: 4, Unsigned: true}, asDated), nulls: nullIfAny},
		"quarter":        part(1, asDated),
		"month":          part(2, asDated),
		"day":            part(2, asDated, "dayofmonth"),
		"dayofweek":      part(1, asDated),
		"weekday":        part(1, asDated),
		"dayofyear":      part(3, asDated),
		"to_days":        part(7, asDated),
		"hour":           part(3, asClock),
		"minute":         part(2, asClock),
		"second":         part(2, asClock),
		"microsecond":    part(6, asClock),
		"date":           {least: 1, most: 1, bind: bindDatePart},
		"extract":        {least: 2, most: 2, bind: bindExtractCall, nulls: nullIfAny},
		"datediff":       {least: 2, most: 2, bind: returns(integerOf(8, false), asDated), nulls: nullIfAny},
		"date_add":       {least: 2, most: 3, bind: bindDateShift, synonyms: []string{"adddate"}},
		"date_sub":       {least: 2, most: 3, bind: bindDateShift, synonyms: []string{"subdate"}},
		"date_format":    {least: 2, most: 2, bind: bindDateFormat},
		"unix_timestamp": {least: 1, most: 2, bind: bindUnixTimestamp, nulls: nullIfAny},
	}
}

// asClock converts e to a type that has a time of day.
func asClock(e Expr) Expr {
	if e.Type().IsDated() {
		return e
	}
	return asTime(e)
}

func bindDatePart(_ string, args []Expr) (Expr, error) {
	return Cast(args[0], Type{Kind: KindDate}), nil
}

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

func unitOperand(e Expr) (string, []string, error) {
	unit := keywordOperand(e)
	fields := UnitFields(unit)
	if fields == nil {
		return "", nil, sqlerr.Unsupported("the unit %s", Format(e))
	}
	return unit, fields, nil
}

func bindExtractCall(name string, args []Expr) (Expr, error) {
	unit, fields, err := unitOperand(args[0])
	if err != nil {
		return nil, err
	}
	operand, digits := asDated(args[1]), 2+2*len(fields)
	if IsClockUnit(fields[0]) || args[1].Type().Kind == KindTime && len(fields) > 1 && fields[0] == "DAY" {
		operand = asClock(args[1])
	}
	if fields[len(fields)-1] == "MICROSECOND" {
		digits += 4
	}
	return &Call{Func: name, Args: []Expr{Text(unit), operand}, T: integerOf(digits, false)}, nil
}

// bindDateShift gives the call a simple unit and a count that is an integer, or a decimal of seconds.
func bindDateShift(name string, args []Expr) (Expr, error) {
	if len(args) == 2 {
		args = append(args, Text("DAY"))
	}
	unit, fields, err := unitOperand(args[2])
	if err != nil {
		return nil, err
	}
	count, finest := asInteger(args[1]), fields[len(fields)-1]
	switch t := args[1].Type(); {
	case len(fields) > 1:
		if count, err = compoundInterval(args[1], fields); err != nil {
			return nil, err
		}
	case unit == "SECOND" && secondsDigits(t) > 0:
		count = Cast(args[1], decimalOf(19, secondsDigits(t)))
	}
	operand := args[0]
	if operand.Type().Kind != KindTime || !IsClockUnit(fields[0]) {
		operand = asDated(operand)
	}
	t := Type{Kind: operand.Type().Kind, Scale: max(operand.Type().Scale, count.Type().Scale)}
	if t.Kind == KindTimestamp || t.Kind == KindDate && IsClockUnit(finest) {
		t.Kind = KindDatetime
	}
	if finest == "MICROSECOND" {
		t.Scale = secondsScale
	}
	shifted := &Call{Func: name, Args: []Expr{operand, count, Text(finest)}, T: t}
	if args[0].Type().IsTemporal() {
		return shifted, nil
	}
	text, err := shiftedText(shifted, args[0], IsClockUnit(finest))
	if err != nil {
		return nil, err
	}
	return asFixedText(text), nil
}

// shiftedText gives the result of shifting a string or a number, which is text with no more parts than it needs.
func shiftedText(shifted *Call, original Expr, byClock bool) (Expr, error) {
	text := varcharOf(29, DefaultCollation)
	if shifted.T.Kind == KindDate {
		return Cast(shifted, text), nil
	}
	full := Cast(shifted, text)
	if shifted.T.Scale > 0 {
		full = &Call{Func: "trim", T: text, Args: []Expr{Cast(Cast(shifted, datetimeOf(secondsScale)), text), Text(".000000"), Text("TRAILING")}}
	}
	if _, constant := original.(*Literal); constant || byClock {
		return full, nil
	}
	length := &Call{Func: "char_length", Args: []Expr{asString(original)}, T: BigInt()}
	dateOnly := &Call{Func: FuncLessEqual, Args: []Expr{length, Int(10)}, T: Boolean()}
	return NewCall(FuncCase, dateOnly, Cast(Cast(shifted, Type{Kind: KindDate}), text), full)
}

// compoundInterval counts a constant such as '1 12:30' in the last of its fields. Missing numbers are the first ones.
func compoundInterval(e Expr, fields []string) (Expr, error) {
	literal, ok := e.(*Literal)
	if !ok {
		return nil, sqlerr.Unsupported("an interval in a compound unit that is not a constant")
	}
	numbers := strings.FieldsFunc(literal.Text, func(r rune) bool { return r < '0' || r > '9' })
	if literal.Null || len(numbers) > len(fields) {
		return Null(BigInt()), nil
	}
	perCoarser := map[string]float64{"MONTH": 12, "HOUR": 24, "MINUTE": 60, "SECOND": 60, "MICROSECOND": 1e6}
	var total int64
	for i, number := range numbers {
		field := fields[len(fields)-len(numbers)+i]
		if field == "MICROSECOND" {
			number += "000000"[min(len(number), secondsScale):]
		}
		n, ok := ConstantInt(Number(number))
		if !ok || float64(total)*perCoarser[field]+float64(n) > 1e18 {
			return Null(BigInt()), nil
		}
		total = total*int64(perCoarser[field]) + n
	}
	if strings.HasPrefix(strings.TrimLeft(literal.Text, " "), "-") {
		total = -total
	}
	return Int(total), nil
}

func bindDateFormat(name string, args []Expr) (Expr, error) {
	args = convertOperands(args, asDated, func(e Expr) Expr { return Cast(e, TextType(e.Type())) })
	length := 10 * args[1].Type().MaxChars()
	if format, ok := ConstantText(args[1]); ok {
		length = formattedLength(format)
	}
	return &Call{Func: name, Args: args, T: varcharOf(length, DefaultCollation)}, nil
}

func formattedLength(format string) int {
	widths := map[string]int{"MW": 64, "ab": 32, "r": 11, "T": 8, "Hk": 7, "f": 6, "DYxX": 4, "j": 3, "UuVvymdhIilpSsce": 2}
	length, escaped := 0, false
	for _, r := range format {
		width := 1
		for specifiers, n := range widths {
			if escaped && strings.ContainsRune(specifiers, r) {
				width = n
			}
		}
		if escaped = !escaped && r == '%'; !escaped {
			length += width
		}
	}
	if escaped {
		length++
	}
	return length
}

// bindUnixTimestamp takes the session's zone as its last operand.
func bindUnixTimestamp(name string, args []Expr) (Expr, error) {
	if len(args) == 1 {
		args = append(args, Text(UTC))
	}
	// A TIMESTAMP column is in UTC already, and an hour that the clocks repeat would not survive the round trip.
	if call, ok := args[0].(*Call); ok && call.Func == FuncFromUTC {
		args = []Expr{call.Args[0], Text(UTC)}
	}
	args[0] = asDatedOrZero(args[0])
	t := BigInt()
	if scale := args[0].Type().Scale; scale > 0 {
		t = decimalOf(11, scale)
	}
	return &Call{Func: name, Args: args, T: t}, nil
}

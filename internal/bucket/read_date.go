package bucket

import (
	"math"
	"slices"
	"strings"

	"github.com/starfold/starfold/internal/query"
)

func (v value) days() form { return v.div(day) }

func (v value) months() form {
	if v.month != nil {
		return *v.month
	}
	return monthOfDay(v.days())
}

// field reads a part of a date or a time, by the name of the function that gives it.
func (v value) field(name string) (value, bool) {
	switch name {
	case "year":
		return bounded(v.months().div(12), 1, 9999), true
	case "quarter":
		return bounded(v.months().div(3).mod(4).add(1), 1, 4), true
	case "month":
		return bounded(v.months().mod(12).add(1), 1, 12), true
	case "day":
		return bounded(v.days().plus(-1, firstDayOf(v.months())).add(1), 1, 31), true
	case "dayofyear":
		return bounded(v.days().plus(-1, firstDayOf(v.months().div(12).times(12))).add(1), 1, 366), true
	case "dayofweek":
		return bounded(v.days().add(-firstSunday).mod(7).add(1), 1, 7), true
	case "weekday":
		return bounded(v.days().add(-firstSunday-1).mod(7), 0, 6), true
	case "to_days":
		return bounded(v.days().add(epochDays), 366, float64(lastInstant/day+epochDays)), true
	case "hour":
		return bounded(v.div(hour).mod(24), 0, 23), true
	case "minute":
		return bounded(v.div(minute).mod(60), 0, 59), true
	case "second":
		return bounded(v.div(second).mod(60), 0, 59), true
	case "microsecond":
		return bounded(v.mod(second), 0, 999999), true
	}
	return value{}, false
}

// The bits of a WEEK mode.
const (
	fromMonday   = 1
	wholeWeeks   = 2 // a week is not cut at New Year
	otherWeekOne = 4 // swaps the rules for week 1: the first to start in the year, and the first with four days in it
)

// weekField reads a week's year or its number.
func (v value) weekField(kind atomKind, mode int64) value {
	weeks := v.days().add(-firstSunday - mode&fromMonday).div(7)
	f := unknownOf(weeks)
	if t, ok := weeks.rising(); ok && t.kind == index && t.times == 1 && t.grain.size == week {
		// The label is that of the week in which the shifted instant falls, so the shift must be kept with it.
		if shift := (weeks.constant*7+firstSunday+mode&fromMonday)*day - t.grain.phase; max(shift, -shift) < lastInstant/64 {
			f = atom{kind: kind, grain: t.grain, detail: shift*8 + mode}.form()
		}
	}
	if kind == weekYear {
		return bounded(f, 0, 10000)
	}
	if mode&wholeWeeks == 0 {
		f = unknownOf(f, v.months().div(12))
	}
	return bounded(f, 0, 53)
}

// weekMode returns what weekField keeps in an atom.
func (a atom) weekMode() (mode, shift int64) { return floorMod(a.detail, 8), floorDiv(a.detail, 8) }

// readDate reads the functions that take or give a date.
func (r *reader) readDate(call *query.Call, args []value) (value, bool) {
	keyword := func(i int) string { text, _ := query.ConstantText(call.Args[i]); return text }
	dated := func(i int) bool { return i < len(args) && call.Args[i].Type().IsDated() }
	whole := func(i int) bool { return isWhole(call.Args[i].Type()) }
	switch call.Func {
	case "extract":
		if dated(1) {
			return extract(keyword(0), args[1])
		}
	case "timestampdiff":
		if dated(1) && dated(2) {
			return r.elapsed(keyword(0), args[1], args[2])
		}
	case "makedate":
		if whole(0) && args[1].isConstant() && args[1].constant == 1 && r.within(args[0].form, 100, 9999) {
			return unbounded(firstDayOf(args[0].times(12)).times(day)), true
		}
	case "from_days":
		days := args[0].add(-epochDays)
		return unbounded(days.times(day)), whole(0) && r.within(days, firstInstant/day, lastInstant/day)
	case "from_unixtime":
		if offset, ok := query.ZoneOffset(keyword(len(args) - 1)); ok && call.T.IsDated() && whole(0) {
			return unbounded(args[0].add(int64(offset)).times(second)), r.within(args[0].form, 0, query.LastUnixSecond)
		}
	}
	if !dated(0) {
		return value{}, false
	}
	v := args[0]
	switch call.Func {
	case query.FuncCast:
		if call.T.IsDated() {
			return r.castInstant(v, call.Args[0].Type(), call.T), true
		}
	case "date_add", "date_sub":
		return r.shiftedBy(call, v, args[1])
	case "datediff":
		return unbounded(v.days().plus(-1, args[1].days())), dated(1)
	case "last_day":
		return unbounded(firstDayOf(v.months().add(1)).add(-1).times(day)), true
	case "dayname":
		return unbounded(unknownOf(v.days())), true
	case "monthname":
		return unbounded(unknownOf(v.months())), true
	case "week", "yearweek":
		if mode := args[len(args)-1]; len(args) == 2 && mode.isConstant() {
			return weekCall(call.Func, v, floorMod(mode.constant, 8)), true
		}
	case "unix_timestamp":
		if isWhole(call.T) {
			return r.unixSeconds(call, v)
		}
	case query.FuncFromUTC:
		return r.zoned(v, query.UTC, keyword(1), false)
	case "convert_tz":
		if keyword(1) != "" && keyword(2) != "" {
			return r.zoned(v, keyword(1), keyword(2), true)
		}
	default:
		return v.field(call.Func)
	}
	return value{}, false
}

func weekCall(name string, v value, mode int64) value {
	if name == "week" {
		return v.weekField(weekNumber, mode)
	}
	year, number := v.weekField(weekYear, mode|wholeWeeks), v.weekField(weekNumber, mode|wholeWeeks)
	return bounded(number.plus(100, year.form), 0, 1000053)
}

func extract(unit string, v value) (value, bool) {
	if unit == "WEEK" {
		return v.weekField(weekNumber, 0), true
	}
	fields := query.UnitFields(unit)
	if len(fields) > 1 && slices.Contains(fields, "MICROSECOND") {
		return value{}, false
	}
	var packed value
	for _, name := range fields {
		field, _ := v.field(strings.ToLower(name))
		packed = bounded(field.plus(100, packed.form), field.least+100*packed.least, field.most+100*packed.most)
	}
	return packed, fields != nil
}

// castInstant drops the time for a DATE, and otherwise rounds.
func (r *reader) castInstant(v value, from, to query.Type) value {
	switch unit := unitOf(to); {
	case unit <= unitOf(from):
		return v
	case unit == day:
		v.form = v.days().times(day)
		return v
	default:
		return r.checked(v.add(unit / 2).div(unit).times(unit))
	}
}

// unitLength returns an interval unit in microseconds, or else in months.
func unitLength(unit string) (micros, months int64) {
	switch unit {
	case "YEAR":
		return 0, 12
	case "QUARTER":
		return 0, 3
	case "MONTH":
		return 0, 1
	case "WEEK":
		return week, 0
	case "DAY":
		return day, 0
	case "HOUR":
		return hour, 0
	case "MINUTE":
		return minute, 0
	case "SECOND":
		return second, 0
	case "MICROSECOND":
		return 1, 0
	}
	return 0, 0
}

// shiftedBy reads DATE_ADD or DATE_SUB.
func (r *reader) shiftedBy(call *query.Call, v, count value) (value, bool) {
	if !isWhole(call.Args[1].Type()) {
		return value{}, false
	}
	unit, _ := query.ConstantText(call.Args[2])
	if call.Func == "date_sub" {
		return r.shifted(v, count.times(-1), unit)
	}
	return r.shifted(v, count.form, unit)
}

func (r *reader) shifted(v value, count form, unit string) (value, bool) {
	micros, months := unitLength(unit)
	switch {
	case count.isConstant() && count.constant == 0:
		return v, true
	case months == 0:
		return r.checked(v.plus(micros, count)), micros != 0
	}
	month := v.months().plus(months, count)
	if into := v.plus(-day, firstDayOf(v.months())); into.isConstant() && into.constant < 28*day {
		return r.checked(firstDayOf(month).times(day).add(into.constant)), true
	}
	// The day stays, unless the new month is too short for it.
	moved := unbounded(v.plus(day, unknownOf(v.days(), count)))
	if r.within(month, monthAt(firstInstant), monthAt(lastInstant)) {
		moved.month = &month
	}
	return moved, true
}

// elapsed reads TIMESTAMPDIFF, which rounds toward its origin, and so has other buckets before it than after.
func (r *reader) elapsed(unit string, origin, v value) (value, bool) {
	micros, months := unitLength(unit)
	if !origin.isConstant() || micros+months == 0 || !r.within(v.form, origin.constant, math.MaxInt64-1) {
		return value{}, false
	}
	if months == 0 {
		return bounded(v.add(-origin.constant).div(micros), 0, math.Inf(1)), true
	}
	first := monthAt(origin.constant)
	return bounded(v.months().add(-first).div(months), 0, math.Inf(1)), monthStart(first) == origin.constant
}

package bucket

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/starfold/starfold/internal/query"
)

// piece is a part of a string: a literal, or the digits of a number that is not negative.
type piece struct {
	literal string
	number  *value
	width   int // of the number, or 0 if it varies
	// days is set on the year, the month and the day of a formatted date, which give it back when read together.
	days      *form
	specifier byte
}

func textOf(pieces ...piece) value {
	var v value
	var forms []form
	for _, p := range pieces {
		if p.number != nil && p.number.isConstant() {
			p = piece{literal: fmt.Sprintf("%0*d", p.width, p.number.constant)}
		}
		switch last := len(v.text) - 1; {
		case p.number != nil:
			v.text, forms = append(v.text, p), append(forms, p.number.form)
		case last >= 0 && v.text[last].number == nil:
			v.text[last].literal += p.literal
		case p.literal != "":
			v.text = append(v.text, p)
		}
	}
	v.form = unknownOf(forms...)
	return v
}

// readText reads the functions that spell a date, and those that read one back.
func (r *reader) readText(call *query.Call, args []value) (value, bool) {
	if len(args) == 0 {
		return value{}, false
	}
	first, last := args[0], call.Args[len(args)-1]
	switch call.Func {
	case "date_format":
		if format, ok := query.ConstantText(last); ok && call.Args[0].Type().IsDated() {
			return formatted(first, format), true
		}
	case "str_to_date":
		if format, ok := query.ConstantText(call.Args[1]); ok && call.T.IsDated() {
			return r.parse(first.text, format)
		}
	case query.FuncCast:
		return r.castText(first, call.Args[0].Type(), call.T)
	case "concat":
		var pieces []piece
		for _, arg := range args {
			if arg.text == nil {
				return value{}, false
			}
			pieces = append(pieces, arg.text...)
		}
		return textOf(pieces...), true
	case "lpad":
		width, _ := query.ConstantInt(call.Args[1])
		if pad, _ := query.ConstantText(last); pad == "0" && len(first.text) == 1 && first.text[0].number != nil {
			p := first.text[0]
			fits := width < 10 && int64(p.width) <= width && p.number.most < math.Pow10(int(width))
			p.width = int(width)
			return textOf(p), fits
		}
	case "left", "substring":
		from, _ := query.ConstantInt(call.Args[1])
		if length, ok := query.ConstantInt(last); ok && (call.Func == "left" || len(args) == 3 && from == 1) {
			return prefix(first, length)
		}
	case "date_add", "date_sub":
		return r.shiftedText(call, args)
	}
	return value{}, false
}

func (r *reader) castText(v value, from, to query.Type) (value, bool) {
	switch {
	case to.IsDated() && from.Kind == query.KindString:
		at, ok := r.parseDate(v.text)
		return r.castInstant(at, query.Type{Kind: query.KindDatetime}, to), ok
	case to.Kind != query.KindString || to.MaxChars() < from.MaxChars() || !isASCII(v.text):
		return value{}, false
	case from.Kind == query.KindString:
		return v, true
	case from.Kind == query.KindDate:
		return formatted(v, "%Y-%m-%d"), true
	case from.IsDated():
		whole := formatted(v, "%Y-%m-%d %T")
		if whole.text == nil {
			return value{}, false
		}
		if from.Scale == 0 {
			return whole, true
		}
		fraction := bounded(v.mod(second).div(unitOf(from)), 0, math.Pow10(from.Scale)-1)
		return textOf(append(whole.text, piece{literal: "."}, piece{number: &fraction, width: from.Scale})...), true
	case isWhole(from) && v.least >= 0 && v.most < 1e9:
		return r.digits(v), true
	}
	return value{}, false
}

func isASCII(pieces []piece) bool {
	return !slices.ContainsFunc(pieces, func(p piece) bool { return utf8.RuneCountInString(p.literal) < len(p.literal) })
}

// digits spells a number. A year has four digits from 1000 on.
func (r *reader) digits(v value) value {
	if year, number, ok := splitWeekLabel(v.form); ok {
		g := year.terms[0].grain
		_, shift := year.terms[0].weekMode()
		if r.within(indexOf(g), g.index(monthStart(1000*12+1)-shift), math.MaxInt64-1) {
			return textOf(piece{number: &year, width: 4}, piece{number: &number, width: 2})
		}
	}
	width := len(fmt.Sprint(int64(v.most)))
	if least := math.Pow10(width - 1); width > 1 && v.least < least && (width != 4 || !r.within(v.form, int64(least), 9999)) {
		width = 0
	}
	return textOf(piece{number: &v, width: width})
}

// splitWeekLabel takes a YEARWEEK apart.
func splitWeekLabel(f form) (year, number value, ok bool) {
	i := slices.IndexFunc(f.terms, func(t term) bool { return t.kind == weekYear })
	if i < 0 {
		return year, number, false
	}
	a := f.terms[i].atom
	year = bounded(a.form(), 0, 9999)
	a.kind = weekNumber
	number = bounded(a.form(), 1, 53)
	return year, number, f.equal(number.plus(100, year.form))
}

// formatted reads DATE_FORMAT. Its pieces are known only if each specifier gives a number.
func formatted(v value, format string) value {
	format = expandTime(format)
	days := v.days()
	var pieces []piece
	forms, spelled := []form{form{}.plus(0, v.form)}, true
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i+1 == len(format) {
			pieces = append(pieces, piece{literal: format[i : i+1]})
			continue
		}
		i++
		number, width, known := specified(v, format[i])
		forms, spelled = append(forms, number.form), spelled && known
		pieces = append(pieces, piece{number: &number, width: width, days: &days, specifier: format[i]})
	}
	// Pieces have no room for a NULL that none of them would show.
	if !spelled || len(forms[0].terms) > 0 {
		return unbounded(unknownOf(forms...))
	}
	return textOf(pieces...)
}

// expandTime spells %T out.
func expandTime(format string) string {
	parts := strings.Split(format, "%%")
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(part, "%T", "%H:%i:%s")
	}
	return strings.Join(parts, "%%")
}

// specified returns what a specifier of DATE_FORMAT prints, or if that is not known, a value that fixes it.
func specified(v value, specifier byte) (_ value, width int, known bool) {
	field := func(name string) value { part, _ := v.field(name); return part }
	switch specifier {
	case 'Y':
		return field("year"), 4, true
	case 'm':
		return field("month"), 2, true
	case 'c':
		return field("month"), 0, true
	case 'd':
		return field("day"), 2, true
	case 'e':
		return field("day"), 0, true
	case 'j':
		return field("dayofyear"), 3, true
	case 'H':
		return field("hour"), 2, true
	case 'k':
		return field("hour"), 0, true
	case 'i':
		return field("minute"), 2, true
	case 's', 'S':
		return field("second"), 2, true
	case 'X':
		return v.weekField(weekYear, wholeWeeks), 4, true
	case 'V':
		return v.weekField(weekNumber, wholeWeeks), 2, true
	case 'x':
		return v.weekField(weekYear, wholeWeeks|fromMonday), 4, true
	case 'v':
		return v.weekField(weekNumber, wholeWeeks|fromMonday), 2, true
	case 'U':
		return v.weekField(weekNumber, 0), 2, false
	case 'u':
		return v.weekField(weekNumber, fromMonday), 2, false
	case 'y':
		return field("year"), 0, false
	case 'M', 'b':
		return field("month"), 0, false
	case 'D', 'W', 'a', 'w':
		return unbounded(v.days()), 0, false
	case 'h', 'I', 'l', 'p':
		return field("hour"), 0, false
	case 'r':
		return unbounded(v.div(second)), 0, false
	case '%':
		return value{}, 0, false
	}
	return v, 0, false
}

// prefix keeps the first characters of a string, if they end between its numbers.
func prefix(v value, length int64) (value, bool) {
	var kept []piece
	for _, p := range v.text {
		if length <= 0 {
			break
		}
		if p.number == nil {
			p.literal = p.literal[:min(int64(len(p.literal)), length)]
		} else if p.width == 0 || int64(p.width) > length {
			return value{}, false
		}
		kept, length = append(kept, p), length-int64(len(p.literal)+p.width)
	}
	return textOf(kept...), kept != nil && isASCII(v.text) && !hasUnknown(v.text)
}

func hasUnknown(pieces []piece) bool {
	return slices.ContainsFunc(pieces, func(p piece) bool { return p.number != nil && len(p.number.times(0).terms) > 0 })
}

// shiftedText reads date arithmetic on a string, which gives a string with no more parts than it needs.
func (r *reader) shiftedText(call *query.Call, args []value) (value, bool) {
	at, parsed := r.parseDate(args[0].text)
	if !parsed {
		return value{}, false
	}
	format := "%Y-%m-%d"
	if unit, _ := query.ConstantText(call.Args[2]); hasClock(args[0].text) || query.IsClockUnit(unit) {
		format += " %T"
	}
	at, ok := r.shiftedBy(call, at, args[1])
	return formatted(at, format), ok && at.mod(second).equal(constant(0))
}

// hasClock reports whether a string that parseDate accepts has a time of day.
func hasClock(pieces []piece) bool {
	return slices.ContainsFunc(pieces, func(p piece) bool { return strings.ContainsAny(p.literal, " T") })
}

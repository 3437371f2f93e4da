package bucket

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// parseDate reads a string as CAST does, if it is plainly a date to the second or coarser.
func (r *reader) parseDate(pieces []piece) (value, bool) {
	if len(pieces) == 0 {
		return value{}, false
	}
	pieces = slices.Clone(pieces)
	last := &pieces[len(pieces)-1]
	formats := []string{"%Y-%m-%d", "%Y-%m-%d %T", "%Y-%m-%dT%T", "%Y-%m-%d %H", "%Y-%m-%d %H:%i"}
	if whole, zeros, ok := strings.Cut(last.literal, "."); ok && zeros != "" && strings.Trim(zeros, "0") == "" {
		last.literal, formats = whole, formats[1:3]
	}
	for _, format := range formats {
		if at, ok := r.parse(pieces, format); ok {
			return at, true
		}
	}
	return value{}, false
}

// parse reads a string as STR_TO_DATE does, if it follows the format to the letter and is a valid date for every x.
func (r *reader) parse(pieces []piece, format string) (value, bool) {
	format = expandTime(format)
	in := scanner{pieces: slices.Clone(pieces)}
	fields := map[byte]piece{}
	for i := 0; i < len(format) && !in.failed; i++ {
		if format[i] != '%' || i+1 == len(format) {
			in.failed = !in.skip(format[i : i+1])
			continue
		}
		i++
		specifier := format[i]
		if same := strings.IndexByte("cekS", specifier); same >= 0 {
			specifier = "mdHs"[same]
		}
		if _, repeated := fields[specifier]; repeated {
			return value{}, false
		}
		switch specifier {
		case 'Y', 'X', 'x':
			fields[specifier] = in.number(4)
			in.failed = in.failed || fields[specifier].width != 4
		case 'm', 'd', 'H', 'i', 's', 'V', 'v':
			fields[specifier] = in.number(2)
		case 'W':
			fields[specifier] = in.weekday()
		default:
			return value{}, false
		}
	}
	if in.failed || in.next() != nil {
		return value{}, false
	}
	return r.assemble(fields)
}

func (r *reader) assemble(fields map[byte]piece) (value, bool) {
	var clock form
	for specifier, unit := range map[byte][2]int64{'H': {hour, 23}, 'i': {minute, 59}, 's': {second, 59}} {
		if p, ok := fields[specifier]; ok && p.number.most <= float64(unit[1]) {
			clock = clock.plus(unit[0], p.number.form)
			delete(fields, specifier)
		}
	}
	if len(fields) != 3 {
		return value{}, false
	}
	for _, label := range []string{"XVW", "xvW"} {
		if year, number, weekday := fields[label[0]].number, fields[label[1]].number, fields['W'].number; year != nil && number != nil && weekday != nil {
			days, ok := dayOfWeek(number.plus(100, year.form), label == "xvW", weekday.constant)
			return r.checked(clock.plus(day, days)), ok
		}
	}
	days, ok := r.dayOfDate(fields['Y'], fields['m'], fields['d'])
	return unbounded(clock.plus(day, days)), ok
}

func (r *reader) dayOfDate(year, month, monthDay piece) (form, bool) {
	y, m, d := year.number, month.number, monthDay.number
	switch {
	case y == nil || m == nil || d == nil || y.least < 1 || m.least < 1 || m.most > 12 || d.least < 1:
		return form{}, false
	case year.specifier == 'Y' && strings.IndexByte("mc", month.specifier) >= 0 && strings.IndexByte("de", monthDay.specifier) >= 0 &&
		year.days.equal(*month.days) && year.days.equal(*monthDay.days):
		return *year.days, true
	}
	months := m.plus(12, y.form).add(-1)
	days := firstDayOf(months).plus(1, d.form).add(-1)
	return days, d.most <= 28 || monthOfDay(days).equal(months)
}

// dayOfWeek finds a weekday, counted from Sunday, in the week that has a label.
func dayOfWeek(label form, monday bool, weekday int64) (form, bool) {
	year, _, ok := splitWeekLabel(label)
	if !ok {
		return form{}, false
	}
	g := year.terms[0].grain
	mode, shift := year.terms[0].weekMode()
	if monday {
		ok, weekday = mode == wholeWeeks|fromMonday, (weekday+6)%7
	} else {
		ok = mode == wholeWeeks
	}
	return indexOf(g).times(7).add((g.phase+shift)/day + weekday), ok
}

// scanner takes pieces from the front of a string.
type scanner struct {
	pieces []piece
	failed bool
}

func (s *scanner) next() *piece {
	for len(s.pieces) > 0 && s.pieces[0].number == nil && s.pieces[0].literal == "" {
		s.pieces = s.pieces[1:]
	}
	if len(s.pieces) == 0 {
		return nil
	}
	return &s.pieces[0]
}

func (s *scanner) skip(text string) (found bool) {
	if p := s.next(); p != nil {
		p.literal, found = strings.CutPrefix(p.literal, text)
	}
	return found
}

func (s *scanner) atDigit() bool {
	p := s.next()
	return p != nil && (p.number != nil || p.literal[0] >= '0' && p.literal[0] <= '9')
}

// number takes a number that has so many digits, or fewer and then no other digit.
func (s *scanner) number(digits int) piece {
	if s.failed = !s.atDigit(); s.failed {
		return piece{}
	}
	p := *s.next()
	if p.number == nil {
		run := min(digits, len(p.literal)-len(strings.TrimLeft(p.literal, "0123456789")))
		n, _ := strconv.ParseInt(p.literal[:run], 10, 64)
		s.skip(p.literal[:run])
		number := unbounded(constant(n))
		p = piece{number: &number, width: run}
	} else {
		s.pieces = s.pieces[1:]
	}
	s.failed = p.width != digits && (p.width > digits || p.number.most >= math.Pow10(digits) || s.atDigit())
	return p
}

func (s *scanner) weekday() piece {
	for weekday := range int64(7) {
		if s.skip(time.Weekday(weekday).String()) {
			number := unbounded(constant(weekday))
			return piece{number: &number}
		}
	}
	s.failed = true
	return piece{}
}

package query

import (
	"strconv"
	"strings"
	"time"
)

// bindStrToDate takes the result's type from a constant format.
func bindStrToDate(name string, args []Expr) (Expr, error) {
	args = convertOperands(args, asFormat)
	t := datetimeOf(secondsScale)
	if format, ok := ConstantText(args[1]); ok {
		specifiers := specifiersOf(format)
		switch {
		case !strings.ContainsAny(specifiers, "HISThiklrsf"):
			t.Kind = KindDate
		case !strings.ContainsAny(specifiers, "MVUXYWabcjmvuxyw"):
			t.Kind = KindTime
		}
		if !strings.Contains(specifiers, "f") {
			t.Scale = 0
		}
	}
	return &Call{Func: name, Args: args, T: t}, nil
}

func evaluateStrToDate(args []*Literal, t Type) (Value, error) {
	s := dateScanner{text: args[0].Text, week: -1, weekYear: -1, weekday: -1}
	if s.scan(args[1].Text); s.failed || s.hour > 23 || s.minute > 59 || s.second > 59 {
		return Value{Null: true}, nil
	}
	clock := time.Duration((s.hour*60+s.minute)*60+s.second)*time.Second + time.Duration(s.micros)*time.Microsecond
	if t.Kind == KindTime {
		return Value{Text: FormatTime(clock.Microseconds(), t.Scale), Null: s.day != 0}, nil
	}
	day, ok := s.date()
	if !ok || day.Year() < 1 {
		return Value{Null: true}, nil
	}
	return momentValue(day.Add(clock), t), nil
}

// dateScanner reads text by a format of STR_TO_DATE. Either may end before the other.
type dateScanner struct {
	text   string
	failed bool

	year, month, day, yearDay    int
	hour, minute, second, micros int
	// These are -1 until they are read.
	week, weekYear, weekday int
	// The specifiers that read week and weekYear.
	weekLetter, weekYearLetter byte
}

func (s *dateScanner) scan(format string) {
	twelveHours, afternoon := false, 0
	for i := 0; i < len(format) && !s.failed; i++ {
		if s.text = strings.TrimLeft(s.text, blankChars); s.text == "" {
			break
		}
		switch c := format[i]; {
		case c == '%' && strings.HasPrefix(format[i+1:], "p"):
			i++
			half := strings.ToUpper(s.take(2))
			if s.failed = !twelveHours || half != "AM" && half != "PM"; half == "PM" {
				afternoon = 12
			}
		case c == '%' && i+1 < len(format):
			i++
			twelveHours = twelveHours || strings.IndexByte("hIl", format[i]) >= 0
			s.field(format[i])
		case !isSpaceByte(c):
			s.failed = s.take(1)[0] != c
		}
	}
	if twelveHours {
		s.failed = s.failed || s.hour < 1 || s.hour > 12
		s.hour = s.hour%12 + afternoon
	}
}

func (s *dateScanner) field(letter byte) {
	before := len(s.text)
	switch letter {
	case 'Y':
		if s.year = s.number(4); before-len(s.text) <= 2 {
			s.year = fullYear(s.year)
		}
	case 'y':
		s.year = fullYear(s.number(2))
	case 'm', 'c':
		s.month = s.number(2)
	case 'M', 'b':
		s.month = 1 + s.name(12, letter == 'b', func(i int) string { return time.Month(i + 1).String() })
	case 'd', 'e':
		s.day = s.number(2)
	case 'D':
		s.day = s.number(2)
		s.take(len("th"))
	case 'j':
		s.yearDay = s.number(3)
	case 'H', 'k', 'h', 'I', 'l':
		s.hour = s.number(2)
	case 'i':
		s.minute = s.number(2)
	case 'S', 's':
		s.second = s.number(2)
	case 'f':
		s.micros = s.number(secondsScale)
		s.micros *= int(secondsUnit(before - len(s.text)).Microseconds())
	case 'r':
		s.scan("%I:%i:%S %p")
	case 'T':
		s.scan("%H:%i:%S")
	case 'W', 'a':
		s.weekday = s.name(7, letter == 'a', func(i int) string { return time.Weekday(i).String() })
	case 'w':
		s.weekday = s.number(1)
		s.failed = s.failed || s.weekday > 6
	case 'U', 'u', 'V', 'v':
		s.week, s.weekLetter = s.number(2), letter
		s.failed = s.failed || s.week > 53 || s.week == 0 && (letter == 'V' || letter == 'v')
	case 'X', 'x':
		s.weekYear, s.weekYearLetter = s.number(4), letter
	case '.':
		s.text = strings.TrimLeft(s.text, punctuationChars)
	case '@':
		s.text = strings.TrimLeftFunc(s.text, isASCIILetter)
	case '#':
		s.take(countDigits(s.text))
	default:
		s.failed = true
	}
}

func isASCIILetter(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' }

func (s *dateScanner) take(most int) string {
	taken := s.text[:min(most, len(s.text))]
	s.text = s.text[len(taken):]
	return taken
}

// number reads at most width characters, of which the first may be a plus sign.
func (s *dateScanner) number(width int) int {
	if s.text[0] == '+' {
		s.text, width = s.text[1:], width-1
	}
	n, err := strconv.Atoi(s.take(min(width, countDigits(s.text))))
	s.failed = s.failed || err != nil
	return n
}

// name reads a word that starts exactly one of count names, and returns which.
func (s *dateScanner) name(count int, abbreviated bool, nameOf func(int) string) int {
	word := s.take(len(s.text) - len(strings.TrimLeftFunc(s.text, isASCIILetter)))
	found, matches := 0, 0
	for i := range count {
		name := nameOf(i)
		if (!abbreviated || len(word) <= 3) && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			found, matches = i, matches+1
		}
	}
	s.failed = s.failed || matches != 1
	return found
}

// date puts together the date that was read. A week and its day outrank a day of the year, and that a month's.
func (s *dateScanner) date() (time.Time, bool) {
	if s.yearDay > 0 {
		at := firstOfYear(s.year).AddDate(0, 0, s.yearDay-1)
		s.year, s.month, s.day = at.Year(), int(at.Month()), at.Day()
	}
	if s.week < 0 || s.weekday < 0 {
		at := time.Date(s.year, time.Month(s.month), s.day, 0, 0, 0, 0, time.UTC)
		return at, int(at.Month()) == s.month && at.Day() == s.day
	}
	mode := WeekMode(strings.IndexByte("UuVv", s.weekLetter))
	year := s.year
	if !mode.HasWeekZero() {
		year = s.weekYear
	}
	inFirstWeek := firstOfYear(year).AddDate(0, 0, 6-mode.DecidingDay())
	weekday := s.weekday
	if mode.StartsMonday() {
		weekday = (weekday + 6) % 7
	}
	return inFirstWeek.AddDate(0, 0, 7*(s.week-1)+weekday-mode.daysIntoWeek(inFirstWeek)), s.weekYearLetter == "\x00\x00Xx"[mode]
}

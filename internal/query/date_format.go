package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ExpandFormat replaces each specifier of a DATE_FORMAT format, and passes each other character through plain.
func ExpandFormat(format string, specifier, plain func(rune) string) string {
	var text strings.Builder
	runes := []rune(format)
	for i := 0; i < len(runes); i++ {
		if runes[i] == '%' && i+1 < len(runes) {
			i++
			text.WriteString(specifier(runes[i]))
		} else {
			text.WriteString(plain(runes[i]))
		}
	}
	return text.String()
}

func runeText(r rune) string { return string(r) }

// specifiersOf returns the letter of each specifier in a format.
func specifiersOf(format string) string {
	return ExpandFormat(format, runeText, func(rune) string { return "" })
}

func asFormat(e Expr) Expr { return Cast(e, TextType(e.Type())) }

// formatsAs binds a function that formats its first operand.
func formatsAs(convert func(Expr) Expr) func(string, []Expr) (Expr, error) {
	return func(name string, args []Expr) (Expr, error) {
		args = convertOperands(args, convert, asFormat)
		length := 10 * args[1].Type().MaxChars()
		if format, ok := ConstantText(args[1]); ok {
			length = formattedLength(format)
		}
		return &Call{Func: name, Args: args, T: varcharOf(length, DefaultCollation)}, nil
	}
}

func formattedLength(format string) int {
	widths := map[string]int{"MW": 64, "ab": 32, "r": 11, "T": 8, "Hk": 7, "f": 6, "DYxX": 4, "j": 3, "UuVvymdhIilpSsce": 2}
	return len(ExpandFormat(format, func(r rune) string {
		for specifiers, width := range widths {
			if strings.ContainsRune(specifiers, r) {
				return strings.Repeat(" ", width)
			}
		}
		return " "
	}, func(rune) string { return " " }))
}

func evaluateDateFormat(args []*Literal, _ Type) (Value, error) {
	at := args[0].moment()
	text := ExpandFormat(args[1].Text, func(r rune) string { return dateSpecifier(at, r) }, runeText)
	return Value{Text: text, Null: text == ""}, nil
}

func evaluateTimeFormat(args []*Literal, _ Type) (Value, error) {
	clock, format := args[0].clock(), args[1].Text
	if format == "" || strings.ContainsAny(specifiersOf(format), "MbWaDjUuVvXxw") {
		return Value{Null: true}, nil
	}
	text := ExpandFormat(format, func(r rune) string {
		switch r {
		case 'Y':
			return "0000"
		case 'y', 'm', 'd':
			return "00"
		case 'c', 'e':
			return "0"
		}
		return clockSpecifier(clock.Abs(), r)
	}, runeText)
	if clock < 0 {
		text = "-" + text
	}
	return Value{Text: text}, nil
}

func dateSpecifier(at time.Time, r rune) string {
	if i := strings.IndexRune("abcdejMmWYy", r); i >= 0 {
		return at.Format([]string{"Mon", "Jan", "1", "02", "2", "002", "January", "01", "Monday", "2006", "06"}[i])
	}
	if mode := strings.IndexRune("UuVv", r); mode >= 0 {
		return fmt.Sprintf("%02d", WeekMode(mode).week(at))
	}
	if mode := strings.IndexRune("Xx", r); mode >= 0 {
		year, _ := WeekMode(mode).yearWeek(at)
		return fmt.Sprintf("%04d", year)
	}
	switch r {
	case 'D':
		return strconv.Itoa(at.Day()) + ordinalSuffix(at.Day())
	case 'w':
		return strconv.Itoa(int(at.Weekday()))
	}
	return clockSpecifier(sinceMidnight(at), r)
}

func clockSpecifier(clock time.Duration, r rune) string {
	if i := strings.IndexRune("hIilprSs", r); i >= 0 {
		return time.Time{}.Add(clock).Format([]string{"03", "03", "04", "3", "PM", "03:04:05 PM", "05", "05"}[i])
	}
	switch r {
	case 'H':
		return fmt.Sprintf("%02d", int(clock/time.Hour))
	case 'k':
		return strconv.Itoa(int(clock / time.Hour))
	case 'T':
		return FormatTime(clock.Microseconds(), 0)
	case 'f':
		return fmt.Sprintf("%06d", clock.Microseconds()%1e6)
	}
	return string(r)
}

func ordinalSuffix(day int) string {
	if last := day % 10; last >= 1 && last <= 3 && day/10 != 1 {
		return []string{"st", "nd", "rd"}[last-1]
	}
	return "th"
}

func evaluateGetFormat(args []*Literal, _ Type) (Value, error) {
	standard := slices.Index([]string{"USA", "JIS", "ISO", "EUR", "INTERNAL"}, strings.ToUpper(args[1].Text))
	if standard < 0 {
		return Value{Null: true}, nil
	}
	formats := []string{"%Y-%m-%d %H.%i.%s", "%Y-%m-%d %H:%i:%s", "%Y-%m-%d %H:%i:%s", "%Y-%m-%d %H.%i.%s", "%Y%m%d%H%i%s"}
	switch args[0].Text {
	case "DATE":
		formats = []string{"%m.%d.%Y", "%Y-%m-%d", "%Y-%m-%d", "%d.%m.%Y", "%Y%m%d"}
	case "TIME":
		formats = []string{"%h:%i:%s %p", "%H:%i:%s", "%H:%i:%s", "%H.%i.%s", "%H%i%s"}
	}
	return Value{Text: formats[standard]}, nil
}

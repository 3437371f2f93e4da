package duck

import (
	"fmt"
	"strings"
	"time"
)

// expandFormat replaces each specifier of a DATE_FORMAT format, and passes each other character through plain.
func expandFormat(format string, specifier, plain func(rune) string) string {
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

// strftimeFormat translates a DATE_FORMAT format, if DuckDB has all its specifiers.
func strftimeFormat(format string) (string, bool) {
	equivalents := map[rune]string{
		'a': "%a", 'b': "%b", 'c': "%-m", 'd': "%d", 'e': "%-d", 'f': "%f", 'H': "%H", 'h': "%I", 'I': "%I", 'i': "%M",
		'j': "%j", 'k': "%-H", 'l': "%-I", 'M': "%B", 'm': "%m", 'p': "%p", 'r': "%I:%M:%S %p", 'S': "%S", 's': "%S",
		'T': "%H:%M:%S", 'U': "%U", 'W': "%A", 'w': "%w", 'Y': "%Y", 'y': "%y", '%': "%%",
	}
	complete := format != ""
	native := expandFormat(format, func(r rune) string {
		complete = complete && equivalents[r] != ""
		return equivalents[r]
	}, func(r rune) string { return strings.ReplaceAll(string(r), "%", "%%") })
	return native, complete
}

// formatDate is DATE_FORMAT.
func formatDate(at time.Time, format string) string {
	layouts := map[rune]string{
		'a': "Mon", 'b': "Jan", 'c': "1", 'd': "02", 'e': "2", 'H': "15", 'h': "03", 'I': "03", 'i': "04", 'j': "002",
		'l': "3", 'M': "January", 'm': "01", 'p': "PM", 'r': "03:04:05 PM", 'S': "05", 's': "05", 'T': "15:04:05",
		'W': "Monday", 'Y': "2006", 'y': "06",
	}
	lastSunday := at.AddDate(0, 0, -int(at.Weekday()))
	isoYear, isoWeek := at.ISOWeek()
	return expandFormat(format, func(r rune) string {
		switch r {
		case 'D':
			return fmt.Sprint(at.Day()) + ordinalSuffix(at.Day())
		case 'f':
			return fmt.Sprintf("%06d", at.Nanosecond()/1000)
		case 'k':
			return fmt.Sprint(at.Hour())
		case 'w':
			return fmt.Sprint(int(at.Weekday()))
		case 'U':
			return fmt.Sprintf("%02d", (at.YearDay()+6-int(at.Weekday()))/7)
		case 'u':
			return fmt.Sprintf("%02d", (at.YearDay()+9-(int(at.Weekday())+6)%7)/7)
		case 'V':
			return fmt.Sprintf("%02d", (lastSunday.YearDay()+6)/7)
		case 'X':
			return fmt.Sprintf("%04d", lastSunday.Year())
		case 'v':
			return fmt.Sprintf("%02d", isoWeek)
		case 'x':
			return fmt.Sprintf("%04d", isoYear)
		}
		if layout, ok := layouts[r]; ok {
			return at.Format(layout)
		}
		return string(r)
	}, func(r rune) string { return string(r) })
}

func ordinalSuffix(day int) string {
	if last := day % 10; last >= 1 && last <= 3 && day/10 != 1 {
		return []string{"st", "nd", "rd"}[last-1]
	}
	return "th"
}

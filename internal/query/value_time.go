package query

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// longestTime is the greatest TIME.
const longestTime = 838*time.Hour + 59*time.Minute + 59*time.Second

// FormatTime prints a TIME.
func FormatTime(micros int64, scale int) string {
	sign := ""
	if micros < 0 {
		sign, micros = "-", -micros
	}
	seconds := micros / 1e6
	text := fmt.Sprintf("%s%02d:%02d:%02d", sign, seconds/3600, seconds/60%60, seconds%60)
	if scale > 0 {
		text += fmt.Sprintf(".%06d", micros%1e6)[:scale+1]
	}
	return text
}

// TimeMicros returns the microseconds in the text of a TIME.
func TimeMicros(text string) int64 {
	d, _ := readClock(text)
	return d.Microseconds()
}

func secondsUnit(scale int) time.Duration {
	unit := time.Second
	for range min(scale, secondsScale) {
		unit /= 10
	}
	return unit
}

// momentValue rounds at to a dated type. It gives NULL past the year 9999.
func momentValue(at time.Time, t Type) Value {
	layout := time.DateOnly
	if t.Kind != KindDate {
		at, layout = at.Round(secondsUnit(t.Scale)), time.DateTime
		if t.Scale > 0 {
			layout += ".000000"[:min(t.Scale, secondsScale)+1]
		}
	}
	if at.Year() > 9999 {
		return Value{Null: true}
	}
	return Value{Text: at.Format(layout)}
}

// moment is a date, with or without a time, as it was written.
type moment struct {
	at      time.Time
	hasTime bool
	scale   int  // digits of its fraction
	zoned   bool // it named its offset, and at is in UTC
}

// readMoment reads a value as a date. Dates with a zero year, month or day are not values here.
func readMoment(text string, t Type) (moment, reading) {
	return parseMoment(momentDigits(text, t))
}

// momentDigits returns the text in which to look for a date. A number is padded to the next width that dates have.
func momentDigits(text string, t Type) string {
	if !t.IsNumeric() {
		return strings.Trim(text, blankChars)
	}
	d, _ := readDecimal(text, t)
	whole, fraction, _ := strings.Cut(d.String(), ".")
	if d.Sign() <= 0 || len(whole) > 14 {
		return ""
	}
	for _, width := range []int{6, 8, 12, 14} {
		if len(whole) <= width {
			whole = strings.Repeat("0", width-len(whole)) + whole
			break
		}
	}
	if len(whole) > 8 && fraction != "" {
		return whole + "." + fraction
	}
	return whole
}

func parseMoment(text string) (moment, reading) {
	fields, yearDigits, rest := momentFields(text)
	if len(fields) < 3 {
		return moment{}, readNothing
	}
	m := moment{hasTime: len(fields) > 3}
	var fraction time.Duration
	if len(fields) == 6 {
		fraction, m.scale, rest = readFraction(rest)
		if seconds, ok := ZoneOffset(rest); ok && len(rest) == len(UTC) {
			fraction, m.zoned, rest = fraction-time.Duration(seconds)*time.Second, true, ""
		}
	}
	fields = append(fields, 0, 0, 0)
	year := fields[0]
	if yearDigits == 2 {
		year = fullYear(year)
	}
	m.at = time.Date(year, time.Month(fields[1]), fields[2], fields[3], fields[4], fields[5], 0, time.UTC)
	if year < 1 || year > 9999 || int(m.at.Month()) != fields[1] || m.at.Day() != fields[2] ||
		fields[3] > 23 || fields[4] > 59 || fields[5] > 59 {
		return moment{}, readNothing
	}
	m.at = m.at.Add(fraction)
	if rest != "" {
		return m, readPrefix
	}
	return m, readAll
}

func fullYear(twoDigits int) int {
	if twoDigits < 70 {
		return 2000 + twoDigits
	}
	return 1900 + twoDigits
}

// momentFields splits off up to six numbers, from the year to the second. They are parted by punctuation, or else
// by their widths.
func momentFields(text string) (fields []int, yearDigits int, rest string) {
	run := countDigits(text)
	packedDigits := run
	if strings.HasPrefix(text[run:], "T") {
		packedDigits += countDigits(text[run+1:])
		run = packedDigits + 1
	}
	packed := run == len(text) || text[run] == '.' && run > 4
	yearDigits = packedDigits
	if packed {
		yearDigits = 2
		if packedDigits == 4 || packedDigits == 8 || packedDigits >= 14 {
			yearDigits = 4
		}
	}
	for len(fields) < 6 {
		n := countDigits(text)
		if packed && len(fields) == 0 {
			n = min(n, yearDigits)
		} else if packed {
			n = min(n, 2)
		}
		field, err := strconv.Atoi(text[:n])
		if field > 999999 {
			return nil, 0, text
		} else if err != nil {
			break
		}
		fields, text = append(fields, field), text[n:]
		switch {
		case len(fields) == 6:
		case len(fields) == 3 && strings.HasPrefix(text, "T"):
			text = text[1:]
		case len(fields) == 3:
			text = strings.TrimLeft(text, punctuationChars+blankChars)
		default:
			text = strings.TrimLeft(text, punctuationChars)
		}
	}
	return fields, yearDigits, text
}

const punctuationChars = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

// readFraction reads ".123" from the start of text, rounded to microseconds.
func readFraction(text string) (fraction time.Duration, scale int, rest string) {
	if !strings.HasPrefix(text, ".") {
		return 0, 0, text
	}
	n := countDigits(text[1:])
	nanos, _ := strconv.Atoi((text[1:1+n] + "000000000")[:9])
	return time.Duration(nanos).Round(time.Microsecond), min(n, secondsScale), text[1+n:]
}

// readDuration reads a value as a TIME, which may be out of range.
func readDuration(text string, t Type) (time.Duration, reading) {
	if text = clockText(text, t); hasDatePart(text, t) {
		m, read := parseMoment(text)
		return sinceMidnight(m.at), read
	}
	return readClock(text)
}

func clockText(text string, t Type) string {
	if t.IsNumeric() {
		d, _ := readDecimal(text, t)
		return d.String()
	}
	return strings.Trim(text, blankChars)
}

// hasDatePart reports whether text is a date and a time even where a TIME is wanted.
func hasDatePart(text string, t Type) bool {
	if t.IsDated() {
		return true
	}
	if len(text) < 12 || t.IsNumeric() && countDigits(text) < 11 {
		return false
	}
	fields, _, rest := momentFields(text)
	read := strings.TrimSuffix(text, rest)
	return len(fields) > 3 && (strings.Contains(read, " ") || countDigits(strings.Replace(read, "T", "", 1)) >= 12)
}

// readClock reads "[-][D ]H:M[:S][.F]" or "[-]HMMSS[.F]".
func readClock(text string) (time.Duration, reading) {
	text, negative := strings.CutPrefix(text, "-")
	next := func() int {
		n := countDigits(text)
		value, _ := strconv.Atoi(text[:n])
		text = text[n:]
		return value
	}
	follows := func(separator string) bool {
		after, ok := strings.CutPrefix(text, separator)
		if ok = ok && countDigits(after) > 0; ok {
			text = after
		}
		return ok
	}
	if countDigits(text) == 0 && !strings.HasPrefix(text, ".") {
		return 0, readNothing
	}
	const beyond = 1000 // hours, out of range and far from overflow
	var hours, minutes, seconds int
	first := next()
	if hasDays := len(text) > 2 && follows(" "); hasDays || len(text) > 1 && text[0] == ':' && countDigits(text[1:]) > 0 {
		if hours = first; hasDays {
			hours = min(first, beyond)*24 + min(next(), beyond)
		}
		if follows(":") {
			if minutes = next(); follows(":") {
				seconds = next()
			}
		}
	} else {
		hours, minutes, seconds = first/10000, first/100%100, first%100
	}
	if minutes > 59 || seconds > 59 {
		return 0, readNothing
	}
	d, _, rest := readFraction(text)
	d += time.Duration(min(hours, beyond)*3600+minutes*60+seconds) * time.Second
	if negative {
		d = -d
	}
	if rest != "" {
		return d, readPrefix
	}
	return d, readAll
}

// durationValue rounds d to a TIME type, and reports whether it was in range.
func durationValue(d time.Duration, t Type) (Value, bool) {
	clamped := min(max(d, -longestTime), longestTime)
	return Value{Text: FormatTime(clamped.Round(secondsUnit(t.Scale)).Microseconds(), t.Scale)}, clamped == d
}

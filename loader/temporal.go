package loader

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// location returns a session's time zone.
func location(zone string) (*time.Location, error) {
	if zone == "" {
		return time.UTC, nil
	}
	r := timeReader{rest: []byte(zone)}
	if offset, given := r.offset(); given && r.done() {
		if offset == 0 {
			return time.UTC, nil
		}
		return time.FixedZone(zone, offset), nil
	}
	named, err := time.LoadLocation(zone)
	if err != nil {
		return nil, sqlerr.New(sqlerr.UnknownTimeZone, "Unknown or incorrect time zone: '%s'", zone)
	}
	return named, nil
}

// timeReader takes dates and times apart. It remembers a mismatch until done is asked.
type timeReader struct {
	rest   []byte
	failed bool
}

func (r *timeReader) done() bool { return !r.failed && len(r.rest) == 0 }

func (r *timeReader) skip(b byte) bool {
	found := len(r.rest) > 0 && r.rest[0] == b
	if found {
		r.rest = r.rest[1:]
	}
	return found
}

func (r *timeReader) expect(b byte) { r.failed = !r.skip(b) || r.failed }

func (r *timeReader) number(fewestDigits, mostDigits, highest int) int {
	digits, _ := cutDigits(r.rest[:min(mostDigits, len(r.rest))])
	r.rest = r.rest[len(digits):]
	n := smallNumber(digits)
	r.failed = r.failed || len(digits) < fewestDigits || n > highest
	return n
}

// date reads the year first, so that day and month are never guessed.
func (r *timeReader) date() (year, month, day int) {
	year = r.number(4, 4, 9999)
	if len(r.rest) > 0 && (r.rest[0] == '-' || r.rest[0] == '/' || r.rest[0] == '.') {
		separator := r.rest[0]
		r.skip(separator)
		month = r.number(1, 2, 12)
		r.expect(separator)
		return year, month, r.number(1, 2, 31)
	}
	return year, r.number(2, 2, 12), r.number(2, 2, 31)
}

func (r *timeReader) clock(mostHours int) (seconds int, fraction []byte) {
	seconds = 3600 * r.number(1, 3, mostHours)
	r.expect(':')
	seconds += 60 * r.number(2, 2, 59)
	if r.skip(':') {
		if seconds += r.number(2, 2, 59); r.skip('.') {
			fraction, r.rest = cutDigits(r.rest)
		}
	}
	return seconds, fraction
}

func (r *timeReader) offset() (seconds int, given bool) {
	if r.skip('Z') {
		return 0, true
	}
	west := r.skip('-')
	if !west && !r.skip('+') {
		return 0, false
	}
	if seconds = 3600 * r.number(1, 2, 14); r.skip(':') || len(r.rest) > 0 {
		seconds += 60 * r.number(2, 2, 59)
	}
	if west {
		return -seconds, true
	}
	return seconds, true
}

func (c *cell) convertDated(out, text []byte) ([]byte, *fault) {
	r := timeReader{rest: text}
	year, month, day := r.date()
	var seconds, offset int
	var fraction []byte
	var zoned bool
	if r.skip(' ') || r.skip('T') {
		seconds, fraction = r.clock(23)
		offset, zoned = r.offset()
	}
	if !r.done() {
		return out, &fault{sqlerr.WrongValue, "write it as YYYY-MM-DD, and any time as hh:mm:ss"}
	}
	at := time.Date(year, time.Month(month), day, 0, 0, seconds, 0, time.UTC)
	if year == 0 || month == 0 || at.Day() != day {
		return out, &fault{sqlerr.WrongValue, "there is no such date"}
	}
	fraction = trimPlaces(fraction, c.Scale)
	if c.Kind == query.KindDate {
		if seconds != 0 || len(fraction) > 0 {
			return out, &fault{sqlerr.WrongValue, "a DATE has no time of day"}
		}
		return at.AppendFormat(out, time.RFC3339)[:len(out)+len(time.DateOnly)], nil
	}
	if len(fraction) > c.Scale {
		return out, c.tooPrecise()
	}
	at = at.Add(-time.Duration(offset) * time.Second)
	if c.Kind == query.KindTimestamp {
		if !zoned && c.zone != time.UTC {
			var exists bool
			if at, exists = instant(at, c.zone); !exists {
				return out, &fault{sqlerr.WrongValue, "the clocks of " + c.zone.String() + " skip that time"}
			}
		}
		if at.Unix() < 1 || at.Unix() > math.MaxInt32 {
			return out, &fault{sqlerr.WrongValue, "a TIMESTAMP lies between 1970 and 2038"}
		}
	} else if zoned {
		if at = at.In(c.zone); at.Year() < 1 || at.Year() > 9999 {
			return out, &fault{sqlerr.WrongValue, "there is no such date"}
		}
	}
	// Go prints RFC 3339 much faster than any other layout.
	start := len(out)
	out = at.AppendFormat(out, time.RFC3339)[:start+len(time.DateTime)]
	out[start+len(time.DateOnly)] = ' '
	if len(fraction) > 0 {
		out = append(append(out, '.'), fraction...)
	}
	return out, nil
}

// instant returns the first moment at which the clocks of zone show wall, as MySQL does.
func instant(wall time.Time, zone *time.Location) (at time.Time, exists bool) {
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(near).In(zone).Zone()
		at = wall.Add(-time.Duration(offset) * time.Second)
		if _, actual := at.In(zone).Zone(); actual == offset {
			return at, true
		}
	}
	return at, false
}

func (c *cell) convertTime(out, text []byte) ([]byte, *fault) {
	const mostHours, longest = 838, (839*3600 - 1) * 1_000_000
	r := timeReader{rest: text}
	negative := r.skip('-')
	seconds, fraction := r.clock(mostHours)
	if fraction = trimPlaces(fraction, c.Scale); len(fraction) > c.Scale {
		return out, c.tooPrecise()
	}
	micros := int64(seconds)*1_000_000 + int64(smallNumber(fraction))*int64(math.Pow10(6-len(fraction)))
	if !r.done() || micros > longest {
		return out, &fault{sqlerr.WrongValue, "write it as hh:mm:ss, up to 838:59:59"}
	}
	if negative {
		micros = -micros
	}
	return strconv.AppendInt(out, micros, 10), nil
}

func convertYear(out, text []byte) ([]byte, *fault) {
	r := timeReader{rest: bytes.TrimSuffix(text, []byte(".0"))}
	year := r.number(4, 4, 2155)
	if !r.done() || year > 0 && year < 1901 {
		return out, &fault{sqlerr.OutOfRange, "a YEAR has four digits, from 1901 to 2155"}
	}
	return strconv.AppendInt(out, int64(year), 10), nil
}

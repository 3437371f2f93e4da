package bucket

import (
	"fmt"
	"time"
)

// Instants are microseconds since 1970 on the clock of the expression that is bucketed.
const (
	second int64 = 1e6
	minute       = 60 * second
	hour         = 60 * minute
	day          = 24 * hour
	week         = 7 * day

	firstInstant = -719162 * day   // 0001-01-01
	lastInstant  = 2932897*day - 1 // the end of 9999
	epochDays    = 719528          // TO_DAYS('1970-01-01')
	firstSunday  = 3               // days after 1970-01-01
)

// grain divides time into numbered buckets. Its zero value has one bucket for all time.
type grain struct {
	kind grainKind
	// size is a bucket's length and phase the start of bucket 0, both in microseconds, or in months since the year 0.
	size, phase int64
	// shift is added to an instant before its month is read.
	shift int64
}

type grainKind uint8

const (
	forever grainKind = iota
	cut               // two buckets, which meet at phase
	fixed
	calendar
)

func (g grain) index(at int64) int64 {
	if g.kind == calendar {
		at = monthAt(at + g.shift)
	}
	return floorDiv(at-g.phase, g.size)
}

func (g grain) start(index int64) int64 {
	at := g.phase + index*g.size
	if g.kind == calendar {
		return monthStart(at) - g.shift
	}
	return at
}

// floor is the first instant of the bucket that holds at.
func (g grain) floor(at int64) int64 { return g.start(g.index(at)) }

// ceil is the first edge that is not before at.
func (g grain) ceil(at int64) int64 { return g.start(g.index(at-1) + 1) }

// refines reports whether each bucket of g, a fixed or calendar grain, lies inside one of h.
func (g grain) refines(h grain) bool {
	switch {
	case h.kind == forever:
		return true
	case h.kind == cut:
		return g.floor(h.phase) == h.phase
	case g.kind == h.kind:
		return g.shift == h.shift && h.size%g.size == 0 && (h.phase-g.phase)%g.size == 0
	}
	return g.kind == fixed && day%g.size == 0 && (h.shift+g.phase)%g.size == 0
}

// longest is no less than the length of any bucket.
func (g grain) longest() int64 {
	if g.kind == calendar {
		return g.size * 31 * day
	}
	return g.size
}

func (g grain) String() string {
	name, offset := "", g.phase
	switch g.kind {
	case calendar:
		name, offset = map[int64]string{1: "month", 3: "quarter", 12: "year"}[g.size], -g.shift
		if name == "" {
			name = fmt.Sprint(g.size, " months")
		}
		if g.phase != 0 {
			name += " from " + time.Month(g.phase%12+1).String()
		}
	default:
		name = map[int64]string{second: "second", minute: "minute", hour: "hour", day: "day"}[g.size]
		if g.size == week {
			name, offset = "week from "+timeAt(g.phase).Weekday().String(), g.phase%day
		} else if name == "" {
			name = fmt.Sprint(float64(g.size)/1e6, " seconds")
		}
	}
	if offset != 0 {
		name += fmt.Sprintf(" (offset by %s)", time.Duration(offset)*time.Microsecond)
	}
	return name
}

func timeAt(at int64) time.Time { return time.UnixMicro(at).UTC() }

func monthAt(at int64) int64 {
	year, month, _ := timeAt(at).Date()
	return int64(year)*12 + int64(month) - 1
}

func monthStart(month int64) int64 {
	return time.Date(0, time.Month(month+1), 1, 0, 0, 0, 0, time.UTC).UnixMicro()
}

func floorDiv(a, n int64) int64 { return (a - floorMod(a, n)) / n }

func floorMod(a, n int64) int64 { return (a%n + n) % n }

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}

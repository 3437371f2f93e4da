package bucket

import (
	"time"

	"github.com/starfold/starfold/internal/query"
)

// unixSeconds reads the whole seconds of UNIX_TIMESTAMP(v, zone).
func (r *reader) unixSeconds(call *query.Call, v value) (value, bool) {
	zone, _ := query.ConstantText(call.Args[1])
	offset, ok := query.ZoneOffset(zone)
	seconds := v.div(second).add(-int64(offset))
	if ok && r.within(seconds, 0, query.LastUnixSecond) {
		return bounded(seconds, 0, query.LastUnixSecond), true
	}
	return value{}, false
}

// zoned reads v on the clocks of another zone. If limited, an instant outside the Unix range stays as it is.
func (r *reader) zoned(v value, from, to string, limited bool) (value, bool) {
	offset, fromFixed := query.ZoneOffset(from)
	if !fromFixed {
		return value{}, false
	}
	utc := v.add(-int64(offset) * second)
	if toOffset, toFixed := query.ZoneOffset(to); toFixed {
		return unbounded(utc.add(int64(toOffset) * second)),
			!limited || toOffset == offset || r.within(utc, second, query.LastUnixSecond*second)
	}
	if !r.within(utc, second, lastRuleDay*day) {
		return value{}, false
	}
	step := zoneStep(to)
	return unbounded(utc.plus(step, unknownOf(utc.div(step)))), true
}

// lastRuleDay is the day after the last TIMESTAMP.
const lastRuleDay = 24856

// zoneStep is the longest part of an hour of which a named zone's offsets, and the instants at which they change, are
// all multiples, from 1970 to lastRuleDay.
func zoneStep(zone string) int64 {
	step := hour
	for at := time.Unix(0, 0).In(query.ZoneLocation(zone)); !at.IsZero() && at.UnixMicro() <= lastRuleDay*day; {
		_, offset := at.Zone()
		_, next := at.ZoneBounds()
		// The zone database marks the end of 32-bit time with a change that changes nothing.
		if _, before := at.Add(-time.Second).Zone(); before != offset {
			step = gcd(step, at.UnixMicro())
		}
		step, at = gcd(step, int64(offset)*second), next
	}
	return step
}

package query

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // so that named zones work on a machine without them

	"github.com/starfold/starfold/internal/sqlerr"
)

var zoneOffsetPattern = regexp.MustCompile(`^([+-])(\d{1,2}):(\d{1,2})$`)

// ZoneOffset returns the seconds east of UTC of a zone written as "+02:00". The empty zone is UTC.
func ZoneOffset(zone string) (seconds int, ok bool) {
	if zone == "" || zone == UTC {
		return 0, true
	}
	parts := zoneOffsetPattern.FindStringSubmatch(zone)
	if parts == nil {
		return 0, false
	}
	hours, _ := strconv.Atoi(parts[2])
	minutes, _ := strconv.Atoi(parts[3])
	seconds = hours*3600 + minutes*60
	if parts[1] == "-" {
		seconds = -seconds
	}
	return seconds, minutes < 60 && seconds > -14*3600 && seconds <= 14*3600
}

// ParseTimeZone checks a time_zone setting and returns its canonical form. SYSTEM is UTC.
func ParseTimeZone(zone string) (string, error) {
	if strings.EqualFold(zone, "SYSTEM") || strings.EqualFold(zone, "UTC") {
		return UTC, nil
	}
	if seconds, ok := ZoneOffset(zone); ok && zone != "" {
		sign := '+'
		if seconds < 0 {
			sign, seconds = '-', -seconds
		}
		return fmt.Sprintf("%c%02d:%02d", sign, seconds/3600, seconds/60%60), nil
	}
	location := namedZone(zone)
	if location == nil {
		return "", sqlerr.New(sqlerr.UnknownTimeZone, "Unknown or incorrect time zone: '%s'", zone)
	}
	return location.String(), nil
}

// ZoneLocation returns the location of a zone that ParseTimeZone has accepted.
func ZoneLocation(zone string) *time.Location {
	if seconds, ok := ZoneOffset(zone); ok {
		if seconds == 0 {
			return time.UTC
		}
		return time.FixedZone(zone, seconds)
	}
	return cmp.Or(namedZone(zone), time.UTC)
}

// LastZoneChange is the Unix time at which MySQL's zone tables end. Each zone then keeps its offset for ever.
const LastZoneChange = math.MaxInt32

// OffsetAt returns the seconds that zone is east of UTC at a Unix time.
func OffsetAt(unix int64, zone string) int {
	_, offset := time.Unix(min(unix, LastZoneChange), 0).In(ZoneLocation(zone)).Zone()
	return offset
}

// ToUTC returns the instant at which zone's clocks show wall. Of two it gives the first. For a time that the clocks
// skip it gives the moment of the jump, and false.
func ToUTC(wall time.Time, zone string) (time.Time, bool) {
	before := wall.Add(-36 * time.Hour)
	for _, near := range []time.Time{before, wall.Add(36 * time.Hour)} {
		offset := OffsetAt(near.Unix(), zone)
		if instant := wall.Add(-time.Duration(offset) * time.Second); OffsetAt(instant.Unix(), zone) == offset {
			return instant, true
		}
	}
	_, jump := before.In(ZoneLocation(zone)).ZoneBounds()
	return jump.UTC(), false
}

// InZone returns a stored value as a session in zone sees it, which differs only for a TIMESTAMP.
func InZone(stored Expr, zone string) Expr {
	if stored.Type().Kind != KindTimestamp || zone == UTC {
		return stored
	}
	return &Call{Func: FuncFromUTC, Args: []Expr{stored, Text(zone)}, T: stored.Type()}
}

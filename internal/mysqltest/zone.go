package mysqltest

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// zoneInserts fills MySQL's time zone tables as mysql_tzinfo_to_sql does, which the server's package lacks.
func zoneInserts(id int, zone *time.Location) string {
	var sql strings.Builder
	fmt.Fprintf(&sql, "INSERT INTO time_zone VALUES (%d, 'N'); INSERT INTO time_zone_name VALUES ('%s', %[1]d);", id, zone)
	types := map[string]int{}
	typeAt := func(t time.Time) int {
		abbreviation, offset := t.Zone()
		row := fmt.Sprintf("%d, %t, '%s'", offset, t.IsDST(), abbreviation)
		if _, ok := types[row]; !ok {
			types[row] = len(types)
			fmt.Fprintf(&sql, "INSERT INTO time_zone_transition_type VALUES (%d, %d, %s);", id, types[row], row)
		}
		return types[row]
	}
	typeAt(time.Time{}.In(zone)) // the first type holds before the first transition
	for t := time.Unix(math.MinInt32, 0).In(zone); !t.IsZero() && t.Unix() <= math.MaxInt32; _, t = t.ZoneBounds() {
		kind := typeAt(t)
		fmt.Fprintf(&sql, "INSERT INTO time_zone_transition VALUES (%d, %d, %d);", id, t.Unix(), kind)
	}
	return sql.String()
}

package randstar

import (
	"fmt"
	"strings"
	"time"
)

// grain is the size of a bucket of time.
type grain int

const (
	instant grain = iota
	hour
	day
	week
	month
	quarter
	year
	always
)

const cubeLocal = "CONVERT_TZ(§, @@session.time_zone, '+00:00')"

// buckets returns the ways in which tools spell the bucket that holds §.
func buckets(g grain) []string {
	switch g {
	case instant:
		return []string{"§"}
	case hour:
		return []string{
			"STR_TO_DATE(DATE_FORMAT(§, '%Y-%m-%d %H'), '%Y-%m-%d %H')", "DATE_FORMAT(§, '%Y-%m-%d %H:00:00')",
			"CAST(DATE_FORMAT(§, '%Y-%m-%dT%H:00:00.000') AS DATETIME)",
		}
	case day:
		return []string{
			"DATE(§)", "DATE(§)", "CAST(§ AS DATE)", "CAST(DATE(§) AS datetime)", "DATE_FORMAT(§, '%Y-%m-%d')",
			"CAST(DATE_FORMAT(§, '%Y-%m-%dT00:00:00.000') AS DATETIME)", "ADDDATE(DATE_FORMAT(§, '%Y-%m-%d 00:00:00'), INTERVAL 0 SECOND)",
		}
	case week:
		return []string{
			"STR_TO_DATE(CONCAT(YEARWEEK(§), ' Sunday'), '%X%V %W')",
			"DATE_ADD(STR_TO_DATE(CONCAT(YEARWEEK(DATE_ADD(§, INTERVAL -1 day)), ' Sunday'), '%X%V %W'), INTERVAL 1 day)",
			"DATE(DATE_SUB(§, INTERVAL DAYOFWEEK(§) - 1 DAY))", "DATE(DATE_SUB(§, INTERVAL DAYOFWEEK(DATE_SUB(§, INTERVAL 1 DAY)) - 1 DAY))",
			"CAST(DATE_FORMAT(DATE_ADD('1900-01-01', INTERVAL TIMESTAMPDIFF(WEEK, '1900-01-01', §) WEEK), '%Y-%m-%dT00:00:00.000') AS DATETIME)",
			"DATE_FORMAT(TIMESTAMP(DATE(DATE_ADD(§, INTERVAL (0 - MOD((DAYOFWEEK(§) - 1) - 1 + 7, 7)) day))), '%Y-%m-%d')",
			"ADDDATE(FROM_DAYS(TO_DAYS(§) - (DAYOFWEEK(§) - 1)), INTERVAL 0 SECOND)", "YEARWEEK(§, 3)",
		}
	case month:
		return []string{
			"STR_TO_DATE(CONCAT(DATE_FORMAT(§, '%Y-%m'), '-01'), '%Y-%m-%d')", "DATE(DATE_SUB(§, INTERVAL DAYOFMONTH(§) - 1 DAY))",
			"CAST(STR_TO_DATE(CONCAT(DATE_FORMAT(§, '%Y-%m'), '-01'), '%Y-%m-%d') AS datetime)",
			"CAST(DATE_FORMAT(§, '%Y-%m-01T00:00:00.000') AS DATETIME)", "DATE_FORMAT(§, '%Y-%m')", "DATE_FORMAT(§, '%Y-%m-01')",
			"ADDDATE(DATE_FORMAT(§, '%Y-%m-01 00:00:00'), INTERVAL 0 SECOND)", "EXTRACT(YEAR_MONTH FROM §)", "LAST_DAY(§)",
		}
	case quarter:
		return []string{
			"STR_TO_DATE(CONCAT(YEAR(§), '-', (QUARTER(§) * 3) - 2, '-01'), '%Y-%m-%d')",
			"MAKEDATE(YEAR(§), 1) + INTERVAL QUARTER(§) QUARTER - INTERVAL 1 QUARTER",
			"CAST(DATE_ADD('1900-01-01', INTERVAL TIMESTAMPDIFF(QUARTER, '1900-01-01', §) QUARTER) AS DATETIME)",
			"ADDDATE(CONCAT(DATE_FORMAT(§, '%Y-'), (3*(QUARTER(§)-1)+1), '-01 00:00:00'), INTERVAL 0 SECOND)", "CONCAT(YEAR(§), '-Q', QUARTER(§))",
		}
	}
	return []string{
		"MAKEDATE(YEAR(§), 1)", "DATE(DATE_SUB(§, INTERVAL DAYOFYEAR(§) - 1 DAY))", "CAST(DATE_FORMAT(§, '%Y-01-01T00:00:00.000') AS DATETIME)",
		"ADDDATE(DATE_FORMAT(§, '%Y-01-01 00:00:00'), INTERVAL 0 SECOND)", "YEAR(§)", "EXTRACT(YEAR FROM §)",
	}
}

// parts returns other expressions that a bucket determines.
func parts(g grain) []string {
	switch g {
	case instant:
		return []string{"UNIX_TIMESTAMP(§)", "MINUTE(§)", "TIME(§)", "UNIX_TIMESTAMP(§) DIV 300 * 300", "CAST(§ AS DATETIME)"}
	case hour:
		return []string{"HOUR(§)", "UNIX_TIMESTAMP(§) DIV 3600 * 3600"}
	case day:
		return []string{
			"DAYOFWEEK(§)", "DAYOFMONTH(§)", "DAYOFYEAR(§)", "WEEK(§, 3)", "WEEK(§)", "WEEKDAY(§)", "DAYNAME(§)", "TO_DAYS(§)",
			"UNIX_TIMESTAMP(§) DIV 86400 * 86400", "UNIX_TIMESTAMP(§) DIV 604800 * 604800", "DATEDIFF(§, '2024-01-01')",
			"FLOOR((7 + DAYOFYEAR(§) - 1 + DAYOFWEEK(DATE_FORMAT(§, '%Y-01-01 00:00:00')) - 1) / 7)", "DATE_FORMAT(§, '%x-W%v')",
		}
	case month:
		return []string{"MONTH(§)", "MONTHNAME(§)", "DATE_FORMAT(§, '%b %y')", "YEAR(§) * 100 + MONTH(§)", "YEAR(DATE_ADD(§, INTERVAL 3 MONTH))"}
	case quarter:
		return []string{"QUARTER(§)"}
	}
	return buckets(g)
}

// coarser draws a grain whose buckets are made of whole buckets of g.
func (m *Mart) coarser(g grain) grain {
	if g == week {
		return week
	}
	return g + grain(m.Intn(int(always-g)))
}

func (m *Mart) timeKey(s scope) term {
	g := m.coarser(s.grain)
	pattern := pick(m.Star, buckets(g))
	if m.chance(20) {
		pattern = pick(m.Star, parts(g))
	}
	if m.chance(10) {
		local := m.oneOf(cubeLocal, cubeLocal, "CONVERT_TZ(§,'UTC','America/Los_Angeles')", "CONVERT_TZ(§, '+00:00', '+05:30')")
		pattern = strings.ReplaceAll(pattern, "§", local)
	}
	return term{sql: s.time.in(pattern)}
}

// edge draws the start of a bucket, or now and then an instant inside one.
func (m *Mart) edge(g grain) time.Time {
	t, _ := time.Parse(time.DateOnly, m.day())
	switch {
	case m.chance(15):
		return t.Add(pick(m.Star, []time.Duration{0, time.Second, 8 * time.Hour, 12*time.Hour + 34*time.Minute}))
	case g == month:
		return t.AddDate(0, 0, 1-t.Day())
	case g > month:
		return t.AddDate(0, -int(t.Month()-1)%3, 1-t.Day())
	}
	return t
}

func (m *Mart) bound(t time.Time) string {
	layouts := []string{
		"'2006-01-02 15:04:05'", "TIMESTAMP('2006-01-02 15:04:05')", "{ ts '2006-01-02 15:04:05' }", "TIMESTAMP '2006-01-02 15:04:05'",
		"STR_TO_DATE('2006-01-02 15:04:05.000000', '%Y-%m-%d %H:%i:%s.%f')",
	}
	if t.Equal(t.Truncate(24 * time.Hour)) {
		layouts = append(layouts, "'2006-01-02'", "'2006-01-02'", "DATE '2006-01-02'", "{ d '2006-01-02' }", "STR_TO_DATE('2006-01-02', '%Y-%m-%d')")
	}
	return t.Format(pick(m.Star, layouts))
}

func (m *Mart) timeFilter(s scope) string {
	from, to := m.edge(s.grain), m.edge(s.grain)
	if to.Before(from) {
		from, to = to, from
	}
	last := to.Add(-time.Second)
	var pattern string
	switch m.Intn(14) {
	case 0:
		pattern = fmt.Sprintf("§ BETWEEN FROM_UNIXTIME(%d) AND FROM_UNIXTIME(%d)", from.Unix(), to.Unix()-int64(m.Intn(2)))
	case 1:
		const cube = "TIMESTAMP(convert_tz('%s', '+00:00', @@session.time_zone))"
		pattern = fmt.Sprintf("§ >= "+cube+" AND § <= "+cube, from.Format("2006-01-02T15:04:05.000"), last.Format("2006-01-02T15:04:05")+".999")
	case 2, 3:
		pattern = fmt.Sprintf("§ BETWEEN %s AND '%s%s'", m.bound(from), last.Format(time.DateTime), m.oneOf("", ".999", ".999999"))
	case 4:
		pattern = "§ " + m.oneOf(">=", ">=", "<", "<", ">", "<=", "=", "<>") + " " + m.bound(from)
	case 5:
		pattern = m.oneOf("YEAR(§) = 2024", "YEAR(§) IN (2023, 2025)", "QUARTER(§) = 1", "§ IS NOT NULL", "(YEAR(§), QUARTER(§)) IN ((2024, 1), (2023, 4))")
	case 6:
		pattern = m.oneOf("DATE_FORMAT(§, '%Y-%m') >= '2024-02'", "MONTH(§) <> 1", "(§ < '2024-01-01' OR § IS NULL)",
			"DATE(§) BETWEEN "+m.bound(from)+" AND "+m.bound(to), "DATE(§) IN ({ d '2024-01-01' }, { d '2024-02-29' }, { d '2023-12-31' })")
	case 7:
		// All rows lie in the past, and the range starts before them, so the answer does not change with the clock.
		start := m.oneOf("MAKEDATE(YEAR(§), 1)", "STR_TO_DATE(CONCAT(DATE_FORMAT(§, '%Y-%m'), '-01'), '%Y-%m-%d')", "TIMESTAMP(DATE_FORMAT(DATE(§),'%Y-%m-01'))")
		pattern = "§ >= " + strings.ReplaceAll(start, "§", "DATE_ADD(NOW(6), INTERVAL -40 year)") + " AND § < " + strings.ReplaceAll(start, "§", "NOW(6)")
	default:
		pattern = "§ >= " + m.bound(from) + " AND § < " + m.bound(to)
	}
	return s.time.in(pattern)
}

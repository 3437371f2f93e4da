package starfold_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold"
)

var timeSeed = flag.Uint64("time.seed", 1, "the seed of the instants in the tests of time buckets")

// coarser lists, for each grain, those whose buckets are made of its own.
var coarser = map[string][]string{
	"second":             {"minute"},
	"minute":             {"5 minutes"},
	"5 minutes":          {"hour"},
	"hour":               {"6 hours", "day at -08:00", "day in Los Angeles"},
	"6 hours":            {"day"},
	"day":                {"sunday", "monday", "thursday", "month"},
	"month":              {"quarter"},
	"quarter":            {"year", "fiscal year"},
	"day at -08:00":      {"month at -08:00"},
	"day in Los Angeles": {"month in Los Angeles"},
}

func refines(fine, coarse string) bool {
	return fine == coarse || slices.ContainsFunc(coarser[fine], func(next string) bool { return refines(next, coarse) })
}

// spellings holds ways to write each grain. A semicolon parts the keys of one spelling.
var spellings = map[string][]string{
	"second":    {"DATE_FORMAT(x, '%Y-%m-%d %T')"},
	"minute":    {"DATE_FORMAT(x, '%Y-%m-%d %H:%i')", "DATE(x); HOUR(x); MINUTE(x)"},
	"5 minutes": {"UNIX_TIMESTAMP(x) DIV 300 * 300", "FROM_UNIXTIME(FLOOR(UNIX_TIMESTAMP(x) / 300) * 300)"},
	"hour": {
		"STR_TO_DATE(DATE_FORMAT(x, '%Y-%m-%d %H'), '%Y-%m-%d %H')", "DATE_FORMAT(x, '%Y-%m-%d %H:00:00')",
		"YEAR(x); DAYOFYEAR(x); HOUR(x)", "UNIX_TIMESTAMP(x) DIV 3600 * 3600",
	},
	"6 hours": {"DATE(x); HOUR(x) DIV 6"},
	"day": {
		"DATE(x)", "CAST(DATE(x) AS DATETIME)", "TO_DAYS(x)", "YEAR(x); MONTH(x); DAY(x)", "DATE_FORMAT(x, '%d/%m/%Y')",
		"CAST(DATE_FORMAT(CONVERT_TZ(x, 'SYSTEM', '+00:00'), '%Y-%m-%dT00:00:00.000') AS DATETIME)",
		"ADDDATE(DATE_FORMAT(x, '%Y-%m-%d 00:00:00'), INTERVAL 0 SECOND)", "UNIX_TIMESTAMP(x) DIV 86400 * 86400",
		"YEAR(x) * 10000 + MONTH(x) * 100 + DAY(x)", "YEARWEEK(x, 3); WEEKDAY(x)",
	},
	"sunday": {
		"STR_TO_DATE(CONCAT(YEARWEEK(x), ' Sunday'), '%X%V %W')", "DATE(DATE_SUB(x, INTERVAL DAYOFWEEK(x) - 1 DAY))",
		"ADDDATE(FROM_DAYS(TO_DAYS(x) - (DAYOFWEEK(x) - 1)), INTERVAL 0 SECOND)", "YEARWEEK(x)", "YEARWEEK(x, 6)",
	},
	"monday": {
		"DATE_ADD(STR_TO_DATE(CONCAT(YEARWEEK(DATE_ADD(x, INTERVAL -1 DAY)), ' Sunday'), '%X%V %W'), INTERVAL 1 DAY)",
		"DATE(DATE_SUB(x, INTERVAL DAYOFWEEK(DATE_SUB(x, INTERVAL 1 DAY)) - 1 DAY))", "DATE(x) - INTERVAL WEEKDAY(x) DAY",
		"CAST(DATE_FORMAT(DATE_ADD('1900-01-01', INTERVAL TIMESTAMPDIFF(WEEK, '1900-01-01', x) WEEK), '%Y-%m-%dT00:00:00.000') AS DATETIME)",
		"DATE_FORMAT(TIMESTAMP(DATE(DATE_ADD(x, INTERVAL (0 - MOD((DAYOFWEEK(x) - 1) - 1 + 7, 7)) day))), '%Y-%m-%d')",
		"DATE_FORMAT(x, '%x-W%v')", "YEARWEEK(x, 5)",
	},
	"thursday": {"UNIX_TIMESTAMP(x) DIV 604800 * 604800"},
	"month": {
		"STR_TO_DATE(CONCAT(DATE_FORMAT(x, '%Y-%m'), '-01'), '%Y-%m-%d')", "DATE(DATE_SUB(x, INTERVAL DAYOFMONTH(x) - 1 DAY))",
		"CAST(DATE_FORMAT(x, '%Y-%m-01T00:00:00.000') AS DATETIME)", "DATE_FORMAT(x, '%Y-%m')", "YEAR(x); MONTH(x)",
		"ADDDATE(DATE_FORMAT(x, '%Y-%m-01 00:00:00'), INTERVAL 0 SECOND)", "EXTRACT(YEAR_MONTH FROM x)", "LAST_DAY(x)",
		"LEFT(x, 7)", "CONCAT(YEAR(x), '/', MONTH(x))", "YEAR(x) * 12 + MONTH(x)",
	},
	"quarter": {
		"STR_TO_DATE(CONCAT(YEAR(x), '-', (QUARTER(x) * 3) - 2, '-01'), '%Y-%m-%d')", "YEAR(x); QUARTER(x)",
		"MAKEDATE(YEAR(x), 1) + INTERVAL QUARTER(x) QUARTER - INTERVAL 1 QUARTER", "CONCAT(YEAR(x), '-Q', QUARTER(x))",
		"CAST(DATE_ADD('1900-01-01', INTERVAL TIMESTAMPDIFF(QUARTER, '1900-01-01', x) QUARTER) AS DATETIME)",
		"ADDDATE(CONCAT(DATE_FORMAT(x, '%Y-'), (3*(QUARTER(x)-1)+1), '-01 00:00:00'), INTERVAL 0 SECOND)",
	},
	"year": {
		"YEAR(x)", "MAKEDATE(YEAR(x), 1)", "DATE(DATE_SUB(x, INTERVAL DAYOFYEAR(x) - 1 DAY))",
		"CAST(DATE_FORMAT(x, '%Y-01-01T00:00:00.000') AS DATETIME)", "ADDDATE(DATE_FORMAT(x, '%Y-01-01 00:00:00'), INTERVAL 0 SECOND)",
	},
	"fiscal year":          {"YEAR(x + INTERVAL 3 MONTH)"},
	"day at -08:00":        {"DATE(CONVERT_TZ(x, '+00:00', '-08:00'))"},
	"month at -08:00":      {"DATE_FORMAT(CONVERT_TZ(x, '+00:00', '-08:00'), '%Y-%m')"},
	"day in Los Angeles":   {"DATE(CONVERT_TZ(x, 'UTC', 'America/Los_Angeles'))"},
	"month in Los Angeles": {"DATE_FORMAT(CONVERT_TZ(x, 'UTC', 'America/Los_Angeles'), '%Y-%m')"},
}

// readings holds expressions that have one value in each bucket of a grain, and in no coarser one, but name no bucket.
var readings = map[string][]string{
	"exact":  {"UNIX_TIMESTAMP(x + INTERVAL 1 MICROSECOND) % 7"},
	"minute": {"x >= '2024-02-29 12:01:00'"},
	"hour":   {"DATE_FORMAT(x, '%l %p')", "x < '2024-02-29 13:00:00'"},
	"day": {
		"DAYNAME(x)", "WEEK(x)", "DATEDIFF(x, '2020-01-01') % 3", "x >= '2024-02-28'", "DATE(x + INTERVAL 1 MONTH) > '2024-03-27'",
		"FLOOR((7 + DAYOFYEAR(x) - 1 + DAYOFWEEK(DATE_FORMAT(x, '%Y-01-01 00:00:00')) - 1) / 7)",
	},
	"month":   {"DATE_FORMAT(x, '%y %b')", "DATE_FORMAT(x, '%m')", "DATE(x) BETWEEN '2023-11-01' AND '2024-02-29'"},
	"quarter": {"QUARTER(x)", "CASE WHEN x <= '2023-03-31 23:59:59.999999' THEN 'old' ELSE 'new' END"},
}

// awkwardInstants returns instants on and just beside edges of every grain.
func awkwardInstants(random *rand.Rand, days ...string) []string {
	var instants []string
	for _, day := range days {
		midnight, _ := time.Parse(time.DateOnly, day)
		for _, offset := range []time.Duration{
			0, -time.Millisecond, -time.Second, 400 * time.Millisecond, 7 * time.Hour, 8*time.Hour - time.Second, 8 * time.Hour,
			12 * time.Hour, 12*time.Hour + time.Minute, 13 * time.Hour,
			time.Duration(random.Int64N(7*86400)) * time.Second, -time.Duration(random.Int64N(40*86400)) * time.Second,
		} {
			if at := midnight.Add(offset); at.Year() >= 1 && at.Year() <= 9999 {
				instants = append(instants, at.Format("2006-01-02 15:04:05.000"))
			}
		}
	}
	return instants
}

func ordinaryDays() []string {
	return []string{
		"1999-12-31", "2000-01-01", "2020-12-28", "2021-01-01", "2021-01-03", "2021-01-04", "2023-04-01", "2023-10-01", "2023-11-01", "2023-11-05",
		"2024-01-01", "2024-02-28", "2024-02-29", "2024-03-01", "2024-03-10", "2024-04-01", "2024-12-30", "2025-01-01",
	}
}

// openTimes makes a table t of the instants, each with its own m.
func openTimes(t *testing.T, columnType string, instants []string) *starfold.Session {
	rows := []string{"(NULL, 1)"}
	for i, at := range instants {
		rows = append(rows, fmt.Sprintf("(CAST('%s' AS %s), %d)", at, strings.Replace(columnType, "TIMESTAMP", "DATETIME", 1), i*i+2))
	}
	_, session := openWith(t, "CREATE TABLE t (x "+columnType+" NULL, m INT)", "INSERT INTO t VALUES "+strings.Join(rows, ", "))
	return session
}

func groupedBy(keys []string, measures string) string {
	var outputs, positions []string
	for i, key := range keys {
		outputs, positions = append(outputs, fmt.Sprintf("%s AS k%d", key, i)), append(positions, fmt.Sprint(i+1))
	}
	return "SELECT " + strings.Join(outputs, ", ") + ", " + measures + " FROM t GROUP BY " + strings.Join(positions, ", ")
}

// isRouted reports whether aggregates can answer sql.
func isRouted(t *testing.T, session *starfold.Session, sql string) bool {
	return strings.HasPrefix(firstValue(t, session, "EXPLAIN "+sql), "Aggregate")
}

func requireSameWithoutRewrite(t *testing.T, session *starfold.Session, sql, context string) {
	answer := func(mode string) (lines []string) {
		execAll(t, session, "SET starfold_rewrite = '"+mode+"'")
		rows, err := session.Query(t.Context(), sql)
		require.NoError(t, err, "%s\n%s", context, sql)
		for rows.Next() {
			lines = append(lines, fmt.Sprint(rows.Values()))
		}
		require.NoError(t, rows.Err())
		slices.Sort(lines)
		return append(lines, fmt.Sprint(rows.Columns()))
	}
	require.Equal(t, answer("off"), answer("force"), "%s\n%s", context, sql)
	execAll(t, session, "SET starfold_rewrite = 'on'")
}

// crossSpellings tries each spelling as a view against each spelling and reading as a query. expect, if it is not nil,
// says which pairs of grains must be routed.
func crossSpellings(t *testing.T, session *starfold.Session, share int, expect func(view, query string) bool) {
	random := rand.New(rand.NewPCG(*timeSeed, 1))
	grains := slices.Sorted(func(yield func(string) bool) {
		for grain := range spellings {
			yield(grain)
		}
		yield("exact")
	})
	for _, viewGrain := range grains {
		for _, view := range spellings[viewGrain] {
			if random.IntN(share) > 0 {
				continue
			}
			execAll(t, session, "CREATE OR REPLACE MATERIALIZED VIEW v AS "+groupedBy(strings.Split(view, ";"), "SUM(m)"))
			var answered []string
			for _, grain := range grains {
				for _, spelling := range slices.Concat(spellings[grain], readings[grain]) {
					keys := strings.Split(spelling, ";")
					routed := isRouted(t, session, groupedBy(keys, "SUM(m)"))
					if routed {
						answered = append(answered, keys...)
					}
					if expect != nil {
						require.Equal(t, expect(viewGrain, grain), routed, "view %s, query %s", view, spelling)
					}
				}
			}
			// Each rewritten key is planned with its own copy of the bucket's start, so a sample keeps this quick.
			random.Shuffle(len(answered), func(i, j int) { answered[i], answered[j] = answered[j], answered[i] })
			requireSameWithoutRewrite(t, session, groupedBy(answered[:min(len(answered), *timeKeys)], "SUM(m), COUNT(*)"), view)
		}
	}
}

var timeKeys = flag.Int("time.keys", 3, "how many of the spellings that each view answers are compared with detail")

func TestEveryBucketAnswersEveryCoarserSpelling(t *testing.T) {
	instants := awkwardInstants(rand.New(rand.NewPCG(*timeSeed, 0)), ordinaryDays()...)
	t.Run("DATETIME(3)", func(t *testing.T) { crossSpellings(t, openTimes(t, "DATETIME(3)", instants), 1, refines) })
	t.Run("DATE", func(t *testing.T) { crossSpellings(t, openTimes(t, "DATE", instants), *timeShare, nil) })
	t.Run("TIMESTAMP in a zone", func(t *testing.T) {
		session := openTimes(t, "TIMESTAMP", instants)
		execAll(t, session, "SET time_zone = '+05:30'")
		crossSpellings(t, session, *timeShare, nil)
	})
}

var timeShare = flag.Int("time.share", 5, "try one in so many spellings as a view, where the routes are not asserted")

func TestBucketsOfOutlyingDatesAreExactOrRefused(t *testing.T) {
	for _, days := range [][]string{
		{"1970-01-01", "1969-12-01"}, {"1900-01-01", "1899-10-01", "1899-12-25"},
		{"0001-03-01", "0099-12-31", "1000-01-01"}, {"3001-01-19", "9999-10-01", "9999-12-31"},
	} {
		t.Run(days[0], func(t *testing.T) {
			instants := awkwardInstants(rand.New(rand.NewPCG(*timeSeed, 0)), append(days, "2024-03-01")...)
			crossSpellings(t, openTimes(t, "DATETIME(3)", instants), *timeShare, nil)
		})
	}
}

func TestRangesEqualDetail(t *testing.T) {
	bounds := []string{"", " 00:00:00", " 00:00:00.001", " 00:00:01", " 08:00:00", " 12:00:30", " 23:59:59", " 23:59:59.999", " 23:59:59.999999"}
	for seed, columnType := range []string{"DATE", "DATETIME", "DATETIME(3)", "TIMESTAMP(6)"} {
		t.Run(columnType, func(t *testing.T) {
			w := starWriter{rand.New(rand.NewPCG(*timeSeed, uint64(seed)))}
			session := openTimes(t, columnType, awkwardInstants(w.Rand, ordinaryDays()...))
			execAll(t, session, "SET starfold_maintenance = 'incremental'")
			bound := func() string { return "'" + w.oneOf(ordinaryDays()...) + w.oneOf(bounds...) + "'" }
			routed, tried := 0, 0
			for round := range *timeRounds {
				execAll(t, session, "SET time_zone = '"+w.oneOf("+00:00", "+00:00", "-08:00", "America/Los_Angeles")+"'")
				view := groupedBy(append(strings.Split(w.oneOf(spellings[w.oneOf("hour", "day", "monday", "month", "quarter")]...), ";"), "m % 2"),
					"SUM(m), MAX(m), COUNT(DISTINCT m % 7)")
				execAll(t, session, "CREATE OR REPLACE MATERIALIZED VIEW v AS "+view, fmt.Sprintf("UPDATE t SET m = m + 1 WHERE m %% 9 = %d", round%9))
				for range 6 {
					x := w.oneOf("x", "x", "x", "DATE(x)")
					condition := w.oneOf(x+" BETWEEN "+bound()+" AND "+bound(), x+" > "+bound(), bound()+" >= "+x,
						x+" >= "+bound()+" AND m % 2 = 1 AND x < "+bound(), "x > "+bound()+" AND x >= "+bound())
					sql := "SELECT m % 2, COUNT(*), " + w.oneOf("AVG(m)", "MAX(m)", "COUNT(DISTINCT m % 7)", "MIN(m % 2)") +
						" FROM t WHERE " + condition + " GROUP BY 1"
					if tried++; isRouted(t, session, sql) {
						routed++
						requireSameWithoutRewrite(t, session, sql, view)
					}
				}
			}
			require.Greater(t, routed, tried/2)
		})
	}
}

var timeRounds = flag.Int("time.rounds", 4, "how many views of each column type TestRangesEqualDetail tries")

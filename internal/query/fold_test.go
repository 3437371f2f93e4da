package query

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func boundValue(t *testing.T, sql string) Expr {
	t.Helper()
	parsed, err := Parse("DO " + sql)
	require.NoError(t, err)
	statement, err := parsed.Bind(Env{Now: time.Date(2024, 5, 31, 10, 20, 30, 0, time.UTC)})
	require.NoError(t, err)
	return statement.(*Do).Exprs[0]
}

func TestRangeBoundsBindToLiterals(t *testing.T) {
	for sql, want := range map[string]string{
		"STR_TO_DATE('1997-06-01 00:00:00.000000', '%Y-%m-%d %H:%i:%s.%f')":                                 "1997-06-01 00:00:00.000000",
		"STR_TO_DATE(CONCAT(DATE_FORMAT(DATE_ADD(NOW(6), INTERVAL -3 MONTH), '%Y-%m'), '-01'), '%Y-%m-%d')": "2024-02-01",
		"STR_TO_DATE(CONCAT(YEAR(NOW()), '-', (QUARTER(NOW()) * 3) - 2, '-01'), '%Y-%m-%d')":                "2024-04-01",
		"STR_TO_DATE(CONCAT(YEARWEEK(NOW()), ' Sunday'), '%X%V %W')":                                        "2024-05-26",
		"DATE(DATE_ADD(NOW(), INTERVAL (0 - MOD((DAYOFWEEK(NOW()) - 1) - 1 + 7, 7)) DAY))":                  "2024-05-27",
		"TIMESTAMP(CONVERT_TZ('1997-09-30T23:59:59.999', 'Europe/Paris', 'UTC'))":                           "1997-09-30 21:59:59.999",
		"FROM_UNIXTIME(UNIX_TIMESTAMP(NOW()) DIV 86400 * 86400)":                                            "2024-05-31 00:00:00",
		"FROM_UNIXTIME(86400500 / 1000)":                                                                    "1970-01-02 00:00:00.5000",
		"ADDDATE('2024-01-31', INTERVAL 1 MONTH)":                                                           "2024-02-29",
	} {
		literal, ok := boundValue(t, sql).(*Literal)
		if assert.True(t, ok, sql) {
			assert.Equal(t, Value{Text: want}, literal.Value, sql)
		}
	}
}

func TestCallsThatWarnOrFailAreNotFolded(t *testing.T) {
	for _, sql := range []string{"STR_TO_DATE('x', '%Y')", "DATE '9999-12-31' + INTERVAL 1 DAY", "1 MOD 0", "9223372036854775807 + 1"} {
		assert.IsType(t, &Call{}, boundValue(t, sql), sql)
	}
}

func TestEqualOffsetsNeedNoConversion(t *testing.T) {
	column := &Column{Source: 1, Name: "x", T: datetimeOf(3)}
	e, err := NewCall("convert_tz", column, Text("SYSTEM"), Text("+0:00"))
	require.NoError(t, err)
	assert.Same(t, column, e)
}

func TestZoneNamesIgnoreCase(t *testing.T) {
	for given, want := range map[string]string{
		"america/port-au-prince": "America/Port-au-Prince", "ANTARCTICA/MCMURDO": "Antarctica/McMurdo", "us/eastern": "US/Eastern",
		"etc/gmt-3": "Etc/GMT-3", "est5edt": "EST5EDT", "posix/Europe/Paris": "Europe/Paris",
	} {
		zone, err := ParseTimeZone(given)
		assert.NoError(t, err)
		assert.Equal(t, want, zone)
	}
}

package starfold_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold"
	"github.com/starfold/starfold/internal/mysqltest"
	"github.com/starfold/starfold/internal/query"
)

var zonePattern = regexp.MustCompile(`'([A-Za-z][A-Za-z0-9_+-]*(?:/[A-Za-z0-9_+-]+)*)'`)

// TestRecordedAnswersAreMySQLs keeps the scripts' expected results from drifting away from MySQL's.
func TestRecordedAnswersAreMySQLs(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("testdata/script/*.test")
	require.NoError(t, err)
	zones := []string{"UTC"}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		for _, match := range zonePattern.FindAllSubmatch(text, -1) {
			// MySQL takes a zone's name in any case, and the zone's file has just one.
			if zone, err := query.ParseTimeZone(string(match[1])); err == nil {
				zones = append(zones, zone)
			}
		}
	}
	dsn := mysqltest.Start(t, lo.Uniq(zones)...)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".test"), func(t *testing.T) { runScript(t, path, newMySQLTarget(t, dsn)) })
	}
}

// mysqlTarget runs a script on a MySQL server, which has the last word on what is expected.
type mysqlTarget struct {
	t        *testing.T
	pool     *sql.DB
	sessions map[string]*sql.Conn
}

func newMySQLTarget(t *testing.T, dsn string) *mysqlTarget {
	pool, err := sql.Open("mysql", dsn)
	require.NoError(t, err)
	pool.SetMaxIdleConns(0) // so that closing a session ends its transaction
	m := &mysqlTarget{t: t, pool: pool, sessions: map[string]*sql.Conn{}}
	t.Cleanup(func() {
		m.reopen()
		require.NoError(t, pool.Close())
	})

	conn, err := pool.Conn(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	m.must(conn, "SET foreign_key_checks = 0")
	for _, row := range m.must(conn, "SHOW DATABASES").rows {
		if name := row[0].Text; !slices.Contains([]string{"mysql", "sys", "information_schema", "performance_schema"}, name) {
			m.must(conn, "DROP DATABASE `"+strings.ReplaceAll(name, "`", "``")+"`")
		}
	}
	m.must(conn, "CREATE DATABASE main COLLATE utf8mb4_0900_ai_ci")
	return m
}

func (m *mysqlTarget) reopen() {
	for name, conn := range m.sessions {
		require.NoError(m.t, conn.Close())
		delete(m.sessions, name)
	}
}

func (m *mysqlTarget) finish() {}

func (m *mysqlTarget) session(name string) *sql.Conn {
	if m.sessions[name] == nil {
		conn, err := m.pool.Conn(m.t.Context())
		require.NoError(m.t, err)
		m.sessions[name] = conn
		m.must(conn, "USE main")
		// Some builds of the server default to another character set than MySQL's own does.
		m.must(conn, "SET collation_server = utf8mb4_0900_ai_ci")
		m.must(conn, "SET NAMES utf8mb4, time_zone = '+00:00', transaction_isolation = 'READ-COMMITTED'")
	}
	return m.sessions[name]
}

var (
	analyzedChangePattern = regexp.MustCompile(`(?is)^EXPLAIN\s+ANALYZE\s+(?:FORMAT\s*=\s*\w+\s+)?((?:INSERT|REPLACE|UPDATE|DELETE|TRUNCATE|ALTER)\b.*)`)
	ownResultPattern      = regexp.MustCompile(`(?is)^(EXPLAIN|SHOW\s+(HIERARCHIES|MATERIALIZED)|(SELECT|SHOW)\b.*\bstarfold_)`)
	ownStatementPattern   = regexp.MustCompile(`(?is)^((CREATE|DROP)\s+HIERARCHY|REFRESH|(SET|DO)\b.*\bstarfold_)`)
	materializedPattern   = regexp.MustCompile(`(?i)\bMATERIALIZED\s+|\bREFRESH\s+(IMMEDIATE|DEFERRED)\s+`)
	returnsRowsPattern    = regexp.MustCompile(`(?i)^(?:-- .*\n)*(\(|(SELECT|WITH|SHOW|DESC|DESCRIBE|TABLE|VALUES)\b)`)
)

func (m *mysqlTarget) run(c *scriptCase, statement string) (outcome, error) {
	conn := m.session(c.directives["session"])
	statement = strings.TrimSpace(statement)
	if c.has("starfold") {
		return outcome{}, errSkipped
	}
	if match := analyzedChangePattern.FindStringSubmatch(statement); match != nil {
		if _, err := m.query(conn, match[1]); err != nil {
			return outcome{}, err
		}
	}
	switch {
	case ownResultPattern.MatchString(statement):
		return outcome{}, errSkipped
	case ownStatementPattern.MatchString(statement):
		return outcome{}, nil
	}
	out, err := m.query(conn, materializedPattern.ReplaceAllString(statement, ""))
	if err == nil && c.has("warnings") {
		for _, row := range m.must(conn, "SHOW WARNINGS").rows {
			code, err := strconv.ParseUint(row[1].Text, 10, 16)
			require.NoError(m.t, err)
			out.warnings = append(out.warnings, starfold.Warning{Code: uint16(code), Message: row[2].Text})
		}
	}
	return out, err
}

func (m *mysqlTarget) must(conn *sql.Conn, statement string) outcome {
	out, err := m.query(conn, statement)
	require.NoError(m.t, err, statement)
	return out
}

func (m *mysqlTarget) query(conn *sql.Conn, statement string) (out outcome, err error) {
	if returnsRowsPattern.MatchString(statement) {
		out, err = m.fetch(conn, statement)
	} else {
		var result sql.Result
		if result, err = conn.ExecContext(m.t.Context(), statement); err == nil {
			out.affected, err = result.RowsAffected()
		}
	}
	if failure, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return out, &starfold.Error{Code: failure.Number, Message: failure.Message}
	}
	return out, err
}

func (m *mysqlTarget) fetch(conn *sql.Conn, statement string) (out outcome, err error) {
	rows, err := conn.QueryContext(m.t.Context(), statement)
	if err != nil {
		return out, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return out, err
	}
	for _, t := range types {
		name := strings.TrimPrefix(strings.ToLower(t.DatabaseTypeName()), "unsigned ")
		switch precision, scale, _ := t.DecimalSize(); name {
		case "decimal":
			name = fmt.Sprintf("decimal(%d,%d)", precision, scale)
		case "datetime", "timestamp", "time":
			name = fmt.Sprintf("%s(%d)", name, scale)
		}
		out.columns = append(out.columns, starfold.Column{Label: t.Name(), Type: name})
	}
	for rows.Next() {
		cells := make([]mysqlCell, len(types))
		targets := make([]any, len(types))
		for i, t := range types {
			cells[i].column, targets[i] = t, &cells[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return out, err
		}
		row := make([]starfold.Value, len(cells))
		for i, cell := range cells {
			row[i] = cell.Value
		}
		out.rows = append(out.rows, row)
	}
	return out, rows.Err()
}

// mysqlCell recovers the server's text from the driver, which parses numbers.
type mysqlCell struct {
	starfold.Value
	column *sql.ColumnType
}

func (c *mysqlCell) Scan(value any) error {
	switch value := value.(type) {
	case nil:
		c.Null = true
	case []byte:
		c.Text = string(value)
	case float32:
		c.Text = c.formatFloat(float64(value), 32)
	case float64:
		c.Text = c.formatFloat(value, 64)
	default:
		c.Text = fmt.Sprint(value)
		// The driver drops the zeros of a YEAR column's 0000. YEAR() of an early date never had any.
		if c.column.DatabaseTypeName() == "YEAR" && c.Text == "0" {
			c.Text = "0000"
		}
	}
	return nil
}

func (c *mysqlCell) formatFloat(value float64, bits int) string {
	if _, scale, _ := c.column.DecimalSize(); scale < 31 {
		return strconv.FormatFloat(value, 'f', int(scale), bits)
	}
	digits, power, _ := strings.Cut(strconv.FormatFloat(value, 'e', -1, bits), "e")
	exponent, _ := strconv.Atoi(power)
	plain := strconv.FormatFloat(value, 'f', -1, bits)
	if exponent < -15 || (exponent >= 15 && !strings.Contains(plain, ".")) {
		return digits + "e" + strconv.Itoa(exponent)
	}
	return plain
}

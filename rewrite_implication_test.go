package starfold_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold"
)

var implicationSeeds = flag.Int("implication.seeds", 16, "how many random sets of filters TestProvedFiltersHold tries")

// domain is a column with a few values, and the constants and expressions that conditions on it use.
type domain struct {
	declared          string
	values, constants []string
	operands          []string // ? is the column
}

func domains() []domain {
	numbers := []string{"-1", "0", "1", "2", "3", "0.5", "1.5", "1.0", "'2'", "1e0", "1.1", "1.1e0", "TRUE"}
	arithmetic := []string{"?", "?", "?", "?", "? + 1", "? / 3", "CAST(? AS SIGNED)", "CAST(? AS DECIMAL(9,2))", "COALESCE(?, 1)"}
	texts := []string{"'a'", "'A'", "'a '", "'á'", "'b'", "''", "'a_'", "'aB'", "'a1'", "'a~'", "'a b'", `'a\t'`}
	moments := []string{"'2023-12-31'", "'2023-12-31 23:59:59'", "'2023-12-31 23:59:59.5'", "'2024-01-01'", "'2024-01-01 00:00:01'", "'2024-01-02'", "'1969-12-31 12:00:00'"}
	all := []domain{
		{"INT", []string{"NULL", "-2", "-1", "0", "1", "2", "3", "4"}, numbers, arithmetic},
		{"TINYINT UNSIGNED NOT NULL", []string{"0", "1", "2", "3", "4"}, numbers, arithmetic},
		{"DECIMAL(3,1)", []string{"NULL", "-1", "0", "0.5", "0.9", "1", "1.1", "1.5", "2", "3.1"}, numbers, arithmetic},
		{"DOUBLE", []string{"NULL", "-1", "0", "0.5", "1", "1.05", "1.1", "2", "4"}, numbers, arithmetic},
		{"FLOAT", []string{"NULL", "0", "1", "1.1", "1.5", "4"}, numbers, arithmetic},
		{"BIT(1)", []string{"NULL", "0", "1"}, numbers, []string{"?"}},
		{"ENUM('b', 'a', 'a_')", []string{"NULL", "'a'", "'b'", "'a_'"}, texts, []string{"?"}},
	}
	for _, declared := range []string{"DATE", "DATETIME", "DATETIME(1)"} {
		all = append(all, domain{declared, append([]string{"NULL"}, moments...), moments, []string{"?", "?", "DATE(?)", "YEAR(?)"}})
	}
	for _, collation := range []string{"0900_ai_ci", "0900_as_cs", "0900_bin", "bin", "general_ci", "unicode_ci"} {
		operands := []string{"?", "?", "?", "?", "? COLLATE utf8mb4_0900_bin", "CAST(? AS CHAR(1))"}
		all = append(all, domain{"VARCHAR(4) COLLATE utf8mb4_" + collation, append([]string{"NULL"}, texts...), texts, operands})
	}
	return all
}

// filterWriter writes conditions on the columns a and b of one domain, and c of another.
type filterWriter struct {
	starWriter
	columns map[string]domain
}

func (w filterWriter) test() string {
	column := w.oneOf("a", "a", "a", "b", "c")
	d := w.columns[column]
	operand := strings.ReplaceAll(w.oneOf(d.operands...), "?", column)
	constant := func() string {
		switch {
		case w.IntN(25) == 0:
			return "NULL"
		case strings.HasPrefix(operand, "YEAR"):
			return w.oneOf("1969", "2023", "2024", "2023.5", "99999")
		}
		return w.oneOf(d.constants...)
	}
	operator := w.oneOf(" = ", " = ", " <> ", " < ", " <= ", " > ", " >= ", " <=> ")
	switch w.IntN(10) {
	case 0:
		return operand + w.oneOf(" IS NULL", " IS NOT NULL", "")
	case 1, 2:
		return operand + w.oneOf(" IN (", " NOT IN (") + constant() + ", " + constant() + ")"
	case 3:
		return operand + w.oneOf(" BETWEEN ", " NOT BETWEEN ") + constant() + " AND " + constant()
	case 4:
		return w.oneOf("a"+operator+"b", "b"+operator+"a", constant()+operator+operand)
	}
	return operand + operator + constant()
}

func (w filterWriter) condition(depth int, tests []string) string {
	if depth == 0 {
		return "(" + w.oneOf(tests...) + ")"
	}
	operand := func() string { return w.condition(w.IntN(depth), tests) }
	switch w.IntN(8) {
	case 0:
		return "(NOT " + operand() + ")"
	case 1:
		return "(" + operand() + w.oneOf(" IS TRUE", " IS NOT TRUE", " IS NOT FALSE", " IS NULL", " = 0") + ")"
	}
	return "(" + operand() + w.oneOf(" AND ", " OR ") + operand() + ")"
}

// testSession runs statements that must succeed.
type testSession struct {
	t *testing.T
	*starfold.Session
}

func openTestSession(t *testing.T) testSession {
	db, err := starfold.Open(filepath.Join(t.TempDir(), "test.db"), starfold.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return testSession{t, db.Session()}
}

func (s testSession) run(statements ...string) {
	for _, sql := range statements {
		_, err := s.Exec(s.t.Context(), sql)
		require.NoError(s.t, err, sql)
	}
}

func (s testSession) lines(sql string) []string {
	rows, err := s.Query(s.t.Context(), sql)
	require.NoError(s.t, err, sql)
	var lines []string
	for rows.Next() {
		lines = append(lines, strings.Join(lo.Map(rows.Values(), func(v starfold.Value, _ int) string { return v.Text }), "|"))
	}
	require.NoError(s.t, rows.Err(), sql)
	return lines
}

// The table holds every combination of values, so a proof that fails for any row fails here.
func TestProvedFiltersHold(t *testing.T) {
	const views, queries = 8, 30
	matched, all, proofs := regexp.MustCompile(`(?:Aggregate|Not chosen) +v(\d+)`), domains(), 0
	for seed := range *implicationSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := starWriter{rand.New(rand.NewPCG(uint64(seed), 1))}
			first, second := all[seed*7%len(all)], all[random.IntN(len(all))]
			w, s := filterWriter{random, map[string]domain{"a": first, "b": first, "c": second}}, openTestSession(t)
			rows := lo.CrossJoinBy3(first.values, first.values, second.values, func(a, b, c string) string { return "(" + a + ", " + b + ", " + c + ")" })
			s.run(fmt.Sprintf("CREATE TABLE t (a %s, b %[1]s, c %s)", first.declared, second.declared), "INSERT IGNORE INTO t VALUES "+strings.Join(rows, ", "))
			tests := lo.Times(10, func(int) string { return w.test() })
			filters := lo.Times(views, func(int) string { return w.condition(w.IntN(3), tests) })
			for i, filter := range filters {
				keys := w.oneOf("a, b, c", "a, b, c", "a, c", "b", "c")
				s.run(fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS SELECT %s, COUNT(*) AS n FROM t WHERE %s GROUP BY %[2]s", i, keys, filter))
			}
			for range queries {
				filter := w.condition(w.IntN(3), tests) + " AND " + w.oneOf(w.condition(w.IntN(3), tests), "("+w.test()+")", w.oneOf(filters...))
				sql := "SELECT COUNT(*), " + w.oneOf("0", "0", "COUNT(DISTINCT a)") + " FROM t WHERE " + filter
				var lost []string
				for _, view := range matched.FindAllStringSubmatch(strings.Join(s.lines("EXPLAIN "+sql), "\n"), -1) {
					lost = append(lost, filters[view[1][0]-'0']+" IS NOT TRUE")
				}
				if len(lost) == 0 {
					continue
				}
				proofs += len(lost)
				got := s.lines(sql)
				s.run("SET starfold_rewrite = 'off'")
				require.Equal(t, s.lines(sql), got, "%s, %s: %s\nviews: %q", first.declared, second.declared, sql, filters)
				counter := "SELECT a, b, c FROM t WHERE " + filter + " AND (" + strings.Join(lost, " OR ") + ")"
				require.Empty(t, s.lines(counter), "%s, %s: %s", first.declared, second.declared, counter)
				s.run("SET starfold_rewrite = 'on'")
			}
		})
	}
	assert.Greater(t, proofs, *implicationSeeds*queries/2, "too few proofs to test anything")
}

func TestLongAndHardFilters(t *testing.T) {
	s := openTestSession(t)
	list := func(n int, separator string, item func(i int) string) string {
		return strings.Join(lo.Times(n, item), separator)
	}
	route := func(view, filter string) string {
		s.run("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT a, b, COUNT(*) AS n FROM t WHERE " + view + " GROUP BY a, b")
		return strings.Fields(s.lines("EXPLAIN SELECT COUNT(*) FROM t WHERE " + filter)[0])[0]
	}
	s.run("CREATE TABLE t (a INT, b INT)")

	evens := lo.Times(5000, func(i int) string { return fmt.Sprint(2 * i) })
	view := "a IN (" + strings.Join(evens, ", ") + ")"
	slices.Reverse(evens)
	assert.Equal(t, "Aggregate", route(view, "a IN ("+strings.Join(evens[1:], ", ")+")"))
	assert.Equal(t, "Detail", route(view, "a IN ("+strings.Join(evens, ", ")+", 7)"))
	assert.Equal(t, "Aggregate", route(view, list(2000, " OR ", func(i int) string { return fmt.Sprintf("a = %d AND b = %d", 2*i, i) })))

	// Twelve pigeons do not fit in eleven holes, which a search by cases takes millions of steps to find. It gives up.
	const pigeons = 12
	in := func(pigeon, hole int) string { return fmt.Sprintf("a + %d = %d", pigeon, hole) }
	var clauses []string
	for p := range pigeons {
		clauses = append(clauses, fmt.Sprintf("a + %d BETWEEN 0 AND %d", p, pigeons-2))
		for q := range p {
			clauses = append(clauses, list(pigeons-1, " AND ", func(h int) string { return "NOT (" + in(p, h) + " AND " + in(q, h) + ")" }))
		}
	}
	assert.Equal(t, "Detail", route("b > 0", strings.Join(clauses, " AND ")))

	nested := "a > 0"
	for range 60 {
		nested = "(" + nested + " AND b > 0) IS NULL"
	}
	assert.Equal(t, "Detail", route("b < 0", nested))
}

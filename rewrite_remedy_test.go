package starfold_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold/internal/plan"
)

// follow makes one change of a remedy to a view's SQL, as a reader would. A change of time zone is made to the session.
func follow(s testSession, view, change string) string {
	part := func(pattern string) string {
		if found := regexp.MustCompile("^" + pattern + "$").FindStringSubmatch(change); found != nil {
			return found[1]
		}
		return ""
	}
	replace := func(pattern, with string) string {
		at := regexp.MustCompile(pattern).FindStringIndex(view)
		require.NotNil(s.t, at, "cannot %s in %s", change, view)
		return view[:at[0]] + strings.ReplaceAll(with, "$0", view[at[0]:at[1]]) + view[at[1]:]
	}
	if keys := part("add (.+) to its GROUP BY"); keys != "" {
		return replace("GROUP BY ", "$0"+keys+", ")
	}
	if measures := part("add (.+) to its select list"); measures != "" {
		return replace("SELECT ", "$0"+measures+", ")
	}
	if join := part("add (LEFT JOIN .+)"); join != "" {
		return replace(" WHERE | GROUP BY ", " "+join+"$0")
	}
	if condition := part("drop its condition (.+)"); condition != "" {
		return strings.NewReplacer(" AND "+condition, "", condition, "TRUE").Replace(view)
	}
	if table := part(`make its join to (\w+(?: AS \w+)?) a LEFT JOIN.*`); table != "" {
		view = replace("(LEFT )?JOIN "+strings.Replace(table, " AS ", " ", 1)+" ON", "LEFT $0")
		return strings.ReplaceAll(view, "LEFT LEFT", "LEFT")
	}
	setting := part("create it after (SET .+)")
	require.NotEmpty(s.t, setting, "unknown change: %s", change)
	s.run(setting)
	return view
}

func explained(s testSession, sql string) *plan.Node {
	var node plan.Node
	require.NoError(s.t, json.Unmarshal([]byte(s.lines("EXPLAIN FORMAT=JSON " + sql)[0]), &node))
	return &node
}

// checkRemedy follows the remedy for the view v, which sql must then use. It returns the remedy.
func checkRemedy(s testSession, view, sql string) []string {
	route := explained(s, sql)
	if route.Step == "Aggregate" {
		return nil
	}
	remedy, amended := route.Children[0].Remedy, view
	require.NotEmpty(s.t, remedy, "%s\n%s\n%s", view, sql, route.Lines())
	for _, change := range remedy {
		amended = follow(s, amended, change)
	}
	s.run("CREATE OR REPLACE MATERIALIZED VIEW v AS " + amended)
	route = explained(s, sql)
	require.Equal(s.t, "Aggregate", route.Step, "%s\n%s\n%q\n%s\n%s", view, sql, remedy, amended, route.Lines())
	return remedy
}

func TestRemediesMakeViewsMatch(t *testing.T) {
	s := openTestSession(t)
	s.run("CREATE TABLE shop (id INT PRIMARY KEY, city VARCHAR(9))",
		"CREATE TABLE sale (shop INT, depot INT, qty INT, x INT, at DATETIME, ts TIMESTAMP, `unit price` INT)")
	const byQty = "SELECT f.qty, SUM(f.x) FROM sale f GROUP BY f.qty"
	for _, c := range []struct{ view, zone, query, want string }{
		{byQty, "", "SELECT depot, AVG(x), MAX(`unit price`) FROM sale WHERE shop = 1 GROUP BY depot",
			"add f.shop, f.depot to its GROUP BY; add MAX(f.`unit price`) to its select list"},
		{byQty, "", "SELECT YEAR(at), SUM(x) FROM sale GROUP BY 1", "add YEAR(f.at) to its GROUP BY"},
		{byQty, "", "SELECT SUM(x) FROM sale WHERE at > '2024-01-01 10:00:01'", "add DATE(f.at) to its GROUP BY"},
		{byQty, "", "SELECT SUM(x) FROM sale WHERE at = '2024-01-01 10:00:01'", "add f.at to its GROUP BY"},
		{byQty, "", "SELECT COUNT(DISTINCT qty, depot) FROM sale", "add f.depot to its GROUP BY"},
		{byQty, "", "SELECT SUM(x) FROM sale JOIN shop ON id = shop", "add f.shop to its GROUP BY"},
		{byQty, "", "SELECT f.city, SUM(x) FROM sale LEFT JOIN shop f ON id = depot GROUP BY 1",
			"add LEFT JOIN shop AS f2 ON f2.id = f.depot; add f2.city to its GROUP BY"},
		{"SELECT f.qty, SUM(f.x) FROM sale f WHERE f.depot > 4 GROUP BY f.qty", "", "SELECT SUM(x) FROM sale WHERE depot > 3",
			"drop its condition f.depot > 4; add f.depot to its GROUP BY"},
		{"SELECT city, SUM(x) FROM sale JOIN shop s ON id = shop GROUP BY city", "", "SELECT SUM(x) FROM sale",
			"make its join to shop AS s a LEFT JOIN (or make sale (shop) a NOT NULL foreign key to shop (id))"},
		{"SELECT DATE(ts), SUM(x) FROM sale GROUP BY DATE(ts)", "+02:00", "SELECT DATE(ts), SUM(x) FROM sale GROUP BY 1",
			"create it after SET time_zone = '+02:00'"},
		{byQty, "+02:00", "SELECT DATE(ts), SUM(x) FROM sale GROUP BY 1", "create it after SET time_zone = '+02:00'; add DATE(f.ts) to its GROUP BY"},
		{byQty, "+02:00", "SELECT ts, SUM(x) FROM sale GROUP BY 1", "add f.ts to its GROUP BY"},
	} {
		s.run("SET time_zone = '+00:00'", "CREATE OR REPLACE MATERIALIZED VIEW v AS "+c.view)
		if c.zone != "" {
			s.run("SET time_zone = '" + c.zone + "'")
		}
		assert.Equal(t, c.want, strings.Join(checkRemedy(s, c.view, c.query), "; "), c.query)
	}
}

func TestRandomRemediesMakeViewsMatch(t *testing.T) {
	const pairs = 20
	followed := 0
	for seed := range *rewriteSeeds {
		s, w := openTestSession(t), starWriter{rand.New(rand.NewPCG(uint64(seed), 2))}
		s.run(rewriteSchema...)
		for range pairs {
			view := w.block(1+w.IntN(3), w.IntN(3) == 0, "SUM(f.x)", "SUM(?)")
			sql := w.block(w.IntN(3), w.IntN(2) == 0, "AVG(f.x)", w.oneOf("COUNT(DISTINCT ?)", "MAX(?)", "SUM(? * f.x)"))
			s.run(fmt.Sprint("CREATE OR REPLACE MATERIALIZED VIEW v AS ", view))
			followed += min(1, len(checkRemedy(s, view, sql)))
		}
	}
	assert.Greater(t, followed, *rewriteSeeds*pairs/2, "too few views were refused to test anything")
}

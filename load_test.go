package starfold_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold"
)

func TestLoadKeepsViewsInStep(t *testing.T) {
	dir := t.TempDir()
	db, err := starfold.Open(filepath.Join(dir, "test.db"), starfold.Options{})
	require.NoError(t, err)
	defer db.Close()
	session := db.Session()
	exec := func(sql string) {
		_, err := session.Exec(t.Context(), sql)
		require.NoError(t, err)
	}
	load := func(table, content string, options starfold.LoadOptions) (starfold.LoadReport, error) {
		path := filepath.Join(dir, "rows.csv")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return session.Load(t.Context(), table, []string{path}, options)
	}
	totals := func() string {
		rows, err := session.Query(t.Context(), "SELECT store, total FROM totals ORDER BY store")
		require.NoError(t, err)
		defer rows.Close()
		var all []string
		for rows.Next() {
			all = append(all, rows.Values()[0].Text+"="+rows.Values()[1].Text)
		}
		return strings.Join(all, " ")
	}
	exec("CREATE TABLE store (id INT PRIMARY KEY)")
	exec("CREATE TABLE sale (id INT PRIMARY KEY, store INT, units INT, FOREIGN KEY (store) REFERENCES store (id))")
	exec("CREATE MATERIALIZED VIEW totals AS SELECT store, SUM(units) AS total FROM sale GROUP BY store")
	_, err = load("main.store", "1\n2\n", starfold.LoadOptions{})
	require.NoError(t, err)

	report, err := load("sale", "1,1,10\n2,9,5\n3,2,1\n", starfold.LoadOptions{MaxRejects: 1})
	require.NoError(t, err)
	require.Contains(t, report.FirstRejects[0], "rows.csv line 2: Cannot add or update a child row")
	require.Equal(t, "totals", report.Views[0].Name)
	require.NotEmpty(t, report.Plan)
	require.Equal(t, "1=10 2=1", totals())

	report, err = load("sale", "4,1,1\n4,2,2\n1,1,20\nx,1,1\n", starfold.LoadOptions{Mode: starfold.LoadUpsert, CommitRows: 2})
	require.ErrorContains(t, err, "2 rows were committed")
	require.Equal(t, 1, report.Commits)
	require.Equal(t, "1=10 2=3", totals())

	_, err = load("sale", "7,2,7\n", starfold.LoadOptions{Mode: starfold.LoadReplace})
	require.NoError(t, err)
	require.Equal(t, "2=7", totals())

	_, err = load("sale", "8,1,8\n", starfold.LoadOptions{NoMaintain: true})
	require.NoError(t, err)
	require.Equal(t, "2=7", totals())
	exec("REFRESH MATERIALIZED VIEW totals")
	require.Equal(t, "1=8 2=7", totals())

	_, err = load("totals", "1,1\n", starfold.LoadOptions{})
	require.ErrorContains(t, err, "ERROR 1347")
	exec("BEGIN")
	_, err = load("sale", "9,1,1\n", starfold.LoadOptions{})
	require.ErrorContains(t, err, "ERROR 1179")
}

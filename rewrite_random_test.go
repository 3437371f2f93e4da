package starfold_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold"
)

var rewriteSeeds = flag.Int("rewrite.seeds", 3, "how many random sets of views TestRewriteEqualsDetail tries")

// The foreign key of a is NOT NULL, that of b can be NULL, and c has none. Each dimension has a row that no fact uses.
var rewriteSchema = []string{
	"CREATE TABLE top (id INT PRIMARY KEY, p INT, q INT NOT NULL)",
	"CREATE TABLE dim (id INT PRIMARY KEY, p INT, q INT NOT NULL, up INT NOT NULL, FOREIGN KEY (up) REFERENCES top (id))",
	"CREATE TABLE fact (a INT NOT NULL, b INT, c INT, x INT, y INT NOT NULL, FOREIGN KEY (a) REFERENCES dim (id), FOREIGN KEY (b) REFERENCES dim (id))",
	"INSERT INTO top VALUES (1, NULL, 1), (2, 2, 1), (3, 1, 2)",
	"INSERT INTO dim VALUES (1, 1, 1, 1), (2, NULL, 2, 2), (3, 2, 2, 2), (4, 1, 1, 3)",
	"CREATE HIERARCHY h ON dim (p, q)",
}

// starWriter writes random star queries over rewriteSchema.
type starWriter struct{ *rand.Rand }

func (w starWriter) oneOf(choices ...string) string { return choices[w.IntN(len(choices))] }

// from returns random joins and the columns that they offer.
func (w starWriter) from() (from string, columns []string) {
	from, columns = "fact f", []string{"f.a", "f.b", "f.c", "f.y"}
	join := func(table, alias, key string) {
		from += fmt.Sprintf(" %s %s %s ON %s.id = %s", w.oneOf("JOIN", "LEFT JOIN"), table, alias, alias, key)
		if w.IntN(8) == 0 {
			from += " AND " + alias + ".q = 2"
		}
		columns = append(columns, alias+".id", alias+".p", alias+".q")
	}
	for _, role := range []string{"a", "b", "c"} {
		if w.IntN(2) == 0 {
			join("dim", role, "f."+role)
			if w.IntN(3) == 0 {
				join("top", role+"t", role+".up")
			}
		}
	}
	return from, columns
}

func (w starWriter) block(keys int, filtered bool, measures ...string) string {
	from, columns := w.from()
	w.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
	groups := columns[:min(keys, len(columns))]
	var outputs []string
	for i, e := range slices.Concat(groups, measures) {
		outputs = append(outputs, fmt.Sprintf("%s AS o%d", strings.ReplaceAll(e, "?", w.oneOf(columns...)), i))
	}
	sql := "SELECT " + strings.Join(outputs, ", ") + " FROM " + from
	if filtered {
		sql += " WHERE " + w.oneOf(columns...) + w.oneOf(" = 2", " = 2", " IS NULL", " IS NOT NULL", " <=> 1")
	}
	if len(groups) > 0 {
		sql += " GROUP BY " + strings.Join(groups, ", ")
	}
	return sql
}

func TestRewriteEqualsDetail(t *testing.T) {
	const views, queries = 6, 100
	rewritten := 0
	for seed := range *rewriteSeeds {
		db, err := starfold.Open(filepath.Join(t.TempDir(), "rewrite.db"), starfold.Options{})
		require.NoError(t, err)
		session, w := db.Session(), starWriter{rand.New(rand.NewPCG(uint64(seed), 0))}
		exec := func(sql string) {
			_, err := session.Exec(t.Context(), sql)
			require.NoError(t, err, "seed %d: %s", seed, sql)
		}
		answer := func(mode, sql string) ([]string, error) {
			exec("SET starfold_rewrite = '" + mode + "'")
			rows, err := session.Query(t.Context(), sql)
			if err != nil {
				return nil, err
			}
			var lines []string
			for rows.Next() {
				lines = append(lines, fmt.Sprint(rows.Values()))
			}
			slices.Sort(lines)
			return append(lines, fmt.Sprint(rows.Columns())), rows.Err()
		}

		var facts []string
		for range 60 {
			facts = append(facts, fmt.Sprintf("(%s, %s, %s, %s, %d)", w.oneOf("1", "2", "3"), w.oneOf("1", "2", "3", "NULL"),
				w.oneOf("1", "2", "9", "NULL"), w.oneOf("1", "5", "20", "NULL"), w.IntN(3)))
		}
		history := append(slices.Clone(rewriteSchema), "INSERT INTO fact VALUES "+strings.Join(facts, ", "))
		for i := range views {
			history = append(history, fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS %s", i,
				w.block(2+w.IntN(4), w.IntN(5) == 0, "SUM(f.x)", "COUNT(DISTINCT f.x)", "SUM(?)")))
		}
		history = append(history, "SET starfold_maintenance = 'incremental'", "DELETE FROM fact WHERE a = 3 AND y > 0", "UPDATE top SET p = 7 WHERE id = 2")
		for _, sql := range history {
			exec(sql)
		}
		for range queries {
			sql := w.block(w.IntN(3), w.IntN(3) == 0, w.oneOf("COUNT(*)", "AVG(f.x)"),
				w.oneOf("SUM(f.x)", "SUM(f.x)", "COUNT(DISTINCT f.x)", "MAX(?)", "COUNT(?)", "SUM(?)"))
			got, err := answer("force", sql)
			if err != nil {
				require.ErrorContains(t, err, "no aggregate answers", "seed %d: %s", seed, sql)
				continue
			}
			rewritten++
			want, err := answer("off", sql)
			require.NoError(t, err)
			require.Equal(t, want, got, "seed %d:\n%s;\n%s", seed, strings.Join(history, ";\n"), sql)
		}
		require.NoError(t, db.Close())
	}
	assert.Greater(t, rewritten, *rewriteSeeds*queries/10, "too few queries were rewritten to test anything")
}

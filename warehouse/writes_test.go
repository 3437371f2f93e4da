package warehouse_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold/internal/duck"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
	"github.com/starfold/starfold/warehouse"
)

// writer runs statements in one transaction at a time. As their maintainer, it reads each delta.
type writer struct {
	*testing.T
	house  *warehouse.Warehouse
	txn    *warehouse.Txn
	deltas [][]seenDelta
}

type seenDelta struct {
	warehouse.TableDelta
	removed, added []string
}

func newWriter(t *testing.T, statements ...string) *writer {
	house, err := warehouse.Open(t.Context(), duck.Options{Path: filepath.Join(t.TempDir(), "test.db")})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, house.Close()) })
	w := &writer{T: t, house: house}
	w.commit()
	for _, sql := range statements {
		require.NoError(t, w.run(sql), sql)
	}
	w.commit()
	return w
}

// commit ends the transaction, if there is one, and starts the next.
func (w *writer) commit() {
	if w.txn != nil {
		require.NoError(w, w.txn.Commit(w.Context()))
	}
	var err error
	w.txn, err = w.house.Write(w.Context())
	require.NoError(w, err)
	w.deltas = nil
}

func (w *writer) env() query.Env {
	return query.Env{Catalog: w.txn.Schema(), Database: "main", Now: time.Now(), Sources: &query.Sources{}}
}

func (w *writer) table(name string) *query.Table {
	return w.txn.Schema().Tables[query.Name{Database: "main", Name: name}]
}

func (w *writer) run(sql string) error {
	parsed, err := query.Parse(sql)
	require.NoError(w, err, sql)
	env := w.env()
	statement, err := parsed.Bind(env)
	require.NoError(w, err, sql)
	if definition, ok := statement.(query.Definition); ok {
		_, _, err = w.txn.Define(w.Context(), definition, env, w)
		return err
	}
	staged, err := w.txn.Stage(w.Context(), statement, env)
	if err == nil {
		require.NoError(w, staged.Apply(w.Context(), w), sql)
	}
	require.NoError(w, w.txn.Duck().DropTemps(w.Context()), "%s: %v", sql, err)
	return err
}

func (w *writer) Redefine(context.Context, *warehouse.Txn) error { return nil }

func (w *writer) Maintain(_ context.Context, _ *warehouse.Txn, delta warehouse.Delta) error {
	w.deltas = append(w.deltas, lo.Map(delta, func(d warehouse.TableDelta, _ int) seenDelta {
		seen := seenDelta{TableDelta: d}
		if d.Added.Count > 0 && d.Added.Count < 1000 {
			seen.added = w.read(d.Table, d.Added.From)
		}
		if d.Removed.Count > 0 && !d.Cleared {
			seen.removed = w.read(d.Table, d.Removed.From)
		}
		return seen
	}))
	return nil
}

// lines returns a query's rows, sorted, with a space between values.
func (w *writer) lines(sql string) []string {
	rows, err := w.txn.Duck().Values(w.Context(), sql, nil)
	require.NoError(w, err, sql)
	lines := lo.Map(rows, func(row []query.Value, _ int) string {
		return strings.Join(lo.Map(row, func(v query.Value, _ int) string { return lo.Ternary(v.Null, "NULL", v.Text) }), " ")
	})
	slices.Sort(lines)
	return lines
}

func (w *writer) read(table *query.Table, from string) []string {
	return w.lines("SELECT " + strings.Join(lo.Times(len(table.Columns), duck.ColumnName), ", ") + " FROM " + from + " t")
}

func (w *writer) rows(name string) []string {
	return w.read(w.table(name), duck.Ident(w.table(name).Storage))
}

// randomWrite returns a statement on the tables of TestDeltaIsTheDifference, with values that often collide.
func randomWrite(r *rand.Rand) string {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	id := func() string { return fmt.Sprint(1 + r.IntN(6)) }
	maybe := func() string { return pick(id(), id(), "NULL") }
	table := pick("top", "top", "mid", "mid", "leaf")
	rows := strings.Join(lo.Times(1+r.IntN(4), func(int) string {
		return fmt.Sprintf("(%s, %s, %s)", id(), maybe(), maybe())
	}), ", ")
	set := pick("id = id + 1", "id = "+id(), "a = "+maybe(), "b = "+maybe(), "b = a, a = b", "a = a, b = 1")
	where := pick("id = "+id(), "id > "+id(), "a = "+id(), "b IS NULL")
	switch r.IntN(10) {
	case 0:
		return fmt.Sprintf("INSERT INTO %s VALUES %s", table, rows)
	case 1, 2, 3:
		return fmt.Sprintf("INSERT IGNORE INTO %s VALUES %s", table, rows)
	case 4:
		return fmt.Sprintf("REPLACE INTO %s VALUES %s", table, rows)
	case 5, 6:
		return fmt.Sprintf("INSERT %s INTO %s VALUES %s ON DUPLICATE KEY UPDATE %s", pick("", "IGNORE"), table, rows, pick(set, "a = VALUES(a)"))
	case 7, 8:
		return fmt.Sprintf("UPDATE %s %s SET %s WHERE %s", pick("", "IGNORE"), table, set, where)
	}
	return "DELETE FROM " + table + pick(" WHERE "+where, " WHERE "+where, " LIMIT 1", "")
}

func TestDeltaIsTheDifference(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			w := newWriter(t,
				"CREATE TABLE top (id INT PRIMARY KEY, a INT UNIQUE, b INT)",
				`CREATE TABLE mid (id INT PRIMARY KEY, a INT, b INT, FOREIGN KEY (a) REFERENCES top (id) ON DELETE CASCADE ON UPDATE CASCADE,
					FOREIGN KEY (b) REFERENCES mid (id) ON DELETE SET NULL)`,
				`CREATE TABLE leaf (id INT, a INT, b INT, FOREIGN KEY (a) REFERENCES mid (id) ON DELETE CASCADE ON UPDATE SET NULL,
					FOREIGN KEY (b) REFERENCES top (a) ON DELETE SET NULL ON UPDATE CASCADE)`)
			state := map[string][]string{"top": nil, "mid": nil, "leaf": nil}
			cascades := 0
			for range 100 {
				sql := randomWrite(r)
				w.deltas = nil
				if err := w.run(sql); err != nil {
					require.Contains(t, []sqlerr.Code{1062, 1451, 1452}, sqlerr.From(err).Code, "%s: %v", sql, err)
				}
				require.LessOrEqual(t, len(w.deltas), 1, sql)
				for _, delta := range w.deltas {
					require.NotEmpty(t, delta, sql)
					require.Len(t, lo.UniqBy(delta, func(d seenDelta) string { return d.Table.Storage }), len(delta), sql)
					cascades += len(delta) - 1
					for _, d := range delta {
						state[d.Table.Name.Name] = applyDelta(t, state[d.Table.Name.Name], d, sql)
					}
				}
				for name, rows := range state {
					require.ElementsMatch(t, rows, w.rows(name), "%s after %s", name, sql)
					require.EqualValues(t, len(rows), w.txn.Stats(w.table(name).Storage).Rows, sql)
				}
				if r.IntN(4) == 0 {
					w.commit()
				}
			}
			require.Positive(t, cascades)
		})
	}
}

func applyDelta(t *testing.T, rows []string, d seenDelta, sql string) []string {
	if d.Cleared {
		d.removed = slices.Clone(rows)
	}
	require.Len(t, d.removed, int(d.Removed.Count), sql)
	require.Len(t, d.added, int(d.Added.Count), sql)
	if d.Columns != nil {
		others := func(row string, _ int) []string {
			return lo.Reject(strings.Fields(row), func(_ string, i int) bool { return slices.Contains(d.Columns, i) })
		}
		require.ElementsMatch(t, lo.Map(d.removed, others), lo.Map(d.added, others), sql)
	}
	for _, row := range d.removed {
		at := slices.Index(rows, row)
		require.NotEqual(t, -1, at, "%s removed %s, which was not there", sql, row)
		rows = slices.Delete(rows, at, at+1)
	}
	return append(rows, d.added...)
}

func TestDeltaHoldsOnlyWhatChanged(t *testing.T) {
	w := newWriter(t, "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)", "INSERT INTO t VALUES (1, 1, 1), (2, 2, 2)")
	require.NoError(t, w.run("UPDATE t SET a = id"))
	require.NoError(t, w.run("INSERT IGNORE INTO t VALUES (1, 0, 0)"))
	require.Empty(t, w.deltas)

	require.NoError(t, w.run("UPDATE t SET a = id, b = 2"))
	d := w.deltas[0][0]
	require.Equal(t, []int{2}, d.Columns)
	require.Equal(t, []string{"1 1 1"}, d.removed)
	require.Equal(t, []string{"1 1 2"}, d.added)
}

func TestLongValuesListWithRepeatedKeys(t *testing.T) {
	w := newWriter(t, "CREATE TABLE t (id INT PRIMARY KEY, n INT)")
	rows := lo.Times(3000, func(i int) string { return fmt.Sprintf("(%d, %s)", i%100, lo.Ternary(i%10 == 0, "2 - 1", "1")) })
	require.NoError(t, w.run("INSERT INTO t VALUES "+strings.Join(rows, ",")+" ON DUPLICATE KEY UPDATE n = n + VALUES(n)"))
	require.ElementsMatch(t, lo.Times(100, func(i int) string { return fmt.Sprint(i, " 30") }), w.rows("t"))
}

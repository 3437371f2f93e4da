package warehouse_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold/internal/duck"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
	"github.com/starfold/starfold/warehouse"
)

func newShop(t *testing.T) *writer {
	return newWriter(t,
		"CREATE TABLE kind (id INT PRIMARY KEY)",
		`CREATE TABLE item (id INT AUTO_INCREMENT PRIMARY KEY, code VARCHAR(5) UNIQUE, kind INT NOT NULL, shelf INT DEFAULT 7,
			FOREIGN KEY (kind) REFERENCES kind (id) ON DELETE CASCADE)`,
		"CREATE HIERARCHY stocked ON item (kind, shelf)",
		"INSERT INTO kind VALUES (1), (2), (3)",
		"INSERT INTO item VALUES (1, 'a', 1, 5)")
}

// load applies a batch of rows written as "(seq, value, ...), ...", and returns the seq and code of each rejected one.
func (w *writer) load(name string, batch warehouse.Batch, values string) ([]string, error) {
	batch.Table = w.table(name)
	names, outputs := "seq", "seq::BIGINT AS seq"
	for _, i := range batch.Columns {
		names += ", " + duck.ColumnName(i)
		outputs += ", " + duck.ColumnName(i) + "::" + duck.StorageType(batch.Table.Columns[i].Type) + " AS " + duck.ColumnName(i)
	}
	var err error
	batch.Rows, err = w.txn.Duck().Temp(w.Context(), "SELECT "+outputs+" FROM (VALUES "+values+") v("+names+")")
	require.NoError(w, err)
	staged, err := w.txn.StageBatch(w.Context(), batch, w.env())
	if err != nil {
		require.False(w, w.txn.Aborted(), "%v", err)
		return nil, err
	}
	require.NoError(w, staged.Apply(w.Context(), w))
	if staged.Rejected.Count == 0 {
		return nil, nil
	}
	return w.lines("SELECT seq, code FROM " + staged.Rejected.From + " r WHERE reason <> ''"), nil
}

func TestBatch(t *testing.T) {
	all := []int{0, 1, 2, 3}
	for name, c := range map[string]struct {
		mode           warehouse.Mode
		columns        []int
		values         string
		rows, rejected []string
	}{
		"defaults and numbers": {
			warehouse.Append, []int{1, 2}, "(9, 'c', 2), (0, 'b', 2)",
			[]string{"1 a 1 5", "2 b 2 7", "3 c 2 7"}, nil,
		},
		"a rejected row shadows no other": {
			warehouse.Append, all,
			"(1, 2, 'b', 9, 1), (2, 2, 'A', 2, 1), (3, 2, 'b', 2, 2), (4, 2, 'c', 3, 1), (5, 3, 'c', 3, 3), (6, 4, 'd', 2, 9), (7, 4, 'd', NULL, 9), (8, 4, 'd', 1, 6)",
			[]string{"1 a 1 5", "2 b 2 2", "3 c 3 3"}, []string{"1 1452", "2 1062", "4 1062", "6 3819", "7 1048", "8 3819"},
		},
		"upsert keeps the columns not given": {
			warehouse.Upsert, []int{0, 1}, "(1, 1, 'x'), (2, 1, 'y'), (3, 2, 'z')",
			[]string{"1 y 1 5"}, []string{"3 1364"},
		},
		"upsert takes the last good row": {
			warehouse.Upsert, all, "(1, 2, 'b', 2, 1), (2, 2, 'c', 2, 2), (3, 2, 'd', 9, 3), (4, 1, 'a', NULL, 0), (5, 1, 'a', 1, 6)",
			[]string{"1 a 1 6", "2 c 2 2"}, []string{"3 1452", "4 1048"},
		},
		"upsert on a unique key": {
			warehouse.Upsert, []int{1, 2}, "(1, 'A', 2), (2, 'b', 3), (3, 'B', 3), (4, NULL, 3), (5, NULL, 3)",
			[]string{"1 A 2 5", "2 B 3 7", "3 NULL 3 7", "4 NULL 3 7"}, nil,
		},
		"replace ignores the old rows": {
			warehouse.Replace, all, "(1, 1, 'b', 1, 9), (2, 1, 'c', 1, 9), (3, 0, 'a', 1, 9)",
			[]string{"1 b 1 9", "2 a 1 9"}, []string{"2 1062"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newShop(t)
			batch := warehouse.Batch{Mode: c.mode, Columns: c.columns}
			if c.rejected != nil {
				_, err := w.load("item", batch, c.values)
				var failed *warehouse.RowError
				require.ErrorAs(t, err, &failed)
				require.Equal(t, c.rejected[0], fmt.Sprint(failed.Seq, " ", sqlerr.From(err).Code))
			}
			batch.Tolerant = true
			rejected, err := w.load("item", batch, c.values)
			require.NoError(t, err)
			require.Equal(t, c.rejected, rejected)
			require.Equal(t, c.rows, w.rows("item"))
		})
	}
}

func TestReplaceBatchLeavesNoOrphans(t *testing.T) {
	w := newShop(t)
	batch := warehouse.Batch{Mode: warehouse.Replace, Columns: []int{0}, Tolerant: true}
	_, err := w.load("kind", batch, "(1, 2), (2, 2)")
	require.True(t, sqlerr.Is(err, sqlerr.RowIsReferenced), "%v", err)
	require.ErrorContains(t, err, "no row would have id = 1")

	_, err = w.load("kind", batch, "(1, 1), (2, 4)")
	require.NoError(t, err)
	require.Equal(t, []string{"1", "4"}, w.rows("kind"))
	require.Equal(t, []string{"1 a 1 5"}, w.rows("item"))
}

func TestBatchRefersToItself(t *testing.T) {
	w := newWriter(t, "CREATE TABLE staff (id INT PRIMARY KEY, name CHAR(1) UNIQUE, boss INT, FOREIGN KEY (boss) REFERENCES staff (id))")
	rejected, err := w.load("staff", warehouse.Batch{Columns: []int{0, 1, 2}, Tolerant: true},
		"(1, 1, 'a', 2), (2, 2, 'b', NULL), (3, 3, 'B', NULL), (4, 4, 'c', 3), (5, 4, 'd', 1), (6, 5, 'e', 6), (7, 6, 'f', 99)")
	require.NoError(t, err)
	require.Equal(t, []string{"3 1062", "4 1452", "6 1452", "7 1452"}, rejected)
	require.Equal(t, []string{"1 a 2", "2 b NULL", "4 d 1"}, w.rows("staff"))
}

// The rows are enough for the shortcuts, and each shape of key has a case that is valid and one that is nearly so.
func TestFill(t *testing.T) {
	const last = "i = 209999"
	for name, c := range map[string]struct {
		outputs string
		code    sqlerr.Code
	}{
		"dense":               {"i // 4 - 9, i % 4, i % 3 + 1, 10", 0},
		"dense, repeated":     {"i // 4 - 9, if(" + last + ", 0, i % 4), 1, 10", sqlerr.DuplicateEntry},
		"sorted":              {"i * 100000, 0, 1, NULL", 0},
		"sorted, repeated":    {"if(" + last + ", i - 1, i) * 100000, 0, 1, 10", sqlerr.DuplicateEntry},
		"scattered":           {"(hash(i) >> 1)::BIGINT, i % 4, 1, 30", 0},
		"scattered, repeated": {"(hash(i % 209999) >> 1)::BIGINT, 0, 1, 10", sqlerr.DuplicateEntry},
		"beyond the parents":  {"i, 0, if(" + last + ", 4, 1), 10", sqlerr.NoReferencedRow},
		"between the parents": {"i, 0, 1, if(" + last + ", 20, 10)", sqlerr.NoReferencedRow},
		"null":                {"i, if(" + last + ", NULL, 0), 1, 10", sqlerr.BadNull},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWriter(t,
				"CREATE TABLE dense (id INT PRIMARY KEY)", "INSERT INTO dense VALUES (1), (2), (3)",
				"CREATE TABLE sparse (id INT PRIMARY KEY)", "INSERT INTO sparse VALUES (10), (30)",
				`CREATE TABLE fact (a BIGINT, b INT, d INT, s INT, PRIMARY KEY (a, b),
					FOREIGN KEY (d) REFERENCES dense (id), FOREIGN KEY (s) REFERENCES sparse (id))`)
			count, err := w.txn.Fill(t.Context(), w.table("fact"), "SELECT "+c.outputs+" FROM range(210000) r(i)", w.env(), w)
			if c.code != 0 {
				require.True(t, sqlerr.Is(err, c.code), "%v", err)
				require.True(t, w.txn.Aborted())
				return
			}
			require.NoError(t, err)
			require.EqualValues(t, 210000, count)
			require.EqualValues(t, count, w.deltas[0][0].Added.Count)
		})
	}
}

func TestFillMovesTheCounter(t *testing.T) {
	w := newWriter(t, "CREATE TABLE a (id INT AUTO_INCREMENT PRIMARY KEY)", "CREATE TABLE b LIKE a")
	fill := func(table *query.Table, sql string) error {
		_, err := w.txn.Fill(t.Context(), table, sql, w.env(), w)
		return err
	}
	require.NoError(t, fill(w.table("a"), "SELECT 41"))
	require.EqualValues(t, 42, w.txn.NextAutoIncrement(w.table("a")))
	require.True(t, sqlerr.Is(fill(w.table("b"), "SELECT 0"), sqlerr.BadNull))
}

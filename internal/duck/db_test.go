package duck

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

const endlessQuery = "SELECT sum(hash(range) % 2) FROM range(1000000000000000)"

func openScratch(t *testing.T, options Options) *DB {
	t.Helper()
	options.Path = filepath.Join(t.TempDir(), "test.db")
	db, err := Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func beginOn(t *testing.T, db *DB, statements ...string) *Tx {
	t.Helper()
	tx, err := db.Begin(t.Context())
	require.NoError(t, err)
	for _, sql := range statements {
		_, err := tx.Exec(t.Context(), sql)
		require.NoError(t, err)
	}
	return tx
}

func oneInt(t *testing.T, tx *Tx, sql string) int64 {
	t.Helper()
	row, err := tx.Ints(t.Context(), sql)
	require.NoError(t, err)
	return row[0]
}

func TestValuesPrintAsInMySQL(t *testing.T) {
	tx := beginOn(t, openScratch(t, Options{}))
	of := func(kind query.Kind, scale int) query.Type { return query.Type{Kind: kind, Scale: scale} }
	for _, c := range []struct {
		sql  string
		t    query.Type
		want string
	}{
		{"true", query.Boolean(), "1"},
		{"(-128)::TINYINT", query.BigInt(), "-128"},
		{"18446744073709551615::UBIGINT", query.BigInt(), "18446744073709551615"},
		{"(-18446744073709551617)::HUGEINT", query.Decimal(30, 0), "-18446744073709551617"},
		{"9223372036854775808::HUGEINT", query.Decimal(30, 0), "9223372036854775808"},
		{"0", query.Decimal(5, 2), "0.00"},
		{"1.50", query.Decimal(9, 4), "1.5000"},
		{"(-0.05)::DECIMAL(38,2)", query.Decimal(38, 2), "-0.05"},
		{"-1.005", query.Decimal(5, 2), "-1.01"},
		{"-0.001", query.Decimal(5, 2), "0.00"},
		{"2.5::DOUBLE", query.Decimal(5, 2), "2.50"},
		{"1.50", query.Double(), "1.5"},
		{"1e20", query.Double(), "1e20"},
		{"1e15", query.Double(), "1e15"},
		{"1e14", query.Double(), "100000000000000"},
		{"1e-7", query.Double(), "0.0000001"},
		{"1.23456789::FLOAT", of(query.KindFloat, 0), "1.23457"},
		{"0.1::FLOAT", query.Double(), "0.10000000149011612"},
		{"0", of(query.KindYear, 0), "0000"},
		{"258::UBIGINT", query.Type{Kind: query.KindBit, Precision: 9}, "\x01\x02"},
		{"-3020399500000", of(query.KindTime, 2), "-838:59:59.50"},
		{"DATE '0001-02-03'", of(query.KindDate, 0), "0001-02-03"},
		{"DATE '2024-02-29'", of(query.KindDatetime, 1), "2024-02-29 00:00:00.0"},
		{"TIMESTAMP '1969-12-31 23:59:59.012'", of(query.KindDatetime, 4), "1969-12-31 23:59:59.0120"},
		{"TIMESTAMP '2024-01-02 03:04:05'", of(query.KindDate, 0), "2024-01-02"},
		{"'twelve bytes'", of(query.KindString, 0), "twelve bytes"},
		{String("more than\x00twelve bytes"), of(query.KindString, 0), "more than\x00twelve bytes"},
		{"unhex('ff00')", of(query.KindBytes, 0), "\xff\x00"},
		{"current_setting('TimeZone')", of(query.KindString, 0), "UTC"},
	} {
		rows, err := tx.Values(t.Context(), "SELECT "+c.sql+", NULL", []query.Type{c.t, c.t})
		require.NoError(t, err, c.sql)
		assert.Equal(t, [][]query.Value{{{Text: c.want}, {Null: true}}}, rows, c.sql)
	}
}

func TestErrorsHaveMySQLCodesAndNoSQL(t *testing.T) {
	db := openScratch(t, Options{MemoryLimit: 20 << 20})
	for sql, code := range map[string]sqlerr.Code{
		"SELECT 9223372036854775807 + range AS c0 FROM range(3)":      sqlerr.ValueOutOfRange,
		"SELECT CAST(c0 AS TINYINT) FROM range(300) r(c0)":            sqlerr.ValueOutOfRange,
		"SELECT CAST(c0 AS DECIMAL(2,1)) FROM range(300) r(c0)":       sqlerr.ValueOutOfRange,
		"SELECT CAST(c0 * 1.5 AS DECIMAL(2,1)) FROM range(300) r(c0)": sqlerr.ValueOutOfRange,
		"SELECT CAST(c0 * 1.5 AS TINYINT) FROM range(300) r(c0)":      sqlerr.ValueOutOfRange,
		"SELECT 1e308 * 10": sqlerr.ValueOutOfRange,
		"SELECT CAST('x' || c0 AS DATE) FROM range(1) r(c0)":                     sqlerr.WrongValue,
		"SELECT (SELECT range FROM range(2))":                                    sqlerr.SubqueryRows,
		"SELECT len(list(range)) FROM range(100000000)":                          sqlerr.OutOfMemory,
		"SELECT " + Raise(sqlerr.BadNull, "'row: ' || range") + " FROM range(1)": sqlerr.BadNull,
	} {
		tx := beginOn(t, db)
		_, err := tx.Values(t.Context(), sql, nil)
		require.Error(t, err, sql)
		assert.Equal(t, code, sqlerr.From(err).Code, "%s: %v", sql, err)
		assert.NotRegexp(t, `SELECT|c0|LINE|starfold:`, err.Error())
		require.NoError(t, tx.Rollback())
	}
}

func TestAnAbortedTransactionDoesNotCommit(t *testing.T) {
	db := openScratch(t, Options{})
	require.NoError(t, beginOn(t, db, "CREATE TABLE t (a INT)").Commit())
	tx := beginOn(t, db, "INSERT INTO t VALUES (1)")
	_, err := tx.Ints(t.Context(), "SELECT nothing FROM t")
	require.Error(t, err)
	assert.False(t, tx.Aborted(), "a binding error leaves it usable")
	_, err = tx.Ints(t.Context(), "SELECT a + 2147483647 FROM t")
	require.Error(t, err)
	assert.True(t, tx.Aborted())
	assert.True(t, sqlerr.Is(tx.Commit(), sqlerr.RolledBack))
	assert.Zero(t, oneInt(t, beginOn(t, db), "SELECT count(*) FROM t"))
}

func TestBeginPinsTheSnapshot(t *testing.T) {
	db := openScratch(t, Options{})
	require.NoError(t, beginOn(t, db, "CREATE TABLE t (a INT)").Commit())
	reader := beginOn(t, db)
	require.NoError(t, beginOn(t, db, "INSERT INTO t VALUES (1)").Commit())
	assert.Zero(t, oneInt(t, reader, "SELECT count(*) FROM t"))
}

func TestCancellationInterruptsOnlyItsStatement(t *testing.T) {
	db := openScratch(t, Options{})
	for _, wait := range []time.Duration{0, 50 * time.Microsecond, 10 * time.Millisecond} {
		tx := beginOn(t, db)
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		_, err := tx.Ints(ctx, endlessQuery)
		cancel()
		assert.True(t, sqlerr.Is(err, sqlerr.Interrupted), err)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.True(t, tx.Aborted())
		require.NoError(t, tx.Rollback())
		next := beginOn(t, db)
		assert.EqualValues(t, 45, oneInt(t, next, "SELECT sum(range) FROM range(10)"))
		require.NoError(t, next.Rollback())
	}
}

func TestCloseEndsTransactionsButNotResults(t *testing.T) {
	db := openScratch(t, Options{})
	idle, busy := beginOn(t, db), beginOn(t, db)
	rows, err := idle.Query(t.Context(), "SELECT 'a string kept outside its cell ' || range FROM range(5000)", nil)
	require.NoError(t, err)
	failed := make(chan error)
	go func() {
		_, err := busy.Ints(context.Background(), endlessQuery)
		failed <- err
	}()
	time.Sleep(10 * time.Millisecond)
	require.NoError(t, db.Close())
	assert.Error(t, <-failed)
	assert.ErrorIs(t, idle.Commit(), ErrClosed)
	assert.NoError(t, busy.Rollback())
	for i := range 5000 {
		row, err := rows.Next()
		require.NoError(t, err)
		require.Equal(t, "a string kept outside its cell "+strconv.Itoa(i), row[0].Text)
	}
	_, err = rows.Next()
	assert.ErrorIs(t, err, io.EOF)
	assert.NoError(t, rows.Close())
}

func TestTempsEndWithTheirTransaction(t *testing.T) {
	db := openScratch(t, Options{})
	for _, end := range []func(*Tx) error{(*Tx).Commit, (*Tx).Rollback, (*Tx).Commit} {
		tx := beginOn(t, db)
		assert.Zero(t, oneInt(t, tx, "SELECT count(*) FROM duckdb_tables()"))
		for _, count := range []int64{3, 0} {
			bag, err := tx.Temp(t.Context(), fmt.Sprintf("FROM range(%d)", count))
			require.NoError(t, err)
			assert.Equal(t, count, bag.Count)
			assert.Equal(t, count, oneInt(t, tx, "SELECT count(*) FROM "+bag.From))
		}
		require.NoError(t, end(tx))
	}
}

func TestTempRowsGiveBackWhatWasPut(t *testing.T) {
	db := openScratch(t, Options{})
	types := []query.Type{
		query.BigInt(), query.Decimal(30, 2), query.Double(), {Kind: query.KindString}, {Kind: query.KindBytes},
		{Kind: query.KindBit, Precision: 16}, {Kind: query.KindTime, Scale: 1}, {Kind: query.KindDatetime, Scale: 3},
	}
	texts := []string{"", "1234567890123456789012345678.90", "1e-300", "it's\x00ü", "\xff\\x00", "\x00\x81", "-100:00:01.5", "2024-02-29 01:02:03.400"}
	for _, count := range []int{0, 2, 5000} {
		var rows [][]query.Value
		for r := range count {
			row := []query.Value{{Text: strconv.Itoa(r)}}
			for i := 1; i < len(texts); i++ {
				if row = append(row, query.Value{Text: texts[i]}); (r+i)%3 == 0 {
					row[i] = query.Value{Null: true}
				}
			}
			rows = append(rows, row)
		}
		tx := beginOn(t, db)
		bag, err := tx.TempRows(t.Context(), types, rows)
		require.NoError(t, err)
		assert.EqualValues(t, count, bag.Count)
		got, err := tx.Values(t.Context(), "FROM "+bag.From, types)
		require.NoError(t, err)
		require.Equal(t, rows, got)

		tooBig := make([][]query.Value, count+1)
		for r := range tooBig {
			tooBig[r] = []query.Value{{Text: "5000000000"}}
		}
		_, err = tx.TempRows(t.Context(), []query.Type{{Kind: query.KindInt, Size: 4}}, tooBig)
		assert.Error(t, err, "a value is never narrowed")
		require.NoError(t, tx.Rollback())
	}
}

func TestAnyFileNameOpens(t *testing.T) {
	for _, name := range []string{`a?b=1 'c' "d" %zz#.db`, "temp.db", "data.csv", "md:x", ":memory:"} {
		folder := t.TempDir()
		t.Chdir(folder)
		for want := range int64(2) {
			db, err := Open(Options{Path: name})
			require.NoError(t, err, name)
			tx := beginOn(t, db, "CREATE TABLE IF NOT EXISTS t (a INT)", "INSERT INTO t VALUES (1)")
			assert.Equal(t, want+1, oneInt(t, tx, "SELECT count(*) FROM t"))
			require.NoError(t, tx.Commit())
			assert.FileExists(t, LogPath(name))
			require.NoError(t, db.Close())
		}
		files, err := os.ReadDir(folder)
		require.NoError(t, err)
		require.Len(t, files, 1)
		assert.Equal(t, name, files[0].Name())
	}
}

package starfold_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold"
)

func openWith(t *testing.T, statements ...string) (*starfold.DB, *starfold.Session) {
	t.Parallel()
	db, err := starfold.Open(filepath.Join(t.TempDir(), "test.db"), starfold.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	s := db.Session()
	execAll(t, s, statements...)
	return db, s
}

func execAll(t *testing.T, s *starfold.Session, statements ...string) {
	t.Helper()
	for _, sql := range statements {
		_, err := s.Exec(t.Context(), sql)
		require.NoError(t, err, sql)
	}
}

func firstValue(t *testing.T, s *starfold.Session, sql string) string {
	t.Helper()
	rows, err := s.Query(t.Context(), sql)
	require.NoError(t, err)
	defer rows.Close()
	require.True(t, rows.Next())
	return rows.Values()[0].String()
}

func errorCode(t *testing.T, err error) int {
	t.Helper()
	failure, ok := errors.AsType[*starfold.Error](err)
	require.True(t, ok, "%v is no *starfold.Error", err)
	return int(failure.Code)
}

func TestResultsAndErrors(t *testing.T) {
	_, s := openWith(t, "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, price DECIMAL(6,2))")
	result, err := s.Exec(t.Context(), "INSERT INTO t (price) VALUES (1.5), (NULL)")
	require.NoError(t, err)
	assert.Equal(t, starfold.Result{RowsAffected: 2, LastInsertID: 1}, result)

	rows, err := s.Query(t.Context(), "SELECT id, price AS p FROM t ORDER BY id")
	require.NoError(t, err)
	assert.Equal(t, []starfold.Column{{Label: "id", Type: "int"}, {Label: "p", Type: "decimal(6,2)"}}, rows.Columns())
	execAll(t, s, "DELETE FROM t") // the rows are those of their own statement
	for _, want := range [][]starfold.Value{{{Text: "1"}, {Text: "1.50"}}, {{Text: "2"}, {Null: true}}} {
		require.True(t, rows.Next())
		assert.Equal(t, want, rows.Values())
	}
	assert.False(t, rows.Next())
	assert.NoError(t, errors.Join(rows.Err(), rows.Close(), rows.Close()))

	_, err = s.Exec(t.Context(), "SELECT * FROM missing")
	assert.EqualError(t, err, "ERROR 1146 (42S02): Table 'main.missing' doesn't exist")
}

func TestCancellation(t *testing.T) {
	_, s := openWith(t, "CREATE TABLE t (a INT)", "BEGIN", "INSERT INTO t VALUES (1)")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.Exec(ctx, "INSERT INTO t VALUES (2)")
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 1317, errorCode(t, err))
	execAll(t, s, "COMMIT")
	assert.Equal(t, "1", firstValue(t, s, "SELECT SUM(a) FROM t"))
}

func TestClosingASessionRollsBack(t *testing.T) {
	db, s := openWith(t, "CREATE TABLE t (a INT)", "BEGIN", "INSERT INTO t VALUES (1)")
	assert.True(t, s.InTransaction())
	require.NoError(t, s.Close())
	_, err := s.Exec(t.Context(), "COMMIT")
	assert.ErrorContains(t, err, "closed")

	other := db.Session()
	execAll(t, other, "INSERT INTO t VALUES (2)")
	assert.Equal(t, "2", firstValue(t, other, "SELECT SUM(a) FROM t"))
}

func TestClosingTheDatabaseEndsWaitingStatements(t *testing.T) {
	db, _ := openWith(t, "CREATE TABLE t (a INT)", "BEGIN", "INSERT INTO t VALUES (1)")
	waiter, failed := db.Session(), make(chan error)
	go func() {
		_, err := waiter.Exec(t.Context(), "INSERT INTO t VALUES (2)")
		failed <- err
	}()
	require.NoError(t, db.Close())
	assert.Error(t, <-failed)
	_, err := db.Status(t.Context())
	assert.ErrorContains(t, err, "closed")
}

func TestReadersSeeDetailAndAggregatesOfOneCommit(t *testing.T) {
	db, reader := openWith(t, "CREATE TABLE t (k INT, a INT)",
		"CREATE MATERIALIZED VIEW v AS SELECT k, SUM(a) AS total FROM t GROUP BY k", "SET starfold_rewrite = 'off'")
	var writers sync.WaitGroup
	defer writers.Wait()
	for k := range 3 {
		writers.Go(func() {
			s := db.Session()
			for range 5 {
				_, err := s.Exec(t.Context(), fmt.Sprintf("INSERT INTO t VALUES (%d, 1)", k))
				assert.NoError(t, err)
			}
		})
	}
	for range 20 {
		assert.Equal(t, "1", firstValue(t, reader, "SELECT (SELECT SUM(a) FROM t) <=> (SELECT SUM(total) FROM v)"))
	}
	writers.Wait()
	assert.Equal(t, "15", firstValue(t, reader, "SELECT SUM(total) FROM v"))
}

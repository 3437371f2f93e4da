package warehouse

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold/internal/catalog"
	"github.com/starfold/starfold/internal/duck"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

func openAt(t *testing.T, path string) *Warehouse {
	t.Helper()
	w, err := Open(t.Context(), duck.Options{Path: path})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, w.Close()) })
	return w
}

func writer(t *testing.T, w *Warehouse) *Txn {
	t.Helper()
	txn, err := w.Write(t.Context())
	require.NoError(t, err)
	return txn
}

// addCounted commits a table, to which addRow adds, and returns its storage.
func addCounted(t *testing.T, w *Warehouse) string {
	t.Helper()
	txn := writer(t, w)
	table := &query.Table{Name: query.Name{Database: "main", Name: "counted"}, Storage: txn.NewStorage()}
	_, err := txn.Duck().Exec(t.Context(), "CREATE TABLE "+table.Storage+" (c0 INT)")
	require.NoError(t, err)
	txn.Changed(table.Storage, 0)
	schema := txn.Schema().Clone()
	schema.Tables[table.Name] = table
	txn.SetSchema(schema)
	require.NoError(t, txn.Commit(t.Context()))
	return table.Storage
}

func addRow(t *testing.T, txn *Txn, storage string) {
	t.Helper()
	_, err := txn.Duck().Exec(t.Context(), "INSERT INTO "+storage+" VALUES (1)")
	require.NoError(t, err)
	txn.Changed(storage, txn.Stats(storage).Rows+1)
}

// runRaw runs DuckDB SQL on a file, behind the warehouse's back.
func runRaw(t *testing.T, path, sql string) {
	t.Helper()
	db, err := duck.Open(duck.Options{Path: path})
	require.NoError(t, err)
	require.NoError(t, transact(t.Context(), db, func(tx *duck.Tx) error {
		_, err := tx.Exec(t.Context(), sql)
		return err
	}))
	require.NoError(t, db.Close())
}

func folderContents(t *testing.T, folder string) map[string]string {
	t.Helper()
	contents := map[string]string{}
	require.NoError(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		contents[path] = string(data)
		return err
	}))
	return contents
}

func TestForeignAndNewerFilesAreRefusedUntouched(t *testing.T) {
	const keepLog = "PRAGMA disable_checkpoint_on_shutdown; "
	const newer = "UPDATE starfold_format SET version = version + 1, name = 'later'"
	file := func(text string) func(string) {
		return func(path string) { require.NoError(t, os.WriteFile(path, []byte(text), 0o600)) }
	}
	raw := func(ours bool, sql string) func(string) {
		return func(path string) {
			if ours {
				require.NoError(t, openAt(t, path).Close())
			}
			runRaw(t, path, sql)
		}
	}
	for _, c := range []struct {
		make    func(path string)
		message string
		files   int
	}{
		{file("a,b\n1,2\n"), "another kind of file", 1},
		{file("SQLite format 3\x00"), "SQLite", 1},
		{file("12345678DUCK and then nothing"), "", 1},
		{func(path string) { require.NoError(t, os.Mkdir(path, 0o700)) }, "directory", 0},
		{raw(false, "CREATE TABLE theirs AS SELECT 1"), "another program's", 1},
		{raw(false, keepLog+"CREATE TABLE theirs AS SELECT 1"), "another program's", 2},
		{raw(true, newer), "(later)", 1},
		{raw(true, keepLog+newer), "(later)", 2},
	} {
		folder := t.TempDir()
		path := filepath.Join(folder, "x.db")
		c.make(path)
		before := folderContents(t, folder)
		require.Len(t, before, c.files)
		_, err := Open(t.Context(), duck.Options{Path: path})
		require.ErrorContains(t, err, c.message)
		assert.True(t, assert.ObjectsAreEqual(before, folderContents(t, folder)), "changed after: %v", err)
	}
}

func TestCreationTakesAnEmptyFileAndIgnoresAStaleLog(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "x.db")
	runRaw(t, path, "PRAGMA disable_checkpoint_on_shutdown; CREATE TABLE starfold_journal AS SELECT 1")
	require.NoError(t, os.Truncate(path, 0))
	w := openAt(t, path)
	assert.Equal(t, catalog.New(), writer(t, w).Schema())
	require.NoError(t, w.Close())
	assert.Len(t, folderContents(t, folder), 1)
}

func TestAFileOpensOnceInAProcess(t *testing.T) {
	folder := t.TempDir()
	path, link := filepath.Join(folder, "x.db"), filepath.Join(folder, "link.db")
	w := openAt(t, path)
	require.NoError(t, os.Symlink(path, link))
	_, err := Open(t.Context(), duck.Options{Path: link})
	assert.ErrorContains(t, err, "already open")
	require.NoError(t, w.Close())

	w, err = Open(t.Context(), duck.Options{Path: link, ReadOnly: true})
	require.NoError(t, err)
	defer w.Close()
	_, err = w.Write(t.Context())
	assert.True(t, sqlerr.Is(err, sqlerr.ReadOnlyDatabase))
}

func TestMigrationsRunFromTheFilesFormat(t *testing.T) {
	w := openAt(t, filepath.Join(t.TempDir(), "x.db"))
	var ran []string
	step := func(name string) format {
		return format{name: name, migrate: func(context.Context, *duck.Tx) error { ran = append(ran, name); return nil }}
	}
	txn := writer(t, w)
	require.NoError(t, migrate(t.Context(), txn.Duck(), 1, []format{step("first"), step("second"), step("third")}))
	assert.Equal(t, []string{"second", "third"}, ran)
	rows, err := txn.Duck().Values(t.Context(), "FROM "+formatTable, nil)
	require.NoError(t, err)
	assert.Equal(t, [][]query.Value{{{Text: "3"}, {Text: "third"}}}, rows)
}

func TestStateSurvivesReopening(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.db")
	w := openAt(t, path)
	storage := addCounted(t, w)
	const commits = maxJournalRows + 3
	for i := range uint64(commits) {
		txn := writer(t, w)
		txn.Changed(storage, int64(i+1))
		txn.setAutoIncrement(storage, 1<<63+i)
		require.NoError(t, txn.Commit(t.Context()))
	}
	schema := w.latest.schema
	require.NoError(t, w.Close())

	w = openAt(t, path)
	txn := writer(t, w)
	assert.Equal(t, schema, txn.Schema())
	assert.EqualValues(t, commits, txn.Stats(storage).Rows)
	assert.Equal(t, uint64(1<<63+commits-1), txn.autoIncrement(storage))
	assert.NotEqual(t, storage, txn.NewStorage())
	assert.Less(t, w.latest.journalRows, 10, "the journal was started again")
}

func TestRollbackKeepsOnlySpentNumbers(t *testing.T) {
	w := openAt(t, filepath.Join(t.TempDir(), "x.db"))
	storage := addCounted(t, w)
	txn := writer(t, w)
	before := txn.Stats(storage)
	addRow(t, txn, storage)
	txn.setAutoIncrement(storage, 7)
	discarded := txn.Stats(storage)
	require.NoError(t, txn.Rollback())

	txn = writer(t, w)
	assert.Equal(t, before, txn.Stats(storage))
	assert.EqualValues(t, 7, txn.autoIncrement(storage))
	addRow(t, txn, storage)
	assert.NotContains(t, []uint64{before.Version, discarded.Version}, txn.Stats(storage).Version)
}

func TestOneWriterAtATime(t *testing.T) {
	w := openAt(t, filepath.Join(t.TempDir(), "x.db"))
	w.lockWait = time.Millisecond
	first := writer(t, w)
	_, err := w.Write(t.Context())
	assert.True(t, sqlerr.Is(err, sqlerr.LockWaitTimeout))
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	_, err = w.Write(ctx)
	assert.True(t, sqlerr.Is(err, sqlerr.Interrupted))

	reader, err := w.Read(t.Context())
	require.NoError(t, err, "a reader does not wait")
	require.NoError(t, reader.Rollback())

	first.Duck().Abort()
	assert.True(t, sqlerr.Is(first.Commit(t.Context()), sqlerr.RolledBack))
	w.lockWait = defaultLockWait
	assert.NoError(t, writer(t, w).Rollback(), "a failed commit frees the lock")
}

func TestReadersSeeTheStateOfTheirSnapshot(t *testing.T) {
	w := openAt(t, filepath.Join(t.TempDir(), "x.db"))
	storage := addCounted(t, w)
	read := func() (int64, error) {
		txn, err := w.Read(t.Context())
		if err != nil {
			return 0, err
		}
		defer func() { assert.NoError(t, txn.Rollback()) }()
		count, err := txn.Duck().Ints(t.Context(), "SELECT count(*) FROM "+storage)
		if err != nil {
			return 0, err
		}
		rows, databases := txn.Stats(storage).Rows, int64(len(txn.Schema().Databases))
		if count[0] != rows || databases != 1+rows/2 {
			return 0, fmt.Errorf("%d rows stored, %d counted, %d databases", count[0], rows, databases)
		}
		return rows, nil
	}
	done, finish := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer finish()
	for range 3 {
		readers.Go(func() {
			for done.Err() == nil {
				if _, err := read(); !assert.NoError(t, err) {
					return
				}
			}
		})
	}
	for i := int64(1); i <= 60; i++ {
		txn := writer(t, w)
		addRow(t, txn, storage)
		if i%2 == 0 {
			schema := txn.Schema().Clone()
			schema.Databases[fmt.Sprint("d", i)] = catalog.Database{}
			txn.SetSchema(schema)
		}
		require.NoError(t, txn.Commit(t.Context()))
		rows, err := read()
		require.NoError(t, err)
		require.Equal(t, i, rows, "a reader sees every earlier commit")
	}
}

func TestFinishedReadersDoNotHoldUpCheckpoints(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.db")
	w := openAt(t, path)
	storage := addCounted(t, w)
	txn := writer(t, w)
	addRow(t, txn, storage)
	require.NoError(t, txn.Commit(t.Context()))

	txn = writer(t, w)
	_, err := txn.Duck().Exec(t.Context(), "SET checkpoint_threshold = '1B'; UPDATE "+storage+" SET c0 = 2")
	require.NoError(t, err)
	reader, err := w.Read(t.Context())
	require.NoError(t, err)
	require.NoError(t, reader.Rollback())
	require.Len(t, w.parked, 1)
	require.NoError(t, txn.Commit(t.Context()))
	assert.True(t, isVacant(duck.LogPath(path)))
}

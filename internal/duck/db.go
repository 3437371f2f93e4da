// Package duck prints the query tree as DuckDB SQL with MySQL's semantics, and runs it.
//
// Source n of a tree prints as the alias sn, and its column i as sn.ci. The columns of every stored table and of
// every printed query are c0, c1, ... A value of each type is held as StorageType says.
package duck

import (
	"context"

	"github.com/starfold/starfold/internal/query"
)

// Options configures Open.
type Options struct {
	Path        string
	MemoryLimit int64 // bytes; 0 for the default
	ReadOnly    bool
}

// DB is an open DuckDB file.
type DB struct{}

// Open opens or creates a file.
func Open(options Options) (*DB, error) { return nil, errPending }

// Close closes the file.
func (db *DB) Close() error { return errPending }

// Begin starts a transaction on a pooled connection, and pins its snapshot.
func (db *DB) Begin(ctx context.Context) (*Tx, error) { return nil, errPending }

// Tx is one transaction. Its errors are sqlerr errors where MySQL has a code for them.
type Tx struct{}

// Exec runs a statement and returns how many rows it changed, or for CREATE TABLE AS, created.
func (tx *Tx) Exec(ctx context.Context, sql string) (int64, error) { return 0, errPending }

// Ints runs a query for one row of integers. NULL reads as 0.
func (tx *Tx) Ints(ctx context.Context, sql string) ([]int64, error) { return nil, errPending }

// Query runs a query whose columns have the given types. Its result is complete when it returns, and outlives tx.
func (tx *Tx) Query(ctx context.Context, sql string, types []query.Type) (*Rows, error) {
	return nil, errPending
}

// Values runs a query for a small result.
func (tx *Tx) Values(ctx context.Context, sql string, types []query.Type) ([][]query.Value, error) {
	return nil, errPending
}

// Temp stores a query's rows in a new temporary table, which lasts until DropTemps or the transaction's end.
func (tx *Tx) Temp(ctx context.Context, sql string) (Bag, error) { return Bag{}, errPending }

// DropTemps drops the tables that Temp made.
func (tx *Tx) DropTemps(ctx context.Context) error { return errPending }

// Aborted reports whether an error has ended the transaction, so that it can only roll back.
func (tx *Tx) Aborted() bool { return false }

// Commit commits, and fails if the transaction was aborted.
func (tx *Tx) Commit() error { return errPending }

// Rollback rolls back. It does nothing once the transaction has ended.
func (tx *Tx) Rollback() error { return errPending }

// Bag is a counted bag of rows. From can follow FROM and take an alias; it may be empty when Count is 0.
type Bag struct {
	From  string
	Count int64
}

// Rows is a query's result.
type Rows struct{}

// Next returns the next row, which is valid until the next call, or io.EOF.
func (r *Rows) Next() ([]query.Value, error) { return nil, errPending }

// Close releases the result.
func (r *Rows) Close() error { return errPending }

// Package warehouse keeps tables, their keys and their hierarchies, and turns every write into a Delta.
// Only the root package can open one: programs use that.
package warehouse

import (
	"context"
	"errors"

	"github.com/starfold/starfold/internal/catalog"
	"github.com/starfold/starfold/internal/duck"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

var errPending = errors.New("not built yet")

// Warehouse is an open database.
type Warehouse struct{}

// Open opens or creates a database. It refuses a newer or foreign file untouched.
func Open(ctx context.Context, options duck.Options) (*Warehouse, error) { return nil, errPending }

// Close closes the database.
func (w *Warehouse) Close() error { return errPending }

// Read starts a read-only transaction on the latest commit.
func (w *Warehouse) Read(ctx context.Context) (*Txn, error) { return nil, errPending }

// Write waits for the write lock, then starts a transaction.
func (w *Warehouse) Write(ctx context.Context) (*Txn, error) { return nil, errPending }

// Txn is a transaction: a DuckDB snapshot, and the schema and statistics of that same snapshot.
type Txn struct{}

// Duck returns the DuckDB transaction.
func (t *Txn) Duck() *duck.Tx { return nil }

// Schema returns the definitions, with the transaction's own changes.
func (t *Txn) Schema() *catalog.Schema { return nil }

// SetSchema replaces the definitions. They are stored at commit.
func (t *Txn) SetSchema(schema *catalog.Schema) {}

// NewStorage returns a name for a DuckDB table that no committed table has had.
func (t *Txn) NewStorage() string { return "" }

// Stats describes the rows of one DuckDB table, detail or aggregate.
type Stats struct {
	Rows int64
	// Version differs, within this process, whenever the rows may. Caches are keyed on it.
	Version uint64
}

// Stats returns the statistics of the DuckDB table called storage.
func (t *Txn) Stats(storage string) Stats { return Stats{} }

// Changed records that the DuckDB table called storage has changed and now has this many rows.
func (t *Txn) Changed(storage string, rows int64) {}

// Aborted reports whether a failure has left the transaction fit only to roll back.
func (t *Txn) Aborted() bool { return false }

// Commit commits and publishes the new version.
func (t *Txn) Commit(ctx context.Context) error { return errPending }

// Rollback rolls back. It does nothing once the transaction has ended.
func (t *Txn) Rollback() error { return errPending }

// Define runs DDL. After an error the caller rolls back.
func (t *Txn) Define(ctx context.Context, d query.Definition, env query.Env, m Maintainer) ([]sqlerr.Warning, error) {
	return nil, errPending
}

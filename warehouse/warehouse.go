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

// Maintainer keeps the aggregates in step with the tables.
type Maintainer interface {
	// Maintain is called once for each change, after the tables have taken it.
	Maintain(ctx context.Context, txn *Txn, delta Delta) error
	// Redefine is called after DDL has set a new schema. Its error refuses the DDL.
	Redefine(ctx context.Context, txn *Txn) error
}

// Delta is one statement's change, with an entry for each table that changed.
type Delta []TableDelta

// TableDelta is the change to one table. Its bags have at least the table's columns.
type TableDelta struct {
	Table *query.Table
	// Removed holds rows that the table had before, and Added rows that it has after. A row may be in both.
	Removed, Added duck.Bag
	// Columns, if not nil, says that rows were only updated, and in no columns but these.
	Columns []int
	// Cleared says that every earlier row was removed. Removed then has only its Count.
	Cleared bool
}

// Staged is a change that has passed every check and is not yet applied.
type Staged struct {
	Delta        Delta
	Affected     int64 // as MySQL counts
	LastInsertID uint64
	Warnings     []sqlerr.Warning
	// Rejected lists the rows of a tolerant Batch that were left out, as columns seq and reason.
	Rejected duck.Bag
}

// Apply changes the tables and calls m. An error aborts the transaction.
func (s *Staged) Apply(ctx context.Context, m Maintainer) error { return errPending }

// Stage checks an Insert, an Update, a Delete, a Truncate or an AlterTable that empties partitions.
func (t *Txn) Stage(ctx context.Context, statement query.Statement, env query.Env) (*Staged, error) {
	return nil, errPending
}

// Define runs DDL. After an error the caller rolls back.
func (t *Txn) Define(ctx context.Context, d query.Definition, env query.Env, m Maintainer) ([]sqlerr.Warning, error) {
	return nil, errPending
}

// Mode is how a Batch meets the rows that its table has.
type Mode uint8

// The modes of a Batch.
const (
	Append  Mode = iota // a repeated key is a fault
	Upsert              // the last row with a key wins; columns not given keep their values
	Replace             // the batch becomes the table's contents
)

// Batch is a bulk write of rows that have their columns' types. NOT NULL and all the constraints are yet to be checked.
type Batch struct {
	Table   *query.Table
	Columns []int // those given; the rest take their defaults
	// Rows has the given columns, under the table's names for them, and a BIGINT seq that orders the rows.
	Rows duck.Bag
	Mode Mode
	// Tolerant leaves out the rows that break a constraint, where otherwise the first of them is the error.
	Tolerant bool
}

// StageBatch checks a batch.
func (t *Txn) StageBatch(ctx context.Context, batch Batch, env query.Env) (*Staged, error) {
	return nil, errPending
}

// Fill is the fast path into an empty table: it stores the rows of a SELECT of all its columns, checks them where they
// lie and calls m. It returns their count. An error aborts the transaction; StageBatch can then name the rows at fault.
func (t *Txn) Fill(ctx context.Context, table *query.Table, sql string, env query.Env, m Maintainer) (int64, error) {
	return 0, errPending
}

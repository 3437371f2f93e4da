package warehouse

import (
	"context"

	"github.com/starfold/starfold/internal/duck"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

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

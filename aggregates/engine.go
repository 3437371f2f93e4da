// Package aggregates defines materialized views and keeps them exact.
// Only the root package can drive it: programs use that.
package aggregates

import (
	"context"
	"errors"

	"github.com/starfold/starfold/internal/plan"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
	"github.com/starfold/starfold/internal/star"
	"github.com/starfold/starfold/warehouse"
)

var errPending = errors.New("not built yet")

// Engine serves the materialized views of one database. Its zero value is ready, and safe for concurrent use.
type Engine struct{}

// Upgrade rebuilds the views whose stored layout is not this release's. Call it once after opening.
func (e *Engine) Upgrade(ctx context.Context, w *warehouse.Warehouse) error { return nil }

// Catalog resolves tables and views of both kinds. warn hears of each invalid view that is read.
func (e *Engine) Catalog(txn *warehouse.Txn, warn func(sqlerr.Warning)) query.Catalog {
	return txn.Schema()
}

// Views describes every materialized view, in order of name.
func (e *Engine) Views(txn *warehouse.Txn) ([]star.View, error) { return nil, nil }

// Define runs a CreateMaterializedView, a DropMaterializedView or a Refresh. After an error the caller rolls back.
func (e *Engine) Define(ctx context.Context, txn *warehouse.Txn, s query.Statement, env query.Env) ([]sqlerr.Warning, error) {
	return nil, errPending
}

// Verify recomputes a valid view from detail and compares.
func (e *Engine) Verify(ctx context.Context, txn *warehouse.Txn, name query.Name) (*star.Difference, error) {
	return nil, errPending
}

// Maintainer returns the maintainer for one statement or load.
func (e *Engine) Maintainer(strategy plan.Strategy) *Maintainer { return &Maintainer{} }

// Maintainer is a warehouse.Maintainer that records what it did.
type Maintainer struct{ Report plan.Report }

// Maintain implements warehouse.Maintainer.
func (m *Maintainer) Maintain(ctx context.Context, txn *warehouse.Txn, delta warehouse.Delta) error {
	return nil
}

// Redefine implements warehouse.Maintainer.
func (m *Maintainer) Redefine(ctx context.Context, txn *warehouse.Txn) error { return nil }

// Explain fills Report with the plan for a delta that is not yet applied.
func (m *Maintainer) Explain(txn *warehouse.Txn, delta warehouse.Delta) error { return errPending }

// Finish returns a measure that is not DISTINCT in terms of its states, with the measure's type. partial returns an
// expression whose merge (SUM for counts and sums, MIN, MAX) over the rows read is the state, or nil if it has none;
// Finish then returns nil. filled says that each group has rows and that the argument is never NULL.
func Finish(measure *query.Aggregate, filled bool, partial func(star.State) query.Expr) (query.Expr, error) {
	return nil, errPending
}

// IsLive is the HAVING that drops dead groups, given the column that counts rows.
func IsLive(rows query.Expr) (query.Expr, error) { return nil, errPending }

package starfold

import (
	"context"

	"github.com/starfold/starfold/internal/catalog"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/warehouse"
)

// Verification tells how one materialized view compares with a recomputation from its tables.
type Verification struct {
	Database, Name string
	// Skipped says that the view is invalid, and so is not expected to agree.
	Skipped bool
	// Differing counts the rows found on one side only. It is 0 when the view is exact.
	Differing int64
	// Stored and Recomputed are samples of those rows, whose columns are Labels.
	Labels             []string
	Stored, Recomputed [][]Value
}

// Verify recomputes every valid materialized view from detail and compares. A difference is no error.
func (db *DB) Verify(ctx context.Context) ([]Verification, error) {
	var all []Verification
	err := db.inspect(ctx, func(ctx context.Context, txn *warehouse.Txn) error {
		views := txn.Schema().Materialized
		for _, name := range catalog.SortedNames(views) {
			v := Verification{Database: name.Database, Name: name.Name, Skipped: !views[name].Valid}
			if !v.Skipped {
				difference, err := db.engine.Verify(ctx, txn, name)
				if err != nil {
					return err
				}
				v.Differing, v.Labels = difference.Count, difference.Labels
				v.Stored, v.Recomputed = exportedRows(difference.Stored), exportedRows(difference.Recomputed)
			}
			all = append(all, v)
		}
		return nil
	})
	return all, err
}

func exportedRows(rows [][]query.Value) [][]Value {
	out := make([][]Value, len(rows))
	for i, row := range rows {
		for _, value := range row {
			out[i] = append(out[i], Value(value))
		}
	}
	return out
}

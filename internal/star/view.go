package star

import (
	"github.com/starfold/starfold/internal/catalog"
	"github.com/starfold/starfold/internal/query"
)

// View is a materialized view as one transaction sees it.
type View struct {
	*Summary
	Definition *catalog.Materialized
	Fields     []query.Field
	Rows       []int64 // in each of Tables, partial rows included
}

// Difference is how a view's stored rows differ from a recomputation.
type Difference struct {
	Labels []string
	// Stored and Recomputed show a sample of the groups that differ, as each side has them.
	Stored, Recomputed [][]query.Value
	Count              int64 // of all such groups; 0 when the view is exact
}

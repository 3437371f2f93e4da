package star

import "github.com/starfold/starfold/internal/query"

// Cover is the proof that a star's rows are exactly those of some whole groups of a Summary.
type Cover struct {
	Summary *Summary
	ID      query.SourceID // of the summary's rows
}

// Cover matches the joins and the filter of target.
func (s *Summary) Cover(target *Star, sources *query.Sources) (*Cover, *Refusal) { return nil, nil }

// Express translates an expression of the target that has one value, to the byte, in each group. It joins back to a
// dimension where that needs it.
func (c *Cover) Express(e query.Expr) (query.Expr, *Refusal) { return nil, nil }

// State returns the stored column for a state of the target, or nil.
func (c *Cover) State(state State) *query.Column { return nil }

// Distinct returns the column of kept values for an expression of the target, or nil.
func (c *Cover) Distinct(e query.Expr) *query.Column { return nil }

// Relation returns the FROM and WHERE that yield the covering groups. Call it after the other methods.
func (c *Cover) Relation(live bool) (query.Relation, query.Expr) { return nil, nil }

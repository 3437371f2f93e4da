package star

import "github.com/starfold/starfold/internal/query"

// Summary describes the stored rows of a materialized view. Its expressions are over its Star's sources.
//
// A group is a distinct combination of the bytes of Keys, and may have several partial rows. Counts and exact sums in
// them are signed, so a group whose rows add up to a count of zero is dead. Merging a state over any set of whole
// groups, dead ones included, is exact.
type Summary struct {
	Name   query.Name
	Star   *Star
	Keys   []query.Expr
	States []State // the first counts rows
	// Distinct holds the arguments of DISTINCT measures, whose values are kept for each group.
	Distinct []query.Expr
	// Tables[0] has the columns Keys, then States. Tables[1+i] has Keys, Distinct[i], then a count of rows.
	Tables []*query.Table
}

// State is one mergeable column of a Summary: COUNT, SUM, MIN or MAX of Arg. A nil Arg counts rows.
// A Summary has no COUNT of an Arg that is never NULL.
type State struct {
	Func string
	Arg  query.Expr
}

// Need says how a Summary must be read.
type Need struct {
	// Live asks for one row for each live group, as when a measure reads a key. Otherwise partial rows will do.
	Live bool
	// Distinct lists the positions in Summary.Distinct whose values are read.
	Distinct []int
}

// Column refers to column index of Read's relation: Keys, then States, then Distinct.
func (s *Summary) Column(id query.SourceID, index int) *query.Column { return nil }

// Read returns the stored rows as source id. Each live value of a needed Distinct adds a row with its group's keys,
// that value, and states that merge to nothing.
func (s *Summary) Read(id query.SourceID, need Need, sources *query.Sources) query.Relation {
	return nil
}

// Package star holds the normal form that views and queries share, and decides whether one star's groups cover another.
package star

import "github.com/starfold/starfold/internal/query"

// Star is a root table with its dimensions: the root's rows, each LEFT JOINed to at most one row in each role, kept
// if it has every Required role and passes Filter. So it never has more rows than its root.
type Star struct {
	Root   *query.Scan
	Roles  []Role       // each after those that it reads
	Filter []query.Expr // conjuncts
}

// Role is one use of a dimension.
type Role struct {
	Scan *query.Scan
	// Key is a unique key of the dimension, and Match the equality that fixes each of its columns from earlier sources.
	Key   []int
	Match []query.Expr
	// Extra is the rest of an outer join's ON.
	Extra []query.Expr
	// Required drops the rows without a match, as an inner join does.
	Required bool
	// Lossless says that verified keys give every root row a match.
	Lossless bool
}

// Refusal says why a query is no star, or why an aggregate cannot serve it.
type Refusal struct {
	Reason string
	Expr   query.Expr // the expression in the way, if there is one
	Remedy string     // the change to the view that would lift it, if one is known
}

func (r *Refusal) String() string { return r.Reason }

// Of reads the FROM and WHERE of a block as a star. It keeps the block's source ids.
func Of(block *query.Select) (*Star, *Refusal) { return nil, &Refusal{Reason: "not built yet"} }

// Relation returns the star's joins, and the condition on their rows.
func (s *Star) Relation() (query.Relation, query.Expr) { return nil, nil }

// Nullable reports whether e can be NULL in a row of the star.
func (s *Star) Nullable(e query.Expr) bool { return true }

// Determined returns the columns, other than keys, that keys determine through hierarchies and the star's joins.
func (s *Star) Determined(keys []query.Expr) []query.Expr { return nil }

// Merge returns a star with every role of stars, which share a root table, each once and none Required, and no filter.
// renames[i] translates an expression of stars[i] to it.
func Merge(stars []*Star) (merged *Star, renames []func(query.Expr) query.Expr) { return nil, nil }

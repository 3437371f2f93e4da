package query

import "slices"

// Recursive is a recursive common table expression: the rows of Anchor, then those that Steps make of the last
// round's rows, until a round makes none.
type Recursive struct {
	ID      SourceID
	Columns []Field
	Anchor  Query // has the types of Columns
	// Steps each read a Previous. Their columns are stored in those of Columns, and one more counts the rounds.
	Steps     []Query
	Distinct  bool
	Limit     *Limit // ends the recursion too
	MaxRounds uint64
}

// Previous is the last round's rows of a Recursive. The round's number follows their own columns.
type Previous struct {
	Of      SourceID
	Columns []Field
}

// Fields implements Query.
func (r *Recursive) Fields() []Field { return r.Columns }

// Fields implements Query.
func (p *Previous) Fields() []Field {
	return append(slices.Clone(p.Columns), Field{Label: "round", Type: BigInt()})
}

func (*Recursive) query() {}
func (*Previous) query()  {}

// Parts returns the anchor and the steps.
func (r *Recursive) Parts() []Query { return append([]Query{r.Anchor}, r.Steps...) }

// MapParts returns a copy of r with f applied to each of its parts.
func (r *Recursive) MapParts(f func(Query) Query) *Recursive {
	c := *r
	c.Anchor, c.Steps = f(r.Anchor), make([]Query, len(r.Steps))
	for i, step := range r.Steps {
		c.Steps[i] = f(step)
	}
	return &c
}

package star

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
)

// Chain is any FROM and WHERE in a normal form: the product of Inner, LEFT JOINed to each of Optional in turn, and
// filtered by Conditions.
type Chain struct {
	Inner      []query.Relation // scans and derived tables
	Optional   []Optional
	Conditions []query.Expr
}

// Optional is the right side of a LEFT JOIN.
type Optional struct {
	From query.Relation
	On   []query.Expr
}

// ChainOf reads the FROM and WHERE of a block as a chain. It returns nil if a LATERAL table fixes the order of joins.
func ChainOf(block *query.Select) *Chain {
	if hasLateral(block.From) {
		return nil
	}
	c := &Chain{Conditions: query.Conjuncts(block.Where)}
	c.add(block.From, slices.Clone(c.Conditions))
	return c
}

// add adds the tables of from, all of whose rows go on to meet the conditions above.
func (c *Chain) add(from query.Relation, above []query.Expr) {
	join, ok := from.(*query.Join)
	if !ok {
		c.Inner = append(c.Inner, from)
		return
	}
	on := query.Conjuncts(join.On)
	if join.Outer && !anyRejects(above, ColumnOf(join.Right)) {
		c.add(join.Left, above)
		c.Optional = append(c.Optional, Optional{From: join.Right, On: on})
		return
	}
	above = slices.Concat(above, on)
	c.add(join.Left, above)
	c.add(join.Right, above)
	c.Conditions = append(c.Conditions, on...)
}

func hasLateral(from query.Relation) bool {
	switch from := from.(type) {
	case *query.Derived:
		return from.Lateral
	case *query.Join:
		return hasLateral(from.Left) || hasLateral(from.Right)
	}
	return false
}

// ColumnOf returns a test for the columns of the tables that from joins.
func ColumnOf(from query.Relation) func(*query.Column) bool {
	ids := query.SourceIDs(from)
	return func(column *query.Column) bool { return slices.Contains(ids, column.Source) }
}

// After joins the chain's tables to first, which may be nil. Conditions are left to the caller.
func (c *Chain) After(first query.Relation) query.Relation {
	from := first
	for _, item := range c.Inner {
		if from == nil {
			from = item
		} else {
			from = &query.Join{Left: from, Right: item}
		}
	}
	for _, side := range c.Optional {
		from = &query.Join{Left: from, Right: side.From, Outer: true, On: query.And(side.On...)}
	}
	return from
}

// Nest moves into Optional[i] the later sides that hang on it alone. (a LEFT JOIN b) LEFT JOIN c is
// a LEFT JOIN (b LEFT JOIN c) when c's ON reads nothing of a, and fails without a row of b.
func (c *Chain) Nest(i int) {
	for j := i + 1; j < len(c.Optional); j++ {
		side, on := c.Optional[j], query.And(c.Optional[j].On...)
		nested := &query.Join{Left: c.Optional[i].From, Right: side.From, Outer: true, On: on}
		if anyRejects(side.On, ColumnOf(nested.Left)) && DependsOnly(on, ColumnOf(nested)) {
			c.Optional[i].From = nested
			c.Optional = slices.Delete(c.Optional, j, j+1)
			j--
		}
	}
}

// DependsOnly reports whether the columns picked by given fix the value of e.
func DependsOnly(e query.Expr, given func(*query.Column) bool) bool {
	return isRepeatable(e) && !slices.ContainsFunc(query.FreeColumns(e), func(c *query.Column) bool { return !given(c) })
}

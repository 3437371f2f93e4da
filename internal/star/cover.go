package star

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
)

// Cover is the proof that a star's rows are exactly those of some whole groups of a Summary.
type Cover struct {
	Summary *Summary
	ID      query.SourceID // of the summary's rows

	target   *Star
	sources  *query.Sources
	pairs    []pair
	joins    []joinBack
	filter   []query.Expr // picks the groups
	distinct []int
	live     bool // dead groups must not be read
	// tooCoarse is the last refusal of rollTime.
	tooCoarse *Refusal
	ends      *Ends
}

// pair is a source of the target and one of the view that hold the same row for each root row.
type pair struct{ target, view query.SourceID }

// Cover matches the joins and the filter of target. The ids that sources hands out must be new to target.
func (s *Summary) Cover(target *Star, sources *query.Sources) (*Cover, *Refusal) {
	root := s.Star.Root.Table
	var refusal *Refusal
	if target.Root.Table.Storage == root.Storage {
		var c *Cover
		if c, refusal = s.cover(target, sources); refusal == nil {
			return c, nil
		}
	}
	// Tables that are joined one to one can each be the root.
	for _, role := range target.Roles {
		if !role.Required || role.Scan.Table.Storage != root.Storage {
			continue
		}
		if turned := target.rootedAt(role.Scan); turned != nil {
			c, why := s.cover(turned, sources)
			if why == nil {
				return c, nil
			}
			if refusal == nil {
				refusal = why
			}
		}
	}
	if refusal == nil {
		refusal = &Refusal{Reason: "it aggregates " + root.Name.Name + ", not " + target.Root.Table.Name.Name}
	}
	return nil, refusal
}

func (s *Summary) cover(target *Star, sources *query.Sources) (*Cover, *Refusal) {
	c := &Cover{Summary: s, ID: sources.Next(), target: target, sources: sources}
	c.pairRoles()
	for _, step := range []func() *Refusal{c.checkViewJoins, c.applyTargetJoins, c.applyFilter} {
		if refusal := step(); refusal != nil {
			return nil, refusal
		}
	}
	return c, nil
}

// State returns the stored column for a state of the target, or nil.
func (c *Cover) State(state State) *query.Column {
	if state.Func == query.AggCount && state.Arg != nil && !c.target.Nullable(state.Arg) {
		state.Arg = nil
	}
	for i, stored := range c.Summary.States {
		if stored.Func != state.Func || (stored.Arg == nil) != (state.Arg == nil) {
			continue
		}
		if state.Arg == nil || state.Arg.Type().Equal(stored.Arg.Type()) && c.same(state.Arg, stored.Arg) {
			return c.Summary.Column(c.ID, len(c.Summary.Keys)+i)
		}
	}
	return nil
}

// Distinct returns the column of kept values for an expression of the target, or nil.
func (c *Cover) Distinct(e query.Expr) *query.Column {
	i := c.find(c.Summary.Distinct, e)
	if i < 0 {
		return nil
	}
	if !slices.Contains(c.distinct, i) {
		c.distinct = append(c.distinct, i)
	}
	return c.Summary.Column(c.ID, len(c.Summary.Keys)+len(c.Summary.States)+i)
}

// Relation returns the FROM and WHERE that yield the covering groups. Call it after the other methods.
func (c *Cover) Relation(live bool) (query.Relation, query.Expr) {
	from := c.read(Need{Live: live || c.live, Distinct: c.distinct})
	for _, join := range c.joins {
		from = &query.Join{Left: from, Right: join.scan, Outer: join.outer, On: join.on}
	}
	return from, query.And(c.filter...)
}

// Reads returns what Relation reads: positions in Summary.Tables, and the dimensions that are joined back.
func (c *Cover) Reads() (tables []int, dimensions []*query.Scan) {
	tables = []int{0}
	for _, i := range c.distinct {
		tables = append(tables, 1+i)
	}
	for _, join := range c.joins {
		dimensions = append(dimensions, join.scan)
	}
	return tables, dimensions
}

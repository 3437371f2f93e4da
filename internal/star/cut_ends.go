package star

// A range that cuts through buckets at its ends reads the whole buckets from the view, and only the ends from detail.
//
//	view:   SELECT DATE(at) AS day, shop, SUM(x) FROM sales GROUP BY day, shop
//	before: SELECT shop, SUM(x) FROM sales WHERE at >= '2024-01-10 15:00' GROUP BY shop
//	after:  SELECT shop, SUM(sum_x) FROM (
//	          SELECT * FROM view WHERE day >= '2024-01-11'
//	          UNION ALL
//	          SELECT DATE(at), shop, SUM(x) FROM sales WHERE at >= '2024-01-10 15:00' AND at < '2024-01-11' GROUP BY 1, 2
//	        ) GROUP BY shop
//
// An end is the view's own definition over fewer rows, so all that holds of the view's groups holds of its groups.

import (
	"github.com/starfold/starfold/internal/bucket"
	"github.com/starfold/starfold/internal/query"
)

// Ends is the part of a Cover that is read from detail.
type Ends struct {
	*bucket.Split
	Of query.Expr // what is bucketed, over the view's sources
}

// cutEnds applies conditions that have no one value in each group, if they are bounds on something bucketed.
func (c *Cover) cutEnds(conditions []query.Expr) bool {
	if !c.target.MayReadDetail {
		return false
	}
	buckets := c.Summary.timeBuckets()
	for i := range buckets {
		b := &buckets[i]
		if split := b.Split(conditions, c.target.Filter, c.subject(b)); split != nil && (c.ends == nil || split.Share < c.ends.Share) {
			c.ends = &Ends{Split: split, Of: b.Of}
		}
	}
	return c.ends != nil
}

// Ends returns what Relation reads from detail, or nil.
func (c *Cover) Ends() *Ends { return c.ends }

// read returns the rows of the view, or those that it would have if it held only the range.
func (c *Cover) read(need Need) query.Relation {
	s := c.Summary
	if c.ends == nil {
		return s.Read(c.ID, need, c.sources)
	}
	union := &query.SetOp{Kind: query.Union, All: true}
	for _, block := range s.readBlocks(need, c.sources) {
		block.Where = moved(c.ends.Whole, map[query.SourceID]query.SourceID{storedID: block.From.(*query.Scan).ID})
		union.Inputs = append(union.Inputs, block)
	}
	for _, end := range c.ends.Ends {
		within := end.Holds(c.ends.Of)
		union.Inputs = append(union.Inputs, s.detailStates(within, c.sources))
		for _, i := range need.Distinct {
			union.Inputs = append(union.Inputs, s.detailValues(i, within, c.sources))
		}
	}
	if len(union.Inputs) == 1 {
		return &query.Derived{ID: c.ID, Alias: s.Name.Name, Query: union.Inputs[0]}
	}
	return &query.Derived{ID: c.ID, Alias: s.Name.Name, Query: union}
}

func (s *Summary) detailStates(within query.Expr, sources *query.Sources) *query.Select {
	block, ids := s.detailKeys(within, sources)
	for i, state := range s.States {
		out := &block.Outputs[len(s.Keys)+i]
		measure := &query.Aggregate{Func: state.Func, T: out.Expr.Type()}
		if state.Arg != nil {
			measure.Args = []query.Expr{moved(state.Arg, ids)}
		}
		out.Expr = measure
	}
	return block
}

func (s *Summary) detailValues(distinct int, within query.Expr, sources *query.Sources) *query.Select {
	block, ids := s.detailKeys(within, sources)
	value := query.Bytewise(moved(s.Distinct[distinct], ids))
	block.Outputs[len(s.Keys)+len(s.States)+distinct].Expr = value
	block.GroupBy = append(block.GroupBy, value)
	return block
}

// detailKeys is readKeys for the detail rows that pass a condition. It also maps the view's sources to the block's.
func (s *Summary) detailKeys(within query.Expr, sources *query.Sources) (*query.Select, map[query.SourceID]query.SourceID) {
	root := *s.Star.Root
	root.ID = sources.Next()
	ids := map[query.SourceID]query.SourceID{s.Star.Root.ID: root.ID}
	placed := Star{Root: &root}
	for _, role := range s.Star.Roles {
		next := role.placed(sources.Next(), ids)
		next.Required = role.Required
		placed.Roles = append(placed.Roles, next)
	}
	block, _ := s.readKeys(0, sources)
	block.From, _ = placed.Relation()
	block.Where, block.Grouped = moved(query.And(within, query.And(s.Star.Filter...)), ids), true
	for i, key := range s.Keys {
		block.Outputs[i].Expr = query.Bytewise(moved(key, ids))
		block.GroupBy = append(block.GroupBy, block.Outputs[i].Expr)
	}
	return block, ids
}

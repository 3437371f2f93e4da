package star

// Any deterministic expression of group keys has one value in each group.
//
//	view:   SELECT day, SUM(x) FROM sales GROUP BY day
//	before: SELECT YEAR(day), SUM(x) FROM sales WHERE MONTH(day) = 2 GROUP BY 1
//	after:  SELECT YEAR(day), SUM(sum_x) FROM view WHERE MONTH(day) = 2 GROUP BY 1

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
)

// Express translates an expression of the target that has one value, to the byte, in each group. It joins back to a
// dimension where that needs it. The result has e's type.
func (c *Cover) Express(e query.Expr) (query.Expr, *Refusal) {
	if refusal := c.checkSteady(e); refusal != nil {
		return nil, refusal
	}
	if key := c.key(e); key != nil {
		return key, nil
	}
	c.tooCoarse = nil
	translated, missing := c.compute(e)
	if translated == nil {
		return nil, c.notGrouped(e, missing)
	}
	return translated, nil
}

// checkSteady refuses what can vary among the rows of a group whatever its keys are.
func (c *Cover) checkSteady(e query.Expr) (refusal *Refusal) {
	query.Walk(e, func(part query.Expr) bool {
		sub, isSubquery := part.(*query.Subquery)
		if varies(part) || isSubquery && sub.Contains(varies) {
			refusal = &Refusal{Reason: "an expression is not deterministic", Expr: part, cover: c}
		}
		return refusal == nil
	})
	return refusal
}

func (c *Cover) key(e query.Expr) query.Expr {
	for i, key := range c.Summary.Keys {
		if c.same(e, key) && fits(key.Type(), e.Type()) {
			return query.Cast(c.Summary.Column(c.ID, i), e.Type())
		}
	}
	return c.pinned(e)
}

// fits reports whether a twin of type from can be read as type to in every group, even one that a join will drop.
func fits(from, to query.Type) bool { return from.Equal(to) || keepsEquality(from, to) }

// operand translates a part of a larger expression, or returns the part of it that is missing.
func (c *Cover) operand(e query.Expr) (translated, missing query.Expr) {
	if !hidesDigits(e) {
		if key := c.key(e); key != nil {
			return key, nil
		}
	}
	return c.compute(e)
}

// compute translates an expression that is no key itself.
func (c *Cover) compute(e query.Expr) (translated, missing query.Expr) {
	joined := len(c.joins)
	if translated, missing = c.fromParts(e); translated != nil {
		return translated, nil
	}
	c.joins = c.joins[:joined]
	if translated = c.rollTime(e); translated != nil {
		return translated, nil
	}
	if coarser := ByDay(e); coarser != nil {
		if translated, _ = c.fromParts(coarser); translated != nil {
			return translated, nil
		}
		c.joins = c.joins[:joined]
	}
	return nil, missing
}

func (c *Cover) fromParts(e query.Expr) (translated, missing query.Expr) {
	switch e := e.(type) {
	case *query.Literal:
		return e, nil
	case *query.Column:
		return c.fetch(e)
	case *query.Subquery:
		return c.correlate(e)
	case *query.Call:
		if e.Func == query.FuncIsNull && c.target.isFilled(e.Args[0]) {
			return &query.Literal{Value: query.Value{Text: "0"}, T: e.T}, nil
		}
		args := slices.Clone(query.Children(e))
		for i, arg := range args {
			if args[i], missing = c.operand(arg); args[i] == nil {
				return nil, missing
			}
		}
		return query.WithChildren(e, args), nil
	}
	return nil, e
}

func (c *Cover) fetch(column *query.Column) (translated, missing query.Expr) {
	source := c.target.Scan(column.Source)
	if source == nil {
		return column, nil
	}
	if twin := c.targetTwin(column); twin != nil && fits(twin.Type(), column.T) {
		if translated, _ := c.operand(twin); translated != nil {
			return query.Cast(translated, column.T), nil
		}
	}
	if scan := c.joinBack(source); scan != nil {
		return scan.Column(column.Index), nil
	}
	return nil, column
}

func (c *Cover) notGrouped(e, missing query.Expr) *Refusal {
	if missing.Type().Kind == query.KindTimestamp {
		for _, key := range c.Summary.Keys {
			buckets := reads(key, func(column *query.Column) bool { return c.same(missing, column) })
			if zone := zoneOf(key); buckets && zone != zoneOf(e) {
				return &Refusal{
					Reason:   "it serves only the time zone " + zone + ", and the session's is " + zoneOf(e),
					Expr:     e,
					obstacle: otherZone, cover: c,
				}
			}
		}
	}
	reason := "it does not group by what the query needs"
	if c.tooCoarse != nil && reads(c.tooCoarse.Expr, func(column *query.Column) bool { return query.Equal(column, missing) }) {
		reason = c.tooCoarse.Reason
	}
	return &Refusal{Reason: reason, Expr: missing, obstacle: missingKey, cover: c, whole: e}
}

// zoneOf returns the time zone in which e reads TIMESTAMP columns.
func zoneOf(e query.Expr) string {
	zone := query.UTC
	query.Walk(e, func(e query.Expr) bool {
		if call, ok := e.(*query.Call); ok && call.Func == query.FuncFromUTC {
			if name, ok := call.Args[1].(*query.Literal); ok {
				zone = name.Text
			}
		}
		return true
	})
	return zone
}

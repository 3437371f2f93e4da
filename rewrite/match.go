package rewrite

// A block is answered by grouping a view's partial rows again.
//
//	view:   SELECT month, city, SUM(x) FROM sales JOIN store USING (store_id) GROUP BY month, city
//	before: SELECT city, SUM(x) FROM sales JOIN store USING (store_id) WHERE month > 6 GROUP BY city
//	after:  SELECT city, SUM(sum_x) FROM view WHERE month > 6 GROUP BY city HAVING SUM(row_count) > 0
//
// HAVING, ORDER BY and LIMIT stay where they are, so they apply to the block's groups and not to the view's.

import (
	"slices"

	"github.com/samber/lo"

	"github.com/starfold/starfold/aggregates"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/star"
)

// match is a block translated to one view.
type match struct {
	view   *star.View
	cover  *star.Cover
	target *star.Star
	// carried holds the tables that are joined to the target and are no dimensions of it.
	carried *star.Chain
	// original is the block as written, and block its translation, still without FROM and WHERE.
	original, block *query.Select
	// live says that the block reads keys in a way that a dead group's would spoil.
	live bool
	cost int64

	refusal *star.Refusal
	err     error
}

func matchView(block *query.Select, target *star.Star, rest *star.Chain, view *star.View, sources *query.Sources) (*match, *star.Refusal, error) {
	if !view.Definition.Valid {
		return nil, &star.Refusal{Reason: "it is invalid", Remedy: "REFRESH MATERIALIZED VIEW " + view.Name.Name}, nil
	}
	cover, refusal := view.Cover(target, sources)
	if refusal != nil {
		return nil, refusal, nil
	}
	carried, refusal := cover.Carry(rest)
	if refusal != nil {
		return nil, refusal, nil
	}
	m := &match{view: view, cover: cover, target: target, carried: carried, original: block}
	if m.translate(); m.refusal != nil || m.err != nil {
		return nil, m.refusal, m.err
	}
	return m, nil, nil
}

func (m *match) carries() bool { return len(m.carried.Inner)+len(m.carried.Optional) > 0 }

func (m *match) translate() {
	keys := lo.Map(m.original.GroupBy, func(key query.Expr, _ int) query.Expr { return m.express(key) })
	if m.refusal != nil {
		return
	}
	clauses := *m.original
	clauses.Where, clauses.GroupBy = nil, nil
	m.block = clauses.Map(func(e query.Expr) query.Expr { return m.overGroups(e, keys) })
	m.block.GroupBy = keys
	// Without GROUP BY there is one row even when no group is live.
	if len(keys) > 0 && m.refusal == nil && m.err == nil {
		var isLive query.Expr
		isLive, m.err = aggregates.IsLive(m.cover.State(star.State{Func: query.AggCount}))
		m.block.Having = query.And(isLive, m.block.Having)
	}
}

// overGroups translates an expression that is worked out after grouping. keys are the translated GROUP BY.
func (m *match) overGroups(e query.Expr, keys []query.Expr) query.Expr {
	return query.Rewrite(e, func(e query.Expr) query.Expr {
		if i := query.IndexOf(m.original.GroupBy, e); i >= 0 {
			return keys[i]
		}
		switch e := e.(type) {
		case *query.Aggregate:
			return m.measure(e)
		case *query.Call:
			return m.insideExtreme(e)
		case *query.Column:
			// It has one value among the block's live groups, but a dead one may hold the value that it had before.
			m.live = m.live || star.ColumnOf(m.original.From)(e)
			return m.express(e)
		case *query.Subquery:
			return m.subquery(e, keys)
		}
		return nil
	})
}

// subquery translates a sub-select that is worked out after grouping. The aggregate functions in it are its own.
func (m *match) subquery(sub *query.Subquery, keys []query.Expr) query.Expr {
	own := star.ColumnOf(m.original.From)
	if !slices.ContainsFunc(query.OuterColumns(sub.Query), own) {
		return nil
	}
	inner := query.Substitute(query.WithChildren(sub, nil), func(e query.Expr) query.Expr {
		if column, ok := e.(*query.Column); ok && own(column) || query.IndexOf(m.original.GroupBy, e) >= 0 {
			return m.overGroups(e, keys)
		}
		return nil
	})
	return query.WithChildren(inner, lo.Map(sub.Left, func(e query.Expr, _ int) query.Expr { return m.overGroups(e, keys) }))
}

// express translates an expression of the view's keys. After a refusal its result is not to be used.
func (m *match) express(e query.Expr) query.Expr {
	translated, refusal := m.cover.Express(e)
	if refusal != nil {
		m.refuse(refusal)
		return e
	}
	return translated
}

func (m *match) refuse(refusal *star.Refusal) {
	if m.refusal == nil {
		m.refusal = refusal
	}
}

// finish returns the whole block. A group that merges several spellings shows any one of them, which must not be that
// of a dead group: so either the block groups by bytes, or dead groups are dropped first.
func (m *match) finish(s *speller) *query.Select {
	block := *m.block
	block.From, block.Where = m.relation(m.live)
	mixesSpellings := func(key query.Expr) bool { return key.Type().IsCollated() && !s.isApart(key, block.From) }
	if !m.live && slices.ContainsFunc(block.GroupBy, mixesSpellings) {
		block.From, block.Where = m.relation(true)
	}
	return s.groupByBytes(&block)
}

func (m *match) relation(live bool) (query.Relation, query.Expr) {
	from, where := m.cover.Relation(live)
	return m.carried.After(from), where
}

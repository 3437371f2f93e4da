package rewrite

// Each branch of a UNION ALL is aggregated on its own, so each can have its own view.
//
//	before: SELECT day, SUM(x) FROM (SELECT day, x FROM sales UNION ALL SELECT day, x FROM refunds) AS u GROUP BY day
//	after:  SELECT day, SUM(s) FROM (SELECT day, SUM(x) AS s FROM sales GROUP BY day
//	          UNION ALL SELECT day, SUM(x) FROM refunds GROUP BY day) AS u GROUP BY day

import (
	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/star"
)

// unionAll returns the query of a derived table that is a UNION ALL, or nil.
func unionAll(item query.Relation) *query.SetOp {
	if derived, ok := item.(*query.Derived); ok {
		if set, ok := derived.Query.(*query.SetOp); ok && set.Kind == query.Union && set.All {
			return set
		}
	}
	return nil
}

// answerUnion returns nil unless a view answers for some branch of chain.Inner[at]. It changes chain.
func (r *routing) answerUnion(block *query.Select, chain *star.Chain, at int) *query.Select {
	union := chain.Inner[at].(*query.Derived)
	p, conditions := newPartial(r.sources.Next(), union, chain.Conditions)
	rows := &query.Derived{ID: p.id, Alias: union.Alias}
	chain.Inner[at], chain.Conditions = rows, conditions
	for i, side := range chain.Optional {
		chain.Optional[i].On = lo.Map(side.On, func(e query.Expr, _ int) query.Expr { return p.overRows(e) })
	}
	merged := p.merging(block, chain)
	if p.failed {
		return nil
	}
	var branches []*query.Select
	for _, input := range unionAll(union).Inputs {
		branch := &query.Derived{ID: r.sources.Next(), Alias: union.Alias, Query: star.AsStored(input)}
		for _, block := range p.blocks() {
			branches = append(branches, overBranch(block, union.ID, branch))
		}
	}
	if rows.Query = r.answerAll(branches); rows.Query == nil {
		return nil
	}
	return merged
}

// overBranch returns block reading one branch in place of the whole union.
func overBranch(block *query.Select, union query.SourceID, branch *query.Derived) *query.Select {
	clauses := *block
	clauses.From = nil
	moved := clauses.Substitute(func(e query.Expr) query.Expr {
		if column, ok := e.(*query.Column); ok && column.Source == union {
			return branch.Column(column.Index)
		}
		return nil
	})
	moved.From = branch
	return moved
}

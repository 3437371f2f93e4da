package rewrite

// Facts on the optional side of a LEFT JOIN are aggregated before it. An unmatched row still counts once.
//
//	before: SELECT city, COUNT(*), SUM(x) FROM store LEFT JOIN sales ON id = store_id GROUP BY city
//	after:  SELECT city, SUM(COALESCE(n, 1)), SUM(s) FROM store LEFT JOIN
//	          (SELECT store_id, COUNT(*) AS n, SUM(x) AS s FROM sales GROUP BY store_id) AS p ON id = store_id GROUP BY city

import (
	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/star"
)

// answerOptional returns nil unless a view answers for chain.Optional[at]. It changes chain.
func (r *routing) answerOptional(block *query.Select, chain *star.Chain, at int) *query.Select {
	chain.Nest(at)
	side := chain.Optional[at]
	p, on := newPartial(r.sources.Next(), side.From, side.On)
	p.optional = true
	overRows := func(e query.Expr, _ int) query.Expr { return p.overRows(e) }
	rows := &query.Derived{ID: p.id}
	chain.Optional[at] = star.Optional{From: rows, On: on}
	for i := at + 1; i < len(chain.Optional); i++ {
		chain.Optional[i].On = lo.Map(chain.Optional[i].On, overRows)
	}
	chain.Conditions = lo.Map(chain.Conditions, overRows)
	merged := p.merging(block, chain)
	if p.failed {
		return nil
	}
	if rows.Query = r.answerAll(p.blocks()); rows.Query == nil {
		return nil
	}
	return merged
}

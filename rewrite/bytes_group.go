package rewrite

// A column none of whose spellings are equal under its collation is grouped and counted by its bytes. If the collation
// also sorts them as their bytes do, it is ordered by its bytes.
//
//	spellings: 'ASIA', 'EUROPE'
//	before:    SELECT region, COUNT(*) FROM ... GROUP BY region ORDER BY region
//	after:     SELECT region, COUNT(*) FROM ... GROUP BY region COLLATE utf8mb4_0900_bin ORDER BY region COLLATE utf8mb4_0900_bin

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
)

func (s *speller) groupByBytes(block *query.Select) *query.Select {
	// A ROLLUP's rows come in the order of its keys, which must keep their collation for that.
	if block.Rollup {
		return block
	}
	var plain []query.Expr
	for _, key := range block.GroupBy {
		if s.isApart(key, block.From) {
			plain = append(plain, key)
		}
	}
	if len(plain) == 0 {
		return block
	}
	// The other clauses read the key under its collation still.
	grouped := block.Map(func(e query.Expr) query.Expr {
		return query.Rewrite(e, func(e query.Expr) query.Expr {
			if query.IndexOf(plain, e) >= 0 {
				return query.Cast(query.Bytewise(e), e.Type())
			}
			if _, ok := e.(*query.Aggregate); ok || query.IndexOf(block.GroupBy, e) >= 0 {
				return e
			}
			return nil
		})
	})
	grouped.Where = block.Where
	for i, key := range block.GroupBy {
		if query.IndexOf(plain, key) >= 0 {
			grouped.GroupBy[i] = s.bytewise("group", key)
		}
	}
	return grouped
}

func (s *speller) countByBytes(block *query.Select) *query.Select {
	if !block.Grouped {
		return block
	}
	return block.Map(func(e query.Expr) query.Expr {
		return query.Rewrite(e, func(e query.Expr) query.Expr {
			count, ok := e.(*query.Aggregate)
			if !ok || count.Func != query.AggCount || !count.Distinct {
				return nil
			}
			args := slices.Clone(count.Args)
			for i, arg := range args {
				if s.isApart(arg, block.From) {
					args[i] = s.bytewise("count", arg)
				}
			}
			return query.WithChildren(count, args)
		})
	})
}

func (s *speller) isApart(e query.Expr, from query.Relation) bool {
	known := s.of(e, from)
	return known != nil && known.apart
}

func (s *speller) orderByBytes(block *query.Select) *query.Select {
	// The sort keys of a DISTINCT must stay among its outputs.
	if block.Distinct {
		return block
	}
	ordered := *block
	ordered.OrderBy = slices.Clone(block.OrderBy)
	for i, order := range block.OrderBy {
		column := withoutCollation(order.Expr)
		if !column.Type().Equal(order.Expr.Type()) {
			continue
		}
		if known := s.of(column, block.From); known != nil && known.ordered {
			ordered.OrderBy[i].Expr = s.bytewise("order", column)
		}
	}
	return &ordered
}

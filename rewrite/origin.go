package rewrite

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
)

// originsOf returns stored columns, any one of which has every value that column has in the rows that count. For a
// view's key the first is the dimension's column, which changes least often. That one may lack the values of dead
// groups, which cancel out whichever way a condition takes them.
func originsOf(column *query.Column, from query.Relation) []query.Origin {
	for _, item := range itemsOf(from) {
		switch item := item.(type) {
		case *query.Scan:
			if item.ID != column.Source {
				continue
			}
			own := query.Origin{Table: item.Table, Column: column.Index}
			if origin := item.Table.Columns[column.Index].Origin; origin != nil {
				return []query.Origin{*origin, own}
			}
			return []query.Origin{own}
		case *query.Derived:
			if item.ID == column.Source {
				return derivedOrigins(item.Query, column.Index)
			}
		}
	}
	return nil
}

// derivedOrigins returns the origins that all branches of q share for its column at index.
func derivedOrigins(q query.Query, index int) []query.Origin {
	var shared []query.Origin
	for _, block := range branchesOf(q) {
		value := withoutCollation(block.Outputs[index].Expr)
		if literal, ok := value.(*query.Literal); ok && literal.Null {
			continue
		}
		column, ok := value.(*query.Column)
		if !ok {
			return nil
		}
		origins := originsOf(column, block.From)
		if shared != nil {
			origins = slices.DeleteFunc(origins, func(origin query.Origin) bool { return !slices.Contains(shared, origin) })
		}
		if shared = origins; len(shared) == 0 {
			return nil
		}
	}
	return shared
}

// withoutCollation strips the casts that change nothing but a collation.
func withoutCollation(e query.Expr) query.Expr {
	call, ok := e.(*query.Call)
	if !ok || call.Func != query.FuncCast || call.T.Kind != query.KindString {
		return e
	}
	t := call.Args[0].Type()
	if t.Collation = call.T.Collation; !t.Equal(call.T) {
		return e
	}
	return withoutCollation(call.Args[0])
}

// branchesOf returns the blocks whose rows make up q's.
func branchesOf(q query.Query) []*query.Select {
	var blocks []*query.Select
	switch q := q.(type) {
	case *query.Select:
		blocks = append(blocks, q)
	case *query.SetOp:
		for _, input := range q.Inputs {
			blocks = append(blocks, branchesOf(input)...)
		}
	}
	return blocks
}

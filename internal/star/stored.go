package star

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
)

// IsStrict reports whether e is NULL when all its columns are. It errs toward false.
func IsStrict(e query.Expr) bool { return turnsNull(e, func(*query.Column) bool { return true }) }

// KeepsInStore reports whether a stored copy of e, an expression over from, can stand for it inside any other.
// A quotient's cannot: it hands on more digits than it stores, even out of a derived table.
func KeepsInStore(e query.Expr, from query.Relation) bool {
	if e.Type().Kind != query.KindDecimal {
		return true
	}
	return !mayHideDigits(e) && !reads(e, func(column *query.Column) bool { return passesDigits(from, column) })
}

func passesDigits(from query.Relation, column *query.Column) bool {
	switch from := from.(type) {
	case *query.Join:
		return passesDigits(from.Left, column) || passesDigits(from.Right, column)
	case *query.Derived:
		block, ok := from.Query.(*query.Select)
		return ok && from.ID == column.Source && !block.Grouped && !KeepsInStore(block.Outputs[column.Index].Expr, block.From)
	}
	return false
}

// AsStored returns a branch of a set operation so that its columns have no hidden digits when it is read on its own.
func AsStored(branch query.Query) query.Query {
	block, ok := branch.(*query.Select)
	if !ok || block.Grouped || block.Distinct {
		return branch
	}
	stored := *block
	stored.Outputs = slices.Clone(block.Outputs)
	for i, out := range block.Outputs {
		if !KeepsInStore(out.Expr, block.From) {
			stored.Outputs[i].Expr = &query.Call{Func: query.FuncCast, Args: []query.Expr{out.Expr}, T: out.Expr.Type()}
		}
	}
	return &stored
}

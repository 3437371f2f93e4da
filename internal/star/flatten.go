package star

// A derived table, a CTE or a plain view that only joins, filters and computes is merged into the block that reads it.
//
//	before: SELECT y, SUM(x) FROM (SELECT YEAR(day) AS y, x FROM sales WHERE qty > 1) AS d GROUP BY y
//	after:  SELECT YEAR(day), SUM(x) FROM sales WHERE qty > 1 GROUP BY YEAR(day)
//
// On the optional side of a LEFT JOIN its WHERE joins the ON, and its columns must be NULL for an unmatched row.
//
//	before: SELECT tag ... FROM sales LEFT JOIN (SELECT id, 'big' AS tag FROM store WHERE area > 9) AS d ON id = store_id
//	after:  SELECT IF(id IS NULL, NULL, 'big') ... FROM sales LEFT JOIN store ON id = store_id AND area > 9

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
)

// largestOutput is the most nodes that a merged column may have. Each level of nesting can double them.
const largestOutput = 2000

// Flatten merges into block all the derived tables that it can, to any depth. It drops their ORDER BY, so block must
// not pass their order on.
func Flatten(block *query.Select) *query.Select {
	f := flattening{block: block}
	from, filter := f.relation(block.From, false)
	if f.merged == nil {
		return block
	}
	flat := *block
	flat.From, flat.Where = from, query.And(filter, block.Where)
	return flat.Substitute(func(e query.Expr) query.Expr {
		if column, ok := e.(*query.Column); ok && f.merged[column.Source] != nil {
			return f.merged[column.Source][column.Index]
		}
		return nil
	})
}

type flattening struct {
	block  *query.Select
	merged map[query.SourceID][]query.Expr // what the columns of each merged table have become
}

// relation returns from with its derived tables merged, and the condition that its rows have yet to meet.
func (f *flattening) relation(from query.Relation, optional bool) (query.Relation, query.Expr) {
	switch from := from.(type) {
	case *query.Join:
		join := *from
		var left, right query.Expr
		join.Left, left = f.relation(from.Left, optional)
		join.Right, right = f.relation(from.Right, optional || from.Outer)
		if !from.Outer {
			return &join, query.And(left, right)
		}
		join.On = query.And(from.On, right)
		return &join, left
	case *query.Derived:
		inner, ok := from.Query.(*query.Select)
		if !ok || from.Lateral || !IsRowByRow(inner) {
			break
		}
		inner = Flatten(inner)
		if columns := f.columns(from.ID, inner, optional); columns != nil {
			if f.merged == nil {
				f.merged = map[query.SourceID][]query.Expr{}
			}
			f.merged[from.ID] = columns
			return inner.From, inner.Where
		}
	}
	return from, nil
}

// IsRowByRow reports whether each row of block depends on one row of its FROM alone.
func IsRowByRow(block *query.Select) bool {
	return block.From != nil && !block.Grouped && !block.Distinct && block.Having == nil && block.Limit == nil &&
		!block.HasWindow() && isRepeatable(block.Where) &&
		!slices.ContainsFunc(block.Outputs, func(out query.Output) bool { return !isRepeatable(out.Expr) })
}

// isRepeatable reports whether e, which may be nil, has the same value for a row wherever it is worked out.
func isRepeatable(e query.Expr) bool {
	repeatable := true
	query.Walk(e, func(e query.Expr) bool {
		switch e := e.(type) {
		case *query.Column, *query.Literal:
		case *query.Call:
			repeatable = repeatable && !varies(e)
		case *query.Subquery:
			repeatable = repeatable && !e.Contains(varies)
		default:
			repeatable = false
		}
		return repeatable
	})
	return repeatable
}

// columns returns the expressions that stand for the columns of the derived table id, or nil if it cannot be merged.
func (f *flattening) columns(id query.SourceID, inner *query.Select, optional bool) []query.Expr {
	// DuckDB takes neither a sub-select nor an enclosing query's column in the ON of an outer join.
	if optional && (query.HasSubquery(inner.Where) || len(query.OuterColumns(inner)) > 0) {
		return nil
	}
	columns := make([]query.Expr, len(inner.Outputs))
	for i, out := range inner.Outputs {
		columns[i] = out.Expr
	}
	// A sub-select among the columns makes MySQL store the table, which cuts off the hidden digits of them all.
	if slices.ContainsFunc(columns, query.HasSubquery) && slices.ContainsFunc(columns, mayHideDigits) {
		return nil
	}
	for _, column := range f.block.ColumnsRead() {
		if column.Source != id {
			continue
		}
		e := inner.Outputs[column.Index].Expr
		if isHuge(e) || query.HasSubquery(e) && (optional || isJoinedOn(f.block.From, column)) {
			return nil
		}
		if optional {
			if columns[column.Index] = nullIfUnmatched(e, inner.From); columns[column.Index] == nil {
				return nil
			}
		}
	}
	return columns
}

func mayHideDigits(e query.Expr) bool {
	return hidesDigits(e) || e.Type().Kind == query.KindDecimal && query.HasSubquery(e)
}

func isHuge(e query.Expr) bool {
	nodes := 0
	query.Walk(e, func(query.Expr) bool {
		nodes++
		return nodes <= largestOutput
	})
	return nodes > largestOutput
}

func isJoinedOn(from query.Relation, column *query.Column) bool {
	return slices.ContainsFunc((&query.Select{From: from}).ColumnsRead(), func(c *query.Column) bool { return query.Equal(c, column) })
}

// nullIfUnmatched returns e so that it is NULL where an outer join has found no row of from, or nil if nothing tells.
func nullIfUnmatched(e query.Expr, from query.Relation) query.Expr {
	if IsStrict(e) {
		return e
	}
	witness := neverNull(from)
	if witness == nil {
		return nil
	}
	return query.WhenNull(witness, query.Null(e.Type()), e)
}

// neverNull returns a column that has a value in every row of from, or nil.
func neverNull(from query.Relation) *query.Column {
	switch from := from.(type) {
	case *query.Scan:
		if i := slices.IndexFunc(from.Table.Columns, func(c query.TableColumn) bool { return c.NotNull }); i >= 0 {
			return from.Column(i)
		}
	case *query.Join:
		if column := neverNull(from.Left); column != nil || from.Outer {
			return column
		}
		return neverNull(from.Right)
	}
	return nil
}

// varies reports whether e itself, whatever its operands, can differ from one call to the next.
func varies(e query.Expr) bool {
	call, ok := e.(*query.Call)
	return ok && !query.IsDeterministic(&query.Call{Func: call.Func, T: call.T})
}

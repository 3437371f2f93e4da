package query

import (
	"strconv"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/starfold/starfold/internal/sqlerr"
)

// valuesQuery binds VALUES ROW(...), ... as a UNION ALL of its rows.
func (b *binder) valuesQuery(node *ast.SelectStmt, outer *scope) Query {
	outer = b.with(node.With, outer)
	rows := make([]Query, len(node.Lists))
	for i, list := range node.Lists {
		if len(list.Values) == 0 {
			raiseCode(sqlerr.EmptyValuesRow, "Each row of a VALUES clause must have at least one column, unless when used as "+
				"source in an INSERT statement.")
		}
		if len(list.Values) != len(node.Lists[0].Values) {
			raiseCode(sqlerr.ValueCount, "Column count doesn't match value count at row %d", i+1)
		}
		row := &Select{}
		for column, value := range b.exprs(list.Values, &scope{outer: outer, clause: fieldList}) {
			row.Outputs = append(row.Outputs, Output{Label: "column_" + strconv.Itoa(column), Expr: value})
		}
		rows[i] = row
	}
	q := rows[0]
	if len(rows) > 1 {
		b.unifyColumns(rows)
		q = &SetOp{Kind: Union, All: true, Inputs: rows}
	}
	return b.ordered(q, node.OrderBy, node.Limit, outer)
}

// Limited returns q with a limit of count rows, unless it has a limit of its own.
func Limited(q Query, count uint64, sources *Sources) Query {
	s, ok := q.(*Select)
	if !ok {
		s = newBinder(Env{Sources: sources}).selectAll(q)
	}
	limited := *s
	if limited.Limit == nil {
		limited.Limit = &Limit{Count: count}
	}
	return &limited
}

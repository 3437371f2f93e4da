package query

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// exprPrefix makes a statement of an expression.
const exprPrefix = "DO "

func parseExpr(sql string) ast.ExprNode {
	exprs := parseMySQL(exprPrefix + sql).(*ast.DoStmt).Exprs
	if len(exprs) != 1 {
		raise(syntaxErrorNear(sql, 1))
	}
	return exprs[0]
}

func parseQuery(sql string) ast.StmtNode {
	node := parseMySQL(sql)
	switch node.(type) {
	case *ast.SelectStmt, *ast.SetOprStmt:
	default:
		raise(syntaxErrorNear(sql, 1))
	}
	return node
}

// BindRowExpr binds a MySQL expression over one row of scan, which is nil for a constant.
func BindRowExpr(sql string, scan *Scan, env Env) (_ Expr, err error) {
	defer catch(&err)
	return newBinder(env).rowExpr(sql, scan), nil
}

func (b *binder) rowExpr(sql string, scan *Scan) Expr {
	s := &scope{clause: fieldList}
	if scan != nil {
		s.names = b.scanSource(scan, scan.Table.Name.Name).names()
	}
	return b.expr(parseExpr(sql), s)
}

// RowExprColumns returns the names of the columns that a stored row expression reads, as written, repeats included.
func RowExprColumns(sql string) (names []string, err error) {
	defer catch(&err)
	for _, t := range columnTokens(sql) {
		names = append(names, t.name())
	}
	return names, nil
}

// RenameInRowExpr returns a stored row expression with the column from called to.
func RenameInRowExpr(sql, from, to string) (_ string, err error) {
	defer catch(&err)
	for _, t := range slices.Backward(columnTokens(sql)) {
		if strings.EqualFold(t.name(), from) {
			sql = sql[:t.start] + quoteName(to) + sql[t.end:]
		}
	}
	return sql, nil
}

// columnTokens returns the last part of each column's name in an expression, in order.
func columnTokens(sql string) []token {
	var tokens []token
	parseExpr(sql).Accept(syntaxVisitor(func(node ast.Node) {
		if column, ok := node.(*ast.ColumnNameExpr); ok {
			c := newCursor(sql, column.OriginTextPosition()-len(exprPrefix))
			last := c.take()
			for c.accept(".") {
				last = c.take()
			}
			tokens = append(tokens, last)
		}
	}))
	slices.SortFunc(tokens, func(a, b token) int { return a.start - b.start })
	return tokens
}

// syntaxVisitor is called for every node of a syntax tree.
type syntaxVisitor func(ast.Node)

func (v syntaxVisitor) Enter(node ast.Node) (ast.Node, bool) {
	v(node)
	return node, false
}

func (syntaxVisitor) Leave(node ast.Node) (ast.Node, bool) { return node, true }

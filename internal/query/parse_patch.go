package query

import (
	"math"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// patches carries two pieces of MySQL's syntax through a parser that lacks them: a derived table's column list, and
// GROUP BY ROLLUP (...). Each is overwritten with a name of the same length, so that offsets hold, and is put back in
// the syntax tree.
type patches struct {
	original, sql string
	tables        map[string]listedTable // by the name that stands in
}

type listedTable struct {
	alias   string
	columns []string
}

// The names that stand in are characters for private use.
const (
	rollupStandIn     = "\uE000"
	firstTableStandIn = '\uE001'
	mostPatches       = 1000
)

// mend patches the syntax at which the parser stopped, if it is one of the two.
func (p *patches) mend(near string) bool {
	for c := newCursor(p.sql, 0); c.kind != tokenEnd && len(p.tables) < mostPatches; c.take() {
		ahead := c
		if ahead.accept("group", "by") && ahead.sees("rollup", "(") {
			p.overwrite(ahead.start, ahead.end, rollupStandIn)
			return true
		}
		if ahead = c; !ahead.accept(")") {
			continue
		}
		ahead.accept("as")
		if alias := ahead.take(); alias.isName() && ahead.is("(") && strings.HasPrefix(p.sql[ahead.start:], near) &&
			(len(near) >= longestNear || len(p.sql)-ahead.start == len(near)) {
			standIn := string(firstTableStandIn + rune(len(p.tables)))
			if p.tables == nil {
				p.tables = map[string]listedTable{}
			}
			p.tables[standIn] = listedTable{alias: alias.name(), columns: ahead.identifiers()}
			p.overwrite(alias.start, ahead.start, standIn)
			return true
		}
	}
	return false
}

// longestNear is the length at which the parser cuts off the text that follows an error.
const longestNear = 2048

func (p *patches) overwrite(start, end int, name string) {
	p.sql = p.sql[:start] + name + strings.Repeat(" ", end-start-len(name)) + p.sql[end:]
}

func (p *patches) restore(root ast.Node) {
	if p.sql == p.original {
		return
	}
	root.Accept(syntaxVisitor(func(node ast.Node) {
		switch node := node.(type) {
		case *ast.SelectField:
			p.restoreText(node)
		case *ast.CreateViewStmt:
			p.restoreText(node.Select)
		case *ast.GroupByClause:
			restoreRollup(node)
		case *ast.TableSource:
			if table, ok := p.tables[node.AsName.O]; ok {
				node.AsName = ast.NewCIStr(table.alias)
				for _, column := range table.columns {
					node.ColumnNames = append(node.ColumnNames, ast.NewCIStr(column))
				}
			}
		}
	}))
}

func (p *patches) restoreText(node ast.Node) {
	text := node.OriginalText()
	start := strings.Index(p.sql, text)
	if start < 0 || text == "" {
		return
	}
	// The parser trims the blanks of a patch that ends the text.
	end := len(p.sql) - len(strings.TrimLeft(p.sql[start+len(text):], " "))
	node.SetText(nil, strings.TrimRight(p.original[start:end], " "))
}

func restoreRollup(node *ast.GroupByClause) {
	call, ok := node.Items[0].Expr.(*ast.FuncCallExpr)
	if !ok || call.FnName.O != rollupStandIn {
		return
	}
	if len(node.Items) > 1 || node.Rollup || len(call.Args) == 0 {
		raise(syntaxErrorNear("ROLLUP", 1))
	}
	node.Items, node.Rollup = nil, true
	for _, key := range call.Args {
		if position, ok := unsignedConstant(key); ok {
			key = &ast.PositionExpr{N: int(min(position, math.MaxInt32))}
		}
		node.Items = append(node.Items, &ast.ByItem{Expr: key, NullOrder: true})
	}
}

package query

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// intervalMark keeps the parser from reading d - INTERVAL (n - 1) DAY as a call of the function INTERVAL. It is a
// unary plus, which does nothing, under a comment by which it is found again.
const intervalMark = "/*\uE000*/+"

// markIntervals marks each INTERVAL whose count starts with a parenthesis. The function has two operands or more.
func markIntervals(sql string) string {
	type group struct {
		start             int
		isCount, isSelect bool
	}
	var open []group
	var counts []int
	afterInterval := false
	for c := newCursor(sql, 0); c.kind != tokenEnd; afterInterval = c.take().is("interval") {
		switch last := len(open) - 1; {
		case c.is("("):
			open = append(open, group{c.start, afterInterval, c.sees("(", "select") || c.sees("(", "with")})
		case last < 0:
		case c.is(",") && !open[last].isSelect:
			open[last].isCount = false
		case c.is(")"):
			if open[last].isCount {
				counts = append(counts, open[last].start)
			}
			open = open[:last]
		}
	}
	if counts == nil {
		return sql
	}
	slices.Sort(counts)
	var marked strings.Builder
	copied := 0
	for _, start := range counts {
		marked.WriteString(sql[copied:start] + intervalMark)
		copied = start
	}
	return marked.String() + sql[copied:]
}

func unmarked(text string) string { return strings.ReplaceAll(text, intervalMark, "") }

// unmarkIntervals takes the marks out of the texts and the offsets of marked's syntax tree.
func unmarkIntervals(root ast.Node, marked string) {
	var marks []int
	at := 0
	for piece := range strings.SplitSeq(marked, intervalMark) {
		marks, at = append(marks, at+len(piece)), at+len(piece)+len(intervalMark)
	}
	written := func(offset int) int {
		before, _ := slices.BinarySearch(marks, offset)
		return offset - before*len(intervalMark)
	}
	root.Accept(syntaxVisitor(func(node ast.Node) {
		if text := node.OriginalText(); strings.Contains(text, intervalMark) {
			node.SetText(nil, unmarked(text))
		}
		node.SetOriginTextPosition(written(node.OriginTextPosition()))
		if field, ok := node.(*ast.SelectField); ok {
			field.Offset = written(field.Offset)
		}
	}))
}

package query

import (
	"cmp"
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// DefaultConcatLimit is MySQL's default group_concat_max_len.
const DefaultConcatLimit = 1024

// Concatenation is the parts of a GROUP_CONCAT. Its Aggregate holds them all as operands, so that passes over the tree
// need know nothing of them: the text, the separator, the limit, and then each key followed by the word for its role.
type Concatenation struct {
	// Text is what a row adds. A row for which it is NULL is skipped.
	Text      Expr
	Separator string
	Limit     int64 // in bytes
	// Unique is what DISTINCT compares.
	Unique []Expr
	Order  []ConcatKey
}

// ConcatKey is one item of a GROUP_CONCAT's ORDER BY.
type ConcatKey struct {
	Expr Expr
	Desc bool
}

const (
	roleUnique     = "DISTINCT"
	roleAscending  = "ASC"
	roleDescending = "DESC"
)

// ConcatenationOf takes a GROUP_CONCAT apart.
func ConcatenationOf(a *Aggregate) Concatenation {
	c := Concatenation{Text: a.Args[0]}
	c.Separator, _ = ConstantText(a.Args[1])
	c.Limit, _ = ConstantInt(a.Args[2])
	for pair := range slices.Chunk(a.Args[3:], 2) {
		if role := keywordOperand(pair[1]); role == roleUnique {
			c.Unique = append(c.Unique, pair[0])
		} else {
			c.Order = append(c.Order, ConcatKey{Expr: pair[0], Desc: role == roleDescending})
		}
	}
	return c
}

// groupConcat makes a GROUP_CONCAT of its operands: the values, the separator, and the keys of its ORDER BY.
func (b *binder) groupConcat(node *ast.AggregateFuncExpr, operands []Expr) Expr {
	const longestVarchar = 512
	values, limit := operands[:len(node.Args)-1], cmp.Or(b.env.ConcatLimit, DefaultConcatLimit)
	text := asString(values[0])
	if values[0].Type().Kind == KindNull {
		text = asBytes(values[0])
	}
	if len(values) > 1 {
		text = applyFunc("concat", values...)
	}
	a := &Aggregate{Func: AggGroupConcat, Distinct: node.Distinct, T: stringLike(text.Type(), int(limit))}
	if limit > longestVarchar {
		a.T.Size = 4
	}
	a.Args = []Expr{text, Text(constantText(node.Args[len(values)])), Int(limit)}
	if node.Distinct {
		for _, value := range values {
			a.Args = append(a.Args, value, Text(roleUnique))
		}
	}
	if node.Order == nil {
		return a
	}
	for i, item := range node.Order.Items {
		role := roleAscending
		if item.Desc {
			role = roleDescending
		}
		a.Args = append(a.Args, nullAsBlank(operands[len(node.Args)+i]), Text(role))
	}
	return a
}

// concatKey binds an item of the ORDER BY, in which a number counts the function's own operands.
func (b *binder) concatKey(node ast.ExprNode, values []Expr, s *scope) Expr {
	position, ok := node.(*ast.PositionExpr)
	if !ok {
		return b.expr(node, s)
	}
	if position.N < 1 || position.N > len(values) {
		raiseUnknownColumn(Int(int64(position.N)).Text, orderClause)
	}
	return values[position.N-1]
}

// nullAsBlank makes NULL sort as 0 or as the empty string, which it does in MySQL's GROUP_CONCAT and nowhere else.
func nullAsBlank(key Expr) Expr {
	switch t := key.Type(); {
	case t.IsNumeric() || t.Kind == KindTime:
		return applyFunc(FuncCoalesce, AsNumber(key), Int(0))
	case t.Kind == KindString || t.Kind == KindBytes:
		return &Call{Func: FuncCoalesce, Args: []Expr{key, &Literal{T: stringLike(t, 0)}}, T: t}
	}
	return key
}

func formatConcatenation(a *Aggregate) string {
	c := ConcatenationOf(a)
	text := Format(c.Text)
	if a.Distinct {
		text = "DISTINCT " + formatOperands(c.Unique)
	}
	before := " ORDER BY "
	for _, key := range c.Order {
		if text, before = text+before+Format(key.Expr), ", "; key.Desc {
			text += " DESC"
		}
	}
	if c.Separator != "," {
		text += " SEPARATOR " + mysqlQuoted(c.Separator)
	}
	return "GROUP_CONCAT(" + text + ")"
}

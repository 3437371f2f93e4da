package duck

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/starfold/starfold/internal/query"
)

func comparisonTranslations() map[string]translation {
	infix := func(operator string, key func(string, query.Type) string) translation {
		return translation{condition: func(p *Printer, c *query.Call) string {
			sides := p.comparands(c.Args)
			return key(sides[0], c.Args[0].Type()) + " " + operator + " " + key(sides[1], c.Args[0].Type())
		}}
	}
	return map[string]translation{
		query.FuncEqual:        infix("=", EqualityKey),
		query.FuncNotEqual:     infix("<>", EqualityKey),
		query.FuncNullSafe:     infix("IS NOT DISTINCT FROM", EqualityKey),
		query.FuncLess:         infix("<", SortKey),
		query.FuncLessEqual:    infix("<=", SortKey),
		query.FuncGreater:      infix(">", SortKey),
		query.FuncGreaterEqual: infix(">=", SortKey),
		query.FuncIn:           {condition: printInList},
		"like":                 {condition: printLike},
		"greatest":             choice(allOperands, printExtreme),
		"least":                choice(allOperands, printExtreme),
	}
}

// comparands prints the operands of a comparison. A constant that fits takes the type of a decimal on the left, so
// that DuckDB casts no column.
func (p *Printer) comparands(exprs []query.Expr) []string {
	if exprs[0].Type().Kind != query.KindDecimal {
		return printEach(exprs, p.bareComparand)
	}
	left := p.exact(exprs[0])
	return append([]string{left.sql}, printEach(exprs[1:], func(e query.Expr) string {
		n := p.exact(e)
		if _, constant := e.(*query.Literal); constant && left.storage != "" && n.whole <= left.whole && n.scale <= left.scale {
			return n.in(left.storage)
		}
		return n.sql
	})...)
}

func (p *Printer) bareComparand(e query.Expr) string {
	if l, ok := e.(*query.Literal); ok && l.Null {
		return "NULL"
	}
	return p.comparand(e)
}

// longestKeyedList is the most constants that get a sort key each. Binding one costs as much as computing hundreds.
const longestKeyedList = 100

// longestScannedList is the most strings that are faster to scan than to hash.
const longestScannedList = 32

func printInList(p *Printer, c *query.Call) string {
	t, items := c.Args[0].Type(), p.comparands(c.Args)
	value, items := EqualityKey(items[0], t), items[1:]
	if t.IsCollated() && len(items) > longestKeyedList && !slices.ContainsFunc(c.Args[1:], isVariable) {
		return fill("$1 IN (SELECT $2 FROM unnest([$3]) AS list(item))", value, EqualityKey("item", t), strings.Join(items, ", "))
	}
	for i, item := range items {
		items[i] = EqualityKey(item, t)
	}
	if t.Kind == query.KindString && len(items) > 1 && len(items) <= longestScannedList && !slices.ContainsFunc(c.Args[1:], isVariableOrNull) {
		// Unlike IN, this runs once for each entry of a column's dictionary.
		return "list_contains([" + strings.Join(items, ", ") + "], " + value + ")"
	}
	return value + " IN (" + strings.Join(items, ", ") + ")"
}

func isVariable(e query.Expr) bool {
	_, constant := e.(*query.Literal)
	return !constant
}

func isVariableOrNull(e query.Expr) bool {
	l, constant := e.(*query.Literal)
	return !constant || l.Null
}

func printLike(p *Printer, c *query.Call) string {
	text, collation := p.characters(c.Args[0]), c.Args[0].Type().Collation
	if c.Args[0].Type().Kind == query.KindBytes {
		collation = query.ByteCollation
	}
	inGo := func(text string) string {
		return fill("mysql_like($1, $2, $3, $4) = '1'", text, p.characters(c.Args[1]), p.Value(c.Args[2]), String(string(collation)))
	}
	pattern, constant := query.ConstantText(c.Args[1])
	escape, _ := query.ConstantText(c.Args[2])
	switch {
	case constant && collation.Weights() == query.WeighBytes:
		return text + likeClause(pattern, escape, func(s string) string { return s })
	case constant && collation.IgnoresCase() && utf8.RuneCountInString(pattern) == len(pattern):
		return shareOne(text, func(text string) string {
			return fill("CASE WHEN "+isASCII+" THEN lower($1)$2 ELSE $3 END", text, likeClause(pattern, escape, strings.ToLower), inGo(text))
		})
	}
	return inGo(text)
}

// likeClause prints a pattern with no ESCAPE unless it needs one, as DuckDB optimises only those without.
func likeClause(pattern, escape string, fold func(string) string) string {
	var escaped strings.Builder
	chars := strings.Split(pattern, "")
	for i := 0; i < len(chars); i++ {
		literal := chars[i] == escape && i+1 < len(chars)
		if literal {
			i++
		}
		if literal || chars[i] == `\` {
			escaped.WriteString(`\`)
		}
		escaped.WriteString(fold(chars[i]))
	}
	if strings.Contains(escaped.String(), `\`) {
		return " LIKE " + String(escaped.String()) + ` ESCAPE '\'`
	}
	return " LIKE " + String(escaped.String())
}

// printExtreme gives NULL if any operand is, where DuckDB skips them.
func printExtreme(_ *Printer, c *query.Call, values []string) string {
	return share(values, func(names []string) string {
		format, items := "$1($2)", slices.Clone(names)
		if c.T.IsCollated() {
			format = "struct_extract($1($2), 'text')"
			for i, name := range names {
				// Of equal strings, MySQL's GREATEST keeps the last and its LEAST the first.
				items[i] = fill("{weight: $1, place: $2, text: $3}", SortKey(name, c.T), query.Int(int64(i)).Text, name)
			}
		}
		return "CASE WHEN " + strings.Join(names, " IS NOT NULL AND ") + " IS NOT NULL THEN " +
			fill(format, c.Func, strings.Join(items, ", ")) + " END"
	})
}

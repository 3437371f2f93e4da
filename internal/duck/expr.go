package duck

import (
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// translation prints a scalar function, whose type rule has the same name in package query. One field is enough.
type translation struct {
	// value gives the call's StorageType, or for an integer any integer type.
	value func(*Printer, *query.Call) string
	// condition gives a BOOLEAN.
	condition func(*Printer, *query.Call) string
	// exact is used in place of value when the result is an integer or a decimal.
	exact func(*Printer, *query.Call) number
}

var translations = map[string]translation{}

// The table is filled here, once, because translations call Value.
func init() {
	for _, family := range []map[string]translation{
		logicTranslations(), comparisonTranslations(), arithmeticTranslations(), mathTranslations(),
		stringTranslations(), dateTranslations(), castTranslations(),
		realTranslations(), editTranslations(), searchTranslations(), encodingTranslations(), regexpTranslations(),
	} {
		maps.Copy(translations, family)
	}
}

// template translates a call by putting its operands, once each, into a format.
func template(format string) translation {
	return translation{value: func(p *Printer, c *query.Call) string { return fill(format, p.operands(c.Args)...) }}
}

// fill replaces $1 to $9 with pieces of SQL.
func fill(format string, pieces ...string) string {
	pairs := make([]string, 0, 2*len(pieces))
	for i, piece := range pieces {
		pairs = append(pairs, fmt.Sprintf("$%d", i+1), piece)
	}
	return strings.NewReplacer(pairs...).Replace(format)
}

func (p *Printer) known(e query.Expr) string {
	if p.computed == nil {
		return ""
	}
	return p.computed(e)
}

// Value prints an expression, aggregate functions included, as a value of its type. It needs no parentheses.
func (p *Printer) Value(e query.Expr) string {
	if sql := p.known(e); sql != "" {
		return sql
	}
	if t := e.Type(); t.IsExact() {
		return p.rounded(e, t.Scale).as(t)
	}
	return p.plain(e)
}

// plain prints e by the translation that is not for exact numbers.
func (p *Printer) plain(e query.Expr) string {
	switch e := e.(type) {
	case *query.Column:
		return Alias(e.Source) + "." + ColumnName(e.Index)
	case *query.Literal:
		return p.constant(e)
	case *query.Aggregate:
		return whenEmpty(e.Func, p.aggregateValue(e))
	case *query.Window:
		return p.window(e)
	case *query.Subquery:
		if e.Kind == query.SubqueryScalar {
			return "(" + p.subquery(e) + ")"
		}
		return castSQL(p.subquery(e), StorageType(e.T))
	case *query.Call:
		switch how := translations[e.Func]; {
		case how.condition != nil:
			return castSQL(how.condition(p, e), StorageType(e.T))
		case how.value != nil && e.T.Kind == query.KindInt:
			return castSQL(how.value(p, e), StorageType(e.T))
		case how.value != nil:
			return how.value(p, e)
		}
		return p.fail(sqlerr.Unsupported("%s here", strings.ToUpper(e.Func)))
	}
	return p.fail(sqlerr.Unsupported("the expression %T", e))
}

// Condition prints an expression as a BOOLEAN. A nil one is true. It needs no parentheses.
func (p *Printer) Condition(e query.Expr) string {
	if e == nil {
		return "true"
	}
	if p.known(e) == "" {
		switch e := e.(type) {
		case *query.Call:
			if how := translations[e.Func]; how.condition != nil {
				return "(" + how.condition(p, e) + ")"
			}
		case *query.Subquery:
			if e.Kind != query.SubqueryScalar {
				return "(" + p.subquery(e) + ")"
			}
		}
	}
	return "(" + p.comparand(query.AsNumber(e)) + " <> 0)"
}

func (p *Printer) operands(exprs []query.Expr) []string { return printEach(exprs, p.Value) }

func printEach(exprs []query.Expr, print func(query.Expr) string) []string {
	printed := make([]string, len(exprs))
	for i, e := range exprs {
		printed[i] = print(e)
	}
	return printed
}

func castSQL(sql, storage string) string { return "CAST(" + sql + " AS " + storage + ")" }

// longestRepeat is the most SQL that share prints more than once.
const longestRepeat = 250

// share lets body use each value many times. Short values are repeated, which runs fastest. Others are bound to a
// lambda's parameter, so that nesting cannot make the text grow exponentially, and RAND() is drawn once.
func share(values []string, body func(names []string) string) string {
	if !slices.ContainsFunc(values, func(sql string) bool {
		return len(sql) > longestRepeat || strings.Contains(sql, "random()") || strings.Contains(sql, "SELECT ")
	}) {
		return body(values)
	}
	// Equal expressions must print alike, for GROUP BY, so the parameter is named after what it holds.
	hash := fnv.New32a()
	hash.Write([]byte(strings.Join(values, ",")))
	parameter := fmt.Sprintf("v%x", hash.Sum32())
	fields, names := make([]string, len(values)), make([]string, len(values))
	for i, sql := range values {
		fields[i], names[i] = fmt.Sprintf("f%d: %s", i, sql), fmt.Sprintf("(%s['f%d'])", parameter, i)
	}
	return fmt.Sprintf("(list_transform([{%s}], lambda %s: %s)[1])", strings.Join(fields, ", "), parameter, body(names))
}

// fillShared is fill for a format that uses a piece more than once.
func fillShared(format string, pieces ...string) string {
	return share(pieces, func(names []string) string { return fill(format, names...) })
}

func shareOne(sql string, body func(name string) string) string {
	return share([]string{sql}, func(names []string) string { return body(names[0]) })
}

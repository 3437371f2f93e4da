package duck

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/starfold/starfold/internal/query"
)

func searchTranslations() map[string]translation {
	return map[string]translation{
		"locate": {value: printLocate},
		"find_in_set": {value: func(p *Printer, c *query.Call) string {
			return callGo("mysql_find_in_set", p.characters(c.Args[0]), p.characters(c.Args[1]),
				String(string(collationOf(c.Args[0]))), flag(countsBytes(c.Args[0].Type())))
		}},
		"strcmp": {value: func(p *Printer, c *query.Call) string {
			t := c.Args[0].Type()
			return fillShared("CASE WHEN $1 < $2 THEN -1 WHEN $1 > $2 THEN 1 WHEN $1 = $2 THEN 0 END",
				SortKey(p.Value(c.Args[0]), t), SortKey(p.Value(c.Args[1]), t))
		}},
		"field":    {value: printField},
		"interval": {value: printIntervalSearch},
	}
}

// collationOf is the collation under which what Printer.characters prints for e compares.
func collationOf(e query.Expr) query.Collation {
	if e.Type().Kind == query.KindBytes {
		return query.ByteCollation
	}
	return e.Type().Collation
}

func printLocate(p *Printer, c *query.Call) string {
	text, collation := p.characters(c.Args[1]), collationOf(c.Args[1])
	inGo := func(text string) string {
		return castSQL(callGo("mysql_locate", p.characters(c.Args[0]), text, p.charCount(c.Args[2]),
			String(string(collation)), flag(countsBytes(c.Args[1].Type()))), "BIGINT")
	}
	wanted, constant := query.ConstantText(c.Args[0])
	start, _ := query.ConstantInt(c.Args[2])
	switch {
	case !constant || start != 1:
	case collation.Weights() == query.WeighBytes:
		return fill("strpos($1, $2)", text, String(wanted))
	case collation.IgnoresCase() && !strings.ContainsFunc(wanted, func(r rune) bool { return r < ' ' || r > '~' }):
		return shareOne(text, func(text string) string {
			return fill("CASE WHEN "+isASCII+" THEN strpos(lower($1), $2) ELSE $3 END", text, String(strings.ToLower(wanted)), inGo(text))
		})
	}
	return inGo(text)
}

func locate(args []string) string {
	start, _ := strconv.Atoi(args[2])
	return strconv.Itoa(query.Collation(args[3]).Locate(args[0], args[1], start, isSet(args[4])))
}

func findInSet(args []string) string {
	return strconv.Itoa(query.Collation(args[2]).FindInSet(args[0], args[1], isSet(args[3])))
}

func printField(p *Printer, c *query.Call) string {
	t, values := c.Args[0].Type(), p.comparands(c.Args)
	return shareOne(EqualityKey(values[0], t), func(wanted string) string {
		var sql strings.Builder
		for i, item := range values[1:] {
			fmt.Fprintf(&sql, " WHEN %s = %s THEN %d", wanted, EqualityKey(item, t), i+1)
		}
		return "CASE" + sql.String() + " ELSE 0 END"
	})
}

func printIntervalSearch(p *Printer, c *query.Call) string {
	values := p.comparands(c.Args)
	return shareOne(values[0], func(value string) string {
		var sql strings.Builder
		for i, bound := range values[1:] {
			fmt.Fprintf(&sql, " WHEN %s < %s THEN %d", value, bound, i)
		}
		return fmt.Sprintf("CASE WHEN %s IS NULL THEN -1%s ELSE %d END", value, sql.String(), len(values)-1)
	})
}

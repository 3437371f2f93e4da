package duck

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/starfold/starfold/internal/query"
)

func (p *Printer) groupConcat(a *query.Aggregate) string {
	c := query.ConcatenationOf(a)
	text, separator := p.characters(c.Text), p.characters(query.Text(c.Separator))
	if a.T.Kind == query.KindBytes {
		separator = p.characters(query.Hex(c.Separator))
	}
	var sql string
	switch {
	case a.Distinct:
		sql = p.distinctTexts(c, text, separator)
	case len(c.Order) > 0:
		sql = fill("string_agg($1, $2 ORDER BY $3)", text, separator, p.orderKey(c.Order))
	default:
		sql = fill("string_agg($1, $2)", text, separator)
	}
	sql = callGo("mysql_cut", sql, fmt.Sprint(c.Limit), flag(countsBytes(a.T)))
	if a.T.Kind == query.KindBytes {
		return "unhex(mysql_narrow(" + sql + "))"
	}
	return sql
}

// orderKey prints a BLOB that sorts as keys do.
func (p *Printer) orderKey(keys []query.ConcatKey) string {
	parts := make([]string, len(keys))
	for i, key := range keys {
		direction := "'ASC NULLS FIRST'"
		if key.Desc {
			direction = "'DESC NULLS LAST'"
		}
		parts[i] = SortKey(p.Value(key.Expr), key.Expr.Type()) + ", " + direction
	}
	return "create_sort_key(" + strings.Join(parts, ", ") + ")"
}

// distinctTexts has DuckDB drop exact repeats and sort, and leaves to Go the repeats that differ in spelling or in
// their place in the order. With no ORDER BY, MySQL gives the values in their own order.
func (p *Printer) distinctTexts(c query.Concatenation, text, separator string) string {
	unique := make([]query.ConcatKey, len(c.Unique))
	for i, value := range c.Unique {
		unique[i].Expr = value
	}
	identity := p.orderKey(unique)
	place := identity
	if len(c.Order) > 0 {
		place = p.orderKey(c.Order)
	}
	entries := fill("list_sort(list(DISTINCT {place: $1, identity: $2, text: $3}) FILTER (WHERE $3 IS NOT NULL))", place, identity, text)
	spelled := "list_transform(" + entries + ", lambda entry: hex(entry['identity']) || ':' || hex(entry['text']))"
	return callGo("mysql_join_distinct", "list_aggregate("+spelled+", 'string_agg', ',')", separator)
}

// joinDistinct takes a list of identity:text in hexadecimal, and a separator. It keeps each identity's first text.
func joinDistinct(args []string) (query.Value, error) {
	var texts []string
	seen := map[string]bool{}
	for entry := range strings.SplitSeq(args[0], ",") {
		identity, digits, _ := strings.Cut(entry, ":")
		if seen[identity] {
			continue
		}
		text, err := hex.DecodeString(digits)
		if err != nil {
			return query.Value{}, err
		}
		seen[identity], texts = true, append(texts, string(text))
	}
	return query.Value{Text: strings.Join(texts, args[1])}, nil
}

// cutText takes a text, the most bytes to keep, and whether each character counts as one. It splits no character.
func cutText(args []string) string {
	text := args[0]
	limit, _ := strconv.Atoi(args[1])
	if len(text) <= limit {
		return text
	}
	if isSet(args[2]) {
		chars := []rune(text)
		return string(chars[:min(limit, len(chars))])
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

package duck

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/starfold/starfold/internal/query"
)

func editTranslations() map[string]translation {
	pad := onCharacters(printPad)
	return map[string]translation{
		"concat_ws": onCharacters(func(p *Printer, c *query.Call, separator string) string {
			return "concat_ws(" + separator + ", " + strings.Join(printEach(c.Args[1:], p.characters), ", ") + ")"
		}),
		"replace": onCharacters(func(p *Printer, c *query.Call, text string) string {
			return fill("replace($1, $2, $3)", text, p.characters(c.Args[1]), p.characters(c.Args[2]))
		}),
		"substring_index": onCharacters(printSubstringIndex),
		"insert":          onCharacters(printSplice),
		"lpad":            pad,
		"rpad":            pad,
		"repeat":          onCharacters(printRepeat),
		// DuckDB's own keeps a letter and its accent together, and a CR before its LF.
		"reverse": onCharacters(func(_ *Printer, _ *query.Call, text string) string {
			return fill("list_aggregate(list_reverse(string_split($1, '')), 'string_agg', '')", text)
		}),
		"quote": template(`coalesce('''' || replace(replace(replace(replace($1, '\', '\\'), '''', '\'''), chr(0), '\0'), chr(26), '\Z') || '''', 'NULL')`),
		"elt":   {value: printElement},
	}
}

// countsBytes reports whether a string of type t has one byte for each character, in MySQL.
func countsBytes(t query.Type) bool {
	return t.Kind == query.KindBytes || t.Collation.Charset() == "latin1" || t.Collation.Charset() == "ascii"
}

// byteLength is the function that gives MySQL's length in bytes of what Printer.characters prints for a t.
func byteLength(t query.Type) string {
	if countsBytes(t) {
		return "length"
	}
	return "strlen"
}

func printSubstringIndex(p *Printer, c *query.Call, text string) string {
	delimiter, constant := query.ConstantText(c.Args[1])
	if count, ok := query.ConstantInt(c.Args[2]); ok && constant && len(delimiter) == 1 && (count == 1 || count == -1) {
		return fmt.Sprintf("(string_split(%s, %s)[%d])", text, String(delimiter), count)
	}
	return callGo("mysql_substring_index", text, p.characters(c.Args[1]), p.clamped(c.Args[2], -math.MaxInt32), flag(countsBytes(c.T)))
}

// substringIndex takes a text, a delimiter, a count, and whether to search from the end for a negative count.
// Delimiters that overlap make that differ from counting them off from the start.
func substringIndex(args []string) string {
	text, delimiter := args[0], args[1]
	count, _ := strconv.Atoi(args[2])
	switch {
	case delimiter == "" || count == 0:
		return ""
	case count < 0 && isSet(args[3]):
		end := len(text)
		for ; count < 0; count++ {
			if end = strings.LastIndex(text[:end], delimiter); end < 0 {
				return text
			}
		}
		return text[end+len(delimiter):]
	}
	parts := strings.Split(text, delimiter)
	if count < 0 {
		return strings.Join(parts[max(len(parts)+count, 0):], delimiter)
	}
	return strings.Join(parts[:min(count, len(parts))], delimiter)
}

// printSplice checks the position against the length in bytes, as MySQL does, so a piece can go just past the end of
// a string that has wide characters.
func printSplice(p *Printer, c *query.Call, text string) string {
	return fillShared("CASE WHEN $3 IS NULL OR $4 IS NULL THEN NULL WHEN $2 < 1 OR $2 > least("+byteLength(c.T)+"($1), length($1) + 1) THEN $1 "+
		`ELSE "left"($1, $2 - 1) || $4 || CASE WHEN $3 < 0 THEN '' ELSE substring($1, least(CAST($2 AS BIGINT) + $3, length($1) + 1)) END END`,
		text, p.charCount(c.Args[1]), p.clamped(c.Args[2], -1), p.characters(c.Args[3]))
}

func printPad(p *Printer, c *query.Call, text string) string {
	longest := query.LongestResult
	if !countsBytes(c.T) {
		longest /= 4
	}
	return fillShared(fmt.Sprintf(`CASE WHEN $2 < 0 OR $2 > %d OR $3 IS NULL THEN NULL WHEN $2 <= length($1) THEN "left"($1, $2) `+
		`WHEN $3 <> '' THEN %s($1, CAST($2 AS INTEGER), $3) WHEN $2 > length($1) THEN '' END`, longest, c.Func),
		text, p.clamped(c.Args[1], -1), p.characters(c.Args[2]))
}

func printRepeat(p *Printer, c *query.Call, text string) string {
	return fillShared(fmt.Sprintf("repeat($1, CASE WHEN %s($1) * $2 <= %d THEN $2 END)", byteLength(c.T), query.LongestResult),
		text, p.charCount(c.Args[1]))
}

func printElement(p *Printer, c *query.Call) string {
	return shareOne(p.Value(c.Args[0]), func(position string) string {
		var sql strings.Builder
		for i, item := range c.Args[1:] {
			fmt.Fprintf(&sql, " WHEN %s = %d THEN %s", position, i+1, p.Value(item))
		}
		return "CASE" + sql.String() + " END"
	})
}

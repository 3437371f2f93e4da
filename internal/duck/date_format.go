package duck

import (
	"regexp"
	"strings"

	"github.com/starfold/starfold/internal/query"
)

// strftimeFormat translates a DATE_FORMAT format, if DuckDB has all its specifiers.
func strftimeFormat(format string) (string, bool) {
	equivalents := map[rune]string{
		'a': "%a", 'b': "%b", 'c': "%-m", 'd': "%d", 'e': "%-d", 'f': "%f", 'H': "%H", 'h': "%I", 'I': "%I", 'i': "%M",
		'j': "%j", 'k': "%-H", 'l': "%-I", 'M': "%B", 'm': "%m", 'p': "%p", 'r': "%I:%M:%S %p", 'S': "%S", 's': "%S",
		'T': "%H:%M:%S", 'U': "%U", 'v': "%V", 'W': "%A", 'w': "%w", 'x': "%G", 'Y': "%Y", 'y': "%y", '%': "%%",
	}
	complete := format != ""
	native := query.ExpandFormat(format, func(r rune) string {
		complete = complete && equivalents[r] != ""
		return equivalents[r]
	}, func(r rune) string { return strings.ReplaceAll(string(r), "%", "%%") })
	return native, complete
}

func printDateFormat(p *Printer, c *query.Call) string {
	if format, ok := query.ConstantText(c.Args[1]); ok {
		if native, ok := strftimeFormat(format); ok {
			return "strftime(" + p.wholeDate(c.Args[0]) + ", " + String(native) + ")"
		}
	}
	return callInGo(c, []string{p.wholeDate(c.Args[0]), p.Value(c.Args[1])})
}

// strptimeFormat translates a STR_TO_DATE format that has a year, a month and a day, and only numbers, each once.
// DuckDB reads the text that matches the pattern as MySQL does: every field is in range, and only a separator can
// end one early.
func strptimeFormat(format string) (native, pattern string, ok bool) {
	fields := map[rune][2]string{
		'Y': {"%Y", `[1-9]\d{3}`}, 'm': {"%m", `\d\d`}, 'c': {"%m", `\d\d`}, 'd': {"%d", `\d\d`}, 'e': {"%d", `\d\d`},
		'H': {"%H", `(?:[01]\d|2[0-3])`}, 'i': {"%M", `[0-5]\d`}, 's': {"%S", `[0-5]\d`}, 'S': {"%S", `[0-5]\d`}, 'f': {"%f", `\d{6}`},
	}
	ok = true
	seen := map[string]bool{}
	format = strings.ReplaceAll(format, "%T", "%H:%i:%s")
	native = query.ExpandFormat(format, func(r rune) string {
		field := fields[r][0]
		ok, seen[field] = ok && field != "" && !seen[field], true
		return field
	}, func(r rune) string {
		ok = ok && strings.ContainsRune("-/.: T0123456789", r)
		return string(r)
	})
	pattern = query.ExpandFormat(format, func(r rune) string { return fields[r][1] }, func(r rune) string { return regexp.QuoteMeta(string(r)) })
	pattern = strings.NewReplacer(`\d\d-`, `\d\d?-`, `\d\d/`, `\d\d?/`).Replace(pattern)
	return native, pattern, ok && seen["%Y"] && seen["%m"] && seen["%d"]
}

func printStrToDate(p *Printer, c *query.Call) string {
	format, _ := query.ConstantText(c.Args[1])
	if week, ok := weekStartFormats()[format]; ok {
		return p.nativeOrGo(c, week)
	}
	native, pattern, ok := strptimeFormat(format)
	if !ok {
		return printInGo(p, c)
	}
	return p.nativeOrGo(c, "CASE WHEN regexp_full_match($1, "+String(pattern)+") THEN "+
		castSQL("try_strptime($1, "+String(native)+")", StorageType(c.T))+" END")
}

// weekStartFormats gives the SQL that reads the first day of a week from YEARWEEK's number and that day's name.
func weekStartFormats() map[string]string {
	start := func(day, inFirstWeek, daysIntoWeek string) string {
		known := "make_date(CAST($1[1:4] AS INTEGER), 1, " + inFirstWeek + ")"
		return `CASE WHEN regexp_full_match($1, '[1-8]\d{3}(0[1-9]|[1-4]\d|5[0-3]) ` + day + `') THEN ` +
			known + " + CAST(7 * CAST($1[5:6] AS INTEGER) - 7 - " + strings.ReplaceAll(daysIntoWeek, "$1", known) + " AS INTEGER) END"
	}
	return map[string]string{"%X%V %W": start("Sunday", "7", "dayofweek($1)"), "%x%v %W": start("Monday", "4", "(isodow($1) - 1)")}
}

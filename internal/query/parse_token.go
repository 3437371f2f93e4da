package query

import (
	"strconv"
	"strings"

	"github.com/starfold/starfold/internal/sqlerr"
)

// dialectVersion is the newest MySQL whose version comments are run.
const dialectVersion = 80499

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenWord
	tokenQuotedName
	tokenString
	tokenSymbol
	tokenComment
)

// token is sql[start:end]. A number is one or more words and symbols.
type token struct {
	kind       tokenKind
	text       string
	start, end int
}

// is reports whether t is the given keyword or symbol.
func (t token) is(text string) bool {
	return (t.kind == tokenWord || t.kind == tokenSymbol) && strings.EqualFold(t.text, text)
}

func (t token) isName() bool { return t.kind == tokenWord || t.kind == tokenQuotedName }

func (t token) name() string {
	if t.kind == tokenQuotedName {
		return strings.ReplaceAll(t.text[1:len(t.text)-1], "``", "`")
	}
	return t.text
}

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func quoteString(text string) string {
	return "'" + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), "'", "''") + "'"
}

func isSpaceByte(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func isWordByte(c byte) bool {
	return c >= 0x80 || c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func startsLineComment(text string) bool {
	return text[0] == '#' || strings.HasPrefix(text, "--") && (len(text) == 2 || text[2] <= ' ')
}

// scanToken returns the first token or comment at or after start. An unclosed quote or comment is a symbol.
func scanToken(sql string, start int) token {
	for start < len(sql) && isSpaceByte(sql[start]) {
		start++
	}
	rest := sql[start:]
	kind, size := tokenSymbol, 1
	switch {
	case rest == "":
		kind, size = tokenEnd, 0
	case isWordByte(rest[0]):
		for kind = tokenWord; size < len(rest) && isWordByte(rest[size]); {
			size++
		}
	case startsLineComment(rest):
		line, _, _ := strings.Cut(rest, "\n")
		kind, size = tokenComment, len(line)
	case strings.HasPrefix(rest, "/*"):
		size = len(rest)
		if body, _, closed := strings.Cut(rest[2:], "*/"); closed {
			kind, size = tokenComment, len(body)+len("/**/")
		}
	case rest[0] == '\'' || rest[0] == '"' || rest[0] == '`':
		kind, size = scanQuoted(rest)
	}
	return token{kind: kind, text: rest[:size], start: start, end: start + size}
}

func scanQuoted(text string) (tokenKind, int) {
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote != '`', text[i] == quote && i+1 < len(text) && text[i+1] == quote:
			i++
		case text[i] == quote && quote == '`':
			return tokenQuotedName, i + 1
		case text[i] == quote:
			return tokenString, i + 1
		}
	}
	return tokenSymbol, len(text)
}

// openVersionComments unwraps each /*! */ comment that MySQL would run, and blanks those that only the TiDB parser would.
func openVersionComments(sql string) string {
	if !strings.Contains(sql, "/*!") && !strings.Contains(sql, "/*T!") {
		return sql
	}
	text := []byte(sql)
	blank := func(start, end int) {
		for i := start; i < end; i++ {
			if text[i] != '\n' {
				text[i] = ' '
			}
		}
	}
	open := false
	for t := scanToken(sql, 0); t.kind != tokenEnd; t = scanToken(sql, t.end) {
		switch {
		case open && strings.HasPrefix(sql[t.start:], "*/"):
			open, t.end = false, t.start+2
		case t.kind != tokenComment:
			continue
		case strings.HasPrefix(t.text, "/*!"):
			body := t.text[3:]
			digits := len(body) - len(strings.TrimLeft(body, "0123456789"))
			if digits < 5 {
				digits = 0
			}
			if version, _ := strconv.Atoi(body[:digits]); version <= dialectVersion {
				open, t.end = true, t.start+3+digits
			}
		case !strings.HasPrefix(t.text, "/*T!"):
			continue
		}
		blank(t.start, t.end)
	}
	return string(text)
}

// cursor reads the tokens of a statement, without its comments. A copy is a bookmark.
type cursor struct {
	sql string
	token
	// previousEnd is where the last token taken ends.
	previousEnd int
}

func newCursor(sql string, start int) cursor {
	c := cursor{sql: sql, token: token{end: start}}
	c.take()
	return c
}

func (c *cursor) take() token {
	taken := c.token
	c.previousEnd = taken.end
	for c.token = scanToken(c.sql, c.end); c.kind == tokenComment; {
		c.token = scanToken(c.sql, c.end)
	}
	return taken
}

// accept takes all of the keywords or symbols, or none.
func (c *cursor) accept(words ...string) bool {
	ahead := *c
	for _, word := range words {
		if !ahead.is(word) {
			return false
		}
		ahead.take()
	}
	*c = ahead
	return true
}

func (c cursor) sees(words ...string) bool { return c.accept(words...) }

func (c *cursor) expect(words ...string) {
	if !c.accept(words...) {
		raise(c.syntaxError())
	}
}

func (c *cursor) identifier() string {
	if !c.isName() || c.name() == "" {
		raise(c.syntaxError())
	}
	return c.take().name()
}

// identifiers takes a list of names in parentheses.
func (c *cursor) identifiers() []string {
	c.expect("(")
	names := []string{c.identifier()}
	for c.accept(",") {
		names = append(names, c.identifier())
	}
	c.expect(")")
	return names
}

// expression takes tokens up to a comma or a closing parenthesis of the enclosing list, and returns their text.
func (c *cursor) expression() string {
	start := c.start
	for depth := 0; c.kind != tokenEnd && (depth > 0 || !c.is(",") && !c.is(")")); c.take() {
		if c.is("(") {
			depth++
		} else if c.is(")") {
			depth--
		}
	}
	return c.sql[start:max(start, c.previousEnd)]
}

// rest takes all that is left and returns its text, without closing comments and semicolons.
func (c *cursor) rest() string {
	start, end := c.start, c.start
	for c.kind != tokenEnd {
		if t := c.take(); !t.is(";") {
			end = t.end
		}
	}
	return c.sql[start:end]
}

func (c *cursor) expectEnd() {
	for c.is(";") {
		c.take()
	}
	if c.kind != tokenEnd {
		raise(c.syntaxError())
	}
}

func (c *cursor) syntaxError() error {
	return syntaxErrorNear(c.sql[c.start:], 1+strings.Count(c.sql[:c.start], "\n"))
}

func syntaxErrorNear(text string, line int) error {
	return sqlerr.New(sqlerr.Syntax, "You have an error in your SQL syntax near '%.80s' at line %d", unmarked(text), line)
}

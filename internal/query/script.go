package query

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/starfold/starfold/internal/sqlerr"
)

// Script splits a stream of MySQL text into statements, as the mysql client does.
type Script struct {
	in        *bufio.Reader
	delimiter string
	rest      string // what is unread of the current line
	line      int

	statement strings.Builder
	start     int  // the line on which the statement starts, or 0 before it has
	quote     byte // the open quote, or 0
	comment   bool // a /* comment is open
}

// NewScript reads statements from r.
func NewScript(r io.Reader) *Script { return &Script{in: bufio.NewReader(r), delimiter: ";"} }

// Next returns the next statement, without its delimiter, and the line on which it starts; io.EOF after the last.
// Comments before a statement are dropped, and those inside it are kept.
func (s *Script) Next() (sql string, line int, err error) {
	err = s.readStatement()
	if errors.Is(err, io.EOF) && s.start == 0 && s.comment {
		s.comment = false
		return "", s.line, sqlerr.New(sqlerr.Syntax, "The input ends inside a comment")
	}
	if err != nil && (!errors.Is(err, io.EOF) || s.start == 0) {
		return "", s.line, err
	}
	sql, line = s.takeStatement()
	return sql, line, nil
}

// IsComplete reports whether text ends in a delimiter, outside any quote or comment.
func IsComplete(text string) bool {
	s := NewScript(strings.NewReader(text))
	for s.readStatement() == nil {
		s.takeStatement()
	}
	return s.start == 0 && !s.comment
}

func (s *Script) takeStatement() (sql string, line int) {
	sql, line = strings.TrimRight(s.statement.String(), " \t\r\n"), s.start
	s.statement.Reset()
	s.start, s.quote, s.comment = 0, 0, false
	return sql, line
}

// readStatement reads up to the delimiter of the next statement that is not empty.
func (s *Script) readStatement() error {
	for {
		switch {
		case s.rest == "":
			if err := s.readLine(); err != nil {
				return err
			}
		case s.comment:
			body, _, closed := strings.Cut(s.rest, "*/")
			s.comment = !closed
			s.pass(len(body) + len("*/"))
		case s.quote != 0:
			s.passQuoted()
		case strings.HasPrefix(s.rest, s.delimiter):
			s.rest = s.rest[len(s.delimiter):]
			if s.start != 0 {
				return nil
			}
		default:
			s.passPlain()
		}
	}
}

func (s *Script) readLine() error {
	line, err := s.in.ReadString('\n')
	if err != nil && (line == "" || !errors.Is(err, io.EOF)) {
		return err
	}
	if s.line++; s.line == 1 {
		line = strings.TrimPrefix(line, "\ufeff")
	}
	if body, ok := strings.CutSuffix(line, "\r\n"); ok {
		line = body + "\n"
	}
	if first := scanToken(line, 0); s.start == 0 && !s.comment && first.is("delimiter") {
		words := strings.Fields(line[first.end:])
		if len(words) == 0 || strings.Trim(words[0], "'\"`") == "" {
			return sqlerr.New(sqlerr.Syntax, "DELIMITER must be followed by a delimiter")
		}
		s.delimiter, line = strings.Trim(words[0], "'\"`"), ""
	}
	s.rest = line
	return nil
}

// pass consumes up to n bytes, and keeps them if a statement has started.
func (s *Script) pass(n int) {
	n = min(n, len(s.rest))
	if s.start != 0 {
		s.statement.WriteString(s.rest[:n])
	}
	s.rest = s.rest[n:]
}

func (s *Script) passQuoted() {
	n := 0
	for ; n < len(s.rest) && s.quote != 0; n++ {
		if s.rest[n] == s.quote {
			s.quote = 0
		} else if s.rest[n] == '\\' && s.quote != '`' {
			n++
		}
	}
	s.pass(n)
}

func (s *Script) passPlain() {
	switch c := s.rest[0]; {
	case isSpaceByte(c):
		s.pass(1)
	case startsLineComment(s.rest):
		s.pass(len(s.rest))
	case strings.HasPrefix(s.rest, "/*") && !strings.HasPrefix(s.rest, "/*!"):
		s.comment = true
		s.pass(len("/*"))
	default:
		if s.start == 0 {
			s.start = s.line
		}
		if c == '\'' || c == '"' || c == '`' {
			s.quote = c
		}
		s.pass(1)
	}
}

package query

import (
	"io"

	"github.com/starfold/starfold/internal/sqlerr"
)

// Parsed is one statement, parsed and not yet bound.
type Parsed struct{}

// Effect is what a statement needs before it is bound.
type Effect uint8

// The effects of a statement.
const (
	Reads    Effect = iota // a snapshot: queries, SHOW, SET, DO, USE and EXPLAIN of a query
	Writes                 // the write lock: DML and EXPLAIN of any change
	Defines                // the write lock, in a transaction of its own: DDL and REFRESH
	Controls               // nothing: BEGIN, COMMIT and ROLLBACK
)

// Parse parses one statement.
func Parse(sql string) (*Parsed, error) { return nil, sqlerr.Unsupported("parsing") }

// Effect returns what the statement needs.
func (p *Parsed) Effect() Effect { return Reads }

// Bind resolves the statement's names and types.
func (p *Parsed) Bind(env Env) (Statement, error) { return nil, sqlerr.Unsupported("binding") }

// BindRowExpr binds a MySQL expression over one row of scan, which is nil for a constant.
func BindRowExpr(sql string, scan *Scan, env Env) (Expr, error) {
	return nil, sqlerr.Unsupported("binding")
}

// Script splits a stream of MySQL text into statements.
type Script struct{}

// NewScript reads statements from r.
func NewScript(r io.Reader) *Script { return &Script{} }

// Next returns the next statement, without its delimiter, and the line on which it starts; io.EOF after the last.
func (s *Script) Next() (sql string, line int, err error) { return "", 0, io.EOF }

// IsComplete reports whether text ends in a delimiter, outside any quote or comment.
func IsComplete(text string) bool { return false }

package starfold_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold"
)

// starfoldTarget runs a script on Starfold.
type starfoldTarget struct {
	t            *testing.T
	script, file string
	db           *starfold.DB
	sessions     map[string]*starfold.Session
}

func newStarfoldTarget(t *testing.T, script string) *starfoldTarget {
	s := &starfoldTarget{t: t, script: script, file: filepath.Join(t.TempDir(), "script.db")}
	s.open()
	t.Cleanup(func() { assert.NoError(t, s.db.Close()) })
	return s
}

func (s *starfoldTarget) open() {
	db, err := starfold.Open(s.file, starfold.Options{})
	require.NoError(s.t, err)
	s.db, s.sessions = db, map[string]*starfold.Session{}
}

func (s *starfoldTarget) reopen() {
	require.NoError(s.t, s.db.Close())
	s.open()
}

func (s *starfoldTarget) finish() {
	verifications, err := s.db.Verify(s.t.Context())
	require.NoError(s.t, err)
	for _, v := range verifications {
		assert.Zero(s.t, v.Differing, "%s: %s stores %v, but recomputing gives %v", s.script, v.Name, v.Stored, v.Recomputed)
	}
}

var queryPattern = regexp.MustCompile(`(?i)^\s*(\(|SELECT\b|WITH\b)`)

func (s *starfoldTarget) run(c *scriptCase, sql string) (outcome, error) {
	name := c.directives["session"]
	if s.sessions[name] == nil {
		s.sessions[name] = s.db.Session()
	}
	session := s.sessions[name]
	out, err := s.query(session, sql)
	if err == nil && queryPattern.MatchString(sql) {
		s.checkRoute(c, session, sql, out)
	}
	return out, err
}

func (s *starfoldTarget) query(session *starfold.Session, sql string) (outcome, error) {
	rows, err := session.Query(s.t.Context(), sql)
	if err != nil {
		return outcome{}, err
	}
	out := outcome{columns: rows.Columns(), affected: rows.Result().RowsAffected, warnings: session.Warnings()}
	for rows.Next() {
		out.rows = append(out.rows, slices.Clone(rows.Values()))
	}
	return out, rows.Err()
}

func (s *starfoldTarget) checkRoute(c *scriptCase, session *starfold.Session, sql string, out outcome) {
	if c.has("aggregate") || c.has("detail") {
		plan, err := s.queryWithRewrite(session, "force", "EXPLAIN "+sql)
		text := strings.Join(plan.printRows(false), "\n")
		switch view := c.directives["aggregate"]; {
		case c.has("detail") && err == nil:
			s.t.Errorf("%s:%d: answered from an aggregate:\n%s\n%s", s.script, c.line, sql, text)
		case c.has("aggregate") && err != nil:
			s.t.Errorf("%s:%d: not answered from an aggregate:\n%s\n%v", s.script, c.line, sql, err)
		case view != "" && !regexp.MustCompile(`Aggregate +(\w+\.)?`+regexp.QuoteMeta(view)+`\b`).MatchString(text):
			s.t.Errorf("%s:%d: not answered from %s:\n%s\n%s", s.script, c.line, view, sql, text)
		}
	}
	if c.has("aggregate") || c.has("same") {
		detail, err := s.queryWithRewrite(session, "off", sql)
		require.NoError(s.t, err, "%s:%d", s.script, c.line)
		unordered := c.has("sort") || !strings.Contains(strings.ToUpper(sql), "ORDER BY")
		assert.Equal(s.t, detail.printRows(unordered), out.printRows(unordered),
			"%s:%d: the rows differ with the rewriter off", s.script, c.line)
	}
}

func (s *starfoldTarget) queryWithRewrite(session *starfold.Session, mode, sql string) (outcome, error) {
	_, err := session.Exec(s.t.Context(), "SET @rewrite_before = @@starfold_rewrite, starfold_rewrite = '"+mode+"'")
	require.NoError(s.t, err)
	defer func() {
		_, err := session.Exec(s.t.Context(), "SET starfold_rewrite = @rewrite_before")
		require.NoError(s.t, err)
	}()
	return s.query(session, sql)
}

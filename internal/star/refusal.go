package star

import (
	"strings"
	"unicode"

	"github.com/starfold/starfold/internal/query"
)

// Refusal says why a query is no star, or why an aggregate cannot serve it.
type Refusal struct {
	Reason string
	Expr   query.Expr // the expression in the way, if there is one
	Remedy string     // what would lift it, where a Draft cannot work that out

	obstacle obstacle
	cover    *Cover     // that was being built
	whole    query.Expr // that holds Expr
	role     *Role
}

// obstacle is a kind of refusal that a Draft can lift.
type obstacle uint8

const (
	missingKey obstacle = iota + 1
	missingMeasure
	otherZone
	viewFilter
	viewJoin
	targetJoin
)

// Unstored is the refusal of a measure that the view can neither give nor derive.
func (c *Cover) Unstored(measure *query.Aggregate) *Refusal {
	return &Refusal{Reason: "it does not store a measure", Expr: measure, obstacle: missingMeasure, cover: c}
}

func (r *Refusal) String() string {
	if r.Expr == nil {
		return r.Reason
	}
	return r.Reason + ": " + r.Expression()
}

// Expression prints Expr, with the aliases of the query or the view that it comes from.
func (r *Refusal) Expression() string {
	switch {
	case r.Expr == nil:
		return ""
	case r.cover == nil:
		return clipped(query.Format(r.Expr))
	case r.obstacle == viewFilter || r.obstacle == viewJoin:
		return clipped(r.cover.Summary.Star.format(r.Expr))
	}
	return clipped(r.cover.target.format(r.Expr))
}

// Repeats reports whether r and other object to the same thing.
func (r *Refusal) Repeats(other *Refusal) bool {
	return r.obstacle == other.obstacle && query.Equal(r.Expr, other.Expr) && query.Equal(r.whole, other.whole)
}

// longestShown is the most characters of an expression that a message shows.
const longestShown = 200

func clipped(text string) string {
	if runes := []rune(text); len(runes) > longestShown {
		return string(runes[:longestShown]) + "..."
	}
	return text
}

func (s *Star) format(e query.Expr) string { return query.Format(qualified(e, s.Scan)) }

// qualified returns e with each column of a known source named as alias.column.
func qualified(e query.Expr, scan func(query.SourceID) *query.Scan) query.Expr {
	return query.Rewrite(e, func(e query.Expr) query.Expr {
		column, ok := e.(*query.Column)
		if !ok {
			return nil
		}
		source := scan(column.Source)
		if source == nil {
			return nil
		}
		named := source.Column(column.Index)
		named.Name = quoted(aliasOf(source)) + "." + quoted(named.Name)
		return named
	})
}

// within names the columns of a refusal after the tables of from.
func (r *Refusal) within(from query.Relation) *Refusal {
	r.Expr = qualified(r.Expr, func(id query.SourceID) *query.Scan { return scanIn(from, id) })
	return r
}

func scanIn(from query.Relation, id query.SourceID) *query.Scan {
	switch from := from.(type) {
	case *query.Scan:
		if from.ID == id {
			return from
		}
	case *query.Join:
		if scan := scanIn(from.Left, id); scan != nil {
			return scan
		}
		return scanIn(from.Right, id)
	}
	return nil
}

func aliasOf(scan *query.Scan) string {
	if scan.Alias == "" {
		return scan.Table.Name.Name
	}
	return scan.Alias
}

func quoted(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		return "`" + strings.ReplaceAll(name, "`", "``") + "`"
	}
	return name
}

// label names a source in a message.
func label(scan *query.Scan) string {
	if name := scan.Table.Name.Name; aliasOf(scan) != name {
		return quoted(name) + " AS " + quoted(scan.Alias)
	}
	return quoted(aliasOf(scan))
}

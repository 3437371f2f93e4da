package star

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
)

// region is a set of tables that are inner-joined, so that their order and nesting mean nothing, with the regions that
// are LEFT JOINed to them.
type region struct {
	scans      []*query.Scan
	conditions []query.Expr
	optional   []*region
	on         []query.Expr // of the LEFT JOIN that attaches it
	// others lists more tables of the same FROM, which may never get a place in the star.
	others []query.SourceID
}

// add adds the tables of from. above holds the conditions that all of from's rows go on to meet: one that cannot hold
// for the NULLs of an unmatched row makes a LEFT JOIN an inner one.
func (r *region) add(from query.Relation, above []query.Expr) *Refusal {
	switch from := from.(type) {
	case *query.Scan:
		if from.Table.Aggregate {
			return &Refusal{Reason: "it reads the materialized view " + from.Table.Name.Name}
		}
		r.scans = append(r.scans, from)
	case *query.Derived:
		return &Refusal{Reason: "it reads " + from.Alias + ", which is a sub-select or a view and not a table"}
	case *query.Join:
		on := query.Conjuncts(from.On)
		if refusal := checkConditions(on); refusal != nil {
			return refusal
		}
		if from.Outer && !anyRejects(above, ColumnOf(from.Right)) {
			if refusal := r.add(from.Left, above); refusal != nil {
				return refusal
			}
			right := &region{on: on}
			r.optional = append(r.optional, right)
			return right.add(from.Right, on)
		}
		above = slices.Concat(above, on)
		for _, side := range []query.Relation{from.Left, from.Right} {
			if refusal := r.add(side, above); refusal != nil {
				return refusal
			}
		}
		r.conditions = append(r.conditions, on...)
	default:
		return &Refusal{Reason: "it reads no table"}
	}
	return nil
}

func checkConditions(conditions []query.Expr) *Refusal {
	for _, condition := range conditions {
		if query.HasSubquery(condition) {
			return &Refusal{Reason: "a condition holds a sub-select", Expr: condition}
		}
		if !query.IsDeterministic(condition) {
			return &Refusal{Reason: "a condition is not deterministic", Expr: condition}
		}
	}
	return nil
}

// owns reports whether column belongs to the region or to one that is attached to it.
func (r *region) owns(column *query.Column) bool {
	return slices.Contains(r.others, column.Source) ||
		slices.ContainsFunc(r.scans, func(scan *query.Scan) bool { return scan.ID == column.Source }) ||
		slices.ContainsFunc(r.optional, func(inner *region) bool { return inner.owns(column) })
}

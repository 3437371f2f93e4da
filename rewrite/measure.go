package rewrite

// A measure is finished from the view's states, or taken over the values that the view keeps.
//
//	before: AVG(x)                      COUNT(DISTINCT customer)    MAX(month)
//	after:  SUM(sum_x) / SUM(count_x)   COUNT(DISTINCT kept_value)  MAX(month), over live groups

import (
	"slices"

	"github.com/starfold/starfold/aggregates"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/star"
)

// measure translates an aggregate function. After a refusal its result is not to be used.
func (m *match) measure(measure *query.Aggregate) query.Expr {
	if m.refusal != nil || m.err != nil {
		return measure
	}
	translated := m.fromStates(measure)
	if translated == nil && ignoresRepeats(measure) {
		translated = m.fromValues(measure)
	}
	if translated == nil {
		m.refuse(&star.Refusal{Reason: "it does not store a measure", Expr: measure, Remedy: "add that to its select list"})
		return measure
	}
	return translated
}

func (m *match) fromStates(measure *query.Aggregate) (finished query.Expr) {
	if measure.Distinct && !isExtreme(measure) {
		return nil
	}
	filled := len(m.original.GroupBy) > 0 && !slices.ContainsFunc(measure.Args, m.target.Nullable)
	finished, m.err = aggregates.Finish(measure, filled, func(state star.State) query.Expr {
		if column := m.cover.State(state); column != nil {
			return column
		}
		return nil
	})
	return finished
}

func isExtreme(measure *query.Aggregate) bool {
	return measure.Func == query.AggMin || measure.Func == query.AggMax
}

// ignoresRepeats reports whether a measure depends on which values occur, and not on how often.
func ignoresRepeats(measure *query.Aggregate) bool {
	switch measure.Func {
	case query.AggCount, query.AggSum, query.AggAvg:
		return measure.Distinct
	}
	return isExtreme(measure) || measure.Func == query.AggAnyValue
}

// fromValues applies the measure to keys and kept values. Each kept argument has rows of its own, so which values of
// two of them occur together is not known.
func (m *match) fromValues(measure *query.Aggregate) query.Expr {
	args := make([]query.Expr, len(measure.Args))
	kept := 0
	for i, arg := range measure.Args {
		if key, refusal := m.cover.Express(arg); refusal == nil {
			args[i] = key
		} else if values := m.cover.Distinct(arg); values != nil && kept == 0 && measure.Func != query.AggAnyValue {
			args[i] = query.Cast(values, arg.Type())
			kept++
		} else {
			return nil
		}
	}
	// Only live groups have kept values.
	m.live = m.live || kept == 0
	return query.WithChildren(measure, args)
}

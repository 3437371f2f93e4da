package rewrite

// The values that a view keeps for a DISTINCT measure are counted, so they are a view too, with one key more.
//
//	view:   SELECT day, COUNT(DISTINCT buyer) FROM sales GROUP BY day
//	before: SELECT buyer, COUNT(*) FROM sales WHERE day > '2024-01-01' GROUP BY buyer
//	after:  SELECT kept_value, SUM(row_count) FROM kept_values WHERE day > '2024-01-01' GROUP BY kept_value

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/star"
)

// matchAnyTable is matchView that falls back on the view's kept values. Its refusal is that of the view itself.
func matchAnyTable(block *query.Select, target *star.Star, rest *star.Chain, view *star.View, sources *query.Sources) (*match, *star.Refusal, error) {
	m, refusal, err := matchView(block, target, rest, view, sources)
	for i := 0; refusal != nil && i < len(view.Distinct); i++ {
		if m, why, err := matchView(block, target, rest, keptValues(view, i), sources); why == nil {
			return m, nil, err
		}
	}
	return m, refusal, err
}

func keptValues(view *star.View, distinct int) *star.View {
	values := *view
	values.Summary = &star.Summary{
		Name: view.Name, Star: view.Star, States: view.States[:1], Tables: view.Tables[1+distinct:][:1],
		Keys: append(slices.Clone(view.Keys), view.Distinct[distinct]),
	}
	values.Rows = view.Rows[1+distinct:][:1]
	return &values
}

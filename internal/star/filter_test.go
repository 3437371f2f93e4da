package star_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/star"
)

func BenchmarkImpliedFilter(b *testing.B) {
	_, view := read(b, "SELECT x FROM sale WHERE x > 4 AND sold_at IN (1, 2, 3)")
	_, target := read(b, "SELECT x FROM sale WHERE x >= 5 AND NOT (sold_at < 1 OR sold_at > 3)")
	summary := &star.Summary{Star: view}
	for b.Loop() {
		_, refusal := summary.Cover(target, &query.Sources{})
		require.Nil(b, refusal)
	}
}

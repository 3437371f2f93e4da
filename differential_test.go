package starfold_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold/internal/mysqltest"
	"github.com/starfold/starfold/internal/randstar"
)

var (
	differentialQueries = flag.Int("queries", 2000, "how many random queries TestAnswersEqualMySQL compares")
	keepGoing           = flag.Bool("keep-going", false, "carry on after a difference from MySQL, and print the differences grouped")
)

// A change costs as much as ten queries, and a schema as much as a hundred.
const queriesPerSeed, queriesPerChange, queriesPerZone = 500, 125, 25

// TestAnswersEqualMySQL runs random queries on MySQL, and on Starfold with the rewriter on and off. One seed runs alone with
//
//	go test . -run TestAnswersEqualMySQL -first-seed N -queries 500
func TestAnswersEqualMySQL(t *testing.T) {
	t.Parallel()
	dsn := mysqltest.Start(t, randstar.Zones()...)
	total := &tally{
		asked: map[string]int{}, rewritten: map[string]int{}, refusals: map[string]int{}, failures: map[string]int{},
		findings: map[string][]finding{},
	}
	t.Cleanup(func() { total.report(t) })
	for seed, left := *firstSeed, *differentialQueries; left > 0; seed, left = seed+1, left-queriesPerSeed {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			if *keepGoing || !total.differs() {
				compareSeed(t, dsn, seed, min(left, queriesPerSeed), total)
			}
		})
	}
}

func compareSeed(t *testing.T, dsn string, seed uint64, queries int, total *tally) {
	mart, both := randstar.NewMart(seed), newPair(t, dsn, seed)
	defer both.close()
	var history []string
	found := func(d *difference, sql string) {
		script := strings.Join(append(slices.Clone(history), sql), ";\n") + ";\n"
		total.add(finding{*d, seed, sql})
		if !*keepGoing {
			t.Fatalf("seed %d: %s\n%s\n%s", seed, d.kind, d.detail, script)
		}
		name := fmt.Sprintf("%d-%d.sql", seed, both.asked)
		require.NoError(t, os.WriteFile(filepath.Join(t.ArtifactDir(), name), []byte(script), 0o644))
	}
	change := func(statements ...string) bool {
		for _, sql := range statements {
			applied, d := both.exec(sql)
			if d != nil {
				found(d, sql)
				return false
			}
			if applied {
				history = append(history, sql)
			}
		}
		return true
	}
	if !change(slices.Concat(mart.DDL, mart.Hierarchies, mart.Fill(), mart.Definitions)...) {
		return
	}
	for i := range queries {
		if i > 0 && i%queriesPerChange == 0 && !change(mart.Changes()...) {
			return
		}
		if i%queriesPerZone == 0 && !change(mart.SetZone()) {
			return
		}
		q := mart.Query()
		v := both.ask(q)
		total.count(q, v)
		if v.planDependent {
			t.Logf("MySQL's answer depends on its plan: %s", q.SQL)
		}
		if v.difference == nil {
			continue
		}
		if !*keepGoing {
			both.close()
			history, v.difference = shrinkDifference(t, dsn, seed, history, q, v.difference)
		}
		found(v.difference, q.SQL)
	}
}

// shrinkDifference drops statements, then rows, for as long as the same kind of difference remains.
func shrinkDifference(t *testing.T, dsn string, seed uint64, history []string, q randstar.Query, d *difference) ([]string, *difference) {
	tries := 150
	stillDiffers := func(candidate []string) bool {
		if tries--; tries < 0 {
			return false
		}
		both := newPair(t, dsn, seed)
		defer both.close()
		for _, sql := range candidate {
			if applied, _ := both.exec(sql); !applied {
				return false
			}
		}
		v := both.ask(q)
		if v.difference == nil || v.difference.kind != d.kind {
			return false
		}
		d = v.difference
		return true
	}
	history = reduce(history, stillDiffers)
	for i, sql := range slices.Backward(history) {
		if head, rows, ok := strings.Cut(sql, " VALUES ("); ok {
			reduce(strings.Split(strings.TrimSuffix(rows, ")"), "), ("), func(rows []string) bool {
				candidate := slices.Clone(history)
				candidate[i] = head + " VALUES (" + strings.Join(rows, "), (") + ")"
				if len(rows) == 0 || !stillDiffers(candidate) {
					return false
				}
				history = candidate
				return true
			})
		}
	}
	return history, d
}

// reduce removes ever smaller runs of items, wherever what is left still holds.
func reduce(items []string, holds func([]string) bool) []string {
	for size := len(items) / 2; size > 0; size = min(size, len(items)) / 2 {
		for end := len(items); end >= size; end -= size {
			if candidate := slices.Concat(items[:end-size], items[end:]); holds(candidate) {
				items = candidate
			}
		}
	}
	return items
}

type finding struct {
	difference
	seed uint64
	sql  string
}

// tally adds up the verdicts of all seeds.
type tally struct {
	mu                   sync.Mutex
	asked, rewritten     map[string]int // by shape
	refusals, failures   map[string]int // by message
	empty, planDependent int
	findings             map[string][]finding // by kind
}

func (s *tally) count(q randstar.Query, v verdict) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked[q.Shape]++
	switch {
	case v.refusal != "":
		s.refusals[v.refusal]++
	case v.failure != "":
		s.failures[v.failure]++
	case v.rewritten:
		s.rewritten[q.Shape]++
	}
	if v.planDependent {
		s.planDependent++
	}
	if v.empty {
		s.empty++
	}
}

func (s *tally) add(f finding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.findings[f.kind] = append(s.findings[f.kind], f)
}

func (s *tally) differs() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.findings) > 0
}

func (s *tally) report(t *testing.T) {
	var asked, rewritten, refused, failed int
	for _, shape := range slices.Sorted(maps.Keys(s.asked)) {
		t.Logf("%s: %d of %d rewritten", shape, s.rewritten[shape], s.asked[shape])
		asked, rewritten = asked+s.asked[shape], rewritten+s.rewritten[shape]
	}
	for _, message := range slices.Sorted(maps.Keys(s.refusals)) {
		t.Logf("%d refused: %s", s.refusals[message], message)
		refused += s.refusals[message]
	}
	for _, message := range slices.Sorted(maps.Keys(s.failures)) {
		t.Logf("%d failed in MySQL: %s", s.failures[message], message)
		failed += s.failures[message]
	}
	t.Logf("%d queries: %d rewritten, %d refused, %d failed in MySQL, %d had no rows", asked, rewritten, refused, failed, s.empty)
	t.Logf("%d answers are those that MySQL gives under another plan than its default", s.planDependent)
	if *keepGoing {
		for _, kind := range slices.Sorted(maps.Keys(s.findings)) {
			findings := s.findings[kind]
			slices.SortFunc(findings, func(a, b finding) int { return cmp.Compare(len(a.sql), len(b.sql)) })
			text := fmt.Sprintf("%d times: %s", len(findings), kind)
			for _, f := range findings[:min(len(findings), 20)] {
				text += fmt.Sprintf("\nseed %d: %s\n%s", f.seed, f.sql, f.detail)
			}
			t.Error(text)
		}
	}
	if t.Failed() || asked <= queriesPerSeed { // one schema is too small a sample
		return
	}
	assert.GreaterOrEqual(t, 2*rewritten, asked, "at least half of the queries must be rewritten")
	assert.LessOrEqual(t, 50*refused, asked, "at most one query in fifty may be refused")
	assert.LessOrEqual(t, 20*failed, asked, "too many queries fail on both sides to test anything")
	assert.LessOrEqual(t, 100*s.planDependent, asked, "too many answers are not those of MySQL's default plan")
	assert.LessOrEqual(t, 3*s.empty, asked, "too many results are empty to test anything")
}

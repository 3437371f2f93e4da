package duck

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold/internal/query"
)

func sampleColumn(index int, t query.Type) query.Expr {
	return &query.Column{Source: 1, Index: index, Name: "x", T: t}
}

func mustCall(t *testing.T, name string, args ...query.Expr) query.Expr {
	t.Helper()
	e, err := query.NewCall(name, args...)
	require.NoError(t, err)
	return e
}

func TestEveryFunctionIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/functions.md")
	require.NoError(t, err)
	spellings := map[string]string{query.FuncNegate: "-", "istrue": "IS TRUE", "isfalse": "IS FALSE", "|": `\|`}
	for name, synonyms := range query.Functions() {
		for _, name := range append(synonyms, name) {
			if spelling, ok := spellings[name]; ok {
				name = spelling
			}
			assert.True(t, strings.Contains(string(page), "`"+strings.ToUpper(name)+"`"), "%s is not in docs/functions.md", name)
		}
	}
}

// A function with no translation of its own must bind to others that have one.
func TestEveryFunctionIsTranslated(t *testing.T) {
	operand := sampleColumn(0, query.Text("abc").T)
	for name := range query.Functions() {
		if _, ok := translations[name]; ok {
			continue
		}
		bound := false
		for count := range 4 {
			operands := slices.Repeat([]query.Expr{operand}, count)
			if name == "timestampadd" && count > 0 {
				operands[0] = query.Text("DAY")
			}
			if e, err := query.NewCall(name, operands...); err == nil {
				var p Printer
				p.Value(e)
				assert.NoError(t, p.Err(), name)
				bound = true
			}
		}
		assert.True(t, bound, "%s has no translation", name)
	}
}

func TestCommonShapesPrintWithoutCastsOnColumns(t *testing.T) {
	integer := query.Type{Kind: query.KindInt, Size: 4, Precision: 10}
	a, b := sampleColumn(0, integer), sampleColumn(1, integer)
	day, price := sampleColumn(2, query.Type{Kind: query.KindDate}), sampleColumn(3, query.Decimal(10, 2))
	name := query.Bytewise(sampleColumn(4, query.Text("abc").T))
	for want, e := range map[string]query.Expr{
		"(s1.c0 = s1.c1)":                                        mustCall(t, "=", a, b),
		"(s1.c0 IN ((1), (2)))":                                  mustCall(t, "in", a, query.Int(1), query.Int(2)),
		"(s1.c0 < (25))":                                         mustCall(t, "<", a, query.Text("25")),
		"(s1.c2 >= CAST('2024-01-02' AS DATE))":                  mustCall(t, ">=", day, query.Text("2024-1-2 00:00:00")),
		"(s1.c3 > CAST((5) AS DECIMAL(10,2)))":                   mustCall(t, ">", price, query.Int(5)),
		"(s1.c4 = 'x')":                                          mustCall(t, "=", name, query.Text("x")),
		"((CAST(s1.c0 AS BIGINT) * CAST(s1.c1 AS BIGINT)) <> 0)": mustCall(t, "*", a, b),
	} {
		var p Printer
		assert.Equal(t, want, p.Condition(e))
	}
}

func TestNestingGrowsTheTextLinearly(t *testing.T) {
	size := func(depth int) int {
		e := sampleColumn(0, query.Decimal(30, 2))
		for range depth {
			e = mustCall(t, "nullif", mustCall(t, "greatest", e, query.Int(1)), query.Int(2))
		}
		var p Printer
		return len(p.Value(e))
	}
	assert.Less(t, size(40), 3*size(20))
}

func TestStoreOfAFittingTypeHasNoFault(t *testing.T) {
	var p Printer
	stored := p.Store(sampleColumn(0, query.Type{Kind: query.KindInt, Size: 4, Precision: 10}), query.BigInt(), query.UTC)
	assert.Equal(t, Stored{Value: "CAST(s1.c0 AS BIGINT)", Fault: "0"}, stored)
}

func TestStoreLiteralReadsATimestampInItsZone(t *testing.T) {
	for wall, want := range map[string]string{
		"2020-07-01 12:00:00": "2020-07-01 10:00:00",
		"2020-10-25 02:30:00": "2020-10-25 00:30:00", // shown twice: the first counts
		"2020-03-29 02:30:00": "",                    // skipped
		"1970-01-01 00:30:00": "",                    // before the epoch in UTC
	} {
		stored, ok := StoreLiteral(query.Text(wall), query.Type{Kind: query.KindTimestamp}, "Europe/Paris")
		require.Equal(t, want != "", ok, wall)
		if ok {
			assert.Equal(t, want, stored.Text)
		}
	}
}

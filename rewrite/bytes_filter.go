package rewrite

// A collated comparison with constants is decided once for each spelling, and becomes a test of bytes, which DuckDB
// pushes into the scan.
//
//	spellings: 'ASIA', 'Asia', 'EUROPE'
//	before:    WHERE region = 'asia'
//	after:     WHERE region BETWEEN 'ASIA' AND 'Asia'      -- by bytes, if no other spelling lies between; else IN
//
// Both are NULL exactly when the column is, so the rule holds under NOT too.

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/query"
)

// maxListed is the most spellings that a test lists.
const maxListed = 500

func (s *speller) filterByBytes(block *query.Select) *query.Select {
	filter := func(e query.Expr) query.Expr { return s.testBytes(e, block.From) }
	filtered := *block
	filtered.From, filtered.Where = query.MapJoinConditions(block.From, filter), filter(block.Where)
	return &filtered
}

func (s *speller) testBytes(condition query.Expr, from query.Relation) query.Expr {
	return query.Rewrite(condition, func(e query.Expr) query.Expr {
		call, ok := e.(*query.Call)
		if !ok {
			return nil
		}
		column := testedColumn(call)
		if column == nil {
			if gathered := gatherTests(call); gathered != nil {
				return s.testBytes(gathered, from)
			}
			return nil
		}
		known := s.of(column, from)
		if known == nil {
			return e
		}
		passes := s.decide(call, column.T, known)
		if s.err != nil {
			return e
		}
		test := pick(query.Bytewise(column), known.texts, passes)
		if test != nil {
			s.used = append(s.used, byteUse{"filter", column})
		}
		return test
	})
}

// testedColumn returns the one collated column that e does nothing but compare with constants, or nil.
func testedColumn(e query.Expr) *query.Column {
	call, ok := e.(*query.Call)
	if !ok {
		return nil
	}
	switch call.Func {
	case query.FuncAnd, query.FuncOr, query.FuncNot:
		column := testedColumn(call.Args[0])
		if column != nil && lo.EveryBy(call.Args[1:], func(arg query.Expr) bool { return tests(arg, column) }) {
			return column
		}
	case query.FuncIn, query.FuncEqual, query.FuncNotEqual, query.FuncLess, query.FuncLessEqual, query.FuncGreater, query.FuncGreaterEqual:
		subject, constants, _ := operands(call)
		column, ok := subject.(*query.Column)
		if ok && column.T.IsCollated() && lo.EveryBy(constants, func(e query.Expr) bool { return isTextOf(e, column.T) }) {
			return column
		}
	}
	return nil
}

func tests(e query.Expr, column *query.Column) bool {
	tested := testedColumn(e)
	return tested != nil && query.Equal(tested, column)
}

// operands splits a comparison into its subject and what that is compared with. sign is -1 if the subject is written last.
func operands(call *query.Call) (subject query.Expr, constants []query.Expr, sign int) {
	if _, ok := call.Args[0].(*query.Column); !ok && call.Func != query.FuncIn {
		return call.Args[1], call.Args[:1], -1
	}
	return call.Args[0], call.Args[1:], 1
}

func isTextOf(e query.Expr, t query.Type) bool {
	literal, ok := withoutCollation(e).(*query.Literal)
	return ok && !literal.Null && e.Type().Kind == query.KindString && e.Type().Collation == t.Collation
}

// gatherTests nests the operands of an AND or an OR that test the same column, such as the two ends of a BETWEEN, so
// that they are decided together. It returns nil if there are none.
func gatherTests(call *query.Call) query.Expr {
	if call.Func != query.FuncAnd && call.Func != query.FuncOr {
		return nil
	}
	for _, arg := range call.Args {
		column := testedColumn(arg)
		if column == nil {
			continue
		}
		alike, rest := lo.FilterReject(call.Args, func(e query.Expr, _ int) bool { return tests(e, column) })
		if len(alike) > 1 {
			return query.WithChildren(call, append(rest, query.WithChildren(call, alike)))
		}
	}
	return nil
}

// decide returns, for each spelling, whether it passes a test that testedColumn accepts.
func (s *speller) decide(test *query.Call, t query.Type, known *spellings) []bool {
	switch test.Func {
	case query.FuncNot:
		return lo.Map(s.decide(test.Args[0].(*query.Call), t, known), func(passes bool, _ int) bool { return !passes })
	case query.FuncAnd, query.FuncOr:
		decisive := test.Func == query.FuncOr
		all := slices.Repeat([]bool{!decisive}, len(known.keys))
		for _, arg := range test.Args {
			for i, passes := range s.decide(arg.(*query.Call), t, known) {
				if passes == decisive {
					all[i] = decisive
				}
			}
		}
		return all
	}
	_, constants, sign := operands(test)
	texts := lo.Map(constants, func(e query.Expr, _ int) string { return withoutCollation(e).(*query.Literal).Text })
	keys := s.keysOf(texts, t, known)
	if keys == nil {
		return nil
	}
	if test.Func == query.FuncIn {
		listed := lo.Keyify(keys)
		return lo.Map(known.keys, func(key string, _ int) bool { return lo.HasKey(listed, key) })
	}
	return lo.Map(known.keys, func(key string, _ int) bool { return accepts(test.Func, sign*strings.Compare(key, keys[0])) })
}

func accepts(comparison string, order int) bool {
	switch comparison {
	case query.FuncEqual:
		return order == 0
	case query.FuncNotEqual:
		return order != 0
	case query.FuncLess:
		return order < 0
	case query.FuncLessEqual:
		return order <= 0
	case query.FuncGreater:
		return order > 0
	}
	return order >= 0
}

// pick returns the plainest test that holds for the texts that pass and for no other, or nil if it would be too long.
func pick(subject query.Expr, texts []string, passes []bool) query.Expr {
	test := func(operator string, texts ...string) query.Expr {
		args := []query.Expr{subject}
		for _, text := range texts {
			literal := query.Text(text)
			literal.T.Collation = query.ByteCollation
			args = append(args, literal)
		}
		return &query.Call{Func: operator, Args: args, T: query.Boolean()}
	}
	passed, failed := lo.FilterReject(texts, func(_ string, i int) bool { return passes[i] })
	first := slices.Index(passes, true)
	switch {
	case len(passed) == 0:
		return test(query.FuncLess, "")
	case len(passed) == 1:
		return test(query.FuncEqual, passed[0])
	}
	// DuckDB applies bounds as it scans, so they spare a list most of its rows.
	bounds := query.And(test(query.FuncGreaterEqual, passed[0]), test(query.FuncLessEqual, passed[len(passed)-1]))
	switch {
	case !slices.Contains(passes[first:first+len(passed)], false):
		return bounds
	case len(passed) <= maxListed:
		return query.And(bounds, test(query.FuncIn, passed...))
	case len(failed) <= maxListed:
		return &query.Call{Func: query.FuncNot, Args: []query.Expr{test(query.FuncIn, failed...)}, T: query.Boolean()}
	}
	return nil
}

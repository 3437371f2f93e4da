package star

import (
	"cmp"
	"iter"
	"slices"

	"github.com/samber/lo"
	"github.com/shopspring/decimal"
)

// point is a place among ordered values: a number, or the weights of a text.
type point struct {
	number decimal.Decimal
	text   string
}

// cut lies just before a point, or just after it.
type cut struct {
	point
	after bool
}

func (c cut) compare(d cut) int {
	if order := cmp.Or(c.number.Cmp(d.number), cmp.Compare(c.text, d.text)); order != 0 || c.after == d.after {
		return order
	}
	if c.after {
		return 1
	}
	return -1
}

func before(n int64) cut { return cut{point: point{number: decimal.NewFromInt(n)}} }

// valueSet is a union of ranges, with or without NULL. Membership flips at each of its ascending cuts, so x <> 5 is
// {low: true, cuts: before 5, after 5}. The zero value is empty.
type valueSet struct {
	low  bool // holds what lies below the first cut
	cuts []cut
	null bool
}

func allValues() valueSet { return valueSet{low: true} }

func onlyNull() valueSet { return valueSet{null: true} }

func pointsOf(points ...point) valueSet {
	cuts := make([]cut, 0, 2*len(points))
	for _, p := range points {
		cuts = append(cuts, cut{point: p}, cut{point: p, after: true})
	}
	slices.SortFunc(cuts, cut.compare)
	return valueSet{cuts: slices.CompactFunc(cuts, func(a, b cut) bool { return a.compare(b) == 0 })}
}

func (s valueSet) hasValues() bool { return s.low || len(s.cuts) > 0 }

func (s valueSet) isEmpty() bool { return !s.hasValues() && !s.null }

func (s valueSet) complement() valueSet { return valueSet{low: !s.low, cuts: s.cuts, null: !s.null} }

func (s valueSet) withNull(null bool) valueSet {
	s.null = null
	return s
}

// above returns how many cuts lie at or below c, and whether s holds what follows c.
func (s valueSet) above(c cut) (int, bool) {
	i, found := slices.BinarySearchFunc(s.cuts, c, cut.compare)
	if found {
		i++
	}
	return i, s.low != (i%2 == 1)
}

func (s valueSet) holds(n int64) bool {
	_, in := s.above(before(n))
	return in
}

// slice is the part of a set that lies in one range of another.
type slice struct {
	from, to *cut // nil for no bound
	startsIn bool
	cuts     []cut
}

// slices searches the longer of two sets for each range of the shorter, so a long list is never scanned for a short one.
func (s valueSet) slices(t valueSet) iter.Seq[slice] {
	if len(s.cuts) > len(t.cuts) {
		s, t = t, s
	}
	return func(yield func(slice) bool) {
		for start := lo.Ternary(s.low, -1, 0); start < len(s.cuts); start += 2 {
			part, first, end := slice{startsIn: t.low}, 0, len(t.cuts)
			if start >= 0 {
				part.from = &s.cuts[start]
				first, part.startsIn = t.above(*part.from)
			}
			if start+1 < len(s.cuts) {
				part.to = &s.cuts[start+1]
				end, _ = slices.BinarySearchFunc(t.cuts, *part.to, cut.compare)
			}
			if part.cuts = t.cuts[first:end]; !yield(part) {
				return
			}
		}
	}
}

func (s valueSet) overlaps(t valueSet) bool {
	for part := range s.slices(t) {
		if part.startsIn || len(part.cuts) > 0 {
			return true
		}
	}
	return s.null && t.null
}

func (s valueSet) intersect(t valueSet) valueSet {
	both := valueSet{low: s.low && t.low, null: s.null && t.null}
	for part := range s.slices(t) {
		if part.from == nil && part.to == nil {
			both.cuts = part.cuts
			break
		}
		if part.from != nil && part.startsIn {
			both.cuts = append(both.cuts, *part.from)
		}
		both.cuts = append(both.cuts, part.cuts...)
		if part.to != nil && part.startsIn != (len(part.cuts)%2 == 1) {
			both.cuts = append(both.cuts, *part.to)
		}
	}
	return both
}

func (s valueSet) union(t valueSet) valueSet {
	return s.complement().intersect(t.complement()).complement()
}

// combine merges by halves, which takes n log n time where one by one would take n².
func combine(sets []valueSet, merge func(s, t valueSet) valueSet) valueSet {
	if len(sets) == 1 {
		return sets[0]
	}
	return merge(combine(sets[:len(sets)/2], merge), combine(sets[len(sets)/2:], merge))
}

// moved returns s with each cut moved by a function that keeps their order. Cuts that meet cancel.
func (s valueSet) moved(move func(cut) cut) valueSet {
	cuts := make([]cut, 0, len(s.cuts))
	for _, c := range s.cuts {
		c = move(c)
		if last := len(cuts) - 1; last >= 0 && cuts[last].compare(c) == 0 {
			cuts = cuts[:last]
		} else {
			cuts = append(cuts, c)
		}
	}
	s.cuts = cuts
	return s
}

// onSteps returns the same multiples of step, with each cut just before one: x > 4 becomes x >= 5.
func (s valueSet) onSteps(step decimal.Decimal) valueSet {
	return s.moved(func(c cut) cut {
		_, rest := c.number.QuoRem(step, 0)
		next := c.number.Sub(rest)
		if rest.IsPositive() || rest.IsZero() && c.after {
			next = next.Add(step)
		}
		return cut{point: point{number: next}}
	})
}

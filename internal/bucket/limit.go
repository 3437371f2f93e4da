package bucket

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
)

// Limit is the condition x >= At, or if it is not Above, x < At.
type Limit struct {
	At    int64
	Above bool
}

// limit reads a comparison of something that rises with x and a constant, if some instants pass it and some fail.
func (r *reader) limit(e query.Expr) (Limit, bool) {
	call, ok := e.(*query.Call)
	if !ok {
		return Limit{}, false
	}
	switch call.Func {
	case query.FuncLess, query.FuncLessEqual, query.FuncGreater, query.FuncGreaterEqual:
		at, above, ok := threshold(call, []value{r.read(call.Args[0]), r.read(call.Args[1])})
		return Limit{at, above}, ok && at > firstInstant && at <= lastInstant
	}
	return Limit{}, false
}

// Test applies a limit that falls on an edge. It compares a stored key as it is where it can, which lets a scan skip blocks.
func (b *Bucket) Test(limit Limit) query.Expr {
	if b.key != nil {
		if bound := b.key.at(limit.At); bound >= firstInstant && bound <= lastInstant {
			return compare(b.key.expr, limit.Above, bound)
		}
	}
	return compare(later(b.local, -b.shift), limit.Above, limit.At)
}

// Split is a range of x as whole buckets, and the parts of buckets at its ends.
type Split struct {
	// Whole picks the whole buckets by the stored keys.
	Whole query.Expr
	Ends  []Span
	// Share estimates the part of all rows that lies in the ends.
	Share float64
}

// Split divides the range that conditions leave of x. Each of needed must be a limit, and the others count if they are.
// It returns nil unless a whole bucket lies in the range.
func (b *Bucket) Split(needed, others []query.Expr, x Subject) *Split {
	from, to := firstInstant, lastInstant+1
	r, hopeful := newReader(b.Of.Type(), x.Is, false), newReader(b.Of.Type(), x.Is, true)
	for i, condition := range slices.Concat(needed, others) {
		limit, ok := Limit{}, false
		if readsOnly(condition, x.Is) {
			if limit, ok = r.limit(condition); !ok && i < len(needed) {
				limit, ok = hopeful.limit(condition)
			}
		}
		switch {
		case !ok && i < len(needed):
			return nil
		case ok && limit.Above:
			from = max(from, limit.At)
		case ok:
			to = min(to, limit.At)
		}
	}
	first, last := from, to
	if from > firstInstant {
		first = b.grain.ceil(from)
	}
	if to <= lastInstant {
		last = b.grain.floor(to)
	}
	if first >= last || !b.holds(b.needs.intersect(hopeful.needs), x) {
		return nil
	}
	split := &Split{}
	if from > firstInstant {
		split.Whole = b.Test(Limit{At: first, Above: true})
	}
	if to <= lastInstant {
		split.Whole = query.And(split.Whole, b.Test(Limit{At: last}))
	}
	// The rows are taken to be spread evenly over the range, or over some years if it is open.
	length := min(to-from, 4*366*day)
	for _, end := range []Span{{from, first - 1}, {last, to - 1}} {
		if end.From <= end.To {
			split.Ends, split.Share = append(split.Ends, end), split.Share+float64(end.To-end.From)/float64(length)
		}
	}
	return split
}

// Holds returns the condition that x lies in the span. A shifted x also bounds what it is shifted from, since a scan
// skips blocks only by its own columns.
func (s Span) Holds(x query.Expr) query.Expr {
	condition := query.And(compare(x, true, s.From), compare(x, false, s.To+1))
	if stored, wider := Unshifted(x), s.Shifted(x); stored != x && wider.To < lastInstant {
		condition = query.And(wider.Holds(stored), condition)
	}
	return condition
}

func (s Span) String() string { return "[" + instant(s.From).Text + ", " + instant(s.To+1).Text + ")" }

package bucket

import "github.com/starfold/starfold/internal/query"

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

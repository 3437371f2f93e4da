package bucket

import (
	"fmt"
	"time"

	"github.com/starfold/starfold/internal/query"
)

// apply builds a call whose operands are known to suit it.
func apply(name string, args ...query.Expr) query.Expr {
	call, err := query.NewCall(name, args...)
	if err != nil {
		panic(fmt.Sprintf("rebuilding a bucket with %s: %v", name, err))
	}
	return call
}

// undo returns n, given times * n + constant.
func undo(e query.Expr, times, constant int64) query.Expr {
	e = query.Cast(e, query.BigInt())
	if constant != 0 {
		e = apply(query.FuncSubtract, e, query.Int(constant))
	}
	if times != 1 {
		e = apply("div", e, query.Int(times))
	}
	return e
}

// advance moves an instant on by count buckets of g.
func advance(from, count query.Expr, g grain) query.Expr {
	size, unit := g.size, "MONTH"
	if g.kind == fixed {
		size, unit = inUnits(g.size)
	}
	if size != 1 {
		count = apply(query.FuncMultiply, count, query.Int(size))
	}
	return apply("date_add", from, count, query.Text(unit))
}

func later(from query.Expr, micros int64) query.Expr {
	if micros == 0 {
		return from
	}
	count, unit := inUnits(micros)
	return apply("date_add", from, query.Int(count), query.Text(unit))
}

func inUnits(micros int64) (count int64, unit string) {
	switch {
	case micros%day == 0:
		return micros / day, "DAY"
	case micros%second == 0:
		return micros / second, "SECOND"
	}
	return micros, "MICROSECOND"
}

// instant returns a literal of the plainest type that holds at.
func instant(at int64) *query.Literal {
	t, layout := query.Type{Kind: query.KindDatetime}, time.DateTime
	switch {
	case at%day == 0:
		t.Kind, layout = query.KindDate, time.DateOnly
	case at%second != 0:
		t.Scale, layout = 6, time.DateTime+".000000"
	}
	return &query.Literal{Value: query.Value{Text: timeAt(at).Format(layout)}, T: t}
}

// compare builds e >= bound, or if not above, e < bound. The bound is an instant if e is dated.
func compare(e query.Expr, above bool, bound int64) query.Expr {
	operator, literal := query.FuncLess, query.Int(bound)
	if above {
		operator = query.FuncGreaterEqual
	}
	if e.Type().IsDated() {
		literal = instant(bound)
	}
	return apply(operator, e, literal)
}

package star

// A time that meets another key may be read only for its day.
//
//	view:   SELECT DATE(at) AS day, buyer, SUM(x) FROM sales GROUP BY day, buyer
//	before: SELECT DATEDIFF(at, joined), SUM(x) FROM sales JOIN buyers USING (buyer) WHERE at >= joined GROUP BY 1
//	after:  SELECT DATEDIFF(day, joined), SUM(sum_x) FROM view JOIN buyers USING (buyer) WHERE day >= joined GROUP BY 1

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
)

// ByDay returns e with DATE() around the times of which it reads only the day, or nil if it has none.
func ByDay(e query.Expr) query.Expr {
	call, ok := e.(*query.Call)
	if !ok {
		return nil
	}
	var b query.Builder
	args := slices.Clone(call.Args)
	for i, arg := range args {
		if hasTime(arg) && readsOnlyDay(call, i) {
			args[i] = query.Cast(b.Call("date", arg), arg.Type())
		}
	}
	if b.Err != nil || slices.Equal(args, call.Args) {
		return nil
	}
	return query.WithChildren(call, args)
}

func hasTime(e query.Expr) bool { return e.Type().IsDated() && !isMidnight(e) }

func isMidnight(e query.Expr) bool { return uncast(e, keepsEquality).Type().Kind == query.KindDate }

// readsOnlyDay reports whether call gives the same for every time of day in operand i.
func readsOnlyDay(call *query.Call, i int) bool {
	switch call.Func {
	case "datediff":
		return true
	case query.FuncGreaterEqual, query.FuncLess:
		return i == 0 && isMidnight(call.Args[1])
	case query.FuncLessEqual, query.FuncGreater:
		return i == 1 && isMidnight(call.Args[0])
	}
	return false
}

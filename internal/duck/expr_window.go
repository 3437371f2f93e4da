package duck

import (
	"strconv"
	"strings"

	"github.com/starfold/starfold/internal/query"
)

// windowFunctions are the functions that are no aggregates. DuckDB has MySQL's names for them.
var windowFunctions = map[string]bool{
	query.WinRowNumber: true, query.WinRank: true, query.WinDenseRank: true, query.WinPercentRank: true,
	query.WinCumeDist: true, query.WinNtile: true, query.WinLag: true, query.WinLead: true,
	query.WinFirstValue: true, query.WinLastValue: true, query.WinNthValue: true,
}

func (p *Printer) window(w *query.Window) string {
	var call string
	if windowFunctions[w.Func] {
		args := p.operands(w.Args)
		if w.Func == query.WinNtile {
			args[0] = rowCount(query.Format(w.Args[0]))
		} else if len(args) > 1 {
			args[1] = rowCount(query.Format(w.Args[1]))
		}
		call = w.Func + "(" + strings.Join(args, ", ") + ")"
	} else {
		call = p.aggregateValue(&query.Aggregate{Func: w.Func, Args: w.Args, T: w.T})
	}
	var clauses []string
	if len(w.PartitionBy) > 0 {
		keys := printEach(w.PartitionBy, func(e query.Expr) string { return EqualityKey(p.Value(e), e.Type()) })
		clauses = append(clauses, "PARTITION BY "+strings.Join(keys, ", "))
	}
	switch f := w.Frame; {
	case f.Unit == query.FrameRange && f.Start.Distance+f.End.Distance != "":
		clauses = append(clauses, p.rangeFrame(w.OrderBy[0], f))
	case len(w.OrderBy) > 0:
		clauses = append(clauses, "ORDER BY "+p.OrderBy(w.OrderBy))
		fallthrough
	default:
		clauses = append(clauses, frameClause(f, func(b query.FrameBound) string { return rowCount(b.Distance) }))
	}
	return castSQL(whenEmpty(w.Func, call+" OVER ("+strings.Join(clauses, " ")+")"), StorageType(w.T))
}

func frameClause(f query.Frame, distance func(query.FrameBound) string) string {
	if f.Unit == "" {
		return ""
	}
	bound := func(b query.FrameBound) string {
		if b.Distance == "" {
			return b.String()
		}
		return distance(b) + " " + string(b.Side)
	}
	return string(f.Unit) + " BETWEEN " + bound(f.Start) + " AND " + bound(f.End)
}

// rangeFrame prints ORDER BY and a frame of distances, in a type that holds the key plus or minus any of them.
func (p *Printer) rangeFrame(key query.Order, f query.Frame) string {
	value, storage := p.Value(key.Expr), "HUGEINT"
	distance := func(b query.FrameBound) string { return castSQL(String(b.Distance), storage) }
	switch t := key.Expr.Type(); {
	case t.IsDated():
		storage, distance = "TIMESTAMP", frameInterval
	case t.IsApproximate():
		storage = "DOUBLE"
	case t.Kind != query.KindTime:
		scale := t.Scale
		for _, b := range []query.FrameBound{f.Start, f.End} {
			_, fraction, _ := strings.Cut(b.Distance, ".")
			scale = max(scale, len(fraction))
		}
		storage = decimalStorage(query.MaxDigits, scale)
	}
	return "ORDER BY " + castSQL(value, storage) + sortDirection(key) + " " + frameClause(f, distance)
}

// frameInterval stops at 20,000 years, which is past any two dates and short of an overflow.
func frameInterval(b query.FrameBound) string {
	const mostMonths, mostMicros = 20_000 * 12, 20_000 * 366 * 86400 * 1_000_000
	n, _ := strconv.ParseInt(b.Distance, 10, 64) // gives the greatest value for one that is too long
	if b.Interval == "MONTH" {
		return "to_months(" + strconv.FormatInt(min(n, mostMonths), 10) + ")"
	}
	return "to_microseconds(" + strconv.FormatInt(min(n, mostMicros), 10) + ")"
}

// rowCount prints a count of rows so that DuckDB can add it to a position.
func rowCount(digits string) string {
	n, _ := strconv.ParseUint(digits, 10, 64) // gives the greatest value for one that is too long
	return strconv.FormatUint(min(n, mostRows), 10)
}

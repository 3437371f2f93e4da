package query

import (
	"fmt"
	"strings"
)

func formatWindow(w *Window) string {
	operands := formatOperands(w.Args)
	if w.Func == AggCount && len(w.Args) == 0 {
		operands = "*"
	}
	var clauses, keys []string
	if len(w.PartitionBy) > 0 {
		clauses = append(clauses, "PARTITION BY "+formatOperands(w.PartitionBy))
	}
	for _, key := range w.OrderBy {
		if key.Descending {
			keys = append(keys, Format(key.Expr)+" DESC")
		} else {
			keys = append(keys, Format(key.Expr))
		}
	}
	if keys != nil {
		clauses = append(clauses, "ORDER BY "+strings.Join(keys, ", "))
	}
	if w.Frame.Unit != "" {
		clauses = append(clauses, w.Frame.String())
	}
	return fmt.Sprintf("%s(%s) OVER (%s)", strings.ToUpper(w.Func), operands, strings.Join(clauses, " "))
}

func (f Frame) String() string { return fmt.Sprintf("%s BETWEEN %s AND %s", f.Unit, f.Start, f.End) }

func (b FrameBound) String() string {
	switch {
	case b.Side == CurrentRow:
		return string(b.Side)
	case b.Distance == "":
		return "UNBOUNDED " + string(b.Side)
	case b.Interval != "":
		return fmt.Sprintf("INTERVAL %s %s %s", b.Distance, b.Interval, b.Side)
	}
	return b.Distance + " " + string(b.Side)
}

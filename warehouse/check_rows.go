package warehouse

import (
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/duck"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// rowChecks tests what each row must satisfy alone: NOT NULL, CHECK and having a partition.
func (s *stager) rowChecks(c *change) ([]check, error) {
	written := rowsIn(c.table, c.offered, c.added, c.passed)
	if written == "" {
		return nil, nil
	}
	var checks []check
	required := lo.Filter(allColumns(c.table), func(i, _ int) bool { return c.table.Columns[i].NotNull })
	if c.mayHoldNulls && len(required) > 0 {
		first := joinSQL(required, " ", func(i int) string { return fmt.Sprintf("WHEN c%d IS NULL THEN %d", i, i) })
		counts := commas(required, func(i int) string { return fmt.Sprintf("count(c%d)", i) })
		checks = append(checks, check{
			probe:     fmt.Sprintf("SELECT 1 FROM %s HAVING least(%s) < count(*)", written, counts),
			offenders: fmt.Sprintf("SELECT seq, CASE %s END FROM %s WHERE NOT (%s)", first, written, noNulls("c", required)),
			types:     bigInts(1),
			explain: func(values []query.Value) error {
				i := int(intOf(values[0]))
				return lo.Ternary(slices.Contains(c.missing, i), noDefaultError, nullError)(c.table.Columns[i])
			},
		})
	}
	scan := s.newScan(c.table)
	from := written + " " + duck.Alias(scan.ID)
	reads := func(e query.Expr) bool {
		return c.offered.Count > 0 || c.touches(lo.Map(query.Columns(e), func(c *query.Column, _ int) int { return c.Index })...)
	}
	constraints := lo.KeyBy(c.table.Checks, func(k query.Check) string { return k.Name })
	for _, name := range slices.Sorted(maps.Keys(constraints)) {
		condition, err := query.BindRowExpr(constraints[name].Condition, scan, s.env)
		if err != nil {
			return nil, err
		}
		if reads(condition) {
			broken := sqlerr.New(sqlerr.CheckViolated, "Check constraint '%s' is violated.", name)
			checks = append(checks, check{
				offenders: fmt.Sprintf("SELECT seq FROM %s WHERE NOT (%s)", from, s.printer.Condition(condition)),
				explain:   func([]query.Value) error { return broken },
			})
		}
	}
	beyond, err := query.OutsidePartitions(scan, s.env)
	if err != nil || beyond == nil || !reads(beyond) {
		return checks, err
	}
	var value query.Expr = query.Text("from column_list")
	if by := c.table.Partitioning; !by.Columns {
		if value, err = query.BindRowExpr(by.By[0], scan, s.env); err != nil {
			return nil, err
		}
	}
	return append(checks, check{
		offenders: fmt.Sprintf("SELECT seq, %s FROM %s WHERE %s", s.printer.Value(value), from, s.printer.Condition(beyond)),
		types:     []query.Type{value.Type()},
		explain: func(values []query.Value) error {
			return sqlerr.New(sqlerr.NoPartitionForValue, "Table has no partition for value %s", values[0].Text)
		},
	}), nil
}

func nullError(column query.TableColumn) error {
	return sqlerr.New(sqlerr.BadNull, "Column '%s' cannot be null", column.Name)
}

func noDefaultError(column query.TableColumn) error {
	return sqlerr.New(sqlerr.NoDefault, "Field '%s' doesn't have a default value", column.Name)
}

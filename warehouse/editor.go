package warehouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/duck"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// editor builds the query that assigns to rows' columns from left to right. Nothing in it fails on a value that does
// not fit: the nth assignment that can meet one adds the error's code as column fN and the value as vN.
//
// Its rows print under the alias of scan. Any other source that expressions read must be a struct column named as
// that source's alias, which DuckDB reads with the same syntax.
type editor struct {
	*stager
	scan *query.Scan
	zone string
	// ignore stores a type's zero where NOT NULL is broken.
	ignore bool
	// numbered says that NULL in the AUTO_INCREMENT column asks for a number.
	numbered bool

	sql      string
	width    int            // columns from cN up to here are taken
	pending  map[int]string // assignments not yet in sql
	extra    []string
	fallible []fallible
}

// fallible is an assignment that can meet a value that does not fit.
type fallible struct {
	column int
	value  query.Type
	// missing says that it stands for a default that the column does not have.
	missing bool
}

func (s *stager) newEditor(scan *query.Scan, sql string, width int) *editor {
	return &editor{stager: s, scan: scan, zone: s.env.TimeZone, sql: sql, width: width, pending: map[int]string{}}
}

// query returns the rows with all the assignments so far.
func (e *editor) query() string {
	if len(e.pending)+len(e.extra) == 0 {
		return e.sql
	}
	alias := duck.Alias(e.scan.ID)
	outputs := alias + ".*"
	if len(e.pending) > 0 {
		columns := lo.Keys(e.pending)
		slices.Sort(columns)
		outputs += " REPLACE (" + commas(columns, func(i int) string { return e.pending[i] + " AS " + duck.ColumnName(i) }) + ")"
	}
	e.sql = fmt.Sprintf("SELECT %s FROM (%s) %s", strings.Join(append([]string{outputs}, e.extra...), ", "), e.sql, alias)
	e.pending, e.extra = map[int]string{}, nil
	return e.sql
}

// hoist gives each part of value that must be evaluated just once a column of its own.
func (e *editor) hoist(value query.Expr) query.Expr {
	spill := func(part query.Expr) query.Expr {
		e.query()
		e.extra = append(e.extra, e.printer.Value(part)+" AS "+duck.ColumnName(e.width))
		e.width++
		e.query()
		return &query.Column{Source: e.scan.ID, Index: e.width - 1, T: part.Type()}
	}
	value = query.Rewrite(value, func(part query.Expr) query.Expr {
		if _, ok := part.(*query.Subquery); ok {
			return spill(part)
		}
		return nil
	})
	if !query.IsDeterministic(value) {
		return spill(value)
	}
	return value
}

func (e *editor) assignAll(set []query.Assignment) error {
	for _, a := range set {
		if err := e.assign(a.Column, a.Value); err != nil {
			return err
		}
	}
	return nil
}

// assign stores value, or for nil the default, in a column.
func (e *editor) assign(index int, value query.Expr) error {
	column := e.scan.Table.Columns[index]
	missing := false
	if value == nil {
		var err error
		if value, missing, err = e.defaultOf(e.scan, index); err != nil {
			return err
		}
	}
	value = e.hoist(value)
	_, again := e.pending[index]
	if again || slices.ContainsFunc(query.Columns(value), func(c *query.Column) bool {
		return c.Source == e.scan.ID && e.pending[c.Index] != ""
	}) {
		e.query()
	}
	stored := e.printer.Store(value, column.Type, e.zone)
	mayFail := func(fault string) {
		e.extra = append(e.extra, e.faultColumns(len(e.fallible), fault, value, column.Type))
		e.fallible = append(e.fallible, fallible{column: index, value: value.Type(), missing: missing})
	}
	if stored.Fault != "0" {
		mayFail(stored.Fault)
	}
	if column.NotNull && (!column.AutoIncrement || !e.numbered) {
		if query.Nullable(value, e.isNullable) {
			mayFail(fmt.Sprintf("CASE WHEN (%s) IS NULL THEN %d ELSE 0 END", stored.Value, sqlerr.BadNull))
		}
		if zero, ok := zeroOf(column.Type); ok && e.ignore {
			stored.Value = "coalesce(" + stored.Value + ", " + e.printer.Inline(zero, column.Type) + ")"
		}
	}
	e.pending[index] = stored.Value
	return nil
}

// faultColumns selects fN and vN for storing value in a column of type t. vN is NULL unless the message quotes it.
func (s *stager) faultColumns(n int, fault string, value query.Expr, t query.Type) string {
	quoted := typedNull(value.Type())
	if !isNumber(t) || !isNumber(value.Type()) {
		quoted = fmt.Sprintf("CASE WHEN f%d IN (%d, %d) THEN %s END", n, sqlerr.WrongValue, sqlerr.WrongValueForColumn, s.printer.Value(value))
	}
	return fmt.Sprintf("CAST(%s AS INTEGER) AS f%d, %s AS v%[2]d", fault, n, quoted)
}

func isNumber(t query.Type) bool { return t.IsExact() || t.IsApproximate() }

func (e *editor) isNullable(c *query.Column) bool {
	columns := e.scan.Table.Columns
	return c.Source != e.scan.ID || c.Index >= len(columns) || !columns[c.Index].NotNull || e.numbered
}

// stamp sets each ON UPDATE CURRENT_TIMESTAMP column that was not assigned, in the rows where an assigned column
// differs from its earlier value in oN.
func (e *editor) stamp(assigned []int) error {
	e.query()
	for _, i := range stampedColumns(e.scan.Table, assigned) {
		t := e.scan.Table.Columns[i].Type
		now, err := query.BindRowExpr(fmt.Sprintf("CURRENT_TIMESTAMP(%d)", t.Scale), nil, e.env)
		if err != nil {
			return err
		}
		e.pending[i] = fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END",
			differs("o", "c", assigned), e.printer.Store(now, t, e.zone).Value, duck.ColumnName(i))
	}
	return nil
}

func stampedColumns(table *query.Table, assigned []int) []int {
	return lo.Filter(allColumns(table), func(i, _ int) bool { return table.Columns[i].OnUpdateNow && !slices.Contains(assigned, i) })
}

func assignedColumns(set []query.Assignment) []int {
	return lo.Uniq(lo.Map(set, func(a query.Assignment, _ int) int { return a.Column }))
}

// faults returns the values that did not fit, given the stored result of query.
func (e *editor) faults(ctx context.Context, rows string) ([]violation, error) {
	if len(e.fallible) == 0 {
		return nil, nil
	}
	each := lo.Range(len(e.fallible))
	types := bigInts(1)
	for _, f := range e.fallible {
		types = append(types, query.BigInt(), f.value)
	}
	sql := fmt.Sprintf("SELECT seq, %s FROM %s WHERE %s", commas(each, func(n int) string { return fmt.Sprintf("f%d, v%[1]d", n) }),
		rows, joinSQL(each, " OR ", func(n int) string { return field("f", n) + " <> 0" }))
	// Asking is far cheaper than sorting to find nothing.
	if found, err := e.ints(ctx, "SELECT count(*) FROM ("+sql+")"); err != nil || found[0] == 0 {
		return nil, err
	}
	if e.ignore {
		if err := e.beyondIgnoring(ctx, rows); err != nil {
			return nil, err
		}
	}
	var found []violation
	err := e.eachRow(ctx, fmt.Sprintf("%s ORDER BY seq LIMIT %d", sql, maxWarnings), types, func(row []query.Value) bool {
		for n, f := range e.fallible {
			if code := sqlerr.Code(intOf(row[1+2*n])); code != 0 {
				seq := intOf(row[0])
				found = append(found, violation{seq, storeError(code, e.scan.Table.Columns[f.column], f.missing, e.ignore, row[2+2*n].Text, seq)})
			}
		}
		return true
	})
	return found, err
}

// beyondIgnoring returns a fault that IGNORE cannot pass over: an overflow, or one for which MySQL stores a zero date.
func (e *editor) beyondIgnoring(ctx context.Context, rows string) error {
	found, err := e.ints(ctx, "SELECT "+commas(lo.Range(len(e.fallible)), func(n int) string {
		return fmt.Sprintf("min(seq) FILTER (f%d = %d), count(*) FILTER (f%[1]d <> 0 AND c%[3]d IS NULL)", n, sqlerr.ValueOutOfRange, e.fallible[n].column)
	})+" FROM "+rows)
	if err != nil {
		return err
	}
	for n, f := range e.fallible {
		column := e.scan.Table.Columns[f.column]
		if found[2*n] > 0 {
			return duck.FaultError(int(sqlerr.ValueOutOfRange), column, "", found[2*n])
		}
		if found[2*n+1] > 0 && column.Type.IsDated() {
			return zeroDateError(column)
		}
	}
	return nil
}

func storeError(code sqlerr.Code, column query.TableColumn, missing, ignore bool, value string, row int64) error {
	switch {
	case ignore && code == sqlerr.DataTooLong:
		code = sqlerr.DataTruncated
	case code == sqlerr.WrongValue && value == "" && isNumber(column.Type):
		// It was an operand that would not convert, and only the result is at hand.
		return sqlerr.New(code, "Truncated incorrect value in the expression for column '%s' at row %d", column.Name, row)
	case missing:
		return noDefaultError(column)
	}
	return duck.FaultError(int(code), column, value, row)
}

// excuse deals with the values that did not fit. Under IGNORE they are warnings; otherwise they are returned, to
// compete with the constraints for being the first error.
func (s *stager) excuse(faults []violation, ignore bool) []violation {
	if !ignore {
		return faults
	}
	s.warn(faults)
	return nil
}

func zeroDateError(column query.TableColumn) error {
	return sqlerr.Unsupported("the zero date that IGNORE would store in column '%s'", column.Name)
}

// defaultOf returns a column's default. missing says that it has none and cannot be NULL.
func (s *stager) defaultOf(scan *query.Scan, index int) (value query.Expr, missing bool, err error) {
	column := scan.Table.Columns[index]
	switch {
	case column.Default != "":
		value, err = query.BindRowExpr(column.Default, scan, s.env)
		return value, false, err
	case column.NotNull && column.Type.Kind == query.KindEnum:
		return query.Text(column.Type.Members[0]), false, nil
	}
	return query.Null(column.Type), column.NotNull && !column.AutoIncrement, nil
}

// zeroOf returns what IGNORE stores for NULL in a NOT NULL column. Dates have no such value here.
func zeroOf(t query.Type) (query.Value, bool) {
	switch {
	case t.IsDated():
		return query.Value{}, false
	case t.Kind == query.KindBytes && t.Fixed:
		return query.Value{Text: strings.Repeat("\x00", t.Length)}, true
	case t.IsText() || t.Kind == query.KindBytes || t.Kind == query.KindBit:
		return query.Value{}, true
	case t.Kind == query.KindTime:
		return query.Value{Text: "00:00:00"}, true
	}
	return query.Value{Text: "0"}, true
}

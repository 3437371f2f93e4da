package warehouse

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/starfold/starfold/internal/catalog"
	"github.com/starfold/starfold/internal/duck"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// createStorage makes table's DuckDB table, with no rows. DuckDB is told of no constraint: its indexes are too slow.
func (d *definer) createStorage(ctx context.Context, table *query.Table) error {
	columns := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		columns[i] = duck.ColumnName(i) + " " + duck.StorageType(column.Type)
	}
	d.txn.Changed(table.Storage, 0)
	_, err := d.txn.tx.Exec(ctx, "CREATE OR REPLACE TABLE "+duck.Ident(table.Storage)+" ("+strings.Join(columns, ", ")+")")
	return err
}

// keepsValues reports whether the column at index is an old one whose stored values stand as they are.
func (r *reshaping) keepsValues(index int) bool {
	if r.origins[index] < 0 {
		return false
	}
	old, column := r.old.Columns[r.origins[index]], r.table.Columns[index]
	if column.AutoIncrement && !old.AutoIncrement {
		return false
	}
	widened := old.Type
	switch t := column.Type; {
	case t.Kind == query.KindInt:
		widened.Length = t.Length
	case t.Kind == query.KindString && !t.Fixed && t.Size == 0:
		widened.Length = max(widened.Length, t.Length)
	case t.Kind == query.KindEnum && len(t.Members) > len(widened.Members):
		widened.Members = slices.Concat(widened.Members, t.Members[len(widened.Members):])
	}
	return widened.Equal(column.Type)
}

// store brings the DuckDB table into line with the new columns, rewriting it unless they all stand where they were.
func (r *reshaping) store(ctx context.Context) error {
	unchanged := len(r.table.Columns) == len(r.old.Columns) && !r.redefinesValues()
	for i, origin := range r.origins {
		unchanged = unchanged && origin == i && r.keepsValues(i)
	}
	if unchanged {
		return nil
	}
	count := r.txn.Stats(r.old.Storage).Rows
	if count == 0 {
		return r.createStorage(ctx, r.table)
	}
	scan := r.scan(r.old)
	from := duck.Ident(r.old.Storage) + " " + duck.Alias(scan.ID)
	columns := make([]string, len(r.table.Columns))
	for i, column := range r.table.Columns {
		value, err := r.newValue(ctx, scan, from, i)
		if err != nil {
			return err
		}
		columns[i] = fmt.Sprintf("CAST(%s AS %s) AS %s", value, duck.StorageType(column.Type), duck.ColumnName(i))
	}
	if r.redefinesValues() {
		r.moveStorage()
	}
	r.txn.Changed(r.table.Storage, count)
	_, err := r.txn.tx.Exec(ctx, fmt.Sprintf("CREATE OR REPLACE TABLE %s AS SELECT %s FROM %s",
		duck.Ident(r.table.Storage), strings.Join(columns, ", "), from))
	return err
}

// redefinesValues reports whether a name that the old table had now stands for other values of the same type.
// Rebinding an aggregate would not show that.
func (r *reshaping) redefinesValues() bool {
	for i, column := range r.table.Columns {
		was := r.old.ColumnIndex(column.Name)
		if was >= 0 && r.old.Columns[was].Type.Equal(column.Type) && (was != r.origins[i] || !r.keepsValues(i)) {
			return true
		}
	}
	return false
}

// moveStorage gives the table a new Storage, which is how the aggregates on it learn that they must be rebuilt.
func (r *reshaping) moveStorage() {
	storage := r.txn.NewStorage()
	for _, ref := range r.schema.References(r.table) {
		r.editForeignKey(ref.Child.Name, ref.Key.Name).Parent = storage
	}
	for i, key := range r.unverified.ForeignKeys {
		if key.Parent == r.old.Storage {
			r.unverified.ForeignKeys[i].Parent = storage
		}
	}
	r.txn.setAutoIncrement(storage, r.txn.autoIncrement(r.old.Storage))
	r.table.Storage, r.obsolete = storage, append(r.obsolete, r.old.Storage)
}

// newValue returns the SQL for the column at index in each row of the old table, having seen that every value fits.
func (r *reshaping) newValue(ctx context.Context, scan *query.Scan, from string, index int) (string, error) {
	column, origin := r.table.Columns[index], r.origins[index]
	if r.keepsValues(index) {
		return duck.Alias(scan.ID) + "." + duck.ColumnName(origin), nil
	}
	var e query.Expr
	var err error
	zone := r.env.TimeZone
	switch {
	case origin >= 0 && column.Type.Kind == query.KindTimestamp && r.old.Columns[origin].Type.Kind == query.KindTimestamp:
		e, zone = scan.Column(origin), query.UTC
	case origin >= 0:
		e, err = query.BindRowExpr(catalog.QuoteName(r.old.Columns[origin].Name), scan, r.env)
	case column.Default != "":
		e, err = query.BindRowExpr(column.Default, nil, r.env)
	case column.NotNull:
		e = implicitValue(column.Type)
	default:
		return "NULL", nil
	}
	if err != nil {
		return "", err
	}
	var p duck.Printer
	stored, shown := p.Store(e, column.Type, zone), p.Value(e)
	if p.Err() != nil {
		return "", p.Err()
	}
	if stored.Fault != "0" {
		faults, err := r.txn.tx.Values(ctx,
			fmt.Sprintf("SELECT * FROM (SELECT %s AS fault, %s, row_number() OVER () FROM %s) WHERE fault <> 0 LIMIT 1", stored.Fault, shown, from),
			[]query.Type{query.BigInt(), e.Type(), query.BigInt()})
		if err != nil {
			return "", err
		}
		if len(faults) > 0 {
			code, _ := strconv.Atoi(faults[0][0].Text)
			row, _ := strconv.ParseInt(faults[0][2].Text, 10, 64)
			return "", duck.FaultError(code, column, faults[0][1].Text, row)
		}
	}
	if !column.AutoIncrement || origin >= 0 && r.old.Columns[origin].AutoIncrement {
		return stored.Value, nil
	}
	// A column that becomes AUTO_INCREMENT numbers its NULLs and zeros, from above its highest value.
	unset := "coalesce(" + stored.Value + ", 0) = 0"
	return fmt.Sprintf("CASE WHEN %[1]s THEN greatest(max(%[2]s) OVER (), %[3]d)::HUGEINT + "+
		"count(*) FILTER (%[1]s) OVER (ROWS UNBOUNDED PRECEDING) ELSE %[2]s END",
		unset, stored.Value, max(r.askedAutoIncrement(), 1)-1), nil
}

// implicitValue is what MySQL puts in the existing rows of a new NOT NULL column that has no default.
func implicitValue(t query.Type) query.Expr {
	switch {
	case t.Kind == query.KindEnum:
		return query.Text(t.Members[0])
	case t.IsText() || t.Kind == query.KindBytes:
		return query.Text("")
	case t.Kind == query.KindDate:
		return query.Text("0000-00-00") // which strict mode then refuses
	case t.IsDated():
		return query.Text("0000-00-00 00:00:00")
	}
	return query.Int(0)
}

// verifyRows checks the new constraints, or after values have been converted, all of them and those of the children.
func (r *reshaping) verifyRows(ctx context.Context) error {
	converted := false
	for i, origin := range r.origins {
		converted = converted || origin >= 0 && !r.keepsValues(i)
	}
	if err := r.verifyNotNull(ctx); err != nil {
		return err
	}
	fresh := unconstrained(r.table)
	pending := &r.unverified
	if converted {
		pending = r.table
	}
	fresh.Keys, fresh.ForeignKeys, fresh.Checks = pending.Keys, pending.ForeignKeys, pending.Checks
	fresh.Hierarchies, fresh.Partitioning = pending.Hierarchies, pending.Partitioning
	if err := r.verify(ctx, fresh); err != nil || !converted {
		return err
	}
	for _, ref := range r.schema.References(r.table) {
		if !slices.ContainsFunc(ref.Key.ParentColumns, func(c int) bool { return !r.keepsValues(c) }) {
			continue
		}
		child := unconstrained(ref.Child)
		child.ForeignKeys = []query.ForeignKey{ref.Key}
		if err := r.verify(ctx, child); err != nil {
			return err
		}
	}
	return nil
}

func (r *reshaping) verifyNotNull(ctx context.Context) error {
	var tests []string
	for i, column := range r.table.Columns {
		if column.NotNull && (!r.keepsValues(i) || !r.old.Columns[r.origins[i]].NotNull) {
			tests = append(tests, duck.ColumnName(i)+" IS NULL")
		}
	}
	if len(tests) == 0 || r.txn.Stats(r.table.Storage).Rows == 0 {
		return nil
	}
	nulls, err := r.txn.tx.Ints(ctx, "SELECT count(*) FROM "+duck.Ident(r.table.Storage)+" WHERE "+strings.Join(tests, " OR "))
	if err == nil && nulls[0] > 0 {
		return sqlerr.New(sqlerr.InvalidNull, "Invalid use of NULL value")
	}
	return err
}

// askedAutoIncrement returns the statement's AUTO_INCREMENT option, or 0.
func (r *reshaping) askedAutoIncrement() uint64 {
	var asked uint64
	for _, options := range changesOf[*query.SetOptions](r.changes) {
		if options.AutoIncrement > 0 {
			asked = options.AutoIncrement
		}
	}
	return asked
}

// resetAutoIncrement sets the counter as asked, but always above the column's values.
func (r *reshaping) resetAutoIncrement(ctx context.Context) error {
	at := slices.IndexFunc(r.table.Columns, func(c query.TableColumn) bool { return c.AutoIncrement })
	next := r.askedAutoIncrement()
	if at < 0 || next == 0 && r.keepsValues(at) {
		return nil
	}
	if next == 0 {
		next = r.txn.autoIncrement(r.table.Storage)
	}
	rows, err := r.txn.tx.Values(ctx, fmt.Sprintf("SELECT greatest(max(%s), 0) FROM %s", duck.ColumnName(at), duck.Ident(r.table.Storage)), nil)
	if err != nil {
		return err
	}
	highest, err := strconv.ParseUint(rows[0][0].Text, 10, 64)
	r.txn.setAutoIncrement(r.table.Storage, max(next, min(highest, math.MaxUint64-1)+1))
	return err
}

package warehouse

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/starfold/starfold/internal/catalog"
	"github.com/starfold/starfold/internal/duck"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// maxVarchar is the most characters of a utf8mb4 VARCHAR in MySQL.
const maxVarchar = 16383

func unknownColumnError(name string, table *query.Table) error {
	return sqlerr.New(sqlerr.UnknownColumn, "Unknown column '%s' in '%s'", name, table.Name.Name)
}

func duplicateColumnError(name string) error {
	return sqlerr.New(sqlerr.DuplicateColumn, "Duplicate column name '%s'", name)
}

func cannotDropError(name string) error {
	return sqlerr.New(sqlerr.CannotDropColumnOrKey, "Can't DROP '%s'; check that column/key exists", name)
}

// arrangeColumns works out the new list of columns, and their origins.
func (r *reshaping) arrangeColumns() error {
	for i := range r.old.Columns {
		r.origins = append(r.origins, i)
	}
	for _, drop := range changesOf[*query.DropColumn](r.changes) {
		at := r.table.ColumnIndex(drop.Name)
		if at < 0 {
			return cannotDropError(drop.Name)
		}
		r.removeColumn(at)
	}
	if err := r.redefineColumns(); err != nil {
		return err
	}
	for _, put := range changesOf[*query.PutColumn](r.changes) {
		if err := r.placeColumn(put); err != nil {
			return err
		}
	}
	for _, set := range changesOf[*query.SetDefault](r.changes) {
		at := r.table.ColumnIndex(set.Column)
		if at < 0 {
			return unknownColumnError(set.Column, r.old)
		}
		r.table.Columns[at].Default = set.Default
	}
	switch {
	case len(r.table.Columns) > 0:
	case len(r.old.Columns) > 0:
		return sqlerr.New(sqlerr.CannotDropAllColumns, "You can't delete all columns with ALTER TABLE; use DROP TABLE instead")
	default:
		return sqlerr.New(sqlerr.TableNeedsColumns, "A table must have at least 1 column")
	}
	for i := range r.table.Columns {
		column := &r.table.Columns[i]
		if r.table.ColumnIndex(column.Name) != i {
			return duplicateColumnError(column.Name)
		}
		if column.Type.IsText() && column.Type.Collation == "" {
			column.Type.Collation = r.table.Collation
		}
	}
	return nil
}

// redefineColumns renames and redefines columns where they stand. It finds them by their old names, so two may swap.
func (r *reshaping) redefineColumns() error {
	var done []int
	find := func(name string) (*query.TableColumn, error) {
		at := r.position(r.old.ColumnIndex(name))
		if at < 0 || slices.Contains(done, at) {
			return nil, unknownColumnError(name, r.old)
		}
		done = append(done, at)
		return &r.table.Columns[at], nil
	}
	for _, rename := range changesOf[*query.RenameColumn](r.changes) {
		column, err := find(rename.From)
		if err != nil {
			return err
		}
		column.Name = rename.To
	}
	for _, put := range changesOf[*query.PutColumn](r.changes) {
		if put.Replaces == "" {
			continue
		}
		column, err := find(put.Replaces)
		if err != nil {
			return err
		}
		*column = put.Column
	}
	return nil
}

// placeColumn adds a new column, or moves a redefined one.
func (r *reshaping) placeColumn(put *query.PutColumn) error {
	origin, at := -1, len(r.table.Columns)
	if put.Replaces != "" {
		origin = r.old.ColumnIndex(put.Replaces)
		at = r.position(origin)
		r.removeColumn(at)
	}
	if put.First {
		at = 0
	} else if put.After != "" {
		if at = r.table.ColumnIndex(put.After) + 1; at == 0 {
			return unknownColumnError(put.After, r.old)
		}
	}
	r.table.Columns, r.origins = slices.Insert(r.table.Columns, at, put.Column), slices.Insert(r.origins, at, origin)
	return nil
}

func (r *reshaping) removeColumn(at int) {
	r.table.Columns, r.origins = slices.Delete(r.table.Columns, at, at+1), slices.Delete(r.origins, at, at+1)
}

// position returns where the column that was at origin now is, or -1.
func (r *reshaping) position(origin int) int {
	if origin < 0 {
		return -1
	}
	return slices.Index(r.origins, origin)
}

// checkColumns completes and checks the definitions that are new or have changed.
func (r *reshaping) checkColumns(ctx context.Context) error {
	for i := range r.table.Columns {
		column := &r.table.Columns[i]
		isPrimary := len(r.table.Keys) > 0 && r.table.Keys[0].Name == query.PrimaryKeyName && slices.Contains(r.table.Keys[0].Columns, i)
		column.NotNull = column.NotNull || isPrimary || column.AutoIncrement
		if err := checkName(column.Name, sqlerr.WrongColumnName, "column"); err != nil {
			return err
		}
		if origin := r.origins[i]; origin >= 0 {
			if old := r.old.Columns[origin]; old.Default == column.Default && old.Type.Equal(column.Type) && old.AutoIncrement == column.AutoIncrement {
				continue
			}
		}
		if err := r.settleDefault(ctx, column); err != nil {
			return err
		}
	}
	return nil
}

// settleDefault checks a column's default. A constant one is replaced by the literal of the value that it stores.
func (r *reshaping) settleDefault(ctx context.Context, column *query.TableColumn) error {
	invalid := sqlerr.New(sqlerr.InvalidDefault, "Invalid default value for '%s'", column.Name)
	if strings.EqualFold(column.Default, "NULL") {
		if column.Default = ""; column.NotNull && !column.AutoIncrement {
			return invalid
		}
	}
	if column.Default == "" {
		return nil
	}
	if column.AutoIncrement {
		return invalid
	}
	e, err := query.BindRowExpr(column.Default, nil, r.env)
	if sqlerr.Is(err, sqlerr.UnknownColumn) {
		return sqlerr.Unsupported("a default that reads another column, as that of '%s' does", column.Name)
	}
	t := column.Type
	switch {
	case err != nil || strings.HasPrefix(column.Default, "(") || strings.HasPrefix(column.Default, "CURRENT_TIMESTAMP"):
		return err
	case (t.Kind == query.KindString || t.Kind == query.KindBytes) && t.Size > 0:
		return sqlerr.New(sqlerr.BlobDefault, "BLOB, TEXT, GEOMETRY or JSON column '%s' can't have a default value", column.Name)
	}
	value, fits, err := r.storedConstant(ctx, e, t)
	switch {
	case err != nil:
		return err
	case !fits || value.Null && column.NotNull:
		return invalid
	case value.Null:
		column.Default = ""
	case t.Kind == query.KindTimestamp: // an instant, whatever the zone of the session that inserts
		column.Default = literalText(value.Text+query.UTC, t)
	case t.Kind != query.KindFloat: // whose text has too few digits to give the same value back
		column.Default = literalText(value.Text, t)
	}
	return nil
}

// storedConstant returns what a column of type t would store for e, and whether strict mode allows that.
func (d *definer) storedConstant(ctx context.Context, e query.Expr, t query.Type) (value query.Value, fits bool, err error) {
	if literal, ok := e.(*query.Literal); ok {
		value, fault := query.AssignValue(literal.Value, literal.T, t, d.env.TimeZone)
		return value, fault == 0, nil
	}
	var p duck.Printer
	stored := p.Store(e, t, d.env.TimeZone)
	if p.Err() != nil {
		return value, false, p.Err()
	}
	rows, err := d.txn.tx.Values(ctx, "SELECT "+stored.Value+", "+stored.Fault, []query.Type{t, query.BigInt()})
	if err != nil {
		return value, false, err
	}
	return rows[0][0], rows[0][1].Null || rows[0][1].Text == "0", nil
}

// literalText is a MySQL literal that a column of type t stores as the value whose text is given.
func literalText(text string, t query.Type) string {
	switch {
	case t.Kind == query.KindBit:
		var bits uint64
		for _, b := range []byte(text) {
			bits = bits<<8 | uint64(b)
		}
		return "b'" + strconv.FormatUint(bits, 2) + "'"
	case t.Kind == query.KindBytes && strings.ContainsFunc(text, func(c rune) bool { return c > '~' }):
		return fmt.Sprintf("0x%X", text)
	}
	return catalog.QuoteText(text)
}

// checkAutoIncrement sees that there is at most one AUTO_INCREMENT column, and that it starts a key.
func (r *reshaping) checkAutoIncrement() error {
	seen := false
	for i, column := range r.table.Columns {
		if !column.AutoIncrement {
			continue
		}
		if seen || !hasIndexOn(r.table, []int{i}) {
			return sqlerr.New(sqlerr.WrongAutoKey, "Incorrect table definition; there can be only one auto column and it must be defined as a key")
		}
		seen = true
	}
	return nil
}

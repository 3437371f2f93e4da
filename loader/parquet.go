package loader

import (
	"bufio"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/duck"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// parquetFile is a Parquet file's columns, which from calls c0, c1, ...
type parquetFile struct {
	from         string
	names, types []string
}

func describeParquet(ctx context.Context, tx *duck.Tx, path string) (parquetFile, error) {
	read := "read_parquet(" + duck.String(path) + ", hive_partitioning=false)"
	rows, err := tx.Values(ctx, "SELECT column_name, column_type FROM (DESCRIBE SELECT * FROM "+read+")", []query.Type{textType(), textType()})
	var p parquetFile
	var aliases []string
	for i, row := range rows {
		p.names, p.types, aliases = append(p.names, row[0].Text), append(p.types, row[1].Text), append(aliases, duck.ColumnName(i))
	}
	p.from = read + " AS parquet(" + strings.Join(aliases, ", ") + ")"
	return p, err
}

// proveParquet checks that each value survives a cast to its column's type unchanged.
func (l *load) proveParquet(ctx context.Context, path string) (source, bool) {
	txn, err := l.Warehouse.Read(ctx)
	if err != nil {
		return source{}, false
	}
	defer func() { _ = txn.Rollback() }()
	p, err := describeParquet(ctx, txn.Duck(), path)
	if err != nil {
		return source{}, false
	}
	columns, err := namedColumns(l.table, p.names)
	if err != nil {
		return source{}, false
	}
	var list, conditions []string
	for i, column := range columns {
		c := newCell(l.table.Columns[column], l.zone)
		condition := c.fits(duck.ColumnName(i), p.types[i])
		if condition == "" {
			return source{}, false
		}
		list, conditions = append(list, duck.ColumnName(i)+" AS "+duck.ColumnName(column)), append(conditions, condition)
	}
	// Kept as a filter, most conditions are settled by the file's statistics.
	counts, err := txn.Duck().Ints(ctx, fmt.Sprintf("SELECT (SELECT count(*) FROM %s), (SELECT count(*) FROM %[1]s WHERE NOT (%s))",
		p.from, strings.Join(conditions, " AND ")))
	if err != nil || counts[1] > 0 {
		return source{}, false
	}
	from := "(SELECT " + strings.Join(list, ", ") + " FROM " + p.from + ")"
	return source{columns: slices.Sorted(slices.Values(columns)), from: from, rows: counts[0]}, true
}

// fits returns a condition under which value, of a DuckDB type, casts to just what convert would make of its text.
// It is "" where there is no simple one.
func (c *cell) fits(value, duckType string) string {
	integer := slices.Contains([]string{"TINYINT", "SMALLINT", "INTEGER", "BIGINT"}, strings.TrimPrefix(duckType, "U"))
	var precision, scale int
	_, notDecimal := fmt.Sscanf(duckType, "DECIMAL(%d,%d)", &precision, &scale)
	signed := lo.Ternary(c.Unsigned, value+" >= 0", "true")
	switch {
	case c.Kind == query.KindInt && duckType == "BOOLEAN":
		return "true"
	case c.Kind == query.KindInt && integer:
		return fmt.Sprintf("%s >= %d AND %[1]s <= %[3]d", value, -int64(c.lowest), c.highest)
	case c.Kind == query.KindDecimal && (integer || notDecimal == nil && scale <= c.Scale):
		return fmt.Sprintf("%s AND (%s IS NULL OR TRY_CAST(%[2]s AS DECIMAL(%d,%d)) IS NOT NULL)", signed, value, c.Precision, c.Scale)
	case c.IsApproximate() && !c.Fixed && duckType == duck.StorageType(c.Type):
		return signed + " AND isfinite(" + value + ")"
	case c.Kind == query.KindString && duckType == "VARCHAR":
		condition := fmt.Sprintf("%s(%s) <= %d", lo.Ternary(c.Size > 0, "strlen", "length"), value, c.maxChars)
		return condition + lo.Ternary(c.Fixed, " AND NOT suffix("+value+", ' ')", "")
	case c.Kind == query.KindEnum && duckType == "VARCHAR":
		return value + " IN (" + strings.Join(lo.Map(c.Members, func(m string, _ int) string { return duck.String(m) }), ", ") + ")"
	case c.Kind == query.KindDate && duckType == "DATE":
		return value + " BETWEEN DATE '0001-01-01' AND DATE '9999-12-31'"
	case c.Kind == query.KindDatetime && duckType == "TIMESTAMP":
		return c.fitsBetween(value, "0001-01-01", "9999-12-31 23:59:59.999999")
	case c.Kind == query.KindTimestamp && duckType == "TIMESTAMP" && c.zone == time.UTC:
		return c.fitsBetween(value, "1970-01-01 00:00:01", "2038-01-19 03:14:07.999999")
	}
	return ""
}

func (c *cell) fitsBetween(value, first, last string) string {
	return fmt.Sprintf("%s BETWEEN TIMESTAMP '%s' AND TIMESTAMP '%s' AND epoch_us(%[1]s) %% 1%[4]s = 0", value, first, last, strings.Repeat("0", 6-c.Scale))
}

// printParquet writes a Parquet file as CSV with a header, so that its values meet the same rules as any others.
func (l *load) printParquet(ctx context.Context, name, path string, out io.Writer) error {
	damaged := func(err error) error {
		reason, _, _ := strings.Cut(sqlerr.From(err).Message, "\n")
		return sqlerr.New(sqlerr.CorruptFile, "Cannot read %s as Parquet: %s", name, reason)
	}
	txn, err := l.Warehouse.Read(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = txn.Rollback() }()
	p, err := describeParquet(ctx, txn.Duck(), path)
	if err != nil {
		return damaged(err)
	}
	list := make([]string, len(p.types))
	for i, duckType := range p.types {
		if list[i] = parquetText(duck.ColumnName(i), duckType); list[i] == "" {
			return sqlerr.Unsupported("loading column '%s' of %s, whose type is %s", p.names[i], name, duckType)
		}
	}
	rows, err := txn.Duck().Query(ctx, "SELECT "+strings.Join(list, ", ")+" FROM "+p.from, slices.Repeat([]query.Type{textType()}, len(list)))
	if err != nil {
		return damaged(err)
	}
	defer rows.Close()
	// The rows outlive the snapshot, which would hold up checkpoints.
	if err := txn.Rollback(); err != nil {
		return err
	}
	return p.print(rows, bufio.NewWriterSize(out, chunkSize))
}

// parquetText is the SQL for the text of a value, or "" if its type has none that a column could hold.
func parquetText(value, duckType string) string {
	switch {
	case strings.HasSuffix(duckType, "]"), strings.Contains(duckType, "(") && !strings.HasPrefix(duckType, "DECIMAL("),
		slices.Contains([]string{"INTERVAL", "VARIANT", "GEOMETRY"}, duckType):
		return ""
	case duckType == "BLOB":
		return "hex(" + value + ")"
	case duckType == "BOOLEAN":
		value = "CAST(" + value + " AS INTEGER)"
	case duckType == "TIMESTAMP WITH TIME ZONE":
		return "CAST(make_timestamp(epoch_us(" + value + ")) AS VARCHAR) || 'Z'"
	}
	return "CAST(" + value + " AS VARCHAR)"
}

func (p parquetFile) print(rows *duck.Rows, out *bufio.Writer) error {
	var line, text []byte
	for _, name := range p.names {
		line = append(appendCell(line, []byte(name)), ',')
	}
	for {
		line[len(line)-1] = '\n'
		if _, err := out.Write(line); err != nil {
			return err
		}
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return out.Flush()
		}
		if err != nil {
			return err
		}
		line = line[:0]
		for i, value := range row {
			if text = append(text[:0], value.Text...); p.types[i] == "BLOB" {
				if text, err = hex.AppendDecode(text[:0], []byte(value.Text)); err != nil {
					return err
				}
			}
			if value.Null {
				line = append(line, nullMark+","...)
			} else {
				line = append(appendCell(line, text), ',')
			}
		}
	}
}

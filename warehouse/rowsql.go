package warehouse

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/duck"
	"github.com/starfold/starfold/internal/query"
)

// The pieces of SQL from which changes are staged and checked. A prefix such as "a.c" or "o" names one version of a
// row: its column 3 is a.c3 or o3.

func field(prefix string, column int) string { return prefix + strconv.Itoa(column) }

func fields(prefix string, columns []int) string {
	return commas(columns, func(i int) string { return field(prefix, i) })
}

func allFields(prefix string, table *query.Table) string { return fields(prefix, allColumns(table)) }

func allColumns(table *query.Table) []int { return lo.Range(len(table.Columns)) }

func commas[T any](items []T, sql func(T) string) string { return joinSQL(items, ", ", sql) }

func joinSQL[T any](items []T, separator string, sql func(T) string) string {
	return strings.Join(lo.Map(items, func(item T, _ int) string { return sql(item) }), separator)
}

func asBigInt(sql string) string { return "CAST(" + sql + " AS BIGINT)" }

func typedNull(t query.Type) string { return "CAST(NULL AS " + duck.StorageType(t) + ")" }

func filtered(from, condition string) string {
	return "(SELECT * FROM " + from + " WHERE " + condition + ")"
}

// keyOf returns a column in the form that compares as it does in MySQL.
func keyOf(prefix string, table *query.Table, column int) string {
	return duck.EqualityKey(field(prefix, column), table.Columns[column].Type)
}

func keysOf(prefix string, table *query.Table, columns []int) string {
	return commas(columns, func(i int) string { return keyOf(prefix, table, i) })
}

// sameKey says that two rows of a table have one value, with no NULL, in a key.
func sameKey(a, b string, table *query.Table, columns []int) string {
	return joinSQL(columns, " AND ", func(i int) string { return keyOf(a, table, i) + " = " + keyOf(b, table, i) })
}

func noNulls(prefix string, columns []int) string {
	return joinSQL(columns, " AND ", func(i int) string { return field(prefix, i) + " IS NOT NULL" })
}

// withValues selects the rows that have no NULL in columns. One that breaks NOT NULL may stay: that is its first fault.
func withValues(from string, table *query.Table, columns []int) string {
	if isNeverNull(table, columns) {
		return from
	}
	return filtered(from, noNulls("c", columns))
}

// differs says that two versions of a row differ in the bytes of some of columns.
func differs(a, b string, columns []int) string {
	if len(columns) == 0 {
		return "false"
	}
	return "(" + joinSQL(columns, " OR ", func(i int) string { return field(a, i) + " IS DISTINCT FROM " + field(b, i) }) + ")"
}

func typesOf(table *query.Table, columns []int) []query.Type {
	return lo.Map(columns, func(i, _ int) query.Type { return table.Columns[i].Type })
}

// uniqueKeys returns a table's unique keys in the order in which MySQL tries them: those without NULLs first.
func uniqueKeys(table *query.Table) []query.Key {
	unique := lo.Filter(table.Keys, func(k query.Key, _ int) bool { return k.Unique })
	strict, loose := lo.FilterReject(unique, func(k query.Key, _ int) bool { return isNeverNull(table, k.Columns) })
	return append(strict, loose...)
}

func isNeverNull(table *query.Table, columns []int) bool {
	return !slices.ContainsFunc(columns, func(i int) bool { return !table.Columns[i].NotNull })
}

// clusteredKey returns the columns by which InnoDB would order a table's rows, if any.
func clusteredKey(table *query.Table) []int {
	if keys := uniqueKeys(table); len(keys) > 0 && isNeverNull(table, keys[0].Columns) {
		return keys[0].Columns
	}
	return nil
}

// intOf reads an integer that DuckDB gave. NULL reads as 0.
func intOf(v query.Value) int64 {
	n, _ := strconv.ParseInt(v.Text, 10, 64)
	return n
}

func intValue(n int64) query.Value { return query.Value{Text: strconv.FormatInt(n, 10)} }

func bigInts(n int) []query.Type { return slices.Repeat([]query.Type{query.BigInt()}, n) }

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

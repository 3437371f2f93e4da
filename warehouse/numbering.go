package warehouse

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/starfold/starfold/internal/duck"
	"github.com/starfold/starfold/internal/query"
)

// numbering follows a table's AUTO_INCREMENT counter through a statement.
type numbering struct {
	next      uint64
	first     uint64 // the first value generated, or 0
	generated int64
}

func autoColumn(table *query.Table) int {
	return slices.IndexFunc(table.Columns, func(c query.TableColumn) bool { return c.AutoIncrement })
}

// counterPast returns the counter once a row has the value id. At the top it sticks, so the next row is a duplicate.
func counterPast(counter, id uint64) uint64 { return max(counter, addCapped(id, 1)) }

func addCapped(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }

// highestID is the greatest value that can be generated for a column of type t.
func highestID(t query.Type) uint64 {
	if t.Kind != query.KindInt {
		return math.MaxInt64
	}
	if t.Unsigned {
		return math.MaxUint64 >> (64 - 8*t.Size)
	}
	return math.MaxInt64 >> (64 - 8*t.Size)
}

// idOf reads a value of an AUTO_INCREMENT column. NULL and negative values, which move no counter, read as 0.
func idOf(v query.Value) uint64 {
	id, _ := strconv.ParseUint(v.Text, 10, 64)
	return id
}

func idType() query.Type {
	return query.Type{Kind: query.KindInt, Size: 8, Precision: 20, Unsigned: true}
}

// idSurvey is what some rows hold in their AUTO_INCREMENT column.
type idSurvey struct {
	wanted  int64 // how many have NULL or 0
	highest uint64
}

func (s *stager) surveyIDs(ctx context.Context, from string, column int) (idSurvey, error) {
	var found idSurvey
	sql := fmt.Sprintf("SELECT count(*) - count(%s), TRY_CAST(max(c%d) AS UBIGINT) FROM %s", s.explicitID("c", column), column, from)
	err := s.eachRow(ctx, sql, []query.Type{query.BigInt(), idType()}, func(row []query.Value) bool {
		found = idSurvey{wanted: intOf(row[0]), highest: idOf(row[1])}
		return false
	})
	return found, err
}

// number gives each row that has NULL or 0 in its table's AUTO_INCREMENT column the counter's value at its place in
// seq's order. Only the rows that meet the condition stored move the counter.
func (s *stager) number(ctx context.Context, table *query.Table, rows duck.Bag, stored string, n numbering) (duck.Bag, numbering, error) {
	column := autoColumn(table)
	if column < 0 || rows.Count == 0 {
		return rows, n, nil
	}
	all, err := s.surveyIDs(ctx, rows.From, column)
	if err != nil {
		return rows, n, err
	}
	if all.wanted == 0 && stored == "true" {
		n.next = counterPast(n.next, all.highest)
		return rows, n, nil
	}
	// A generated value is the count of those before it, added to the highest base that an explicit value has set.
	t := table.Columns[column].Type
	const sofar = "OVER (ORDER BY seq ROWS UNBOUNDED PRECEDING)"
	taken, base := "sum(takes::INTEGER) "+sofar+" - takes::INTEGER", fmt.Sprintf("%d::HUGEINT", n.next)
	if all.wanted < rows.Count {
		base = fmt.Sprintf("greatest(%s, max(CASE WHEN NOT asks AND (%s) THEN CAST(c%d AS HUGEINT) + 1 - taken END) %s)", base, stored, column, sofar)
	} else if stored == "true" {
		taken = "row_number() OVER (ORDER BY seq) - 1"
	}
	counted := fmt.Sprintf("SELECT *, %s AS taken FROM (SELECT *, %s IS NULL AS asks, asks AND (%s) AS takes FROM %s)",
		taken, s.explicitID("c", column), stored, rows.From)
	numbered, err := s.temp(ctx, fmt.Sprintf("SELECT * EXCLUDE (asks, taken) REPLACE (CASE WHEN asks THEN CAST(least(%s + taken, %d) AS %s) ELSE c%d END AS c%[4]d) FROM (%s) ORDER BY seq",
		base, highestID(t), duck.StorageType(t), column, counted))
	if err != nil {
		return rows, n, err
	}
	sql := fmt.Sprintf("SELECT count(*) FILTER (takes), TRY_CAST(min(c%d) FILTER (takes) AS UBIGINT), TRY_CAST(max(c%[1]d) AS UBIGINT) FROM %s WHERE %s",
		column, numbered.From, stored)
	err = s.eachRow(ctx, sql, []query.Type{query.BigInt(), idType(), idType()}, func(row []query.Value) bool {
		n.generated += intOf(row[0])
		if n.first == 0 {
			n.first = idOf(row[1])
		}
		n.next = counterPast(n.next, idOf(row[2]))
		return false
	})
	numbered.From = "(SELECT * EXCLUDE (takes) FROM " + numbered.From + ")"
	return numbered, n, err
}

// numberValues is number for rows held in Go.
func (s *stager) numberValues(table *query.Table, rows [][]query.Value, n numbering) numbering {
	column := autoColumn(table)
	if column < 0 {
		return n
	}
	for _, row := range rows {
		if s.asksForID(row[column]) {
			id := min(n.next, highestID(table.Columns[column].Type))
			row[column] = query.Value{Text: strconv.FormatUint(id, 10)}
			if n.generated++; n.first == 0 {
				n.first = id
			}
		}
		n.next = counterPast(n.next, idOf(row[column]))
	}
	return n
}

func (s *stager) asksForID(v query.Value) bool { return v.Null || v.Text == "0" && !s.env.KeepsZero }

// explicitID returns the SQL of a value of an AUTO_INCREMENT column, made NULL where it asks for a number.
func (s *stager) explicitID(prefix string, column int) string {
	if s.env.KeepsZero {
		return field(prefix, column)
	}
	return "nullif(" + field(prefix, column) + ", 0)"
}

// reservedBySelect is how many values InnoDB sets aside to number rows whose count it cannot foresee:
// 1, then 2, then 4, and never more than 65,535 at a time.
func reservedBySelect(generated int64) uint64 {
	const most = 1<<16 - 1
	if generated <= most {
		return 1<<bits.Len64(uint64(generated)) - 1
	}
	return uint64(generated+most-1) / most * most
}

// counterAfterUpdate moves a counter past the values that updated rows have taken. It is 0 if there is no counter.
func (s *stager) counterAfterUpdate(ctx context.Context, c *change, counter uint64) (uint64, error) {
	column := autoColumn(c.table)
	if column < 0 {
		return 0, nil
	}
	if !slices.Contains(c.rewritten, column) {
		return counter, nil
	}
	found, err := s.surveyIDs(ctx, c.added.From, column)
	return counterPast(counter, found.highest), err
}

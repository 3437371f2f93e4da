package duck

import (
	"fmt"
	"math"
	"slices"

	"github.com/starfold/starfold/internal/query"
)

// converter wraps the SQL of a value.
type converter func(sql string) string

func unchanged(sql string) string { return sql }

func formatted(format string) converter { return func(sql string) string { return fill(format, sql) } }

// native returns DuckDB's own way to convert, or nil. Unless it is total, it may repeat its operand, and it gives
// NULL for each value that it leaves to Go.
func (c conversion) native() (_ converter, total bool) {
	from, to := c.From, c.To
	switch {
	case from.Equal(to) && (to.Kind != query.KindTimestamp || isUTC(c.Zone)):
		return unchanged, true
	case to.IsExact():
		return c.toExact()
	case to.IsApproximate():
		return c.toApproximate()
	case to.Kind == query.KindString:
		return c.toString()
	case to.Kind == query.KindBytes:
		return c.toBytes()
	case to.IsDated():
		return c.toDated()
	case to.Kind == query.KindTime && from.Kind == query.KindTime && from.Scale <= to.Scale:
		return unchanged, true
	case (to.Kind == query.KindEnum || to.Kind == query.KindSet) && from.IsText():
		return func(x string) string { return fill("CASE WHEN $1 IN ($2) THEN $1 END", x, memberList(to)) }, false
	case to.Kind == query.KindYear && from.Kind == query.KindInt:
		return formatted("CASE WHEN $1 BETWEEN 1901 AND 2155 THEN CAST($1 AS USMALLINT) END"), false
	}
	return nil, false
}

func isUTC(zone string) bool { return zone == "" || zone == query.UTC }

func (c conversion) plainCast() converter {
	if StorageType(c.From) == StorageType(c.To) {
		return unchanged
	}
	return formatted(castSQL("$1", StorageType(c.To)))
}

// castWhen casts the values that pass a test on $1 and fit.
func (c conversion) castWhen(test string) (converter, bool) {
	return formatted("CASE WHEN " + test + " THEN TRY_CAST($1 AS " + StorageType(c.To) + ") END"), false
}

func (c conversion) castMatching(pattern string) (converter, bool) {
	return c.castWhen("regexp_full_match($1, '" + pattern + "')")
}

// roomyDigits is how many digits before the point an exact type holds whatever they are.
func roomyDigits(t query.Type) int {
	if t.Kind == query.KindInt {
		_, most := t.IntRange()
		return len(fmt.Sprint(most)) - 1
	}
	return min(t.Precision, query.MaxDigits) - t.Scale
}

func exactFits(from, to query.Type) bool {
	if to.Unsigned && !from.Unsigned {
		return false
	}
	if from.Kind == query.KindInt && to.Kind == query.KindInt {
		_, fromMost := from.IntRange()
		if _, toMost := to.IntRange(); fromMost <= toMost {
			return true
		}
	}
	whole := storedNumber("", from).whole
	return whole < roomyDigits(to) || whole == roomyDigits(to) && from.Scale <= to.Scale
}

func (c conversion) toExact() (converter, bool) {
	from, to := c.From, c.To
	inRange, sign := "$1 >= 0", ""
	if to.Kind == query.KindInt {
		least, most := to.IntRange()
		inRange = fmt.Sprintf("$1 BETWEEN %d AND %d", least, most)
	}
	if !to.Unsigned {
		sign = "-?"
	}
	switch {
	case (from.Kind == query.KindYear || from.Kind == query.KindBit) && StorageType(from) == StorageType(to):
		return unchanged, true
	case from.IsExact() && exactFits(from, to):
		return c.plainCast(), true
	case from.IsExact() && to.Kind == query.KindDecimal && to.Precision > query.MaxDigits && !c.Assign:
		return c.plainCast(), true // a value that MySQL would hold, and DuckDB cannot, is an error
	case from.IsExact() && to.Kind == query.KindInt && to.Size == 3 && from.Scale <= narrowDigits:
		return c.castWhen(inRange)
	case from.IsExact() && to.Unsigned && to.Size != 3:
		return c.castWhen("$1 >= 0")
	case from.IsExact() && to.Size != 3:
		return formatted("TRY_CAST($1 AS " + StorageType(to) + ")"), false
	case from.IsApproximate() && to.Kind == query.KindInt:
		return c.castWhen(inRange + " AND abs($1) < 1e18")
	case from.Kind == query.KindDouble && !to.Unsigned:
		// Its shortest text is what MySQL rounds. In this range DuckDB writes that with no exponent.
		return formatted(fmt.Sprintf("CASE WHEN abs($1) BETWEEN 1e-4 AND 1e%d - 1 THEN TRY_CAST(CAST($1 AS VARCHAR) AS %s) END",
			min(roomyDigits(to), 15), StorageType(to))), false
	case from.Kind == query.KindString && to.Kind == query.KindInt && to.Size != 3:
		return c.castMatching(sign + `\d+`)
	case from.Kind == query.KindString && roomyDigits(to) > 0:
		return c.castMatching(fmt.Sprintf(`%s\d{1,%d}(\.\d{0,%d})?`, sign, roomyDigits(to), to.Scale))
	case from.Kind == query.KindDate && roomyDigits(to) >= 8:
		return formatted(castSQL("strftime($1, '%Y%m%d')", StorageType(to))), true
	}
	return nil, false
}

func (c conversion) toApproximate() (converter, bool) {
	from, to := c.From, c.To
	narrow := formatted(castSQL("$1", StorageType(to)))
	switch {
	case c.Assign && (to.Fixed || to.Unsigned):
		return nil, false
	case from.IsExact():
		return func(x string) string { return narrow(storedNumber(x, from).double()) }, true
	case from.Kind == query.KindDouble && to.Kind == query.KindFloat:
		return c.castWhen(fmt.Sprintf("abs($1) <= %g", math.MaxFloat32))
	case from.IsApproximate() && to.Fixed:
		return formatted(fmt.Sprintf("CAST(round(CAST($1 AS DOUBLE), %d) AS %s)", to.Scale, StorageType(to))), true
	case from.IsApproximate():
		return c.plainCast(), true
	case from.Kind == query.KindEnum:
		return func(x string) string { return narrow(enumPosition(x, from)) }, true
	case from.Kind == query.KindString:
		return formatted(`CASE WHEN regexp_full_match($1, '-?\d{1,30}(\.\d+)?') THEN ` + narrow("CAST($1 AS DOUBLE)") + " END"), false
	}
	return nil, false
}

// nativeText returns the way to MySQL's text for a value, or nil.
func nativeText(t query.Type) converter {
	switch {
	case t.IsText():
		return unchanged
	case t.Kind == query.KindDecimal && t.Precision == t.Scale:
		// DuckDB would leave out the zero before the point.
		return formatted(castSQL(castSQL("$1", decimalStorage(t.Precision+1, t.Scale)), "VARCHAR"))
	case t.IsDated() && t.Scale > 0:
		return formatted(fmt.Sprintf(`"left"(strftime($1, '%%Y-%%m-%%d %%H:%%M:%%S.%%f'), %d)`, t.MaxChars()))
	case t.IsExact() || t.IsDated():
		return formatted("CAST($1 AS VARCHAR)")
	}
	return nil
}

func (c conversion) toString() (converter, bool) {
	from, to := c.From, c.To
	text := nativeText(from)
	if text == nil {
		return nil, false
	}
	charsets := []string{"ascii", "latin1", "utf8mb3", "utf8mb4"}
	narrower := from.IsText() && slices.Index(charsets, to.Collation.Charset()) < slices.Index(charsets, from.Collation.Charset())
	measure, longest, result := "length", from.MaxChars(), "$1"
	if c.Assign && to.Size > 0 && to.Collation.Charset() != "latin1" {
		if measure = "strlen"; from.Size == 0 {
			longest *= 4
		}
	}
	if c.Assign && to.Fixed && from.IsText() && !from.Fixed {
		result = "rtrim($1, ' ')"
	}
	if longest <= to.MaxChars() && !narrower {
		return func(x string) string { return fill(result, text(x)) }, true
	}
	test := fmt.Sprintf("%s($1) <= %d", measure, to.MaxChars())
	if narrower {
		test += " AND " + isASCII
	}
	return func(x string) string { return fill("CASE WHEN "+test+" THEN "+result+" END", text(x)) }, false
}

func (c conversion) toBytes() (converter, bool) {
	from, to := c.From, c.To
	bytes, longest := converter(unchanged), from.MaxChars()
	if from.Kind != query.KindBytes {
		text := nativeText(from)
		if text == nil || from.Collation.Charset() == "latin1" {
			return nil, false
		}
		bytes = func(x string) string { return "encode(" + text(x) + ")" }
		if from.IsText() && from.Size == 0 {
			longest *= 4
		}
	}
	test := "<="
	if to.Fixed {
		test = "="
	} else if longest <= to.MaxChars() || !c.Assign && from.MaxChars() <= to.MaxChars() {
		return bytes, true
	}
	return func(x string) string {
		return fill(fmt.Sprintf("CASE WHEN octet_length($1) %s %d THEN $1 END", test, to.MaxChars()), bytes(x))
	}, false
}

// The patterns of dates and times that DuckDB reads as MySQL does.
const (
	usualDate  = `[1-9]\d{3}-\d\d?-\d\d?`
	usualClock = `[ T]([01]\d|2[0-3]):[0-5]\d:[0-5]\d`
)

func (c conversion) toDated() (converter, bool) {
	from, to := c.From, c.To
	var local converter
	total := false
	switch {
	case from.IsDated() && (from.Scale <= to.Scale || to.Kind == query.KindDate && !c.Assign):
		local, total = c.plainCast(), true
	case from.IsDated() && to.Scale == 0:
		local = formatted("CASE WHEN year($1) < 9999 THEN " + castSQL("date_trunc('second', $1 + to_milliseconds(500))", StorageType(to)) + " END")
	case from.Kind == query.KindString:
		fraction := `(\.0{1,6})?`
		if to.Scale > 0 {
			fraction = fmt.Sprintf(`(\.\d{1,%d}0{0,%d})?`, to.Scale, 6-to.Scale)
		}
		local, _ = c.castMatching(usualDate + "(" + usualClock + fraction + ")?")
	default:
		return nil, false
	}
	if !c.Assign || to.Kind != query.KindTimestamp || total && from.Kind == query.KindTimestamp && isUTC(c.Zone) {
		return local, total
	}
	seconds, fixed := query.ZoneOffset(c.Zone)
	if !fixed {
		return nil, false
	}
	return func(x string) string {
		return fill("CASE WHEN $1 BETWEEN TIMESTAMP '1970-01-01 00:00:01' AND TIMESTAMP '2038-01-19 03:14:07' THEN $1 END",
			fmt.Sprintf("(%s - to_seconds(%d))", local(x), seconds))
	}, false
}

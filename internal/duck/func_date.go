package duck

import (
	"fmt"
	"strings"

	"github.com/starfold/starfold/internal/query"
)

func dateTranslations() map[string]translation {
	field := translation{value: func(p *Printer, c *query.Call) string {
		return dateField(strings.ToUpper(c.Func), p.Value(c.Args[0]), c.Args[0].Type())
	}}
	return map[string]translation{
		"year":            field,
		"quarter":         field,
		"month":           field,
		"day":             field,
		"hour":            field,
		"minute":          field,
		"second":          field,
		"microsecond":     field,
		"dayofweek":       template("dayofweek($1) + 1"),
		"weekday":         template("isodow($1) - 1"),
		"dayofyear":       template("dayofyear($1)"),
		"to_days":         template("CAST($1 AS DATE) - DATE '0001-01-01' + 366"),
		"datediff":        template("CAST($1 AS DATE) - CAST($2 AS DATE)"),
		"extract":         {value: printExtract},
		"date_add":        {value: printDateShift},
		"date_sub":        {value: printDateShift},
		"date_format":     {value: printDateFormat},
		"unix_timestamp":  {value: printUnixTimestamp},
		query.FuncFromUTC: {value: printFromUTC},
	}
}

// dateField prints one simple unit of a date or of a TIME, without the TIME's sign.
func dateField(unit, sql string, t query.Type) string {
	switch {
	case t.Kind == query.KindTime:
		return fill(map[string]string{
			"DAY": "($1 * 0)", "HOUR": "(abs($1) // 3600000000)", "MINUTE": "(abs($1) // 60000000 % 60)",
			"SECOND": "(abs($1) // 1000000 % 60)", "MICROSECOND": "(abs($1) % 1000000)",
		}[unit], sql)
	case unit == "MICROSECOND":
		return "(microsecond(" + sql + ") % 1000000)"
	case unit == "WEEK":
		return castSQL("strftime("+sql+", '%U')", "BIGINT")
	}
	return strings.ToLower(unit) + "(" + sql + ")"
}

func printExtract(p *Printer, c *query.Call) string {
	unit, _ := query.ConstantText(c.Args[0])
	fields, t := query.UnitFields(unit), c.Args[1].Type()
	if len(fields) == 1 && t.Kind != query.KindTime {
		return dateField(unit, p.Value(c.Args[1]), t)
	}
	return shareOne(p.Value(c.Args[1]), func(x string) string {
		sql := dateField(fields[0], x, t)
		for _, field := range fields[1:] {
			room := "100"
			if field == "MICROSECOND" {
				room = "1000000"
			}
			sql = fill("($1 * $2 + $3)", sql, room, dateField(field, x, t))
		}
		if t.Kind == query.KindTime {
			sql += " * sign(" + x + ")"
		}
		return sql
	})
}

const microsPerDay = 86400_000000

// intervalUnit returns DuckDB's measure for a simple unit, how many of those it is, and how many span every date.
func intervalUnit(unit string) (measure string, size, most int64) {
	const years = 10000
	if size, ok := map[string]int64{"YEAR": 12, "QUARTER": 3, "MONTH": 1}[unit]; ok {
		return "to_months", size, years * 12
	}
	sizes := map[string]int64{"WEEK": 7 * microsPerDay, "DAY": microsPerDay, "HOUR": 3600e6, "MINUTE": 60e6, "SECOND": 1e6, "MICROSECOND": 1}
	return "to_microseconds", sizes[unit], years * 366 * microsPerDay
}

// printDateShift gives NULL for a result outside the type's range.
func printDateShift(p *Printer, c *query.Call) string {
	unit, _ := query.ConstantText(c.Args[2])
	measure, size, most := intervalUnit(unit)
	amount, operator := p.exact(c.Args[1]), " + "
	if c.Func == "date_sub" {
		operator = " - "
	}
	count := fillShared("CASE WHEN $1 BETWEEN - $2 AND $2 THEN $1 END", amount.sql, fmt.Sprint(most/size))
	if amount.scale == 0 {
		count = castSQL(count, "BIGINT")
	}
	count = castSQL(fmt.Sprintf("%s * %d", count, size), "BIGINT")
	if c.T.Kind == query.KindTime {
		return fillShared("CASE WHEN abs($1) <= 3020399000000 THEN $1 END", "("+p.Value(c.Args[0])+operator+count+")")
	}
	shifted := "(" + p.Value(c.Args[0]) + operator + measure + "(" + count + "))"
	return fillShared("CASE WHEN year($1) BETWEEN 1 AND 9999 THEN "+castSQL("$1", StorageType(c.T))+" END", shifted)
}

func printDateFormat(p *Printer, c *query.Call) string {
	if format, ok := query.ConstantText(c.Args[1]); ok {
		if native, ok := strftimeFormat(format); ok {
			return "strftime(" + p.Value(c.Args[0]) + ", " + String(native) + ")"
		}
	}
	return fill("mysql_date_format(CAST(epoch_us($1) AS VARCHAR), $2)", p.operands(c.Args)...)
}

// printUnixTimestamp gives 0 for a time outside MySQL's range.
func printUnixTimestamp(p *Printer, c *query.Call) string {
	const lastSecond = 32536771199
	zone, _ := query.ConstantText(c.Args[1])
	micros := "epoch_us(" + p.Value(c.Args[0]) + ")"
	if seconds, fixed := query.ZoneOffset(zone); fixed {
		micros = fmt.Sprintf("(%s - (%d))", micros, int64(seconds)*1e6)
	} else {
		micros = castSQL("mysql_to_utc("+castSQL(micros, "VARCHAR")+", "+String(zone)+")", "BIGINT")
	}
	micros = fillShared("CASE WHEN $1 NOT BETWEEN 1000000 AND $2 THEN 0 ELSE $1 END", micros, fmt.Sprint(int64(lastSecond*1e6+999999)))
	if c.T.Kind == query.KindInt {
		return micros + " // 1000000"
	}
	return castSQL(castSQL(micros, "DECIMAL(18,0)")+" * 0.000001", StorageType(c.T))
}

func printFromUTC(p *Printer, c *query.Call) string {
	zone, _ := query.ConstantText(c.Args[1])
	if seconds, fixed := query.ZoneOffset(zone); fixed {
		return fmt.Sprintf("(%s + to_seconds(%d))", p.Value(c.Args[0]), seconds)
	}
	return fill("timezone($2, timezone('UTC', $1))", p.Value(c.Args[0]), String(zone))
}

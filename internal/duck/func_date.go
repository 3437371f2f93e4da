package duck

import (
	"fmt"
	"strings"

	"github.com/starfold/starfold/internal/query"
)

func dateTranslations() map[string]translation {
	field := translation{value: func(p *Printer, c *query.Call) string {
		return dateField(strings.ToUpper(c.Func), p.wholeDate(c.Args[0]), c.Args[0].Type())
	}}
	ofWholeDate := translation{value: func(p *Printer, c *query.Call) string { return c.Func + "(" + p.wholeDate(c.Args[0]) + ")" }}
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
		"from_unixtime":   {value: printFromUnixTime},
		"convert_tz":      {value: printConvertZone},
		"str_to_date":     {value: printStrToDate},
		"timestampdiff":   {value: printTimestampDiff},
		"week":            {value: printWeek},
		"yearweek":        {value: printWeek},
		"dayname":         template("dayname($1)"),
		"monthname":       ofWholeDate,
		"last_day":        ofWholeDate,
		"to_seconds":      template("(epoch_us($1) + 62167219200000000) // 1000000"),
		"from_days":       mostlyNative("CASE WHEN $1 BETWEEN 366 AND 3652424 THEN DATE '0001-01-01' + (CAST($1 AS INTEGER) - 366) END"),
		"makedate":        mostlyNative("CASE WHEN $1 BETWEEN 100 AND 9998 AND $2 BETWEEN 1 AND 366 THEN make_date(CAST($1 AS INTEGER), 1, 1) + (CAST($2 AS INTEGER) - 1) END"),
		"sec_to_time":     mostlyNative("CASE WHEN $1 BETWEEN -3020399 AND 3020399 THEN CAST(CAST($1 AS DECIMAL(18,6)) * CAST(1000000 AS DECIMAL(19,0)) AS BIGINT) END"),
		"time_to_sec":     {value: printTimeToSeconds},
		"timediff":        {value: printTimeDiff},
		"addtime":         {value: printAddTime},
		"subtime":         {value: printAddTime},
		"maketime":        {value: printInGo},
		"time_format":     {value: printInGo},
		"get_format":      {value: printInGo},
		"period_add":      {value: printInGo},
		"period_diff":     {value: printInGo},
		query.FuncFromUTC: {value: printFromUTC},
	}
}

// wholeDate prints the operand of a function for which MySQL reads text such as '2024-01-00' as a date. Such text is
// refused, since NULL would be a wrong answer.
func (p *Printer) wholeDate(e query.Expr) string {
	c, ok := e.(*query.Call)
	if !ok || c.Func != query.FuncCast || !c.T.IsDated() || p.known(e) != "" {
		return p.Value(e)
	}
	if from := c.Args[0].Type(); from.IsTemporal() || from.Kind == query.KindNull {
		return p.Value(e)
	}
	sql, from := p.source(c.Args[0], c.T)
	return conversion{From: from, To: c.T, Partial: true}.value(sql)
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
	if !t.IsTemporal() {
		return printInGo(p, c)
	}
	if len(fields) == 1 && t.Kind != query.KindTime {
		return dateField(unit, p.wholeDate(c.Args[1]), t)
	}
	return shareOne(p.wholeDate(c.Args[1]), func(x string) string {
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

// printWeek prints WEEK and YEARWEEK.
func printWeek(p *Printer, c *query.Call) string {
	n, constant := query.ConstantInt(c.Args[1])
	if !constant {
		return printInGo(p, c)
	}
	mode, daysIntoWeek := query.WeekMode(n), "dayofweek($1)"
	if mode.StartsMonday() {
		daysIntoWeek = "(isodow($1) - 1)"
	}
	toDeciding := fmt.Sprintf("%d - %s", mode.DecidingDay(), daysIntoWeek)
	deciding := "CAST($1 AS DATE) + CAST(" + toDeciding + " AS INTEGER)"
	format := "(dayofyear(" + deciding + ") + 6) // 7"
	if c.Func == "yearweek" {
		format = "100 * year(" + deciding + ") + " + format
	} else if mode.HasWeekZero() {
		format = "(dayofyear($1) + " + toDeciding + " + 6) // 7"
	}
	return fillShared(format, p.Value(c.Args[0]))
}

func printTimeToSeconds(p *Printer, c *query.Call) string {
	if c.Args[0].Type().Kind == query.KindTime {
		return p.Value(c.Args[0]) + " // 1000000"
	}
	return "epoch_us(CAST(CAST(" + p.Value(c.Args[0]) + " AS TIMESTAMP) AS TIME)) // 1000000"
}

func printTimeDiff(p *Printer, c *query.Call) string {
	isDatetime := func(e query.Expr) bool { return e.Type().IsDated() && e.Type().Kind != query.KindDate }
	if !isDatetime(c.Args[0]) || !isDatetime(c.Args[1]) {
		return printInGo(p, c)
	}
	return p.nativeOrGo(c, "CASE WHEN abs(epoch_us($1) - epoch_us($2)) <= "+longestTime+" THEN epoch_us($1) - epoch_us($2) END")
}

func printAddTime(p *Printer, c *query.Call) string {
	if !c.T.IsDated() || c.Args[1].Type().Kind != query.KindTime {
		return callInGo(c, []string{p.wholeDate(c.Args[0]), p.Value(c.Args[1])})
	}
	operator := " + "
	if c.Func == "subtime" {
		operator = " - "
	}
	return shiftedDate(p.wholeDate(c.Args[0]), operator+"to_microseconds("+p.Value(c.Args[1])+")", c.T)
}

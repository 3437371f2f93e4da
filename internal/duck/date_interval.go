package duck

import (
	"fmt"

	"github.com/starfold/starfold/internal/query"
)

// longestTime is the microseconds of the greatest TIME.
const longestTime = "3020399000000"

// printDateShift gives NULL for a result outside the type's range.
func printDateShift(p *Printer, c *query.Call) string {
	unit, _ := query.ConstantText(c.Args[2])
	switch {
	case len(query.UnitFields(unit)) > 1:
		return printInGo(p, c)
	case c.T.IsText():
		return printTextShift(p, c, unit)
	case c.Args[1].Type().Scale > c.T.Scale:
		return printInGo(p, c)
	}
	amount := shiftAmount(c, p.Value(c.Args[1]), unit)
	if c.T.Kind == query.KindTime {
		return fillShared("CASE WHEN abs($1) <= "+longestTime+" THEN $1 END", "("+p.Value(c.Args[0])+amount+")")
	}
	return shiftedDate(p.Value(c.Args[0]), amount, c.T)
}

// shiftAmount prints the operator and the interval of a shift, or for a TIME its microseconds.
func shiftAmount(c *query.Call, count, unit string) string {
	size, inMonths, most := query.UnitSize(unit)
	operator, measure := " + ", "to_microseconds"
	if c.Func == "date_sub" {
		operator = " - "
	}
	if inMonths {
		measure = "to_months"
	} else if c.T.Kind == query.KindTime {
		measure = ""
	}
	if n, constant := query.ConstantInt(c.Args[1]); constant && -most <= n && n <= most {
		return fmt.Sprintf("%s%s(%d)", operator, measure, n*size)
	}
	if c.Args[1].Type().Scale == 0 {
		return operator + measure + fillShared("(CASE WHEN $1 BETWEEN -$2 AND $2 THEN CAST($1 AS BIGINT) * $3 END)", count, fmt.Sprint(most), fmt.Sprint(size))
	}
	return operator + measure + fillShared("(CASE WHEN $1 BETWEEN -$2 AND $2 THEN CAST($1 * $3 AS BIGINT) END)", count, fmt.Sprint(most), fmt.Sprint(size))
}

func shiftedDate(date, amount string, t query.Type) string {
	return castSQL(fillShared("CASE WHEN year($1) BETWEEN 1 AND 9999 THEN $1 ELSE CAST(mysql_stray_year(CAST(year($1) AS VARCHAR)) AS TIMESTAMP) END",
		"("+date+amount+")"), StorageType(t))
}

// strayYear gives the result of date arithmetic that ends in a year outside the calendar.
func strayYear(args []string) (query.Value, error) {
	if args[0] == "0" {
		return query.Value{}, raisedFromGo(query.ZeroDateError("date arithmetic"))
	}
	return query.Value{Null: true}, nil
}

// printTextShift natively shifts, by whole seconds, text that is written the usual way and has no fraction.
func printTextShift(p *Printer, c *query.Call, unit string) string {
	if !c.Args[0].Type().IsText() || unit == "MICROSECOND" || c.Args[1].Type().Scale > 0 {
		return printInGo(p, c)
	}
	dateOnly := "DATE"
	if query.IsClockUnit(unit) {
		dateOnly = "TIMESTAMP"
	}
	return p.nativeFuncOrGo(c, func(operands []string) string {
		return fill("CASE WHEN NOT regexp_full_match($1, '"+usualDate+"("+usualClock+")?') THEN NULL WHEN year($2) NOT BETWEEN 1 AND 9999 THEN NULL "+
			"WHEN strlen($1) > 10 THEN CAST($2 AS VARCHAR) ELSE CAST(CAST($2 AS "+dateOnly+") AS VARCHAR) END",
			operands[0], "(TRY_CAST("+operands[0]+" AS TIMESTAMP)"+shiftAmount(c, operands[1], unit)+")")
	})
}

func printTimestampDiff(p *Printer, c *query.Call) string {
	unit, _ := query.ConstantText(c.Args[0])
	size, inMonths, _ := query.UnitSize(unit)
	position := "epoch_us($1)"
	if inMonths {
		size *= query.PaddedMonth
		position = fmt.Sprintf("((12 * year($1) + month($1)) * %d + epoch_us($1) - epoch_us(date_trunc('month', $1)))", int64(query.PaddedMonth))
		return fmt.Sprintf("(%s - %s) // %d", fillShared(position, p.Value(c.Args[2])), fillShared(position, p.Value(c.Args[1])), size)
	}
	return fmt.Sprintf("(%s - %s) // %d", fill(position, p.Value(c.Args[2])), fill(position, p.Value(c.Args[1])), size)
}

package duck

import (
	"fmt"

	"github.com/starfold/starfold/internal/query"
)

// nativeZone converts between a zone's clocks and UTC.
type nativeZone struct {
	name    string
	seconds int
	fixed   bool
}

func zoneOperand(e query.Expr) (nativeZone, bool) {
	name, constant := query.ConstantText(e)
	seconds, fixed := query.ZoneOffset(name)
	return nativeZone{name, seconds, fixed}, constant
}

func (z nativeZone) wallClock(instant string) string {
	if z.fixed {
		return plusSeconds(instant, z.seconds)
	}
	return shareOne(instant, func(x string) string {
		last := query.OffsetAt(query.LastZoneChange, z.name)
		return fmt.Sprintf("CASE WHEN epoch_us(%s) <= %d000000 THEN %s ELSE %s END", x, query.LastZoneChange, z.byRules(x), plusSeconds(x, last))
	})
}

// byRules is wallClock for an instant that is not past the end of MySQL's zone tables.
func (z nativeZone) byRules(instant string) string {
	if z.fixed {
		return plusSeconds(instant, z.seconds)
	}
	return fill("timezone($2, make_timestamptz(epoch_us($1)))", instant, String(z.name))
}

// instant gives NULL for a time that the clocks skip, in the day after they change, which has those they repeat,
// and from 2038.
func (z nativeZone) instant(wall string) string {
	if z.fixed {
		return plusSeconds(wall, -z.seconds)
	}
	const day = 86400
	return shareOne(wall, func(wall string) string {
		instant := fill("make_timestamp(epoch_us(timezone($2, $1)))", wall, String(z.name))
		return fill("CASE WHEN year($2) < 2038 AND $1 = $2 AND $3 = $4 THEN $5 END",
			z.byRules(instant), wall, z.byRules(plusSeconds(instant, -day)), plusSeconds(wall, -day), instant)
	})
}

func plusSeconds(sql string, seconds int) string {
	if seconds == 0 {
		return sql
	}
	return fmt.Sprintf("(%s + to_seconds(%d))", sql, seconds)
}

const lastUnixMicro = query.LastUnixSecond*1_000_000 + 999_999

// printUnixTimestamp gives 0 for a time outside MySQL's range.
func printUnixTimestamp(p *Printer, c *query.Call) string {
	zone, _ := zoneOperand(c.Args[1])
	seconds := func(operands []string) string {
		micros := fillShared("CASE WHEN $1 NOT BETWEEN 1000000 AND $2 THEN 0 ELSE $1 END",
			"epoch_us("+zone.instant(castSQL(operands[0], "TIMESTAMP"))+")", fmt.Sprint(lastUnixMicro))
		if c.T.Kind == query.KindInt {
			return micros + " // 1000000"
		}
		return castSQL(castSQL(micros, "DECIMAL(18,0)")+" * 0.000001", StorageType(c.T))
	}
	if zone.fixed {
		return seconds(p.operands(c.Args))
	}
	return p.nativeFuncOrGo(c, seconds)
}

func printFromUTC(p *Printer, c *query.Call) string {
	zone, _ := zoneOperand(c.Args[1])
	return zone.byRules(p.Value(c.Args[0]))
}

func printFromUnixTime(p *Printer, c *query.Call) string {
	zone, _ := zoneOperand(c.Args[1])
	return shareOne(p.Value(c.Args[0]), func(seconds string) string {
		micros := castSQL(seconds, "BIGINT") + " * 1000000"
		if c.T.Scale > 0 {
			micros = castSQL(seconds+" * 1000000", "BIGINT")
		}
		return fmt.Sprintf("CASE WHEN %s >= 0 AND %[1]s < %d THEN %s END", seconds, query.LastUnixSecond+1, zone.wallClock("make_timestamp("+micros+")"))
	})
}

// printConvertZone leaves alone a time outside MySQL's range.
func printConvertZone(p *Printer, c *query.Call) string {
	from, constantFrom := zoneOperand(c.Args[1])
	to, constantTo := zoneOperand(c.Args[2])
	if !constantFrom || !constantTo {
		return printInGo(p, c)
	}
	convert := func(operands []string) string {
		return share([]string{operands[0], from.instant(operands[0])}, func(x []string) string {
			return fmt.Sprintf("CASE WHEN epoch_us(%s) NOT BETWEEN 1000000 AND %d THEN %s ELSE %s END", x[1], lastUnixMicro, x[0], to.wallClock(x[1]))
		})
	}
	if from.fixed {
		return convert(p.operands(c.Args))
	}
	return p.nativeFuncOrGo(c, convert)
}

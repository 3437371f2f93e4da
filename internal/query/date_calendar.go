package query

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/starfold/starfold/internal/sqlerr"
)

// The day numbers, as TO_DAYS counts them, of 0001-01-01, 1970-01-01 and 9999-12-31.
const (
	FirstDayNumber = 366
	epochDayNumber = 719528
	LastDayNumber  = 3652424
)

const (
	secondsPerDay = 86400
	microsPerDay  = secondsPerDay * 1e6
)

func dateEvaluators() map[string]evaluator {
	part := func(f func(time.Time) int) evaluator {
		return func(args []*Literal, _ Type) (Value, error) { return intValue(f(args[0].moment())), nil }
	}
	field := func(unit string) evaluator {
		return func(args []*Literal, _ Type) (Value, error) { return intValue(unitOf(args[0], unit)), nil }
	}
	return map[string]evaluator{
		"year":        field("YEAR"),
		"quarter":     field("QUARTER"),
		"month":       field("MONTH"),
		"day":         field("DAY"),
		"hour":        field("HOUR"),
		"minute":      field("MINUTE"),
		"second":      field("SECOND"),
		"microsecond": field("MICROSECOND"),
		"dayofweek":   part(func(at time.Time) int { return int(at.Weekday()) + 1 }),
		"weekday":     part(func(at time.Time) int { return WeekMode(1).daysIntoWeek(at) }),
		"dayofyear":   part(time.Time.YearDay),
		"to_days":     part(dayNumber),
		"to_seconds":  part(func(at time.Time) int { return int(at.Unix()) + epochDayNumber*secondsPerDay }),
		"extract":     evaluateExtract,
		"dayname": func(args []*Literal, _ Type) (Value, error) {
			return Value{Text: args[0].moment().Weekday().String()}, nil
		},
		"monthname": func(args []*Literal, _ Type) (Value, error) {
			return Value{Text: args[0].moment().Month().String()}, nil
		},
		"week": func(args []*Literal, _ Type) (Value, error) {
			return intValue(WeekMode(args[1].integer()).week(args[0].moment())), nil
		},
		"yearweek": func(args []*Literal, _ Type) (Value, error) {
			year, week := WeekMode(args[1].integer()).yearWeek(args[0].moment())
			return intValue(100*year + week), nil
		},
		"datediff": func(args []*Literal, _ Type) (Value, error) {
			return intValue(dayNumber(args[0].moment()) - dayNumber(args[1].moment())), nil
		},
		"last_day": func(args []*Literal, t Type) (Value, error) {
			return momentValue(lastOfMonth(args[0].moment()), t), nil
		},
		"from_days":      evaluateFromDays,
		"makedate":       evaluateMakeDate,
		"period_add":     evaluatePeriodAdd,
		"period_diff":    evaluatePeriodDiff,
		"date_add":       shiftEvaluator(1),
		"date_sub":       shiftEvaluator(-1),
		"timestampdiff":  evaluateTimestampDiff,
		"date_format":    evaluateDateFormat,
		"get_format":     evaluateGetFormat,
		"str_to_date":    evaluateStrToDate,
		"unix_timestamp": evaluateUnixTimestamp,
		"from_unixtime":  evaluateFromUnixTime,
		"convert_tz":     evaluateConvertZone,
	}
}

// moment returns the value of a dated literal.
func (l *Literal) moment() time.Time {
	m, _ := parseMoment(l.Text)
	return m.at
}

// integer returns the value of an integer literal, or the nearest that an int64 has.
func (l *Literal) integer() int64 {
	n, _ := strconv.ParseInt(l.Text, 10, 64)
	return n
}

func intValue[N int | int64](n N) Value { return Value{Text: strconv.FormatInt(int64(n), 10)} }

// ZeroDateError refuses a result such as 0000-00-00 or 0000-12-31, which MySQL has and Starfold cannot hold.
func ZeroDateError(function string) error {
	return sqlerr.Unsupported("a zero date or a date in the year 0, which %s would give", strings.ToUpper(function))
}

// UnheldDate refuses text or a number that is a date to MySQL alone: one in the year 0 or, for a function that takes
// partial dates, one with a zero month or day. It returns nil for any other value.
func UnheldDate(v Value, t Type, takesPartial bool) error {
	fields, yearDigits, _ := momentFields(momentDigits(v.Text, t))
	if v.Null || len(fields) < 3 || fields[0] > 9999 || fields[1] > 12 || fields[2] > 31 || fields[0]+fields[1]+fields[2] == 0 {
		return nil
	}
	if partial := fields[1] == 0 || fields[2] == 0; partial && takesPartial || !partial && fields[0] == 0 && yearDigits != 2 {
		return sqlerr.Unsupported("a date with a zero year, month or day ('%.30s')", v.Text)
	}
	return nil
}

func dayNumber(at time.Time) int {
	return int((at.Unix() + epochDayNumber*secondsPerDay) / secondsPerDay)
}

func numberedDay(n int) time.Time { return time.Unix(int64(n-epochDayNumber)*secondsPerDay, 0).UTC() }

func firstOfYear(year int) time.Time {
	if year == 0 {
		return numberedDay(1) // MySQL's year 0 has no leap day
	}
	return time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC)
}

func lastOfMonth(at time.Time) time.Time { return at.AddDate(0, 1, 1-at.Day()).AddDate(0, 0, -1) }

func sinceMidnight(at time.Time) time.Duration { return at.Sub(at.Truncate(24 * time.Hour)) }

// WeekMode is the second operand of WEEK, of which only the last three bits count.
type WeekMode int64

// StartsMonday reports whether weeks start on Monday, and not on Sunday.
func (m WeekMode) StartsMonday() bool { return m&1 != 0 }

// HasWeekZero reports whether weeks are cut at New Year.
func (m WeekMode) HasWeekZero() bool { return m&2 == 0 }

// DecidingDay is the day of a week, counted from 0, whose year is the week's.
func (m WeekMode) DecidingDay() int {
	if m.StartsMonday() == (m&4 == 0) {
		return 3
	}
	return 0
}

func (m WeekMode) daysIntoWeek(at time.Time) int {
	if m.StartsMonday() {
		return (int(at.Weekday()) + 6) % 7
	}
	return int(at.Weekday())
}

func (m WeekMode) yearWeek(at time.Time) (year, week int) {
	deciding := at.AddDate(0, 0, m.DecidingDay()-m.daysIntoWeek(at))
	return deciding.Year(), (deciding.YearDay() + 6) / 7
}

func (m WeekMode) week(at time.Time) int {
	if m.HasWeekZero() {
		return (at.YearDay() + m.DecidingDay() - m.daysIntoWeek(at) + 6) / 7
	}
	_, week := m.yearWeek(at)
	return week
}

// unitOf returns one simple unit of a date or of a TIME, without the TIME's sign.
func unitOf(l *Literal, unit string) int {
	if IsClockUnit(unit) {
		clock := l.clock().Abs()
		switch unit {
		case "HOUR":
			return int(clock / time.Hour)
		case "MINUTE":
			return int(clock / time.Minute % 60)
		case "SECOND":
			return int(clock / time.Second % 60)
		}
		return int(clock.Microseconds() % 1e6)
	}
	switch at := l.moment(); {
	case l.T.Kind == KindTime:
		return 0
	case unit == "YEAR":
		return at.Year()
	case unit == "QUARTER":
		return (int(at.Month()) + 2) / 3
	case unit == "MONTH":
		return int(at.Month())
	case unit == "WEEK":
		return WeekMode(0).week(at)
	default:
		return at.Day()
	}
}

func evaluateExtract(args []*Literal, _ Type) (Value, error) {
	operand, packed := args[1], 0
	if !operand.T.IsTemporal() {
		t := Type{Kind: KindTime, Scale: secondsScale}
		if _, t.Kind = readTimeOrDatetime(operand); t.Kind == KindNull {
			return Value{Null: true}, nil
		}
		v, _ := CastValue(operand.Value, operand.T, t)
		operand = &Literal{Value: v, T: t}
	}
	for _, field := range UnitFields(args[0].Text) {
		if packed *= 100; field == "MICROSECOND" {
			packed *= 1e4
		}
		packed += unitOf(operand, field)
	}
	if operand.clock() < 0 {
		packed = -packed
	}
	return intValue(packed), nil
}

func evaluateFromDays(args []*Literal, t Type) (Value, error) {
	// MySQL notices an overflow only up to this day.
	const lastOverflow = 3652499
	n := args[0].integer()
	if n < FirstDayNumber || n > lastOverflow {
		return Value{}, ZeroDateError("from_days")
	}
	return momentValue(numberedDay(int(n)), t), nil
}

func evaluateMakeDate(args []*Literal, t Type) (Value, error) {
	year, day := int(args[0].integer()), int(args[1].integer())
	if year < 0 || year > 9999 || day < 1 || day > LastDayNumber {
		return Value{Null: true}, nil
	}
	if year < 100 {
		year = fullYear(year)
	}
	return momentValue(firstOfYear(year).AddDate(0, 0, day-1), t), nil
}

// periodMonths counts the months in a period, which is written YYMM or YYYYMM.
func periodMonths(period *Literal, function string) (int64, error) {
	year, month := period.integer()/100, period.integer()%100
	if month < 1 || month > 12 {
		return 0, sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to %s", function)
	}
	if year < 100 {
		year = int64(fullYear(int(year)))
	}
	return 12*year + month - 1, nil
}

func evaluatePeriodAdd(args []*Literal, _ Type) (Value, error) {
	months, err := periodMonths(args[0], "period_add")
	if err != nil {
		return Value{}, err
	}
	if months += args[1].integer(); months <= 0 || months > math.MaxInt32 {
		return Value{}, sqlerr.Unsupported("PERIOD_ADD with a result outside the calendar")
	}
	year := months / 12
	if year < 100 {
		year = int64(fullYear(int(year)))
	}
	return intValue(100*year + months%12 + 1), nil
}

func evaluatePeriodDiff(args []*Literal, _ Type) (Value, error) {
	later, err := periodMonths(args[0], "period_diff")
	if err != nil {
		return Value{}, err
	}
	earlier, err := periodMonths(args[1], "period_diff")
	return intValue(later - earlier), err
}

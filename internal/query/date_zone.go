package query

import (
	"time"

	"github.com/shopspring/decimal"
)

// LastUnixSecond is the last that MySQL converts between zones, 3001-01-18 23:59:59 UTC.
const LastUnixSecond = 32536771199

// bindUnixTimestamp takes the session's zone as its last operand.
func bindUnixTimestamp(name string, args []Expr) (Expr, error) {
	if len(args) == 1 {
		args = append(args, Text(UTC))
	}
	// A TIMESTAMP column is in UTC already, and an hour that the clocks repeat would not survive the round trip.
	if call, ok := args[0].(*Call); ok && call.Func == FuncFromUTC {
		args = []Expr{call.Args[0], Text(UTC)}
	}
	args[0] = asDatedOrZero(args[0])
	t := BigInt()
	if scale := args[0].Type().Scale; scale > 0 {
		t = decimalOf(11, scale)
	}
	return &Call{Func: name, Args: args, T: t}, nil
}

// instantOf returns the instant at which zone's clocks show wall, and whether it is in MySQL's range.
func instantOf(wall time.Time, zone string) (time.Time, bool) {
	instant, _ := ToUTC(wall.Truncate(time.Second), zone)
	return instant.Add(time.Duration(wall.Nanosecond())), instant.Unix() >= 1 && instant.Unix() <= LastUnixSecond
}

func evaluateUnixTimestamp(args []*Literal, t Type) (Value, error) {
	var micros int64
	if instant, ok := instantOf(args[0].moment(), args[1].Text); ok {
		micros = instant.UnixMicro()
	}
	return Value{Text: decimal.New(micros, -secondsScale).StringFixed(int32(t.Scale))}, nil
}

// bindFromUnixTime takes the session's zone as its last operand. With a format it is a DATE_FORMAT.
func bindFromUnixTime(name string, args []Expr) (Expr, error) {
	seconds := asSeconds(args[0])
	local := &Call{Func: name, Args: []Expr{seconds, args[len(args)-1]}, T: datetimeOf(seconds.Type().Scale)}
	if len(args) == 3 {
		return NewCall("date_format", fold(local), args[1])
	}
	return local, nil
}

func evaluateFromUnixTime(args []*Literal, t Type) (Value, error) {
	seconds, _ := readDecimal(args[0].Text, args[0].T)
	if seconds.IsNegative() || seconds.GreaterThanOrEqual(decimal.NewFromInt(LastUnixSecond+1)) {
		return Value{Null: true}, nil
	}
	return momentValue(wallClock(time.UnixMicro(seconds.Shift(secondsScale).IntPart()), args[1].Text), t), nil
}

// bindConvertZone gives constant zones their canonical form.
func bindConvertZone(name string, args []Expr) (Expr, error) {
	args = convertOperands(args, asDatetime, asFormat)
	t := args[0].Type()
	var zones []string
	for i := 1; i < len(args); i++ {
		if literal, ok := args[i].(*Literal); ok {
			zone, err := ParseTimeZone(literal.Text)
			if literal.Null || err != nil {
				return Null(t), nil
			}
			args[i], zones = Text(zone), append(zones, zone)
		}
	}
	// A named zone's own times are not left alone: those that its clocks skip move forward.
	if len(zones) == 2 && zones[0] == zones[1] {
		if _, fixed := ZoneOffset(zones[0]); fixed {
			return args[0], nil
		}
	}
	return &Call{Func: name, Args: args, T: t}, nil
}

func evaluateConvertZone(args []*Literal, t Type) (Value, error) {
	from, fromErr := ParseTimeZone(args[1].Text)
	to, toErr := ParseTimeZone(args[2].Text)
	if known := fromErr == nil && toErr == nil; !known {
		return Value{Null: true}, nil
	}
	instant, ok := instantOf(args[0].moment(), from)
	if !ok {
		return args[0].Value, nil
	}
	return momentValue(wallClock(instant, to), t), nil
}

// wallClock returns what zone's clocks show at an instant.
func wallClock(instant time.Time, zone string) time.Time {
	return instant.UTC().Add(time.Duration(OffsetAt(instant.Unix(), zone)) * time.Second)
}

package query

import (
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/starfold/starfold/internal/sqlerr"
)

func timeRules() map[string]typeRule {
	return map[string]typeRule{
		"time":        {least: 1, most: 1, bind: func(_ string, args []Expr) (Expr, error) { return asWrittenTime(args[0]), nil }},
		"timestamp":   {least: 1, most: 2, bind: bindTimestamp},
		"time_format": {least: 2, most: 2, bind: formatsAs(asClock)},
		"time_to_sec": {least: 1, most: 1, bind: returns(integerOf(9, false), asClock), nulls: nullIfAny},
		"sec_to_time": {least: 1, most: 1, bind: returnsTime(asSeconds), nulls: nullIfAny},
		"maketime":    {least: 3, most: 3, bind: bindMakeTime},
		"timediff":    {least: 2, most: 2, bind: returnsTime(asTemporalOrText)},
		"addtime":     {least: 2, most: 2, bind: bindAddTime},
		"subtime":     {least: 2, most: 2, bind: bindAddTime},
	}
}

func timeEvaluators() map[string]evaluator {
	return map[string]evaluator{
		"time_format": evaluateTimeFormat,
		"time_to_sec": func(args []*Literal, _ Type) (Value, error) {
			return intValue(int64(args[0].clock() / time.Second)), nil
		},
		"sec_to_time": func(args []*Literal, t Type) (Value, error) { return clampedTime(args[0].seconds(), t), nil },
		"maketime":    evaluateMakeTime,
		"timediff":    evaluateTimeDiff,
		"addtime":     addTimeEvaluator(1),
		"subtime":     addTimeEvaluator(-1),
	}
}

// clock returns the value of a TIME, or the time of day of a date.
func (l *Literal) clock() time.Duration {
	if l.T.IsDated() {
		return sinceMidnight(l.moment())
	}
	d, _ := readClock(l.Text)
	return d
}

// seconds returns a number of seconds, or the nearest that is not far beyond a TIME.
func (l *Literal) seconds() time.Duration {
	n, _ := readDecimal(l.Text, l.T)
	limit := decimal.NewFromInt(1e7)
	return time.Duration(decimal.Max(decimal.Min(n, limit), limit.Neg()).Shift(9).IntPart())
}

func clampedTime(d time.Duration, t Type) Value {
	v, _ := durationValue(d, t)
	return v
}

// asSeconds converts e to an exact number with no more places than a time has, rounded to microseconds.
func asSeconds(e Expr) Expr { return cutSeconds(e, secondsScale, secondsDigits(e.Type())) }

// asCutSeconds converts e to an exact number with the places that its value has, hidden ones too, up to most.
func asCutSeconds(e Expr, most int) Expr { return cutSeconds(e, 18, most) }

// cutSeconds rounds e to so many places, and then cuts off all but those kept. A number with no more is left as it is.
func cutSeconds(e Expr, places, kept int) Expr {
	const whole = 20
	from, t := e.Type(), decimalOf(whole, kept)
	_, computed := e.(*Call)
	_, aggregated := e.(*Aggregate)
	switch {
	case from.Kind == KindInt:
		return e
	case from.Scale <= min(kept, secondsScale) && (from.IsTemporal() || from.IsExact() && !computed && !aggregated):
		return Cast(e, decimalOf(whole, from.Scale))
	case kept == places:
		return Cast(e, t)
	}
	rounded := Cast(withConstantQuotient(e), decimalOf(whole, places))
	if literal, ok := rounded.(*Literal); ok && !literal.Null {
		n, _ := readDecimal(literal.Text, literal.T)
		return &Literal{Value: Value{Text: n.Truncate(int32(t.Scale)).StringFixed(int32(t.Scale))}, T: t}
	} else if ok {
		return Null(t)
	}
	return &Call{Func: "truncate", Args: []Expr{rounded, Int(int64(t.Scale))}, T: t}
}

// withConstantQuotient works out a quotient of two integer literals, such as milliseconds over 1000, with its hidden digits.
func withConstantQuotient(e Expr) Expr {
	const hiddenPlaces = 9
	if c, ok := e.(*Call); ok && c.Func == FuncDivide {
		a, constant := ConstantInt(c.Args[0])
		if b, _ := ConstantInt(c.Args[1]); constant && b != 0 {
			quotient, _ := decimal.NewFromInt(a).QuoRem(decimal.NewFromInt(b), hiddenPlaces)
			return Number(quotient.StringFixed(hiddenPlaces))
		}
	}
	return e
}

// timeDigits is the fractional digits of e as a time. A constant has those with which it was written.
func timeDigits(e Expr) int {
	text, ok := ConstantText(e)
	if !ok {
		return secondsDigits(e.Type())
	}
	if _, read := readDuration(text, e.Type()); read == readNothing {
		return secondsScale
	}
	if m, read := readMoment(text, e.Type()); read != readNothing && m.hasTime {
		return m.scale
	}
	_, fraction, _ := strings.Cut(text, ".")
	return min(countDigits(fraction), secondsScale)
}

func asWrittenTime(e Expr) Expr { return Cast(e, Type{Kind: KindTime, Scale: timeDigits(e)}) }

// asTemporalOrText leaves alone what can be a date on one row and a time on the next.
func asTemporalOrText(e Expr) Expr {
	if t := e.Type(); t.IsTemporal() || t.IsExact() || t.IsApproximate() {
		return e
	}
	return asFormat(e)
}

func widestFraction(args []Expr) int {
	scale := 0
	for _, arg := range args {
		scale = max(scale, timeDigits(arg))
	}
	return scale
}

func returnsTime(converters ...func(Expr) Expr) func(string, []Expr) (Expr, error) {
	return func(name string, args []Expr) (Expr, error) {
		args = convertOperands(args, converters...)
		return &Call{Func: name, Args: args, T: Type{Kind: KindTime, Scale: widestFraction(args)}}, nil
	}
}

func bindTimestamp(_ string, args []Expr) (Expr, error) {
	if len(args) == 1 {
		return asDatetime(args[0]), nil
	}
	return NewCall("addtime", asDatetime(args[0]), args[1])
}

func bindAddTime(name string, args []Expr) (Expr, error) {
	args = convertOperands(args, asTemporalOrText)
	if args[1].Type().Kind == KindDate {
		return nil, sqlerr.Unsupported("a DATE as the time to add or subtract")
	}
	t := momentText()
	switch first := args[0].Type(); {
	case first.IsDated():
		t = datetimeOf(widestFraction(args))
	case first.Kind == KindTime:
		t = Type{Kind: KindTime, Scale: widestFraction(args)}
	}
	return &Call{Func: name, Args: args, T: t}, nil
}

// readTimeOrDatetime returns the microseconds of a TIME, or those since 1970 of a date and time, and which it is.
// Text that has only a date is read as a time, as MySQL does. The kind is KindNull for what is neither.
func readTimeOrDatetime(l *Literal) (int64, Kind) {
	if hasDatePart(clockText(l.Text, l.T), l.T) {
		micros, kind := readDateOrDatetime(l)
		if kind == KindDate {
			kind = KindDatetime
		}
		return micros, kind
	}
	v, _ := CastValue(l.Value, l.T, Type{Kind: KindTime, Scale: secondsScale})
	if v.Null {
		return 0, KindNull
	}
	return TimeMicros(v.Text), KindTime
}

func readDateOrDatetime(l *Literal) (int64, Kind) {
	switch m, read := readMoment(l.Text, l.T); {
	case read == readNothing || l.T.Kind == KindTime:
		return 0, KindNull
	case m.hasTime:
		return m.at.UnixMicro(), KindDatetime
	default:
		return m.at.UnixMicro(), KindDate
	}
}

func clampedMicros(micros int64, t Type) Value {
	limit := 2 * longestTime.Microseconds()
	return clampedTime(time.Duration(min(max(micros, -limit), limit))*time.Microsecond, t)
}

func evaluateTimeDiff(args []*Literal, t Type) (Value, error) {
	read := readTimeOrDatetime
	if args[0].T.IsDated() || args[1].T.IsDated() {
		read = readDateOrDatetime
	}
	a, aKind := read(args[0])
	b, bKind := read(args[1])
	if aKind == KindNull || aKind != bKind {
		return Value{Null: true}, nil
	}
	return clampedMicros(a-b, t), nil
}

func addTimeEvaluator(sign int64) evaluator {
	return func(args []*Literal, t Type) (Value, error) {
		start, kind := readTimeOrDatetime(args[0])
		amount, amountKind := readTimeOrDatetime(args[1])
		if kind == KindNull || amountKind != KindTime {
			return Value{Null: true}, UnheldDate(args[0].Value, args[0].T, hasDatePart(args[0].Text, args[0].T))
		}
		sum, result := start+sign*amount, t
		if kind == KindDatetime {
			return computedMoment(time.UnixMicro(sum).UTC(), t, true)
		}
		if t.IsText() && sum%1e6 != 0 && max(sum, -sum) < longestTime.Microseconds() {
			result.Scale = secondsScale
		}
		return clampedMicros(sum, result), nil
	}
}

// bindMakeTime keeps the seconds unrounded, since 59.9999999 is in range and 60 is not.
func bindMakeTime(name string, args []Expr) (Expr, error) {
	t := Type{Kind: KindTime, Scale: secondsDigits(args[2].Type())}
	return &Call{Func: name, Args: []Expr{asInteger(args[0]), asInteger(args[1]), asCutSeconds(args[2], 9)}, T: t}, nil
}

func evaluateMakeTime(args []*Literal, t Type) (Value, error) {
	const beyond = 1000
	hours, minutes, seconds := min(max(args[0].integer(), -beyond), beyond), args[1].integer(), args[2].seconds()
	if minutes < 0 || minutes > 59 || seconds < 0 || seconds >= time.Minute {
		return Value{Null: true}, nil
	}
	rest := time.Duration(minutes)*time.Minute + seconds.Round(time.Microsecond).Truncate(secondsUnit(t.Scale))
	if hours < 0 {
		rest = -rest
	}
	return clampedTime(time.Duration(hours)*time.Hour+rest, t), nil
}

package bucket

import (
	"math"
	"strconv"
	"time"

	"github.com/starfold/starfold/internal/query"
)

// value is what is known of an expression of x. Its form is the value itself for a whole number, a date or a time,
// and for any other type only names the grains on which it depends.
type value struct {
	form
	least, most float64 // of a whole number
	month       *form   // of a date whose month is known better than its day
	text        []piece // of a string whose spelling is known
}

func unbounded(f form) value { return bounded(f, math.Inf(-1), math.Inf(1)) }

func bounded(f form, least, most float64) value {
	if f.isConstant() {
		least, most = float64(f.constant), float64(f.constant)
	}
	return value{form: f, least: least, most: most}
}

// reader works out the values of expressions that read nothing but x.
type reader struct {
	isX  func(query.Expr) bool
	unit int64 // of x's type
	// Some functions are regular over most of time only: UNIX_TIMESTAMP is 0 before 1970, and date arithmetic gives NULL
	// after 9999. A hopeful reader takes x to lie where they are, and narrows needs to say where that is.
	hopeful bool
	needs   Span
	// doubted says that a hopeful reader would have learnt more.
	doubted bool
}

func newReader(x query.Type, isX func(query.Expr) bool, hopeful bool) *reader {
	return &reader{isX: isX, unit: unitOf(x), hopeful: hopeful, needs: AllTime()}
}

// unitOf is the step between the values of a dated type.
func unitOf(t query.Type) int64 {
	if t.Kind == query.KindDate {
		return day
	}
	return int64(math.Pow10(6 - min(t.Scale, 6)))
}

func isWhole(t query.Type) bool { return t.IsExact() && t.Scale == 0 }

func (r *reader) read(e query.Expr) value {
	if r.isX(e) {
		return unbounded(indexOf(grain{kind: fixed, size: r.unit}).times(r.unit))
	}
	call, ok := e.(*query.Call)
	if !ok {
		return readLiteral(e)
	}
	args := make([]value, len(call.Args))
	for i, arg := range call.Args {
		args[i] = r.read(arg)
	}
	for _, family := range []func(*reader, *query.Call, []value) (value, bool){
		(*reader).readDate, (*reader).readNumber, (*reader).readText,
	} {
		if v, ok := family(r, call, args); ok && !v.overflowed {
			return v
		}
	}
	forms := make([]form, len(args))
	for i, arg := range args {
		forms[i] = arg.form
	}
	if call.T.IsDated() {
		return unbounded(unknownOf(forms...).times(unitOf(call.T)))
	}
	return unbounded(unknownOf(forms...))
}

func readLiteral(e query.Expr) value {
	if literal, ok := e.(*query.Literal); ok && !literal.Null {
		switch {
		case literal.T.Kind == query.KindString:
			return textOf(piece{literal: literal.Text})
		case literal.T.IsDated():
			if at, ok := parseInstant(literal.Text); ok {
				return unbounded(constant(at))
			}
		case isWhole(literal.T):
			if n, err := strconv.ParseInt(literal.Text, 10, 60); err == nil {
				return unbounded(constant(n))
			}
		}
	}
	return unbounded(unknownOf())
}

func parseInstant(text string) (int64, bool) {
	layout := time.DateTime
	if len(text) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	at, err := time.Parse(layout, text)
	return at.UnixMicro(), err == nil
}

// within reports whether f can be taken to lie between least and most.
func (r *reader) within(f form, least, most int64) bool {
	if f.isConstant() {
		return least <= f.constant && f.constant <= most
	}
	if _, ok := f.rising(); !ok {
		return false
	}
	span := Span{f.reaches(least), f.reaches(most+1) - 1}
	if span != AllTime() && !r.hopeful {
		r.doubted = true
		return false
	}
	r.needs = r.needs.intersect(span)
	return true
}

// checked is a computed instant, which is NULL outside the years 1 to 9999.
func (r *reader) checked(at form) value {
	if days := at.div(day); !r.within(days, firstInstant/day, lastInstant/day) {
		at = at.plus(0, unknownOf(days))
	}
	return unbounded(at)
}

// readNumber reads arithmetic and conditions.
func (r *reader) readNumber(call *query.Call, args []value) (value, bool) {
	switch call.Func {
	case query.FuncIsNull:
		var nullable form
		for _, t := range args[0].terms {
			if t.kind == unknown {
				nullable.gather(t)
			}
		}
		return unbounded(unknownOf(nullable)), true
	case query.FuncLess, query.FuncLessEqual, query.FuncGreater, query.FuncGreaterEqual:
		if at, _, ok := threshold(call, args); ok && at > firstInstant && at <= lastInstant {
			return unbounded(atom{grain: grain{kind: cut, phase: at}}.form()), true
		} else if ok {
			return unbounded(unknownOf()), true
		}
		if a, b := args[0].form, args[1].form; call.Args[0].Type().IsDated() && call.Args[1].Type().IsDated() {
			if call.Func == query.FuncGreater || call.Func == query.FuncLessEqual {
				a = a.add(-1)
			}
			// The sign of a difference is that of its whole days.
			return unbounded(unknownOf(a.plus(-1, b).div(day))), true
		}
	case "div":
		return r.quotient(call.Args[0], call.Args[1])
	case "floor":
		if inner, ok := call.Args[0].(*query.Call); ok && inner.Func == query.FuncDivide {
			return r.quotient(inner.Args[0], inner.Args[1])
		}
		return r.quotient(call.Args[0], query.Int(1))
	}
	if !isWhole(call.T) {
		return value{}, false
	}
	for _, arg := range call.Args {
		if !isWhole(arg.Type()) {
			return value{}, false
		}
	}
	return wholeArithmetic(call, args)
}

func wholeArithmetic(call *query.Call, args []value) (value, bool) {
	sum := func(a value, times int64, b value) (value, bool) {
		low, high := float64(times)*b.least, float64(times)*b.most
		return bounded(a.plus(times, b.form), a.least+min(low, high), a.most+max(low, high)), times != 0
	}
	zero := unbounded(constant(0))
	switch call.Func {
	case query.FuncAdd:
		return sum(args[0], 1, args[1])
	case query.FuncSubtract:
		return sum(args[0], -1, args[1])
	case query.FuncNegate:
		return sum(zero, -1, args[0])
	case query.FuncMultiply:
		for i, factor := range args {
			if factor.isConstant() {
				return sum(zero, factor.constant, args[1-i])
			}
		}
	case "mod":
		if n := args[1].constant; args[1].isConstant() && n > 0 && args[0].least >= 0 {
			return bounded(args[0].mod(n), 0, float64(n-1)), true
		}
	case query.FuncCast:
		return args[0], call.T.Kind == query.KindInt && call.T.Size == 8 && args[0].least >= 0 && args[0].most < 1e18
	}
	return value{}, false
}

// quotient reads the whole part of a division by a constant. A negative dividend would be rounded up.
func (r *reader) quotient(dividend, divisor query.Expr) (value, bool) {
	// A decimal quotient keeps nine places, so a larger divisor could round it up to a whole number.
	const mostDivisor = 1e8
	n, ok := query.ConstantInt(divisor)
	if !ok || n <= 0 || n > mostDivisor {
		return value{}, false
	}
	var v value
	if call, isCall := dividend.(*query.Call); isCall && call.Func == "unix_timestamp" {
		v, ok = r.unixSeconds(call, r.read(call.Args[0]))
	} else {
		v, ok = r.read(dividend), isWhole(dividend.Type())
	}
	return bounded(v.div(n), math.Floor(v.least/float64(n)), math.Floor(v.most/float64(n))), ok && v.least >= 0
}

// threshold reads a comparison with a constant as x >= at, or if not above, as x < at.
func threshold(call *query.Call, args []value) (at int64, above, ok bool) {
	above = call.Func == query.FuncGreater || call.Func == query.FuncGreaterEqual
	strict := call.Func == query.FuncGreater || call.Func == query.FuncLess
	a, b := call.Args[0].Type(), call.Args[1].Type()
	subject, bound := args[0], args[1]
	if subject.isConstant() {
		subject, bound, above = bound, subject, !above
	}
	alike := a.IsDated() && b.IsDated() || isWhole(a) && isWhole(b)
	if _, rising := subject.rising(); !rising || !bound.isConstant() || !alike {
		return 0, false, false
	}
	if above == strict {
		bound.constant++
	}
	return subject.reaches(bound.constant), above, true
}

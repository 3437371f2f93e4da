package query

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/starfold/starfold/internal/sqlerr"
)

// AssignValue converts v for a column as MySQL's strict mode does, reading a TIMESTAMP in zone and giving it in UTC.
// With a fault, the value is the one that INSERT IGNORE stores; for a date that is NULL, as there is no zero date.
func AssignValue(v Value, from, to Type, zone string) (_ Value, fault sqlerr.Code) {
	if v.Null {
		return v, 0
	}
	switch to.Kind {
	case KindInt, KindDecimal:
		return assignExact(v.Text, from, to)
	case KindFloat, KindDouble:
		return assignApproximate(v.Text, from, to)
	case KindString:
		return assignString(v.Text, from, to)
	case KindBytes:
		v, fits := fitBytes(byteText(v.Text, from), to, true)
		return v, faultUnless(fits, sqlerr.DataTooLong)
	case KindEnum:
		return assignEnum(v.Text, from, to)
	case KindSet:
		return assignSet(v.Text, from, to)
	case KindBit:
		return assignBit(v.Text, from, to)
	case KindYear:
		return assignYear(v.Text, from)
	case KindTime:
		d, read := readDuration(v.Text, from)
		if read == readNothing && v.Text == "" {
			read = readAll
		}
		v, fits := durationValue(d, to)
		return v, faultUnless(fits && read == readAll, sqlerr.WrongValue)
	case KindDate, KindDatetime, KindTimestamp:
		return assignMoment(v.Text, from, to, zone)
	}
	return Value{Null: true}, 0
}

func faultUnless(ok bool, fault sqlerr.Code) sqlerr.Code {
	if ok {
		return 0
	}
	return fault
}

func assignExact(text string, from, to Type) (Value, sqlerr.Code) {
	if to.Kind == KindInt {
		text, from = wholeSeconds(text, from)
	}
	d, read := readDecimal(text, from)
	negative := d.Sign() < 0 && (from.Kind == KindDecimal || to.Kind == KindDecimal)
	if to.Kind == KindInt && from.IsApproximate() {
		d, read = readWhole(text, from)
	}
	d, fits := clampExact(d.Round(int32(to.Scale)), to)
	v := Value{Text: d.StringFixed(int32(to.Scale))}
	switch {
	case read == readNothing, read == readPrefix && to.Kind == KindDecimal:
		return v, sqlerr.WrongValueForColumn
	case !fits || negative && to.Unsigned:
		return v, sqlerr.OutOfRange
	}
	return v, faultUnless(read == readAll, sqlerr.DataTruncated)
}

func assignApproximate(text string, from, to Type) (Value, sqlerr.Code) {
	f, read := readDouble(text, from)
	overflowed := read == readPrefix && math.Abs(f) == math.MaxFloat64
	least, most := 0.0, math.MaxFloat64
	if to.Kind == KindFloat {
		most = math.MaxFloat32
	}
	if to.Fixed {
		unit := math.Pow10(to.Scale)
		most = min(most, math.Pow10(to.Precision-to.Scale)-1/unit)
		f = math.Floor(f) + math.RoundToEven((f-math.Floor(f))*unit)/unit
	}
	if !to.Unsigned {
		least = -most
	}
	v := approximateValue(min(max(f, least), most), to)
	if read != readAll && !overflowed {
		return v, sqlerr.DataTruncated
	}
	return v, faultUnless(f >= least && f <= most && !overflowed, sqlerr.OutOfRange)
}

func assignString(text string, from, to Type) (Value, sqlerr.Code) {
	text, valid := characterText(text, from, to.Collation)
	kept := firstChars(text, to.MaxChars())
	if to.Size > 0 && to.Collation.Charset() != "latin1" && len(kept) > to.MaxChars() {
		kept = strings.ToValidUTF8(kept[:to.MaxChars()], "")
	}
	if from.IsApproximate() && !from.Fixed && kept != text {
		return shortenDouble(text, to.MaxChars())
	}
	fits := strings.Trim(text[len(kept):], blankChars) == ""
	if to.Fixed {
		kept = strings.TrimRight(kept, " ")
	}
	if !valid {
		return Value{Text: kept}, sqlerr.WrongValueForColumn
	}
	return Value{Text: kept}, faultUnless(fits, sqlerr.DataTooLong)
}

// shortenDouble drops digits from a double until its text has at most width characters.
func shortenDouble(text string, width int) (Value, sqlerr.Code) {
	f, _ := strconv.ParseFloat(text, 64)
	for digits := 16; digits >= 0; digits-- {
		scientific := strconv.FormatFloat(f, 'e', digits, 64)
		rounded, _ := strconv.ParseFloat(scientific, 64)
		mantissa, power, _ := strings.Cut(strconv.FormatFloat(rounded, 'e', -1, 64), "e")
		exponent, _ := strconv.Atoi(power)
		for _, short := range []string{FormatDouble(rounded, Double()), mantissa + "e" + strconv.Itoa(exponent)} {
			if len(short) <= width {
				return Value{Text: short}, 0
			}
		}
	}
	return Value{Text: text[:width]}, sqlerr.DataTooLong
}

func memberIndex(text string, t Type) int {
	if i := slices.Index(t.Members, text); i >= 0 {
		return i
	}
	return slices.IndexFunc(t.Members, func(member string) bool { return t.Collation.Equal(member, text) })
}

// memberNumber reads a value as an ENUM's position or a SET's bits.
func memberNumber(text string, from Type) (uint64, bool) {
	if from.IsNumeric() {
		d, _ := readDecimal(text, from)
		text = d.Truncate(0).String()
	}
	n, err := strconv.ParseUint(strings.TrimLeft(text, " "), 10, 64)
	return n, err == nil
}

func assignEnum(text string, from, to Type) (Value, sqlerr.Code) {
	if !from.IsNumeric() {
		text = strings.TrimRight(text, " ")
		if i := memberIndex(text, to); i >= 0 {
			return Value{Text: to.Members[i]}, 0
		}
	}
	n, ok := memberNumber(text, from)
	if ok && n >= 1 && n <= uint64(len(to.Members)) {
		return Value{Text: to.Members[n-1]}, 0
	}
	return Value{}, faultUnless(ok && n == 0 && !from.IsNumeric(), sqlerr.DataTruncated)
}

func assignSet(text string, from, to Type) (Value, sqlerr.Code) {
	var mask uint64
	known := true
	if !from.IsNumeric() && strings.TrimRight(text, " ") != "" {
		for member := range strings.SplitSeq(strings.TrimRight(text, " "), ",") {
			if i := memberIndex(member, to); i >= 0 {
				mask |= 1 << i
			} else {
				known = false
			}
		}
	}
	if from.IsNumeric() || mask == 0 && !known {
		mask, known = memberNumber(text, from)
		if known = known && mask>>len(to.Members) == 0; !known && !from.IsNumeric() {
			mask = 0
		}
	}
	var members []string
	for i, member := range to.Members {
		if mask>>i&1 == 1 {
			members = append(members, member)
		}
	}
	return Value{Text: strings.Join(members, ",")}, faultUnless(known, sqlerr.DataTruncated)
}

func assignBit(text string, from, to Type) (Value, sqlerr.Code) {
	most := uint64(math.MaxUint64) >> (64 - to.Precision)
	if !from.IsNumeric() {
		if len(strings.TrimLeft(text, "\x00")) > 8 {
			return BitValue(most, to), sqlerr.DataTooLong
		}
		from = Type{Kind: KindBit}
	}
	if from.IsApproximate() {
		f, _ := readDouble(text, from)
		text = FormatDouble(math.Trunc(f), Double())
	}
	bits, clean := castToInt(text, from, integerOf(0, true))
	n, _ := strconv.ParseUint(bits.Text, 10, 64)
	return BitValue(min(n, most), to), faultUnless(clean && n <= most, sqlerr.DataTooLong)
}

func assignYear(text string, from Type) (Value, sqlerr.Code) {
	if from.IsDated() {
		text, from = text[:4], BigInt()
	}
	d, read := readWhole(text, from)
	if read == readNothing {
		return Value{Text: "0000"}, sqlerr.WrongValueForColumn
	}
	v, ok := yearValue(d, isCharacters(from) && len(text) != 4)
	if !ok {
		return v, sqlerr.OutOfRange
	}
	return v, faultUnless(read == readAll, sqlerr.DataTruncated)
}

func assignMoment(text string, from, to Type, zone string) (Value, sqlerr.Code) {
	m, read := readMoment(text, from)
	if read == readNothing {
		return Value{Null: true}, sqlerr.WrongValue
	}
	at, ok := m.at.Round(secondsUnit(to.Scale)), read == readAll
	switch {
	case to.Kind == KindTimestamp:
		if !m.zoned {
			var exists bool
			at, exists = ToUTC(at, zone)
			ok = ok && exists
		}
		if at.Unix() < 1 || at.Unix() > math.MaxInt32 {
			return Value{Null: true}, sqlerr.WrongValue
		}
	case m.zoned:
		_, offset := at.In(ZoneLocation(zone)).Zone()
		at = at.Add(time.Duration(offset) * time.Second)
	}
	v := momentValue(at, to)
	return v, faultUnless(ok && !v.Null, sqlerr.WrongValue)
}

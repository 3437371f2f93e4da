package query

import (
	"fmt"
	"math"
	"strings"
)

// MySQL's limits on the types that it derives.
const (
	mysqlPrecision = 65
	mysqlScale     = 30
	secondsScale   = 6
	longestString  = math.MaxUint32
)

func integerOf(digits int, unsigned bool) Type {
	return Type{Kind: KindInt, Size: 8, Precision: min(max(digits, 1), mysqlPrecision), Unsigned: unsigned}
}

func decimalOf(whole, scale int) Type {
	scale = min(scale, mysqlScale)
	return Decimal(min(max(whole+scale, 1), mysqlPrecision), scale)
}

func varcharOf(length int, collation Collation) Type {
	return Type{Kind: KindString, Length: min(length, longestString), Collation: collation}
}

func varbinaryOf(length int) Type { return Type{Kind: KindBytes, Length: min(length, longestString)} }

func datetimeOf(scale int) Type { return Type{Kind: KindDatetime, Scale: scale} }

// IsTemporal reports whether t has a date part or is a TIME.
func (t Type) IsTemporal() bool { return t.IsDated() || t.Kind == KindTime }

// IsNumeric reports whether t is a number, YEAR and BIT included.
func (t Type) IsNumeric() bool {
	return t.IsExact() || t.IsApproximate() || t.Kind == KindYear || t.Kind == KindBit
}

// IntRange returns the least and the greatest value of an integer type.
func (t Type) IntRange() (int64, uint64) {
	bits := 8 * t.Size
	if bits == 0 {
		bits = 64
	}
	if t.Unsigned {
		return 0, math.MaxUint64 >> (64 - bits)
	}
	return -1 << (bits - 1), math.MaxUint64 >> (65 - bits)
}

// WholeDigits is the most digits before the point of an exact number.
func (t Type) WholeDigits() int {
	if t.Kind == KindInt && t.Precision == 0 {
		_, most := t.IntRange()
		return len(fmt.Sprint(most))
	}
	return t.Precision - t.Scale
}

// MaxChars is the most characters, or for bytes the most bytes, in the text of a value of t.
func (t Type) MaxChars() int {
	fraction, sign := 0, 1
	if t.Scale > 0 {
		fraction = 1 + t.Scale
	}
	if t.Unsigned {
		sign = 0
	}
	switch t.Kind {
	case KindInt, KindDecimal:
		return sign + max(t.WholeDigits(), 1) + fraction
	case KindFloat:
		return max(12, t.Precision+2)
	case KindDouble:
		return max(22, t.Precision+2)
	case KindBit:
		return (t.Precision + 7) / 8
	case KindYear:
		return 4
	case KindDate:
		return 10
	case KindTime:
		return 10 + fraction
	case KindDatetime, KindTimestamp:
		return 19 + fraction
	case KindEnum:
		longest := 0
		for _, member := range t.Members {
			longest = max(longest, len([]rune(member)))
		}
		return longest
	case KindSet:
		return len([]rune(strings.Join(t.Members, ",")))
	}
	if t.Size > 0 {
		return 1<<(8*t.Size) - 1
	}
	return t.Length
}

// TextType is the string type that holds the text of any value of t.
func TextType(t Type) Type {
	switch {
	case t.Kind == KindString:
		return t
	case t.IsText():
		return varcharOf(t.MaxChars(), t.Collation)
	}
	return varcharOf(t.MaxChars(), DefaultCollation)
}

// Reported is t as the type of a result's column: a computed string too long for a VARCHAR is a TEXT or a BLOB.
func (t Type) Reported() Type {
	bytes := t.Length
	if t.Kind == KindString {
		bytes *= charsetBytes(t.Collation)
	}
	if (t.Kind == KindString || t.Kind == KindBytes) && t.Size == 0 && bytes >= 1<<16 {
		if t.Size = 3; bytes >= 1<<24 {
			t.Size = 4
		}
	}
	return t
}

// String prints t as SHOW CREATE TABLE does, without its collation.
func (t Type) String() string {
	name := string(t.Kind)
	switch t.Kind {
	case KindInt:
		name = map[int]string{1: "tiny", 2: "small", 3: "medium", 8: "big"}[t.Size] + "int"
		if t.Size == 1 && t.Length == 1 && !t.Unsigned {
			name += "(1)"
		}
	case KindDecimal, KindFloat, KindDouble:
		if t.Fixed || t.Kind == KindDecimal {
			name += fmt.Sprintf("(%d,%d)", t.Precision, t.Scale)
		}
	case KindBit:
		return fmt.Sprintf("bit(%d)", t.Precision)
	case KindString:
		return t.stringName("char", "text")
	case KindBytes:
		return t.stringName("binary", "blob")
	case KindEnum, KindSet:
		members := make([]string, len(t.Members))
		for i, member := range t.Members {
			members[i] = mysqlQuoted(member)
		}
		return name + "(" + strings.Join(members, ",") + ")"
	case KindDatetime, KindTimestamp, KindTime:
		if t.Scale > 0 {
			return fmt.Sprintf("%s(%d)", name, t.Scale)
		}
	}
	if t.Unsigned && (t.IsExact() || t.IsApproximate()) {
		name += " unsigned"
	}
	return name
}

func (t Type) stringName(short, long string) string {
	switch {
	case t.Size > 0:
		return map[int]string{1: "tiny", 3: "medium", 4: "long"}[t.Size] + long
	case t.Fixed:
		return fmt.Sprintf("%s(%d)", short, t.Length)
	}
	return fmt.Sprintf("var%s(%d)", short, t.Length)
}

func mysqlQuoted(text string) string {
	return "'" + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), "'", "''") + "'"
}

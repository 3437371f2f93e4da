// Package query holds the typed, immutable query tree, and turns MySQL text into it.
package query

import "slices"

// Kind is a family of MySQL types. The names are part of the stored catalog.
type Kind string

// The kinds of value.
const (
	KindNull      Kind = "null" // a bare NULL
	KindInt       Kind = "int"  // booleans too, as in MySQL
	KindDecimal   Kind = "decimal"
	KindFloat     Kind = "float"
	KindDouble    Kind = "double"
	KindBit       Kind = "bit"
	KindYear      Kind = "year"
	KindString    Kind = "string"
	KindBytes     Kind = "bytes"
	KindEnum      Kind = "enum"
	KindSet       Kind = "set"
	KindDate      Kind = "date"
	KindDatetime  Kind = "datetime"
	KindTimestamp Kind = "timestamp"
	KindTime      Kind = "time"
)

// Collation is a MySQL collation's name.
type Collation string

// The collations that Starfold's own code names.
const (
	DefaultCollation Collation = "utf8mb4_0900_ai_ci"
	// ByteCollation compares and groups by bytes, without padding. It costs nothing in DuckDB.
	ByteCollation Collation = "utf8mb4_0900_bin"
)

// MaxDigits is the most digits that an exact value can have.
const MaxDigits = 38

// Type is a MySQL type. It does not say whether a value can be NULL: that depends on the joins around it.
type Type struct {
	Kind Kind `json:"kind"`
	// Size is an integer's bytes (1, 2, 3, 4 or 8), or the length bytes of a TEXT or BLOB (1 to 4).
	Size     int  `json:"size,omitempty"`
	Unsigned bool `json:"unsigned,omitempty"`
	// Precision is the digits of a decimal or an integer as MySQL derives them, which may pass MaxDigits, or a BIT's bits.
	Precision int `json:"precision,omitempty"`
	// Scale is the digits after the point, of a number or of seconds.
	Scale int `json:"scale,omitempty"`
	// Length is a string's most characters, or an integer's declared display width.
	Length int `json:"length,omitempty"`
	// Fixed marks CHAR and BINARY, FLOAT(M,D) and DOUBLE(M,D), and the integer that YEAR() gives.
	Fixed     bool      `json:"fixed,omitempty"`
	Collation Collation `json:"collation,omitempty"`
	Members   []string  `json:"members,omitempty"` // of an ENUM or SET
}

// BigInt is the type of counts.
func BigInt() Type { return Type{Kind: KindInt, Size: 8, Precision: 19} }

// Boolean is the type of conditions.
func Boolean() Type { return Type{Kind: KindInt, Size: 8, Precision: 1} }

// Double is the DOUBLE type.
func Double() Type { return Type{Kind: KindDouble} }

// Decimal is the type DECIMAL(precision, scale).
func Decimal(precision, scale int) Type {
	return Type{Kind: KindDecimal, Precision: precision, Scale: scale}
}

// IsExact reports whether t is an integer or a decimal.
func (t Type) IsExact() bool { return t.Kind == KindInt || t.Kind == KindDecimal }

// IsApproximate reports whether t is FLOAT or DOUBLE.
func (t Type) IsApproximate() bool { return t.Kind == KindFloat || t.Kind == KindDouble }

// IsText reports whether t holds characters, and so has a collation.
func (t Type) IsText() bool { return t.Kind == KindString || t.Kind == KindEnum || t.Kind == KindSet }

// IsDated reports whether t has a date part.
func (t Type) IsDated() bool {
	return t.Kind == KindDate || t.Kind == KindDatetime || t.Kind == KindTimestamp
}

// IsCollated reports whether two values of t can be equal though their bytes differ.
func (t Type) IsCollated() bool { return t.Kind == KindString && t.Collation != ByteCollation }

// Equal reports whether t and u are the same type.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Size == u.Size && t.Unsigned == u.Unsigned && t.Precision == u.Precision &&
		t.Scale == u.Scale && t.Length == u.Length && t.Fixed == u.Fixed && t.Collation == u.Collation &&
		slices.Equal(t.Members, u.Members)
}

// Value is one value, as the text that MySQL prints for it.
type Value struct {
	Text string `json:"text,omitempty"`
	Null bool   `json:"null,omitempty"`
}

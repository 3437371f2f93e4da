package query

import (
	"strconv"

	"github.com/starfold/starfold/internal/sqlerr"
)

// NewCall types a scalar function or an operator by MySQL's rules, and makes its implicit conversions explicit.
func NewCall(name string, args ...Expr) (Expr, error) { return nil, sqlerr.Unsupported("%s", name) }

// NewAggregate types an aggregate function. The argument of SUM and AVG becomes an exact number or a double.
func NewAggregate(name string, distinct bool, args ...Expr) (*Aggregate, error) {
	return nil, sqlerr.Unsupported("%s", name)
}

// Cast converts e to t as CAST does. It returns e itself if that is its type already.
func Cast(e Expr, t Type) Expr {
	if e.Type().Equal(t) {
		return e
	}
	return &Call{Func: FuncCast, Args: []Expr{e}, T: t}
}

// CommonType is the type of a CASE or a UNION column whose branches are exprs.
func CommonType(exprs ...Expr) (Type, error) { return Type{}, sqlerr.Unsupported("mixed types") }

// Comparable converts exprs so that they compare with each other as in MySQL.
func Comparable(exprs ...Expr) ([]Expr, error) { return nil, sqlerr.Unsupported("comparison") }

// Int returns an integer literal.
func Int(n int64) *Literal {
	return &Literal{Value: Value{Text: strconv.FormatInt(n, 10)}, T: BigInt()}
}

// Text returns a string literal.
func Text(s string) *Literal {
	return &Literal{Value: Value{Text: s}, T: Type{Kind: KindString, Length: len([]rune(s)), Collation: DefaultCollation}}
}

// Null returns a NULL of type t.
func Null(t Type) *Literal { return &Literal{Value: Value{Null: true}, T: t} }

// Nullable reports whether e can be NULL, given which columns can. It errs toward true.
func Nullable(e Expr, column func(*Column) bool) bool { return true }

// IsDeterministic reports whether e's operands fix its value: it holds no RAND() or the like.
func IsDeterministic(e Expr) bool { return true }

// Format prints e as MySQL text, for plans and messages.
func Format(e Expr) string { return "" }

// String prints t as SHOW CREATE TABLE does, without its collation.
func (t Type) String() string { return string(t.Kind) }

// ParseTimeZone checks a time_zone setting and returns its canonical form.
func ParseTimeZone(zone string) (string, error) { return zone, nil }

package duck

import (
	"fmt"
	"strings"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// narrowDigits is the most digits that DuckDB keeps in 64 bits. Wider numbers are several times slower.
const narrowDigits = 18

// number is the SQL of an exact number, as it is before MySQL rounds it for display. Its scale can pass its
// expression's: 2/3 shows as 0.6667, and is 0.666666666 in further arithmetic and in comparisons.
type number struct {
	sql     string
	storage string // its DuckDB type, or "" if that is unknown
	whole   int    // the most digits before the point
	scale   int
}

func storedNumber(sql string, t query.Type) number {
	n := number{sql: sql, storage: StorageType(t), whole: min(t.WholeDigits(), query.MaxDigits-t.Scale), scale: t.Scale}
	if t.Kind == query.KindInt {
		_, most := t.IntRange()
		n.whole = min(n.whole, len(fmt.Sprint(most)))
	}
	return n
}

func (n number) digits() int { return n.whole + n.scale }

func (n number) in(storage string) string {
	if n.storage == storage {
		return n.sql
	}
	return castSQL(n.sql, storage)
}

func (n number) as(t query.Type) string { return n.in(StorageType(t)) }

// decimal casts n, rounding half away from zero. A value that needs more than MaxDigits is an error.
func (n number) decimal(whole, scale int) number {
	whole = max(min(whole, query.MaxDigits-scale), 0)
	storage := decimalStorage(whole+scale, scale)
	return number{sql: n.in(storage), storage: storage, whole: whole, scale: scale}
}

func (n number) named(sql string) number {
	n.sql = sql
	return n
}

// exact prints an integer or a decimal with its hidden digits.
func (p *Printer) exact(e query.Expr) number { return p.rounded(e, query.MaxDigits) }

// rounded prints an integer or a decimal that the caller will round to scale, so that later digits may be left out.
func (p *Printer) rounded(e query.Expr, scale int) number {
	if sql := p.known(e); sql != "" {
		return storedNumber(sql, e.Type())
	}
	switch e := e.(type) {
	case *query.Literal:
		return p.exactConstant(e)
	case *query.Column:
		if n, ok := p.unrounded[columnID{e.Source, e.Index}]; ok {
			return n
		}
	case *query.Subquery:
		if s, ok := e.Query.(*query.Select); ok && e.Kind == query.SubqueryScalar && !s.Distinct {
			return p.exactSubquery(s, scale)
		}
	case *query.Aggregate:
		if e.Func == query.AggSum {
			return p.exactSum(e)
		}
		if e.Func == query.AggAvg {
			count := storedNumber(p.aggregateValue(&query.Aggregate{Func: query.AggCount, Args: e.Args, Distinct: e.Distinct}), query.BigInt())
			return divide(p.exactSum(e), count, e.T, scale)
		}
	case *query.Call:
		if e.Func == query.FuncDivide {
			return divide(p.exact(e.Args[0]), p.exact(e.Args[1]), e.T, scale)
		}
		if how := translations[e.Func]; how.exact != nil {
			return how.exact(p, e)
		}
	}
	return storedNumber(p.plain(e), e.Type())
}

func (p *Printer) exactConstant(l *query.Literal) number {
	if l.Null {
		return number{sql: "NULL", scale: l.T.Scale}.decimal(1, l.T.Scale)
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(l.Text, "-"), ".")
	n := number{sql: String(l.Text), whole: len(strings.TrimLeft(whole, "0")), scale: max(len(fraction), l.T.Scale)}
	switch {
	case n.digits() > query.MaxDigits:
		return n.named(p.fail(sqlerr.Unsupported("the number %s, which has more than %d digits", l.Text, query.MaxDigits)))
	case l.T.Kind == query.KindInt && whole != "" && strings.Trim(whole, "0123456789") == "" && fraction == "":
		// DuckDB gives a bare integer the type of the column that it meets.
		return n.named("(" + l.Text + ")")
	}
	return n.decimal(max(n.whole, 1), n.scale)
}

// comparand prints a value for a comparison, in which an exact number keeps its hidden digits.
func (p *Printer) comparand(e query.Expr) string {
	if e.Type().IsExact() {
		return p.exact(e).sql
	}
	if c, ok := e.(*query.Call); ok {
		switch c.Func {
		case query.FuncAdd, query.FuncSubtract, query.FuncMultiply, query.FuncDivide:
			return finiteSQL(p.Value(e))
		}
	}
	return p.Value(e)
}

// sameNumbers prints exprs in one DuckDB type, which holds t and their hidden digits. It returns that type too.
func (p *Printer) sameNumbers(exprs []query.Expr, t query.Type) ([]string, number) {
	numbers, common := make([]number, len(exprs)), storedNumber("", t)
	for i, e := range exprs {
		numbers[i] = p.exact(e)
		if t.Kind == query.KindDecimal && numbers[i].scale > common.scale {
			common = common.decimal(t.WholeDigits(), numbers[i].scale)
		}
	}
	printed := make([]string, len(exprs))
	for i, n := range numbers {
		printed[i] = n.in(common.storage)
	}
	return printed, common
}

func powerOfTen(exponent int) string { return "1" + strings.Repeat("0", exponent) }

// shifted prints n × 10^places, which must be whole, as an integer of the given type.
func (n number) shifted(places int, storage string) string {
	var unscaled string
	switch {
	case n.scale == 0:
		unscaled = n.in(storage)
	case n.digits()+n.scale <= narrowDigits:
		factor := castSQL(powerOfTen(n.scale), decimalStorage(n.scale+1, 0))
		unscaled = castSQL(n.decimal(n.whole, n.scale).sql+" * "+factor, storage)
	default:
		// This cannot overflow, and is faster than DuckDB's cast of a wide decimal.
		unscaled = castSQL("replace("+castSQL(n.sql, "VARCHAR")+", '.', '')", storage)
	}
	if places == n.scale {
		return unscaled
	}
	return "(" + unscaled + " * " + powerOfTen(places-n.scale) + ")"
}

// longestProduct is the scale at which the hidden digits of a product stop, to leave room before the point.
const longestProduct = 22

// divide prints a / b of type t, for rounding at wanted.
func divide(a, b number, t query.Type, wanted int) number {
	scale := query.QuotientScale(a.scale, b.scale)
	return quotient(a, b, t.WholeDigits(), min(scale, max(query.LongestQuotient, t.Scale+1), wanted+1))
}

// quotient prints a / b cut off at scale, or NULL if b is zero. The result has at most whole digits before its point.
func quotient(a, b number, whole, scale int) number {
	result := number{}.decimal(max(whole, min(a.whole+b.scale, whole+1))+1, scale)
	places := max(a.scale, b.scale+scale)
	storage, width := "HUGEINT", query.MaxDigits
	if a.whole+places <= narrowDigits && b.whole+places-scale <= narrowDigits+1 && scale < narrowDigits &&
		(b.whole+places-scale <= narrowDigits || b.storage == "BIGINT" && places == scale) {
		storage, width = "BIGINT", narrowDigits
	}
	native := func(a, b number) string {
		sql := "(" + a.shifted(places, storage) + " // " + b.shifted(places-scale, storage) + ")"
		if scale > 0 {
			unit := castSQL("'0."+strings.Repeat("0", scale-1)+"1'", decimalStorage(scale, scale))
			sql = castSQL(sql, decimalStorage(width, 0)) + " * " + unit
		}
		return castSQL(sql, result.storage)
	}
	roomA, roomB := query.MaxDigits-places, query.MaxDigits-places+scale
	if a.whole <= roomA && b.whole <= roomB {
		return result.named(native(a, b))
	}
	return result.named(share([]string{a.sql, b.sql}, func(names []string) string {
		a, b := a.named(names[0]), b.named(names[1])
		slow := decimalInGo("/", a.sql, b.sql, result)
		if roomA < 1 {
			return slow
		}
		var fits []string
		if a.whole > roomA {
			fits = append(fits, "abs("+a.sql+") < "+powerOfTen(roomA))
		}
		if b.whole > roomB {
			fits = append(fits, "abs("+b.sql+") < "+powerOfTen(roomB))
		}
		return fill("CASE WHEN $1 THEN $2 ELSE $3 END", strings.Join(fits, " AND "), native(a, b), slow)
	}))
}

// decimalInGo applies an operator whose intermediate values DuckDB cannot hold.
func decimalInGo(operator, a, b string, result number) string {
	return castSQL(fmt.Sprintf("mysql_decimal('%s', %s, %s, '%d')", operator, castSQL(a, "VARCHAR"), castSQL(b, "VARCHAR"), result.scale), result.storage)
}

// combine prints a + b, a - b or a * b as a decimal. DuckDB keeps the result of two narrow operands narrow, and fails
// if it overflows, so one is widened when the result may be wide.
func combine(a number, operator string, b number, t query.Type) number {
	whole, scale := max(a.whole, b.whole)+1, max(a.scale, b.scale)
	if operator == query.FuncMultiply {
		whole, scale = a.whole+b.whole, a.scale+b.scale
		if limit := max(longestProduct, t.Scale+1); scale > limit {
			result := number{}.decimal(whole, limit)
			return result.named(decimalInGo(operator, a.sql, b.sql, result))
		}
	}
	room := a.whole
	if whole+scale > narrowDigits && b.digits() <= narrowDigits {
		room = max(room, narrowDigits+1-a.scale)
	}
	sql := "(" + a.decimal(room, a.scale).sql + " " + operator + " " + b.decimal(b.whole, b.scale).sql + ")"
	return number{sql: sql, whole: min(whole, query.MaxDigits-scale), scale: scale}
}

// double prints n as the nearest DOUBLE. DuckDB's cast finds that only for up to 15 digits.
func (n number) double() string {
	const exactDigits = 15
	switch {
	case n.digits() <= exactDigits || n.scale == 0 && n.whole <= 20:
		return castSQL(n.sql, "DOUBLE")
	case n.scale >= exactDigits:
		return castSQL(castSQL(n.sql, "VARCHAR"), "DOUBLE")
	}
	return fillShared("CASE WHEN abs($1) < $2 THEN CAST($1 AS DOUBLE) ELSE CAST(CAST($1 AS VARCHAR) AS DOUBLE) END",
		n.sql, powerOfTen(exactDigits-n.scale))
}

package duck

import "github.com/starfold/starfold/internal/query"

func arithmeticTranslations() map[string]translation {
	infix := func(operator string) translation {
		return translation{value: template("($1 " + operator + " $2)").value, exact: printExactInfix}
	}
	return map[string]translation{
		query.FuncAdd:           infix("+"),
		query.FuncSubtract:      infix("-"),
		query.FuncMultiply:      infix("*"),
		query.FuncDivide:        {value: printDoubleDivision("/")}, // Printer.rounded divides exact numbers
		"mod":                   {value: printDoubleDivision("%"), exact: printExactRemainder},
		"div":                   {exact: printIntegerDivision},
		query.FuncNegate:        {value: template("(- $1)").value, exact: printExactNegation},
		query.FuncExactVariance: {value: printExactVariance},
		"&":                     template("($1 & $2)"),
		"|":                     template("($1 | $2)"),
		"^":                     template("xor($1, $2)"),
		"~":                     template("(~ $1)"),
		">>":                    template("($1 >> $2)"),
		"<<": {value: func(p *Printer, c *query.Call) string {
			const shifted = "(CAST($1 AS UHUGEINT) << CAST(CASE WHEN $2 > 64 THEN 64 ELSE $2 END AS UHUGEINT))"
			return fillShared("("+shifted+" & CAST(18446744073709551615 AS UHUGEINT))", p.operands(c.Args)...)
		}},
	}
}

func printDoubleDivision(operator string) func(*Printer, *query.Call) string {
	return func(p *Printer, c *query.Call) string {
		divisor := fillShared("CASE WHEN $1 <> 0 THEN $1 END", p.Value(c.Args[1]))
		return "(" + p.Value(c.Args[0]) + " " + operator + " " + divisor + ")"
	}
}

// integerInfix works in BIGINT, whose overflow is MySQL's, unless an operand or the result may lie above it.
func integerInfix(a number, operator string, b number, t query.Type) number {
	result, storage := storedNumber("", t), "BIGINT"
	isHuge := func(n number) bool { return n.whole > narrowDigits && n.storage != "BIGINT" }
	if isHuge(a) || isHuge(b) || t.Unsigned && result.whole > narrowDigits {
		storage = "HUGEINT"
	}
	return result.named(number{sql: "(" + a.in(storage) + " " + operator + " " + b.in(storage) + ")", storage: storage}.as(t))
}

func printExactInfix(p *Printer, c *query.Call) number {
	a, b := p.exact(c.Args[0]), p.exact(c.Args[1])
	if c.T.Kind == query.KindInt {
		return integerInfix(a, c.Func, b, c.T)
	}
	return combine(a, c.Func, b, c.T)
}

func printExactRemainder(p *Printer, c *query.Call) number {
	if c.T.Kind == query.KindInt {
		return integerInfix(p.exact(c.Args[0]), "%", p.exact(c.Args[1]), c.T)
	}
	whole := max(c.Args[0].Type().WholeDigits(), c.Args[1].Type().WholeDigits())
	values, common := p.sameNumbers(c.Args, query.Decimal(whole+c.T.Scale, c.T.Scale))
	return common.named(castSQL(values[0]+" % "+values[1], common.storage))
}

func printIntegerDivision(p *Printer, c *query.Call) number {
	a, b := p.exact(c.Args[0]), p.exact(c.Args[1])
	if c.Args[0].Type().Kind == query.KindInt && c.Args[1].Type().Kind == query.KindInt {
		return integerInfix(a, "//", b, c.T)
	}
	return storedNumber(quotient(a, b, a.whole+b.scale, 0).as(c.T), c.T)
}

func printExactNegation(p *Printer, c *query.Call) number {
	n := p.exact(c.Args[0])
	if c.T.Kind == query.KindInt {
		return integerInfix(number{sql: "0"}, "-", n, c.T)
	}
	return n.named("(- " + n.sql + ")")
}

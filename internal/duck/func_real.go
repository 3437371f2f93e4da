package duck

import "github.com/starfold/starfold/internal/query"

// realTranslations keep each operand inside its function's domain, outside which DuckDB raises an error.
func realTranslations() map[string]translation {
	within := func(name, domain string) translation {
		return sharedTemplate(name + "(CASE WHEN " + domain + " THEN $1 END)")
	}
	return map[string]translation{
		"pi":      template("pi()"),
		"sqrt":    within("sqrt", "$1 >= 0"),
		"pow":     finite(template("pow($1, $2)")),
		"exp":     finite(template("exp($1)")),
		"ln":      within("ln", "$1 > 0"),
		"log":     sharedTemplate("(ln(CASE WHEN $2 > 0 THEN $2 END) / ln(CASE WHEN $1 > 0 AND $1 <> 1 THEN $1 END))"),
		"log2":    within("log2", "$1 > 0"),
		"log10":   within("log10", "$1 > 0"),
		"sin":     template("sin($1)"),
		"cos":     template("cos($1)"),
		"tan":     template("tan($1)"),
		"cot":     finite(template("(1 / tan($1))")),
		"asin":    within("asin", "abs($1) <= 1"),
		"acos":    within("acos", "abs($1) <= 1"),
		"atan":    {value: printArcTangent},
		"degrees": finite(template("($1 * (180 / pi()))")),
		"radians": template("($1 * (pi() / 180))"),
	}
}

// sharedTemplate is template for a format that uses an operand more than once.
func sharedTemplate(format string) translation {
	return translation{value: func(p *Printer, c *query.Call) string { return fillShared(format, p.operands(c.Args)...) }}
}

// finite makes an infinite result, or one that is no number, an error.
func finite(how translation) translation {
	return translation{value: func(p *Printer, c *query.Call) string { return finiteSQL(how.value(p, c)) }}
}

func finiteSQL(sql string) string {
	return fillShared("CASE WHEN isfinite($1) THEN $1 ELSE CAST(mysql_infinite(CAST($1 AS VARCHAR)) AS DOUBLE) END", sql)
}

func printArcTangent(p *Printer, c *query.Call) string {
	if len(c.Args) == 1 {
		return fill("atan($1)", p.Value(c.Args[0]))
	}
	return fill("atan2($1, $2)", p.operands(c.Args)...)
}

package duck

import (
	"math"
	"strconv"
	"sync"

	"github.com/starfold/starfold/internal/icuregexp"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

func regexpTranslations() map[string]translation {
	inGo := translation{value: func(p *Printer, c *query.Call) string { return p.regexpInGo(c, p.Value(c.Args[0])) }}
	return map[string]translation{
		"regexp":         {condition: printRegexp},
		"regexp_instr":   inGo,
		"regexp_substr":  inGo,
		"regexp_replace": inGo,
	}
}

// matchType is a call's match type, and the letter for its collation, which goes before that.
func matchType(c *query.Call) (written query.Expr, implied string) {
	written, implied = query.Text(""), "c"
	if len(c.Args) > 2 {
		written = c.Args[len(c.Args)-1]
	}
	if c.Args[0].Type().Collation.IgnoresCase() {
		implied = "i"
	}
	return written, implied
}

// constantPattern compiles a call's pattern if it is a constant, so that a bad one fails whatever the rows.
func (p *Printer) constantPattern(c *query.Call) *icuregexp.Pattern {
	written, implied := matchType(c)
	source, constant := query.ConstantText(c.Args[1])
	letters, known := query.ConstantText(written)
	if !constant || !known {
		return nil
	}
	pattern, err := icuregexp.Compile(source, implied+letters)
	if err != nil {
		p.fail(err)
	}
	return pattern
}

func (p *Printer) regexpInGo(c *query.Call, text string) string {
	p.constantPattern(c)
	written, implied := matchType(c)
	operands := []string{String(c.Func), p.Value(c.Args[1]), String(implied) + " || " + p.Value(written), text}
	for _, arg := range c.Args[2:max(len(c.Args)-1, 2)] {
		if arg.Type().IsText() {
			operands = append(operands, p.Value(arg))
		} else {
			operands = append(operands, p.clamped(arg, math.MinInt32))
		}
	}
	return callGo("mysql_regexp", operands...)
}

func printRegexp(p *Printer, c *query.Call) string {
	return shareOne(p.Value(c.Args[0]), func(text string) string {
		inGo := p.regexpInGo(c, text) + " = '1'"
		if pattern := p.constantPattern(c); pattern != nil {
			if re2, ok := pattern.RE2(); ok {
				return fill("CASE WHEN regexp_matches($1, '[^ -~]') THEN $2 ELSE regexp_matches($1, $3) END", text, inGo, String(re2))
			}
		}
		return inGo
	})
}

// patternCache spares each row the compiling of its pattern.
type patternCache struct {
	mu       sync.Mutex
	compiled map[[2]string]*icuregexp.Pattern
}

func (cache *patternCache) get(source, matchType string) (*icuregexp.Pattern, error) {
	const mostKept = 128
	cache.mu.Lock()
	defer cache.mu.Unlock()
	key := [2]string{source, matchType}
	if pattern, ok := cache.compiled[key]; ok {
		return pattern, nil
	}
	pattern, err := icuregexp.Compile(source, matchType)
	if err != nil {
		return nil, err
	}
	if cache.compiled == nil || len(cache.compiled) >= mostKept {
		cache.compiled = map[[2]string]*icuregexp.Pattern{}
	}
	cache.compiled[key] = pattern
	return pattern, nil
}

// apply takes a function's name, the pattern, the match type, the text, and then the function's other operands.
func (cache *patternCache) apply(args []string) (v query.Value, err error) {
	pattern, err := cache.get(args[1], args[2])
	if err == nil {
		v, err = applyPattern(args[0], pattern, args[3], args[4:])
	}
	if err != nil {
		return v, raisedFromGo(err)
	}
	return v, nil
}

func applyPattern(name string, pattern *icuregexp.Pattern, text string, rest []string) (query.Value, error) {
	number := func(i int) int {
		n, _ := strconv.Atoi(rest[i])
		return n
	}
	switch name {
	case "regexp_instr":
		if number(2) != 0 && number(2) != 1 {
			return query.Value{}, sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to regexp_instr: return_option must be 1 or 0.")
		}
		position, err := pattern.Position(text, number(0), number(1), number(2) == 1)
		return query.Value{Text: strconv.Itoa(position)}, err
	case "regexp_substr":
		piece, found, err := pattern.Substring(text, number(0), number(1))
		return query.Value{Text: piece, Null: !found}, err
	case "regexp_replace":
		replaced, err := pattern.Replace(text, rest[0], number(1), number(2))
		return query.Value{Text: replaced}, err
	}
	matches, err := pattern.Matches(text)
	if matches {
		return query.Value{Text: "1"}, err
	}
	return query.Value{Text: "0"}, err
}

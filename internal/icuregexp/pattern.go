// Package icuregexp runs MySQL's regular expressions, which are ICU's, on Go's engine. It refuses a pattern, or a pattern
// on a text, where the two could disagree.
package icuregexp

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/starfold/starfold/internal/sqlerr"
)

// The members of ICU's classes, for use between brackets.
const (
	lineEnds  = `\n\v\f\r\x{85}\x{2028}\x{2029}`
	letters   = `\pL\p{Nl}`
	wordChars = letters + `\pM\p{Nd}\p{Pc}\x{200C}\x{200D}`
	spaces    = `\t\n\v\f\r\x{85}\pZ`
)

// Pattern is a compiled regular expression. It is safe to share.
type Pattern struct {
	source string
	re     *regexp.Regexp
	// resumed finds, as its first group, a match that starts after the text's first character.
	resumed *regexp.Regexp
	traits
}

// traits are what decides on which texts a pattern means the same to both engines.
type traits struct {
	ignoresCase, multiline, dotAll, unixLines bool
	hasStart, hasEnd, hasDot                  bool
	// asciiOnly is set by a construct that Go defines for ASCII alone.
	asciiOnly bool
}

// Compile takes a pattern and MySQL's match type, whose later letters overrule its earlier ones.
func Compile(source, matchType string) (*Pattern, error) {
	t := translator{rest: source}
	for _, letter := range matchType {
		switch letter {
		case 'c', 'i':
			t.ignoresCase = letter == 'i'
		case 'm':
			t.multiline = true
		case 'n':
			t.dotAll = true
		case 'u':
			t.unixLines = true
		default:
			return nil, sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to a regular expression's match type")
		}
	}
	if source == "" {
		return nil, sqlerr.New(sqlerr.RegexpArgument, "Illegal argument to a regular expression.")
	}
	translated, err := t.translate()
	if err != nil {
		return nil, err
	}
	p := &Pattern{source: source, traits: t.traits}
	if p.re, err = regexp.Compile(translated); err == nil {
		p.resumed, err = regexp.Compile(`(?s:.)(` + translated + `)`)
	}
	if err != nil {
		return nil, syntaxError(err)
	}
	if tree, err := syntax.Parse(translated, syntax.Perl); err != nil || repeatsNothing(tree) {
		return nil, refuse("a repeated group that can be empty")
	}
	return p, nil
}

// RE2 returns the pattern in RE2's syntax. It is right for every text of printable ASCII, if ok.
func (p *Pattern) RE2() (pattern string, ok bool) {
	return p.re.String(), !p.ignoresCase || isASCII(p.source)
}

func isASCII(text string) bool { return utf8.RuneCountInString(text) == len(text) }

func refuse(construct string) error {
	return sqlerr.Unsupported("%s in a regular expression", construct)
}

func syntaxError(err error) error {
	fault, ok := errors.AsType[*syntax.Error](err)
	switch {
	case !ok:
		return err
	case fault.Code == syntax.ErrMissingParen || fault.Code == syntax.ErrUnexpectedParen:
		return sqlerr.New(sqlerr.RegexpParenthesis, "Mismatched parenthesis in regular expression.")
	case fault.Code == syntax.ErrMissingBracket:
		return sqlerr.New(sqlerr.RegexpBracket, "The regular expression contains an unclosed bracket expression.")
	}
	return refuse(string(fault.Code))
}

// repeatsNothing reports whether a loop's body can be empty. Engines leave such a loop at different points.
func repeatsNothing(re *syntax.Regexp) bool {
	loops := re.Op == syntax.OpStar || re.Op == syntax.OpPlus || re.Op == syntax.OpRepeat
	return loops && canBeEmpty(re.Sub[0]) || slices.ContainsFunc(re.Sub, repeatsNothing)
}

func canBeEmpty(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return false
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(re.Sub, canBeEmpty)
	case syntax.OpRepeat:
		return re.Min == 0 || canBeEmpty(re.Sub[0])
	case syntax.OpConcat:
		return !slices.ContainsFunc(re.Sub, func(part *syntax.Regexp) bool { return !canBeEmpty(part) })
	}
	return true
}

// translator turns ICU's syntax into Go's.
type translator struct {
	rest string
	traits
}

var (
	leadingFlags = regexp.MustCompile(`^\(\?([ims]+|-i)\)`)
	repeatCount  = regexp.MustCompile(`^(0|[1-9]\d*)(,(0|[1-9]\d*)?)?\}`)
	namedClass   = regexp.MustCompile(`^:(\w+):\]`)
	category     = regexp.MustCompile(`^\{[LMNPSZ][a-z]?\}`)
	codePoint    = regexp.MustCompile(`^(?:x([0-9a-fA-F]{2})|x\{([0-7]?[0-9a-fA-F])\}|u00([0-7][0-9a-fA-F]))`)
)

// take consumes what form matches, and returns its groups, or nil.
func (t *translator) take(form *regexp.Regexp) []string {
	groups := form.FindStringSubmatch(t.rest)
	if groups != nil {
		t.rest = t.rest[len(groups[0]):]
	}
	return groups
}

func (t *translator) accept(prefix string) bool {
	var found bool
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) next() string {
	_, width := utf8.DecodeRuneInString(t.rest)
	char := t.rest[:width]
	t.rest = t.rest[width:]
	return char
}

func (t *translator) translate() (string, error) {
	if flags := t.take(leadingFlags); flags != nil {
		has := func(letter string) bool { return strings.Contains(flags[1], letter) }
		t.ignoresCase = (t.ignoresCase || has("i")) && !has("-")
		t.multiline, t.dotAll = t.multiline || has("m"), t.dotAll || has("s")
	}
	var out strings.Builder
	if t.ignoresCase {
		out.WriteString("(?i)")
	}
	if t.multiline {
		out.WriteString("(?m)")
	}
	for t.rest != "" {
		piece, err := t.piece()
		if err != nil {
			return "", err
		}
		out.WriteString(piece)
	}
	return out.String(), nil
}

func (t *translator) piece() (string, error) {
	char := t.next()
	switch char {
	case `\`:
		return t.escape(false)
	case "[":
		return t.class()
	case ".":
		switch t.hasDot = true; {
		case t.dotAll:
			return `(?s:.)`, nil
		case t.unixLines:
			return ".", nil
		}
		return "[^" + lineEnds + "]", nil
	case "^":
		t.hasStart = true
	case "$":
		t.hasEnd = true
	case "(":
		if t.accept("?:") {
			return "(?:", nil
		}
		if t.accept("?") {
			return "", refuse("look-around, a named group or a flag after the start")
		}
	case "{":
		if count := t.take(repeatCount); count != nil {
			return char + count[0], nil
		}
		return "", sqlerr.New(sqlerr.RegexpInterval, "Incorrect description of a {min,max} interval.")
	case "}":
		return "", refuse("a bare }")
	}
	return char, nil
}

// escape translates what follows a backslash.
func (t *translator) escape(inClass bool) (string, error) {
	if code := t.take(codePoint); code != nil {
		return `\x{` + strings.Join(code[1:], "") + "}", nil
	}
	char := t.next()
	members, isClass := map[string]string{"w": wordChars, "s": spaces, "d": `\p{Nd}`}[strings.ToLower(char)]
	negated := char != strings.ToLower(char)
	switch {
	case char == "":
	case isClass && !inClass && negated:
		return "[^" + members + "]", nil
	case isClass && !inClass:
		return "[" + members + "]", nil
	case isClass && !negated:
		return members, nil
	case char == "D" || char == "W":
		t.asciiOnly = true
		return `\` + char, nil
	case strings.Contains("bB", char) && !inClass:
		t.asciiOnly = true
		return `\` + char, nil
	case strings.Contains("Az", char) && !inClass, strings.Contains("afnrt", char):
		return `\` + char, nil
	case char == "p" || char == "P":
		if name := t.take(category); name != nil && (!t.ignoresCase || len(name[0]) == 3 || name[0][1] != 'L') {
			return `\` + char + name[0], nil
		}
	case isASCII(char) && !isWordByte(char[0]):
		return `\` + char, nil
	}
	return "", refuse(`\` + char)
}

func isWordByte(b byte) bool { return b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' }

// class translates what follows an opening bracket.
func (t *translator) class() (string, error) {
	out := "["
	if strings.HasPrefix(t.rest, ":") {
		return "", refuse("[: outside brackets")
	}
	if t.accept("^") {
		out += "^"
	}
	if t.accept("]") {
		out += `\]`
	}
	for t.rest != "" && !strings.HasPrefix(t.rest, "]") {
		if t.accept("&&") || t.accept("--") {
			return "", refuse("an operation on sets")
		}
		member, err := t.next(), error(nil)
		switch member {
		case `\`:
			member, err = t.escape(true)
		case "[":
			member, err = t.namedClass()
		}
		if err != nil {
			return "", err
		}
		if strings.Count(member, `\`) > 1 && t.accept("-") {
			member += `\-`
		}
		out += member
	}
	return out + t.next(), nil
}

func (t *translator) namedClass() (string, error) {
	name := t.take(namedClass)
	if name == nil {
		return "", refuse("a set inside a set")
	}
	switch name[1] {
	case "alpha":
		return letters, nil
	case "alnum":
		return letters + `\p{Nd}`, nil
	case "digit":
		return `\p{Nd}`, nil
	case "space":
		return spaces, nil
	case "blank":
		return `\t\p{Zs}`, nil
	case "punct":
		return `\pP`, nil
	case "upper", "lower", "xdigit", "cntrl", "print", "graph":
		t.asciiOnly = true
		return "[" + name[0], nil
	}
	return "", refuse("[" + name[0])
}

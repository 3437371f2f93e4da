package icuregexp

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"

	"github.com/starfold/starfold/internal/sqlerr"
)

// check refuses a text on which the engines could disagree.
func (p *Pattern) check(text string) error {
	const otherLineEnds = "\v\f\r\u0085\u2028\u2029"
	last, _ := utf8.DecodeLastRuneInString(text)
	switch {
	case (p.hasEnd || p.hasStart && p.multiline) && strings.ContainsRune("\n"+otherLineEnds, last):
		return refuse("^ or $ on a text that ends in a line break,")
	case p.multiline && (p.hasStart || p.hasEnd) && strings.ContainsAny(text, otherLineEnds),
		p.dotAll && p.hasDot && strings.Contains(text, "\r\n"):
		return refuse("a line break other than LF, with the match type m or n,")
	case isASCII(text) && isASCII(p.source):
		return nil
	case p.asciiOnly && !isASCII(text):
		return refuse(`\b, or a class such as [:upper:], on a text that is not ASCII,`)
	case strings.Contains(p.re.String(), letters) && strings.ContainsFunc(text, isOtherAlphabetic):
		return refuse("a class of letters on a text with vowel signs")
	case p.ignoresCase && (spellsOut(text, p.source) || spellsOut(p.source, text)):
		return refuse("a letter such as ß against its spelling ss, ignoring case,")
	}
	return nil
}

func isOtherAlphabetic(r rune) bool { return unicode.Is(unicode.Other_Alphabetic, r) }

// spellsOut reports whether text holds the several letters to which some one letter of other folds.
func spellsOut(text, other string) bool {
	for _, r := range other {
		if r < utf8.RuneSelf {
			continue
		}
		if folded := cases.Fold().String(string(r)); utf8.RuneCountInString(folded) > 1 && strings.Contains(strings.ToLower(text), folded) {
			return true
		}
	}
	return false
}

// Matches reports whether any part of text matches.
func (p *Pattern) Matches(text string) (bool, error) { return p.re.MatchString(text), p.check(text) }

// matchFrom returns the offsets of the groups of the first match at or after an offset, or nil. Anchors see all the text.
func (p *Pattern) matchFrom(text string, offset int) []int {
	if offset == 0 {
		return p.re.FindStringSubmatchIndex(text)
	}
	_, width := utf8.DecodeLastRuneInString(text[:offset])
	groups := p.resumed.FindStringSubmatchIndex(text[offset-width:])
	if groups == nil {
		return nil
	}
	for i, at := range groups {
		if at >= 0 {
			groups[i] += offset - width
		}
	}
	return groups[2:]
}

// matches returns the matches from an offset on, up to the most wanted if that is not 0. Unlike Go, ICU finds an empty
// match just after another match.
func (p *Pattern) matches(text string, offset, most int) [][]int {
	var all [][]int
	for offset <= len(text) && (most == 0 || len(all) < most) {
		groups := p.matchFrom(text, offset)
		if groups == nil {
			break
		}
		if all, offset = append(all, groups), groups[1]; groups[0] == groups[1] {
			_, width := utf8.DecodeRuneInString(text[offset:])
			offset += max(width, 1)
		}
	}
	return all
}

func outOfBounds() error {
	return sqlerr.New(sqlerr.RegexpIndex, "Index out of bounds in regular expression search.")
}

// offsetOf turns a position, which counts characters from 1 and may be just past the end, into an offset.
func offsetOf(text string, position int) (int, error) {
	for offset := range text + " " {
		if position--; position == 0 {
			return offset, nil
		}
	}
	return 0, outOfBounds()
}

// Substring is REGEXP_SUBSTR.
func (p *Pattern) Substring(text string, position, occurrence int) (piece string, found bool, err error) {
	offset, err := offsetOf(text, position)
	if err != nil {
		return "", false, err
	}
	occurrence = max(occurrence, 1)
	if all := p.matches(text, offset, occurrence); len(all) == occurrence {
		piece, found = text[all[occurrence-1][0]:all[occurrence-1][1]], true
	}
	return piece, found, p.check(text)
}

// Position is REGEXP_INSTR, for which the text begins at the position.
func (p *Pattern) Position(text string, position, occurrence int, ofEnd bool) (int, error) {
	offset, err := offsetOf(text, position)
	if err != nil || offset > 0 && offset == len(text) {
		return 0, outOfBounds()
	}
	text, occurrence = text[offset:], max(occurrence, 1)
	all := p.matches(text, 0, occurrence)
	if len(all) < occurrence {
		return 0, p.check(text)
	}
	at := all[occurrence-1][0]
	if ofEnd {
		at = all[occurrence-1][1]
	}
	return position + utf8.RuneCountInString(text[:at]), p.check(text)
}

// Replace is REGEXP_REPLACE. Occurrence 0 stands for all.
func (p *Pattern) Replace(text, replacement string, position, occurrence int) (string, error) {
	offset, err := offsetOf(text, position)
	if err != nil || text == "" {
		return "", err
	}
	if occurrence < 0 {
		occurrence = 1
	}
	var out strings.Builder
	copied := 0
	for i, groups := range p.matches(text, offset, occurrence) {
		if i+1 < occurrence {
			continue
		}
		piece, err := expand(replacement, text, groups)
		if err != nil {
			return "", err
		}
		out.WriteString(text[copied:groups[0]] + piece)
		copied = groups[1]
	}
	return out.String() + text[copied:], p.check(text)
}

// expand fills in each $n, which takes as many digits as still name a group. A backslash quotes what follows it.
func expand(replacement, text string, groups []int) (string, error) {
	var out strings.Builder
	isDigit := func(at int) bool { return at < len(replacement) && replacement[at] >= '0' && replacement[at] <= '9' }
	for i := 0; i < len(replacement); i++ {
		switch replacement[i] {
		case '\\':
			if i++; i < len(replacement) && replacement[i]|0x20 == 'u' {
				return "", refuse(`\u in a replacement`)
			}
			out.WriteString(replacement[i:min(i+1, len(replacement))])
		case '$':
			if !isDigit(i + 1) {
				return "", sqlerr.New(sqlerr.RegexpGroupName, "A capture group has an invalid name.")
			}
			group, start := 0, i
			for isDigit(i+1) && 2*(10*group+int(replacement[i+1]-'0')) < len(groups) {
				i++
				group = 10*group + int(replacement[i]-'0')
			}
			if i == start {
				return "", outOfBounds()
			}
			if groups[2*group] >= 0 {
				out.WriteString(text[groups[2*group]:groups[2*group+1]])
			}
		default:
			out.WriteByte(replacement[i])
		}
	}
	return out.String(), nil
}

package loader

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// plainRecord measures the first record of lines, which ends in a newline, if that record is plain: it lies on one
// line, and each field fits its column and is spelled as convert would spell it, or in a way as safe. It returns the
// length without the line ending and with it, or zeros.
//
// Most of a load's bytes pass through here and nowhere else in Go, so common values take no call and no allocation.
func (y *layout) plainRecord(lines []byte) (content, length int) {
	i, last := 0, len(y.cells)-1
	for n := range y.cells {
		c, start := &y.cells[n], i
		switch c.shortcut {
		case shortNumber:
			i = skipDigits(lines, i)
			if uint(i-start-1) >= uint(c.safeDigits) {
				i = start
			} else if lines[i] == '.' {
				end := skipDigits(lines, i+1)
				if uint(end-i-2) < uint(c.Scale) {
					i = end
				}
			}
		case shortText:
			for b := lines[i]; b > ',' && b < 0x80 && b != '\\' || b == ' ' || b-'#' < ','-'#'; b = lines[i] {
				i++
			}
			if i-start > c.maxChars || c.Fixed && i > start && lines[i-1] == ' ' {
				i = start
			}
		}
		if i > start && n < last && lines[i] == ',' {
			i++
			continue
		}
		if i == start || lines[i] != '\n' && lines[i] != '\r' {
			if i = y.plainField(c, lines, start); i < 0 {
				return 0, 0
			}
		}
		if n < last {
			if lines[i] != ',' {
				return 0, 0
			}
			i++
		}
	}
	switch {
	case lines[i] == '\n':
		return i, i + 1
	case lines[i] == '\r' && lines[i+1] == '\n':
		return i, i + 2
	}
	return 0, 0
}

// skipDigits returns the position of the first byte from i on that is no digit. It looks at eight at once.
func skipDigits(lines []byte, i int) int {
	for ; i+8 <= len(lines); i += 8 {
		word := binary.LittleEndian.Uint64(lines[i:])
		if others := ((word + 0x4646464646464646) | (word - 0x3030303030303030)) & 0x8080808080808080; others != 0 {
			return i + bits.TrailingZeros64(others)>>3
		}
	}
	for lines[i]-'0' <= 9 {
		i++
	}
	return i
}

// plainField returns the end of the field at start if it is plain, and otherwise -1.
func (y *layout) plainField(c *cell, lines []byte, start int) int {
	var text []byte
	end := start
	if lines[start] == '"' {
		length := quotedLength(lines[start:])
		if length == 0 {
			return -1
		}
		// A doubled quote counts as two characters here, which errs on the safe side.
		end, text = start+length, lines[start+1:start+length-1]
		if string(text) == nullMark || bytes.ContainsAny(text, "\r\n") || c.shortcut != shortText && bytes.IndexByte(text, '"') >= 0 {
			return -1
		}
	} else {
		for b := lines[end]; b != ',' && b != '\n' && b != '\r' && b != '"'; b = lines[end] {
			end++
		}
		if text = lines[start:end]; string(text) == nullMark {
			return end
		}
		// DuckDB skips blank lines.
		if len(text) == 0 && len(y.cells) == 1 {
			return -1
		}
	}
	var problem *fault
	if y.scratch, problem = c.convert(y.scratch[:0], text); problem != nil || !bytes.Equal(y.scratch, text) {
		return -1
	}
	return end
}

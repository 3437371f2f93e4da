package duck

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"strconv"
	"strings"

	"github.com/starfold/starfold/internal/query"
)

func encodingTranslations() map[string]translation {
	return map[string]translation{
		"format":    {value: printFormat},
		"ascii":     template("('0x0' || hex($1)[:2])"),
		"ord":       {value: printOrd},
		"char":      {value: printChar},
		"hex":       template("hex($1)"),
		"unhex":     {value: printUnhex},
		"to_base64": {value: printToBase64},
		"from_base64": {value: func(p *Printer, c *query.Call) string {
			return "unhex(mysql_from_base64(" + p.characters(c.Args[0]) + "))"
		}},
		"conv":      {value: printBaseChange},
		"md5":       template("md5($1)"),
		"sha1":      template("sha1($1)"),
		"sha2":      template("mysql_sha2(hex($1), CAST($2 AS VARCHAR))"),
		"crc32":     template("mysql_crc32(hex($1))"),
		"bit_count": template("bit_count(CAST($1 AS HUGEINT))"),
	}
}

// mostFormatPlaces is the most decimals that FORMAT prints.
const mostFormatPlaces = 30

func printFormat(p *Printer, c *query.Call) string {
	locale := "en_US"
	if len(c.Args) == 3 {
		locale, _ = query.ConstantText(c.Args[2])
	}
	return callGo("mysql_format", p.comparand(c.Args[0]), p.charCount(c.Args[1]), String(locale), flag(c.Args[0].Type().IsExact()))
}

// formatNumber takes a number, the decimals, a locale, and whether the number is exact.
func formatNumber(args []string) (query.Value, error) {
	places, _ := strconv.Atoi(args[1])
	places = min(places, mostFormatPlaces)
	var text string
	if isSet(args[3]) {
		whole, fraction, _ := strings.Cut(args[0], ".")
		text = exactText(whole+fraction, len(fraction), query.Decimal(0, places))
	} else {
		f, _ := strconv.ParseFloat(args[0], 64)
		if math.IsInf(f, 0) || math.IsNaN(f) {
			return query.Value{}, outOfRange("DOUBLE")
		}
		if unit := math.Pow10(places); !math.IsInf(f*unit, 0) {
			f = math.RoundToEven(f*unit) / unit
		}
		text = query.FormatDouble(f, query.Type{Kind: query.KindDouble, Fixed: true, Scale: places})
	}
	point, thousands, _ := query.NumberMarks(args[2])
	digits, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	whole = padLeft(whole, 1)
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + thousands + whole[at:]
	}
	if negative {
		whole = "-" + whole
	}
	if places == 0 {
		return query.Value{Text: whole}, nil
	}
	return query.Value{Text: whole + point + fraction}, nil
}

func printOrd(p *Printer, c *query.Call) string {
	if c.Args[0].Type().Kind == query.KindBytes {
		return fill("('0x0' || hex($1)[:2])", p.Value(c.Args[0]))
	}
	return fill(`('0x0' || hex("left"($1, 1)))`, p.Value(c.Args[0]))
}

// printChar skips NULLs. DuckDB's unhex fills an odd count of digits from the left.
func printChar(p *Printer, c *query.Call) string {
	return "(" + strings.Join(printEach(c.Args, func(e query.Expr) string {
		return fill("unhex(coalesce(hex($1 % 4294967296), ''))", p.Value(e))
	}), " || ") + ")"
}

func printUnhex(p *Printer, c *query.Call) string {
	return fillShared("unhex(CASE WHEN regexp_full_match($1, '[0-9a-fA-F]*') THEN $1 END)", p.characters(c.Args[0]))
}

func printToBase64(p *Printer, c *query.Call) string {
	return fill(`rtrim(regexp_replace(base64($1), '.{76}', '\0' || chr(10), 'g'), chr(10))`, "unhex(hex("+p.Value(c.Args[0])+"))")
}

func fromBase64(args []string) (query.Value, error) {
	bytes, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(args[0]), ""))
	return query.Value{Text: hex.EncodeToString(bytes), Null: err != nil}, nil
}

func printBaseChange(p *Printer, c *query.Call) string {
	return callGo("mysql_conv", p.characters(c.Args[0]), p.Value(c.Args[1]), p.Value(c.Args[2]), flag(c.Args[0].Type().IsExact()))
}

// changeBase takes digits, their base, the base wanted, and whether the digits are decimal whatever their base.
// A negative base stands for signed numbers.
func changeBase(args []string) (query.Value, error) {
	from, errFrom := strconv.Atoi(args[1])
	to, errTo := strconv.Atoi(args[2])
	isBase := func(n int) bool { return max(n, -n) >= 2 && max(n, -n) <= 36 }
	if errors.Join(errFrom, errTo) != nil || !isBase(from) || !isBase(to) || args[0] == "" {
		return query.Value{Null: true}, nil
	}
	if isSet(args[3]) {
		from = 10
	}
	bits := leadingInteger(args[0], max(from, -from), from < 0)
	if to < 0 {
		return query.Value{Text: strings.ToUpper(strconv.FormatInt(int64(bits), -to))}, nil
	}
	return query.Value{Text: strings.ToUpper(strconv.FormatUint(bits, to))}, nil
}

// leadingInteger returns the 64 bits of the number with which text starts, or of the nearest one that fits.
func leadingInteger(text string, base int, signed bool) uint64 {
	text, negative := strings.CutPrefix(strings.TrimLeft(text, " \t\n\r\v\f"), "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	digits := "0123456789abcdefghijklmnopqrstuvwxyz"[:base]
	text = text[:len(text)-len(strings.TrimLeft(text, digits+strings.ToUpper(digits)))]
	n, err := strconv.ParseUint(text, base, 64)
	switch {
	case signed && negative:
		return -min(n, 1<<63)
	case signed:
		return min(n, math.MaxInt64)
	case negative && err == nil:
		return -n
	}
	return n
}

func hashSHA2(args []string) (query.Value, error) {
	bytes, err := hex.DecodeString(args[0])
	switch args[1] {
	case "224":
		return query.Value{Text: fmt.Sprintf("%x", sha256.Sum224(bytes))}, err
	case "0", "256":
		return query.Value{Text: fmt.Sprintf("%x", sha256.Sum256(bytes))}, err
	case "384":
		return query.Value{Text: fmt.Sprintf("%x", sha512.Sum384(bytes))}, err
	case "512":
		return query.Value{Text: fmt.Sprintf("%x", sha512.Sum512(bytes))}, err
	}
	return query.Value{Null: true}, nil
}

func hashCRC32(args []string) (query.Value, error) {
	bytes, err := hex.DecodeString(args[0])
	return query.Value{Text: fmt.Sprint(crc32.ChecksumIEEE(bytes))}, err
}

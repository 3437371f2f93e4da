package query

import (
	"strings"

	"github.com/starfold/starfold/internal/sqlerr"
)

// encodingRules are the functions that spell a number or bytes in another way.
func encodingRules() map[string]typeRule {
	text := func(length int) Type { return varcharOf(length, DefaultCollation) }
	ofBytes := func(t Type, synonyms ...string) typeRule {
		return typeRule{least: 1, most: 1, bind: returns(t, asEncoded), nulls: nullIfAny, synonyms: synonyms}
	}
	inBase := func(base int64) typeRule {
		return typeRule{least: 1, most: 1, bind: func(_ string, args []Expr) (Expr, error) { return NewCall("conv", args[0], Int(10), Int(base)) }}
	}
	return map[string]typeRule{
		"format":      {least: 2, most: 3, bind: bindFormat, nulls: nullIfAny},
		"ascii":       ofBytes(integerOf(3, false)),
		"ord":         ofBytes(BigInt()),
		"char":        {least: 1, most: manyOperands, bind: bindChar, nulls: nullNever},
		"hex":         {least: 1, most: 1, bind: bindHex, nulls: nullIfAny},
		"unhex":       {least: 1, most: 1, bind: bindDecoding},
		"to_base64":   {least: 1, most: 1, bind: bindToBase64, nulls: nullIfAny},
		"from_base64": {least: 1, most: 1, bind: bindDecoding},
		"bin":         inBase(2),
		"oct":         inBase(8),
		"conv":        {least: 3, most: 3, bind: bindBaseChange},
		"md5":         ofBytes(text(32)),
		"sha1":        ofBytes(text(40), "sha"),
		"sha2":        {least: 2, most: 2, bind: returns(text(128), asEncoded, asInteger)},
		"crc32":       ofBytes(integerOf(10, true)),
		"bit_length":  {least: 1, most: 1, bind: bindBitLength},
		"bit_count":   {least: 1, most: 1, bind: bindBitCount, nulls: nullIfAny},
	}
}

// asEncoded converts e to a string whose bytes are MySQL's: bytes, or characters in UTF-8.
func asEncoded(e Expr) Expr {
	if e = asString(e); e.Type().Collation.Charset() == "latin1" {
		return asBytes(e)
	}
	return e
}

// NumberMarks returns the decimal point and the separator of thousands that FORMAT uses in a locale.
func NumberMarks(locale string) (point, thousands string, known bool) {
	switch strings.ToLower(locale) {
	case "en_us", "en_gb", "en_au", "en_ca", "en_nz", "ja_jp", "ko_kr", "zh_cn", "zh_tw":
		return ".", ",", true
	case "de_de", "da_dk", "es_es", "id_id", "tr_tr":
		return ",", ".", true
	case "fr_fr", "it_it", "nl_nl", "pl_pl", "pt_br", "pt_pt":
		return ",", "", true
	case "ru_ru", "sv_se":
		return ",", " ", true
	case "de_ch":
		return ".", "'", true
	}
	return "", "", false
}

// bindFormat gives the call a third operand, the locale, only if that was written.
func bindFormat(name string, args []Expr) (Expr, error) {
	if len(args) == 3 {
		locale, _ := ConstantText(args[2])
		if _, _, known := NumberMarks(locale); !known {
			return nil, sqlerr.Unsupported("FORMAT with the locale %s", Format(args[2]))
		}
	}
	chars := args[0].Type().MaxChars()
	if args[0] = asMathOperand(args[0]); !args[0].Type().IsExact() {
		args[0], chars = Cast(args[0], Double()), 310
	}
	args[1] = asInteger(args[1])
	return &Call{Func: name, Args: args, T: varcharOf(chars+chars/3+mysqlScale+2, DefaultCollation)}, nil
}

func bindChar(name string, args []Expr) (Expr, error) {
	return &Call{Func: name, Args: convertOperands(args, asBits), T: varbinaryOf(4 * len(args))}, nil
}

func bindHex(name string, args []Expr) (Expr, error) {
	if args[0].Type().IsNumeric() {
		return &Call{Func: name, Args: []Expr{asBits(args[0])}, T: varcharOf(16, DefaultCollation)}, nil
	}
	return &Call{Func: name, Args: []Expr{asEncoded(args[0])}, T: varcharOf(2*asBytes(args[0]).Type().MaxChars(), DefaultCollation)}, nil
}

func bindToBase64(name string, args []Expr) (Expr, error) {
	const lineLength = 76
	length := (asBytes(args[0]).Type().MaxChars() + 2) / 3 * 4
	return &Call{Func: name, Args: []Expr{asEncoded(args[0])}, T: varcharOf(length+length/lineLength, DefaultCollation)}, nil
}

func bindDecoding(name string, args []Expr) (Expr, error) {
	length := asBytes(args[0]).Type().MaxChars()
	if name == "unhex" {
		length = (length + 1) / 2
	} else {
		length = length * 3 / 4
	}
	return &Call{Func: name, Args: []Expr{asString(args[0])}, T: varbinaryOf(length)}, nil
}

func bindBaseChange(name string, args []Expr) (Expr, error) {
	// Bits count as their number, whatever base is given for them.
	if t := args[0].Type(); t.Kind == KindBit || t.Kind == KindBytes && t.Unsigned {
		args[0] = AsNumber(args[0])
	} else {
		args[0] = asString(args[0])
	}
	return &Call{Func: name, Args: []Expr{args[0], asInteger(args[1]), asInteger(args[2])}, T: varcharOf(65, DefaultCollation)}, nil
}

func bindBitLength(_ string, args []Expr) (Expr, error) {
	length, err := NewCall("length", args[0])
	if err != nil {
		return nil, err
	}
	return NewCall(FuncMultiply, length, Int(8))
}

func bindBitCount(name string, args []Expr) (Expr, error) {
	if t := args[0].Type(); t.Kind == KindBytes && !t.Unsigned {
		return nil, sqlerr.Unsupported("BIT_COUNT of a binary string")
	}
	return &Call{Func: name, Args: []Expr{asBits(args[0])}, T: BigInt()}, nil
}

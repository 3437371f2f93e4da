package duck

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/starfold/starfold/internal/query"
)

// StorageType is the DuckDB type that stores t. TIMESTAMP is held in UTC, TIME as microseconds in a BIGINT, and
// ENUM and SET as their members' declared spelling.
func StorageType(t query.Type) string {
	switch t.Kind {
	case query.KindInt:
		name := "BIGINT"
		switch t.Size {
		case 1:
			name = "TINYINT"
		case 2:
			name = "SMALLINT"
		case 3, 4:
			name = "INTEGER"
		}
		if t.Unsigned {
			return "U" + name
		}
		return name
	case query.KindDecimal:
		return decimalStorage(t.Precision, t.Scale)
	case query.KindFloat:
		return "FLOAT"
	case query.KindDouble:
		return "DOUBLE"
	case query.KindBit:
		return "UBIGINT"
	case query.KindYear:
		return "USMALLINT"
	case query.KindBytes:
		return "BLOB"
	case query.KindDate:
		return "DATE"
	case query.KindDatetime, query.KindTimestamp:
		return "TIMESTAMP"
	case query.KindTime:
		return "BIGINT"
	case query.KindNull:
		return "INTEGER"
	}
	return "VARCHAR"
}

func decimalStorage(width, scale int) string {
	return fmt.Sprintf("DECIMAL(%d,%d)", min(max(width, scale, 1), query.MaxDigits), scale)
}

// constant prints a literal as its StorageType.
func (p *Printer) constant(l *query.Literal) string {
	switch {
	case l.Null:
		return castSQL("NULL", StorageType(l.T))
	case l.T.IsExact():
		return p.exactConstant(l).as(l.T)
	case l.T.IsText():
		return String(l.Text)
	}
	return fromCarrierSQL(String(toCarrier(l.Text, l.T)), l.T)
}

// A carrier is the VARCHAR in which a value of any type passes between DuckDB and Go.

func toCarrierSQL(sql string, t query.Type) string {
	switch {
	case t.IsText():
		return sql
	case t.Kind == query.KindBytes:
		return "hex(" + sql + ")"
	case t.Kind == query.KindFloat:
		sql = castSQL(sql, "DOUBLE")
	}
	return castSQL(sql, "VARCHAR")
}

func fromCarrierSQL(sql string, t query.Type) string {
	if t.Kind == query.KindBytes {
		return "unhex(" + sql + ")"
	}
	return castSQL(sql, StorageType(t))
}

func toCarrier(text string, t query.Type) string {
	switch t.Kind {
	case query.KindBytes:
		return hex.EncodeToString([]byte(text))
	case query.KindBit:
		v, _ := query.CastValue(query.Value{Text: text}, t, unsignedBigInt())
		return v.Text
	case query.KindTime:
		return fmt.Sprint(query.TimeMicros(text))
	}
	return text
}

func fromCarrier(carrier string, t query.Type) query.Value {
	v := query.Value{Text: carrier}
	switch t.Kind {
	case query.KindBytes:
		bytes, _ := hex.DecodeString(carrier)
		v.Text = string(bytes)
	case query.KindBit, query.KindYear, query.KindTime:
		v.Text = exactText(carrier, 0, t)
	case query.KindDecimal:
		v.Text = strings.Replace(carrier, "-.", "-0.", 1)
		if strings.HasPrefix(carrier, ".") {
			v.Text = "0" + carrier
		}
	case query.KindFloat, query.KindDouble, query.KindDatetime, query.KindTimestamp:
		v, _ = query.CastValue(v, query.Text("").T, t)
	}
	return v
}

func unsignedBigInt() query.Type {
	return query.Type{Kind: query.KindInt, Size: 8, Precision: 20, Unsigned: true}
}

package loader

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/starfold/starfold/internal/query"
)

func sampleTypes() map[string]query.Type {
	return map[string]query.Type{
		"int":       {Kind: query.KindInt, Size: 4},
		"tinyint":   {Kind: query.KindInt, Size: 1},
		"bigint":    {Kind: query.KindInt, Size: 8},
		"unsigned":  {Kind: query.KindInt, Size: 8, Unsigned: true},
		"bit":       {Kind: query.KindBit, Precision: 3},
		"decimal":   query.Decimal(5, 2),
		"fraction":  query.Decimal(2, 2),
		"float":     {Kind: query.KindFloat},
		"double":    query.Double(),
		"year":      {Kind: query.KindYear},
		"varchar":   {Kind: query.KindString, Length: 3},
		"char":      {Kind: query.KindString, Length: 3, Fixed: true},
		"binary":    {Kind: query.KindBytes, Length: 3, Fixed: true},
		"enum":      {Kind: query.KindEnum, Members: []string{"a", "B"}, Collation: query.DefaultCollation},
		"set":       {Kind: query.KindSet, Members: []string{"a", "B"}, Collation: query.DefaultCollation},
		"date":      {Kind: query.KindDate},
		"datetime":  {Kind: query.KindDatetime, Scale: 1},
		"timestamp": {Kind: query.KindTimestamp},
		"time":      {Kind: query.KindTime, Scale: 1},
	}
}

func TestValuesConvertExactlyOrNotAtAll(t *testing.T) {
	const refused = "refused"
	paris, err := time.LoadLocation("Europe/Paris")
	require.NoError(t, err)
	for name, values := range map[string]map[string]string{
		"int": {
			" +007 ": "7", "-2147483648": "-2147483648", "3.0": "3", "1.5e3": "1500", "-0": "0", "2147483648": refused,
			"1.5": refused, "0x1F": refused, "1_000": refused, "1,000": refused, "1e-1": refused, "1e": refused, "-": refused, "true": refused,
		},
		"tinyint":  {"TRUE": "1", "false": "0", "128": refused},
		"bigint":   {"-9223372036854775808": "-9223372036854775808", "9223372036854775808": refused},
		"unsigned": {"18446744073709551615": "18446744073709551615", "18446744073709551616": refused, "-1": refused},
		"bit":      {"7": "7", "8": refused},
		"decimal":  {"1.500": "1.50", ".5": "0.5", "-999.99": "-999.99", "125e-2": "1.25", "1.005": refused, "1000": refused, "1,5": refused},
		"float":    {"1e38": "1e38", "1e39": refused},
		"double":   {"+1.5": "1.5", "1e999": refused, "NaN": refused, "inf": refused, "0x1p2": refused},
		"year":     {"2006": "2006", "0000": "0", "06": refused, "1900": refused},
		"varchar":  {"äöü": "äöü", "a ": "a ", "abcd": refused, "\xe9": refused},
		"char":     {"ab   ": "ab"},
		"binary":   {"\xff\\": `\xFF\x5C\x00`, "abcd": refused},
		"enum":     {"b": "B", "c": refused, "": refused},
		"set":      {"b,A,b": "a,B", "": "", "a,c": refused},
		"date": {
			"2024/2/9": "2024-02-09", "20240229": "2024-02-29", "2024-02-29 00:00:00": "2024-02-29", "2023-02-29": refused,
			"01/02/2024": refused, "0000-00-00": refused, "2024-01-00": refused, "2024-02-29 10:00:00": refused,
		},
		"datetime": {
			"2024-01-02T03:04": "2024-01-02 03:04:00", "2024-01-02 03:04:05.500Z": "2024-01-02 04:04:05.5",
			"2024-01-02 03:04:05.55": refused, "2024-01-02 24:00:00": refused,
		},
		"timestamp": {
			"2024-07-01 12:00:00": "2024-07-01 10:00:00", "2024-07-01 12:00:00-01:30": "2024-07-01 13:30:00",
			"2024-10-27 02:30:00": "2024-10-27 00:30:00", "2024-03-31 02:30:00": refused, "1969-01-01": refused,
		},
		"time": {"-1:00:00.5": "-3600500000", "838:59:59": "3020399000000", "838:59:59.1": refused, "12": refused},
	} {
		c := newCell(query.TableColumn{Type: sampleTypes()[name]}, paris)
		for text, want := range values {
			got, problem := c.convert(nil, []byte(text))
			if problem != nil {
				got = []byte(refused)
			}
			require.Equal(t, want, string(got), "%q as %s", text, name)
		}
	}
}

// samplePieces make up cells that are near the edge of some type.
func samplePieces() []string {
	return []string{
		"0", "1", "9", "25", "999", "99999999", ".", ".5", "-", "+", "e", " ", "a", "B", "é", "\xff", "\x00", "#", `\`, `\N`,
		`"`, `""`, ",", "\r", "\n", "2024-02-29", " 10:00:00", "1:00:00", "2006",
	}
}

func TestPlainRecordsAreOnesThatConvert(t *testing.T) {
	var types []query.Type
	for name := range strings.FieldsSeq("int tinyint unsigned decimal fraction double varchar char binary enum date time") {
		types = append(types, sampleTypes()[name])
	}
	rapid.Check(t, func(t *rapid.T) {
		table := &query.Table{}
		var columns []int
		for i, typ := range rapid.SliceOfN(rapid.SampledFrom(types), 1, 2).Draw(t, "types") {
			table.Columns, columns = append(table.Columns, query.TableColumn{Type: typ}), append(columns, i)
		}
		y := newLayout(table, columns, time.UTC)
		for range 200 {
			var cells []string
			for range columns {
				cells = append(cells, strings.Join(rapid.SliceOfN(rapid.SampledFrom(samplePieces()), 0, 3).Draw(t, "cell"), ""))
			}
			lines := []byte(strings.Join(cells, ",") + "\n")
			var r record
			split := r.split(lines)
			if content, length := y.plainRecord(lines); length > 0 {
				require.Equal(t, []int{len(r.raw), split}, []int{content, length}, "%q", lines)
				_, problem := y.convert(nil, &r)
				require.Nil(t, problem, "%q", lines)
			}
		}
	})
}

package duck

import (
	"strconv"
	"strings"

	"github.com/starfold/starfold/internal/query"
)

// Ident quotes a name.
func Ident(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// String quotes text.
func String(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, "\x00") {
		// A statement reaches DuckDB as a C string.
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}

// Alias is the name under which a source prints.
func Alias(id query.SourceID) string { return "s" + strconv.Itoa(int(id)) }

// ColumnName is the name of the column at index.
func ColumnName(index int) string { return "c" + strconv.Itoa(index) }

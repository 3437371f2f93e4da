package starfold

import (
	"slices"
	"strings"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

const (
	defaultSQLMode = "ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO," +
		"NO_ENGINE_SUBSTITUTION"
	modeKeepsZero = "NO_AUTO_VALUE_ON_ZERO"
	// acceptedModes is in the order in which MySQL prints them.
	acceptedModes = "ONLY_FULL_GROUP_BY,NO_DIR_IN_CREATE," + modeKeepsZero + ",STRICT_TRANS_TABLES,STRICT_ALL_TABLES," +
		"NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,TRADITIONAL,NO_ENGINE_SUBSTITUTION"
	traditionalModes = "STRICT_TRANS_TABLES,STRICT_ALL_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO," +
		"NO_ENGINE_SUBSTITUTION"
	// refusedModes change what a statement means.
	refusedModes = "ALLOW_INVALID_DATES,ANSI,ANSI_QUOTES,HIGH_NOT_PRECEDENCE,IGNORE_SPACE,NO_BACKSLASH_ESCAPES," +
		"NO_UNSIGNED_SUBTRACTION,PAD_CHAR_TO_FULL_LENGTH,PIPES_AS_CONCAT,REAL_AS_FLOAT,TIME_TRUNCATE_FRACTIONAL"
)

func splitModes(list string) []string {
	return strings.FieldsFunc(strings.ToUpper(list), func(r rune) bool { return r == ',' })
}

// acceptSQLMode takes a mode that only turns checks off, and warns that they stay on.
func acceptSQLMode(a assignment) (*query.Literal, error) {
	if a.value.Null {
		return nil, a.wrong()
	}
	modes := splitModes(a.value.Text)
	for _, mode := range modes {
		if slices.Contains(splitModes(refusedModes), mode) {
			return nil, sqlerr.Unsupported("sql_mode %s", mode)
		}
		if !slices.Contains(splitModes(acceptedModes), mode) {
			a.value = query.Text(mode)
			return nil, a.wrong()
		}
	}
	if slices.Contains(modes, "TRADITIONAL") {
		modes = append(modes, splitModes(traditionalModes)...)
	}
	absent := func(mode string) bool { return !slices.Contains(modes, mode) }
	if slices.ContainsFunc(splitModes(defaultSQLMode), absent) {
		a.note("Starfold keeps the checks of MySQL's default sql_mode on")
	}
	return query.Text(strings.Join(slices.DeleteFunc(splitModes(acceptedModes), absent), ",")), nil
}

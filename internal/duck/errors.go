package duck

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// ErrClosed is the error of any use of a closed database.
var ErrClosed = errors.New("the database is closed")

// raisePrefix starts the argument of DuckDB's error() when it is 'starfold:CODE:message'.
const raisePrefix = "starfold:"

// Raise prints an expression that fails with code when it is evaluated. messageSQL is the SQL of a VARCHAR.
func Raise(code sqlerr.Code, messageSQL string) string {
	return fmt.Sprintf("error('%s%d:' || %s)", raisePrefix, code, messageSQL)
}

// causedError shows a client one error, and keeps what lay behind it.
type causedError struct{ shown, cause error }

func (e *causedError) Error() string   { return e.shown.Error() }
func (e *causedError) Unwrap() []error { return []error{e.shown, e.cause} }

// nativeError is DuckDB's own message.
type nativeError string

func (e nativeError) Error() string { return string(e) }

// NativeMessage returns the whole of DuckDB's message behind err, or "". It may quote SQL, so it is not for clients.
func NativeMessage(err error) string {
	message, _ := errors.AsType[nativeError](err)
	return string(message)
}

// Interrupted is the error of work whose ctx has ended. It matches ctx's error too.
func Interrupted(ctx context.Context) error {
	return &causedError{shown: interruptedError(), cause: ctx.Err()}
}

func interruptedError() error {
	return sqlerr.New(sqlerr.Interrupted, "Query execution was interrupted")
}

func statementError(kind mapping.ErrorType, message string) error {
	return &causedError{shown: translateError(kind, message), cause: nativeError(message)}
}

func translateError(kind mapping.ErrorType, message string) error {
	if raised := raisedError(message); raised != nil {
		return raised
	}
	gist := errorGist(message)
	has := func(text string) bool { return strings.Contains(gist, text) }
	switch kind {
	case mapping.ErrorTypeInterrupt:
		return interruptedError()
	case mapping.ErrorTypeOutOfMemory:
		return sqlerr.New(sqlerr.OutOfMemory, "Out of memory: %s. Raise the memory limit", strings.TrimSuffix(gist, "."))
	case mapping.ErrorTypeOutOfRange, mapping.ErrorTypeDecimal:
		return rangeError(gist)
	case mapping.ErrorTypeConversion:
		if has("Could not cast value") || has("Casting value") || has("cast decimal value") ||
			has("out of range for the destination") || has("Overflow") {
			return rangeError(gist)
		}
		return sqlerr.New(sqlerr.WrongValue, "Incorrect value: %s", gist)
	case mapping.ErrorTypeDivideByZero:
		return sqlerr.New(sqlerr.DivisionByZero, "Division by 0")
	case mapping.ErrorTypeFatal:
		return sqlerr.New(sqlerr.StorageFailure, "The database has failed, and must be closed and opened again: %s", gist)
	case mapping.ErrorTypeErrorIO, mapping.ErrorTypeTransaction:
		if has("No space left") || has("quota exceeded") || has("File too large") {
			return sqlerr.New(sqlerr.DiskFull, "Disk full: %s", gist)
		}
		return sqlerr.New(sqlerr.StorageFailure, "%s", gist)
	case mapping.ErrorTypeInvalidInput:
		if has("More than one row returned by a subquery") {
			return sqlerr.New(sqlerr.SubqueryRows, "Subquery returns more than 1 row")
		}
	case mapping.ErrorTypeNotImplemented:
		return sqlerr.Unsupported("this statement: %s", gist)
	case mapping.ErrorTypeParser, mapping.ErrorTypeBinder, mapping.ErrorTypeCatalog, mapping.ErrorTypeInternal:
		if has("Max expression depth") {
			return sqlerr.Unsupported("an expression nested this deeply")
		}
		return sqlerr.New(sqlerr.Unknown, "Internal error: %s", gist)
	}
	return sqlerr.New(sqlerr.Unknown, "%s", gist)
}

// raisedError decodes the error of a Raise, or returns nil.
func raisedError(message string) error {
	// The driver puts its own label on the error of a Go function.
	message = strings.TrimPrefix(strings.TrimPrefix(message, "Invalid Input Error: "), "database/sql/driver: API error: ")
	rest, raised := strings.CutPrefix(message, raisePrefix)
	number, text, _ := strings.Cut(rest, ":")
	code, err := strconv.ParseUint(number, 10, 16)
	if !raised || err != nil {
		return nil
	}
	text, _, _ = strings.Cut(text, "\n\nLINE ")
	return sqlerr.New(sqlerr.Code(code), "%s", text)
}

func tooManyDigits() error {
	return sqlerr.New(sqlerr.ValueOutOfRange, "DECIMAL value is out of range: Starfold does not support a result of more than %d digits", query.MaxDigits)
}

func rangeError(gist string) error {
	gist, _, _ = strings.Cut(gist, ". You might")
	if strings.Contains(gist, "DECIMAL(38") || strings.Contains(gist, "INT128") && !strings.Contains(gist, "INT64") || strings.Contains(gist, "HUGEINT") {
		return tooManyDigits()
	}
	return sqlerr.New(sqlerr.ValueOutOfRange, "Value is out of range: %s", strings.TrimSuffix(gist, "!"))
}

// errorGist drops a message's label, and everything that speaks of the printed SQL.
func errorGist(message string) string {
	gist, _, _ := strings.Cut(message, "\n")
	if _, rest, labelled := strings.Cut(gist, " Error: "); labelled {
		gist = rest
	}
	gist, _, _ = strings.Cut(gist, " when casting from source column")
	return gist
}

func openError(path, message string) error {
	gist := errorGist(message)
	has := func(text string) bool { return strings.Contains(gist, text) }
	var shown error
	switch {
	case has("Could not set lock") || has("used by another process"):
		holder := ""
		if _, rest, found := strings.Cut(gist, "(PID "); found {
			pid, _, _ := strings.Cut(rest, ")")
			holder = " (PID " + pid + ")"
		}
		shown = sqlerr.New(sqlerr.CannotLockFile, "%s is in use by another process%s", path, holder)
	case has("version number") || has("newer version"):
		shown = sqlerr.New(sqlerr.WrongFileFormat, "%s has a storage version that this Starfold cannot read, and was left untouched", path)
	default:
		shown = cannotOpen(path, errors.New(gist))
	}
	return &causedError{shown: shown, cause: nativeError(message)}
}

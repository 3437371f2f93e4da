// Package sqlerr holds errors that carry MySQL's error codes.
package sqlerr

import (
	"errors"
	"fmt"
)

// Code is a MySQL error number.
type Code uint16

// Error is a failure that a client can act on by its code.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("ERROR %d (%s): %s", e.Code, e.Code.State(), e.Message)
}

// New returns an Error with a formatted message.
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unsupported refuses a construct by name.
func Unsupported(format string, args ...any) error {
	return New(NotSupported, "Starfold does not support %s", fmt.Sprintf(format, args...))
}

// From returns the Error in err's chain, or wraps err as Unknown.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Code: Unknown, Message: err.Error()}
}

// Is reports whether err carries code.
func Is(err error, code Code) bool { return err != nil && From(err).Code == code }

// Warning is a note on a statement that succeeded.
type Warning struct {
	Code    Code
	Message string
}

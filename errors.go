package starfold

import (
	"context"
	"errors"
	"fmt"

	"github.com/starfold/starfold/internal/sqlerr"
)

// Error is the type of every error that this package returns.
type Error struct {
	Code    uint16 // MySQL's error number; 1105 where MySQL has none
	State   string // the SQLSTATE
	Message string
	cause   error
}

// Error prints e as the mysql client does.
func (e *Error) Error() string { return fmt.Sprintf("ERROR %d (%s): %s", e.Code, e.State, e.Message) }

// Unwrap returns the cause, such as context.Canceled.
func (e *Error) Unwrap() error { return e.cause }

// Warning is a note on a statement that succeeded.
type Warning struct {
	Code    uint16 // MySQL's error number
	Message string
}

// exported turns any error into an *Error.
func exported(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	e := coded(err)
	return &Error{Code: uint16(e.Code), State: e.Code.State(), Message: e.Message, cause: err}
}

func coded(err error) *sqlerr.Error {
	e := sqlerr.From(err)
	if e.Code == sqlerr.Unknown && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)) {
		return &sqlerr.Error{Code: sqlerr.Interrupted, Message: "Query execution was interrupted"}
	}
	return e
}

package warehouse

import (
	"context"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// checkCondition applies strict mode to the WHERE of a change, so that "name = 0" does not delete every name.
func (s *stager) checkCondition(ctx context.Context, from query.Relation, where query.Expr, ignore bool) error {
	sql := s.printer.ConditionFault(from, where)
	if sql == "" || ignore {
		return nil
	}
	faults, err := s.ints(ctx, "SELECT coalesce(("+sql+"), 0)")
	if err != nil {
		return err
	}
	switch code := sqlerr.Code(faults[0]); code {
	case 0:
		return nil
	case sqlerr.DivisionByZero:
		return sqlerr.New(code, "Division by 0")
	case sqlerr.ValueOutOfRange, sqlerr.DatetimeOverflow:
		return sqlerr.New(code, "Value is out of range in the WHERE clause")
	default:
		return sqlerr.New(code, "Truncated incorrect value in the WHERE clause: it converts a value to a type that cannot hold it")
	}
}

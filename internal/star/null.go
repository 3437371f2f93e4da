package star

import (
	"slices"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/query"
)

// Nullable reports whether e can be NULL in a row of the star.
func (s *Star) Nullable(e query.Expr) bool {
	return query.Nullable(e, func(column *query.Column) bool {
		if s.has(column.Source) && s.fills(column) {
			return false
		}
		return !s.rejectsNull(column)
	})
}

// isFilled reports whether e is a column that has a value in every row of the star's joins, whatever its filter keeps.
func (s *Star) isFilled(e query.Expr) bool {
	column, ok := e.(*query.Column)
	return ok && s.has(column.Source) && s.fills(column)
}

// fills reports whether column is never NULL in a row that has its source.
func (s *Star) fills(column *query.Column) bool {
	if role := s.role(column.Source); role != nil {
		return role.fills(column.Index)
	}
	return column.Source == s.Root.ID && s.Root.Table.Columns[column.Index].NotNull
}

// rejectsNull reports whether the filter or an inner join drops the rows in which column is NULL.
func (s *Star) rejectsNull(column *query.Column) bool {
	null := func(c *query.Column) bool { return query.Equal(c, column) }
	return anyRejects(s.Filter, null) ||
		slices.ContainsFunc(s.Roles, func(role Role) bool { return role.Required && anyRejects(role.Match, null) })
}

func anyRejects(conditions []query.Expr, null func(*query.Column) bool) bool {
	return slices.ContainsFunc(conditions, func(condition query.Expr) bool { return rejects(condition, null) })
}

// rejects reports whether condition cannot be true once the columns picked by null are all NULL. It errs toward false.
func rejects(condition query.Expr, null func(*query.Column) bool) bool {
	if call, ok := condition.(*query.Call); ok {
		switch call.Func {
		case query.FuncAnd:
			return anyRejects(call.Args, null)
		case query.FuncOr:
			return lo.EveryBy(call.Args, func(arg query.Expr) bool { return rejects(arg, null) })
		case query.FuncNot:
			if test, ok := call.Args[0].(*query.Call); ok && test.Func == query.FuncIsNull {
				return turnsNull(test.Args[0], null)
			}
		}
	}
	return turnsNull(condition, null)
}

// turnsNull reports whether e is NULL once the columns picked by null are. It errs toward false.
func turnsNull(e query.Expr, null func(*query.Column) bool) bool {
	turns := func(arg query.Expr) bool { return turnsNull(arg, null) }
	switch e := e.(type) {
	case *query.Column:
		return null(e)
	case *query.Call:
		switch e.Func {
		case query.FuncEqual, query.FuncNotEqual, query.FuncLess, query.FuncLessEqual, query.FuncGreater,
			query.FuncGreaterEqual, query.FuncAdd, query.FuncSubtract, query.FuncMultiply, query.FuncDivide, "concat":
			return slices.ContainsFunc(e.Args, turns)
		case query.FuncAnd, query.FuncOr:
			return lo.EveryBy(e.Args, turns)
		case query.FuncNot, query.FuncIn, query.FuncNegate, query.FuncCast, query.FuncFromUTC,
			"like", "date", "year", "quarter", "month", "lower", "upper", "left", "substring", "abs", "round":
			return turns(e.Args[0])
		}
	}
	return false
}

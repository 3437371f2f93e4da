package duck

import "github.com/starfold/starfold/internal/query"

// Value prints an expression, aggregate functions included, as a value of its type.
func (p *Printer) Value(e query.Expr) string { return p.fail(errPending) }

// Condition prints an expression as a BOOLEAN. A nil one is true.
func (p *Printer) Condition(e query.Expr) string { return p.fail(errPending) }

// StorageType is the DuckDB type that stores t. TIMESTAMP is held in UTC, TIME as microseconds in a BIGINT, and
// ENUM and SET as their members' declared spelling.
func StorageType(t query.Type) string { return "" }

// EqualityKey wraps the SQL of a value of type t so that DuckDB's equality on it is MySQL's.
func EqualityKey(sql string, t query.Type) string { return sql }

// SortKey wraps the SQL of a value of type t so that DuckDB's order on it is that of MySQL's ORDER BY.
func SortKey(sql string, t query.Type) string { return sql }

// Stored is the SQL for storing a value in a column under MySQL's strict mode. Neither part raises an error.
type Stored struct {
	// Value has the column's StorageType. Where there is a fault, it is what INSERT IGNORE stores.
	Value string
	// Fault is the INTEGER code of MySQL's error, or 0. NULL is no fault. It is "0" when none is possible.
	Fault string
}

// Store prints the conversion of e, which holds no Subquery, for a column of type t. A TIMESTAMP is read in zone.
func (p *Printer) Store(e query.Expr, t query.Type, zone string) Stored {
	return Stored{Value: p.fail(errPending)}
}

// FaultError is MySQL's error for a Stored.Fault code, met in row (from 1) while storing value.
func FaultError(code int, column query.TableColumn, value string, row int64) error { return errPending }

package duck

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

func recursiveName(id query.SourceID) string { return "r" + strconv.Itoa(int(id)) }

// recursive prints a recursive common table expression. Its rows carry the number of their round, for the limit on
// depth. DuckDB's own UNION would count that in a row's identity, and knows no collation, so new rows are looked up.
func (p *Printer) recursive(r *query.Recursive) string {
	name, round := recursiveName(r.ID), ColumnName(len(r.Columns))
	columns, keys, same := make([]string, len(r.Columns)), make([]string, len(r.Columns)), make([]string, len(r.Columns))
	for i, column := range r.Columns {
		columns[i] = ColumnName(i)
		keys[i] = EqualityKey("made."+columns[i], column.Type)
		same[i] = keys[i] + " IS NOT DISTINCT FROM " + EqualityKey("seen."+columns[i], column.Type)
	}
	head := "SELECT "
	if r.Distinct {
		head += "DISTINCT ON (" + strings.Join(keys, ", ") + ") "
	}
	steps := make([]string, len(r.Steps))
	for i, step := range r.Steps {
		steps[i] = p.storedStep(step, r.Columns)
	}
	made := " FROM (" + strings.Join(steps, " UNION ALL ") + ") AS made"
	if r.Distinct {
		made += " ANTI JOIN recurring." + name + " AS seen ON " + strings.Join(same, " AND ")
	}
	if r.Limit != nil {
		made += fmt.Sprintf(" WHERE (SELECT count(*) FROM recurring.%s) < %d", name, min(r.Limit.Count, mostRows)+min(r.Limit.Offset, mostRows))
	}
	tooDeep := Raise(sqlerr.RecursionTooDeep, String(fmt.Sprintf(
		"Recursive query aborted after %d iterations. Try increasing @@cte_max_recursion_depth to a larger value.", r.MaxRounds+1)))
	list := strings.Join(columns, ", ")
	anchor := head + "*, CAST(0 AS BIGINT) AS " + round + " FROM (" + p.Query(r.Anchor) + ") AS made"
	next := fmt.Sprintf("%s%s, CASE WHEN %s < %d THEN %[3]s ELSE %[5]s END%s", head, list, round, r.MaxRounds, tooDeep, made)
	return fmt.Sprintf("WITH RECURSIVE %s AS ((%s) UNION ALL (%s)) SELECT %s FROM %[1]s ORDER BY %[5]s%s",
		name, anchor, next, list, round, limitClause(r.Limit))
}

// storedStep prints a step's rows as strict mode stores them in columns.
func (p *Printer) storedStep(step query.Query, columns []query.Field) string {
	rows := p.ownTable(step)
	from := p.Relation(rows)
	values := make([]string, len(columns)+1)
	for i, column := range columns {
		stored := p.Store(rows.Column(i), column.Type, query.UTC)
		if values[i] = stored.Value; stored.Fault != noFault {
			values[i] = fill("CASE WHEN ($1) <> 0 THEN $2 ELSE $3 END", stored.Fault, raiseFault(stored.Fault, column.Label), stored.Value)
		}
		values[i] += " AS " + ColumnName(i)
	}
	values[len(columns)] = p.Value(rows.Column(len(columns)))
	return "SELECT " + strings.Join(values, ", ") + " FROM " + from
}

// raiseFault prints an expression that fails with the code that the SQL fault gives.
func raiseFault(fault, column string) string {
	what := fmt.Sprintf("CASE %s WHEN %d THEN 'Data too long' WHEN %d THEN 'Out of range value' ELSE 'Incorrect value' END",
		fault, sqlerr.DataTooLong, sqlerr.OutOfRange)
	return fill("error($1 || ($2) || ':' || $3 || $4)", String(raisePrefix), fault, what, String(" for column '"+column+"' at row 1"))
}

package duck

import (
	"strings"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// ConditionFault prints a query for the code of an error that strict mode meets in the WHERE of a change, such as
// comparing 'abc' with 0. It is empty if there can be none. A row that a sound conjunct rules out does not count,
// since MySQL may never visit it.
func (p *Printer) ConditionFault(from query.Relation, where query.Expr) string {
	if from == nil || where == nil {
		return ""
	}
	relation := p.Relation(from)
	var faults, reached []string
	for _, conjunct := range query.Conjuncts(where) {
		holds, fault := p.Condition(conjunct), p.warning(conjunct)
		if canOverflow(conjunct) && !holdsSubquery(conjunct) {
			if fault != "" {
				fault = attempt(conjunct, fault)
			}
			fault = firstFault(faultWhen(attempt(conjunct, "("+holds+") IS NULL")+" IS NULL", sqlerr.ValueOutOfRange), fault)
			holds = attempt(conjunct, holds)
		}
		if fault != "" {
			faults = append(faults, fault)
			holds = "(" + holds + ") OR (" + fault + ") IS NOT NULL"
		}
		reached = append(reached, "("+holds+")")
	}
	if len(faults) == 0 {
		return ""
	}
	return "SELECT fault FROM (SELECT CAST(" + firstFault(faults...) + " AS BIGINT) AS fault FROM " + relation +
		" WHERE " + strings.Join(reached, " AND ") + ") WHERE fault IS NOT NULL LIMIT 1"
}

func holdsSubquery(e query.Expr) bool {
	found := false
	query.Walk(e, func(e query.Expr) bool {
		_, is := e.(*query.Subquery)
		found = found || is
		return !found
	})
	return found
}

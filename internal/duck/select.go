package duck

import "github.com/starfold/starfold/internal/query"

// Query prints a query.
func (p *Printer) Query(q query.Query) string { return p.fail(errPending) }

// Relation prints an item of FROM.
func (p *Printer) Relation(r query.Relation) string { return p.fail(errPending) }

// OrderBy prints sort keys, without the words ORDER BY.
func (p *Printer) OrderBy(keys []query.Order) string { return p.fail(errPending) }

func (p *Printer) subquery(s *query.Subquery) string { return p.fail(errPending) }

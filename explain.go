package starfold

import (
	"context"
	"time"

	"github.com/starfold/starfold/internal/plan"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
	"github.com/starfold/starfold/warehouse"
)

func (s *Session) explain(ctx context.Context, txn *warehouse.Txn, env query.Env, e *query.Explain) (*Rows, error) {
	read, reads := e.Statement.(*query.Read)
	var node *plan.Node
	var err error
	if reads {
		node, err = s.explainQuery(ctx, txn, env, read.Query, e.Analyze)
	} else {
		node, err = s.explainChange(ctx, txn, env, e.Statement, e.Analyze)
	}
	if err != nil {
		return nil, err
	}
	rows := listing("EXPLAIN")
	if e.JSON {
		text, err := node.JSON()
		if err != nil {
			return nil, err
		}
		rows.add(text)
	} else {
		for _, line := range node.Lines() {
			rows.add(line)
		}
	}
	if !reads && !e.Analyze {
		return rows, errDiscard
	}
	return rows, nil
}

func (s *Session) explainQuery(ctx context.Context, txn *warehouse.Txn, env query.Env, q query.Query, analyze bool) (*plan.Node, error) {
	start := time.Now()
	route, err := s.route(ctx, txn, env, q, s.rewriteMode())
	if err != nil {
		return nil, err
	}
	if !analyze {
		return route.Plan(), nil
	}
	rows, err := fetch(ctx, txn, route.Query, q)
	if err != nil {
		return nil, err
	}
	took := plan.Since(start)
	node := *route.Plan()
	node.Took = took
	return &node, rows.Close()
}

// explainChange returns a change's maintenance plan. With analyze it also makes the change.
func (s *Session) explainChange(ctx context.Context, txn *warehouse.Txn, env query.Env, statement query.Statement, analyze bool) (*plan.Node, error) {
	m := s.maintainer()
	definition, defines := statement.(query.Definition)
	var err error
	switch {
	case !analyze:
		var staged *warehouse.Staged
		if staged, err = s.stage(ctx, txn, env, statement); err == nil {
			err = m.Explain(txn, staged.Delta)
		}
	case !defines:
		_, err = s.change(ctx, txn, env, statement, m)
	case s.explicit():
		err = sqlerr.Unsupported("EXPLAIN ANALYZE of DDL inside a transaction")
	default:
		var warnings []sqlerr.Warning
		_, warnings, err = txn.Define(ctx, definition, env, m)
		s.warn(warnings...)
	}
	if m.Report.Plan == nil {
		return &plan.Node{Step: "Sequence", Detail: "no aggregate is affected"}, err
	}
	return m.Report.Plan, err
}

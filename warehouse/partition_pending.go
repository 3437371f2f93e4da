package warehouse

import "github.com/starfold/starfold/internal/query"

func inPartitions(*query.Scan, []string, query.Env) (query.Expr, error) { return nil, errPending }

func outsidePartitions(*query.Scan, query.Env) (query.Expr, error) { return nil, nil }

func (t *Txn) dropPartitions(*query.Table, []string) (*query.Table, error) { return nil, errPending }

package warehouse

import (
	"context"
	"errors"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

var errPending = errors.New("not built yet")

// Define runs DDL. After an error the caller rolls back.
func (t *Txn) Define(ctx context.Context, d query.Definition, env query.Env, m Maintainer) ([]sqlerr.Warning, error) {
	if err := t.checkWriter(); err != nil {
		return nil, err
	}
	return nil, errPending
}

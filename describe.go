package starfold

import (
	"context"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
	"github.com/starfold/starfold/warehouse"
)

func (s *Session) describe(ctx context.Context, txn *warehouse.Txn, env query.Env, show *query.Show) (*Rows, error) {
	return nil, sqlerr.Unsupported("SHOW COLUMNS and SHOW CREATE TABLE")
}

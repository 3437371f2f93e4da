package starfold

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/warehouse"
)

func TestAPanicRollsBackAndFreesTheWriteLock(t *testing.T) {
	db, err := Open(filepath.Join(t.TempDir(), "test.db"), Options{})
	require.NoError(t, err)
	defer db.Close()
	s := db.Session()
	for _, sql := range []string{"CREATE TABLE t (a INT PRIMARY KEY)", "BEGIN", "INSERT INTO t VALUES (1)"} {
		_, err := s.Exec(t.Context(), sql)
		require.NoError(t, err)
	}
	err = s.do(t.Context(), func(ctx context.Context) error {
		return s.write(ctx, func(*warehouse.Txn, query.Env) error { panic("a bug") })
	})
	assert.EqualError(t, err, "ERROR 1105 (HY000): internal error, transaction rolled back: a bug")
	assert.False(t, s.InTransaction())
	_, err = db.Session().Exec(t.Context(), "INSERT INTO t VALUES (1)")
	assert.NoError(t, err)
}

package starfold_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold"
	"github.com/starfold/starfold/internal/duck"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/warehouse"
)

func TestOpeningRebuildsOnlyAnOutdatedLayout(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "test.db")
	db, err := starfold.Open(path, starfold.Options{})
	require.NoError(t, err)
	execAll(t, db.Session(), "CREATE TABLE sales (shop INT, amount INT)", "INSERT INTO sales VALUES (1, 10), (1, 20)",
		"CREATE MATERIALIZED VIEW damaged AS SELECT shop, SUM(amount) AS total FROM sales GROUP BY shop",
		"CREATE MATERIALIZED VIEW outdated AS SELECT shop, MAX(amount) AS top FROM sales GROUP BY shop")
	require.NoError(t, db.Close())

	// Spoil the stored measure of both views, and give one an earlier release's layout.
	store, err := warehouse.Open(t.Context(), duck.Options{Path: path})
	require.NoError(t, err)
	txn, err := store.Write(t.Context())
	require.NoError(t, err)
	schema := txn.Schema().Clone()
	for _, view := range schema.Materialized {
		_, err = txn.Duck().Exec(t.Context(), "UPDATE "+duck.Ident(view.Storage+"_0")+" SET c2 = 99")
		require.NoError(t, err)
	}
	name := query.Name{Database: "main", Name: "outdated"}
	outdated := *schema.Materialized[name]
	outdated.Layout = "0:earlier"
	schema.Materialized[name] = &outdated
	txn.SetSchema(schema)
	require.NoError(t, txn.Commit(t.Context()))
	require.NoError(t, store.Close())

	db, err = starfold.Open(path, starfold.Options{})
	require.NoError(t, err)
	defer func() { assert.NoError(t, db.Close()) }()
	assert.Equal(t, "20", firstValue(t, db.Session(), "SELECT top FROM outdated"))
	verifications, err := db.Verify(t.Context())
	require.NoError(t, err)
	differing := map[string]int64{}
	for _, v := range verifications {
		differing[v.Name] = v.Differing
	}
	assert.Equal(t, map[string]int64{"damaged": 1, "outdated": 0}, differing)
}

package star_test

import (
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/star"
)

type tables map[string]*query.Table

func (c tables) Lookup(name query.Name) (query.Object, error) {
	return query.Object{Table: c[name.Name]}, nil
}

// add defines a table of NOT NULL integers whose first column is its key.
func (c tables) add(name string, columns ...string) *query.Table {
	table := &query.Table{
		Name: query.Name{Database: "main", Name: name}, Storage: name,
		Keys: []query.Key{{Name: query.PrimaryKeyName, Columns: []int{0}, Unique: true}},
	}
	for _, column := range columns {
		table.Columns = append(table.Columns, query.TableColumn{Name: column, Type: query.BigInt(), NotNull: true})
	}
	c[name] = table
	return table
}

func read(t testing.TB, sql string) (*query.Select, *star.Star) {
	catalog := tables{}
	catalog.add("sale", "sale_id", "sold_at", "sent_to", "x").ForeignKeys = []query.ForeignKey{
		{Columns: []int{1}, Parent: "shop", ParentColumns: []int{0}},
	}
	shop := catalog.add("shop", "shop_id", "city", "state", "in_land")
	shop.Hierarchies = []query.Hierarchy{{Levels: []int{2, 3}}, {Levels: []int{0, 1, 2}}}
	shop.ForeignKeys = []query.ForeignKey{{Columns: []int{3}, Parent: "land", ParentColumns: []int{0}}}
	catalog.add("land", "land_id", "continent").Hierarchies = []query.Hierarchy{{Levels: []int{0, 1}}}

	parsed, err := query.Parse(sql)
	require.NoError(t, err)
	statement, err := parsed.Bind(query.Env{Catalog: catalog, Database: "main"})
	require.NoError(t, err)
	block := statement.(*query.Read).Query.(*query.Select)
	s, refusal := star.Of(block)
	require.Nil(t, refusal)
	return block, s
}

func TestDetermined(t *testing.T) {
	const joins = " FROM sale JOIN shop ON shop_id = sold_at JOIN land ON land_id = in_land GROUP BY "
	for tail, want := range map[string][]string{
		joins + "sold_at":             {"city", "state", "in_land", "continent"},
		joins + "state":               {"in_land", "continent"},
		joins + "city, in_land":       {"state", "continent"},
		joins + "land_id":             {"continent"},
		joins + "continent":           {},
		joins + "city + 1":            {},
		joins + "sent_to":             {},
		" FROM sale GROUP BY sold_at": {},
		" FROM sale LEFT JOIN shop ON shop_id = sent_to GROUP BY sent_to":           {"city", "state", "in_land"},
		" FROM sale LEFT JOIN shop ON shop_id = sent_to AND x > 0 GROUP BY sent_to": {},
	} {
		block, s := read(t, "SELECT COUNT(*)"+tail)
		got := lo.Map(s.Determined(block.GroupBy), func(e query.Expr, _ int) string {
			column := e.(*query.Column)
			return s.Scan(column.Source).Table.Columns[column.Index].Name
		})
		assert.Equal(t, want, got, tail)
	}
}

func TestLosslessNeedsAForeignKeyAtEveryStep(t *testing.T) {
	for on, want := range map[string]bool{"shop_id = sold_at": true, "shop_id = sent_to": false, "shop_id = sold_at AND city = 1": false} {
		block, s := read(t, "SELECT continent FROM sale LEFT JOIN shop ON "+on+" LEFT JOIN land ON land_id = in_land")
		assert.Equal(t, want, s.Roles[1].Lossless, on)
		assert.Equal(t, !want, s.Nullable(block.Outputs[0].Expr), on)
	}
}

func TestAConstantKeyDoesNotMoveTheRoot(t *testing.T) {
	_, s := read(t, "SELECT x FROM shop, sale WHERE shop_id = 1 AND sale_id = 2 AND sent_to = shop_id")
	assert.Equal(t, "sale", s.Root.Table.Storage)
	assert.Len(t, s.Filter, 2)
}

func TestMergeSharesRolesByPath(t *testing.T) {
	a, first := read(t, "SELECT city FROM shop, sale WHERE shop_id = sold_at AND x > 0")
	b, second := read(t, `SELECT s.city, p.city, continent FROM sale JOIN shop p ON p.shop_id = sent_to
		LEFT JOIN shop s ON sold_at = s.shop_id JOIN land ON land_id = p.in_land`)
	merged, renames := star.Merge([]*star.Star{first, second})

	assert.Empty(t, merged.Filter)
	assert.Equal(t, []query.SourceID{2, 3, 4}, lo.Map(merged.Roles, func(role star.Role, _ int) query.SourceID { return role.Scan.ID }))
	assert.False(t, lo.SomeBy(merged.Roles, func(role star.Role) bool { return role.Required }))
	assert.True(t, query.Equal(renames[0](a.Outputs[0].Expr), renames[1](b.Outputs[0].Expr)))
	assert.True(t, query.Equal(merged.Roles[1].Scan.Column(1), renames[1](b.Outputs[1].Expr)))
	assert.True(t, query.Equal(merged.Roles[2].Scan.Column(1), renames[1](b.Outputs[2].Expr)))
}

package starfold

import (
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/catalog"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
	"github.com/starfold/starfold/warehouse"
)

// describe runs SHOW COLUMNS or SHOW CREATE TABLE.
func describe(txn *warehouse.Txn, env query.Env, show *query.Show) (*Rows, error) {
	schema := txn.Schema()
	if !schema.Has(show.Table) {
		if err := checkDatabase(txn, show.Table.Database); err != nil {
			return nil, err
		}
		return nil, sqlerr.New(sqlerr.NoSuchTable, "Table '%s' doesn't exist", show.Table)
	}
	if show.What == query.ShowCreateTable {
		return showCreate(txn, show.Table, env.TimeZone), nil
	}
	table := schema.Tables[show.Table]
	if table == nil {
		var err error
		if table, err = viewAsTable(env, show.Table); err != nil {
			return nil, err
		}
	}
	return showColumns(catalog.InZone(table, env.TimeZone), show.Full), nil
}

func showCreate(txn *warehouse.Txn, name query.Name, zone string) *Rows {
	schema := txn.Schema()
	if table := schema.Tables[name]; table != nil {
		rows := listing("Table", "Create Table")
		rows.add(name.Name, schema.ShowCreate(catalog.InZone(table, zone), txn.NextAutoIncrement(table)))
		return rows
	}
	text := "VIEW " + catalog.QuoteName(name.Name)
	if view := schema.Materialized[name]; view != nil {
		text = "MATERIALIZED " + text + " REFRESH " + refreshMode(view) + " AS " + view.SQL
	} else {
		view := schema.Views[name]
		if len(view.Columns) > 0 {
			text += " (" + strings.Join(lo.Map(view.Columns, func(c string, _ int) string { return catalog.QuoteName(c) }), ",") + ")"
		}
		text += " AS " + view.SQL
	}
	rows := listing("View", "Create View", "character_set_client", "collation_connection")
	rows.add(name.Name, "CREATE "+text, "utf8mb4", string(query.DefaultCollation))
	return rows
}

// viewAsTable gives a view's columns, each nullable and without a default.
func viewAsTable(env query.Env, name query.Name) (*query.Table, error) {
	parsed, err := query.Parse("SELECT * FROM " + catalog.QuoteName(name.Database) + "." + catalog.QuoteName(name.Name))
	if err != nil {
		return nil, err
	}
	statement, err := parsed.Bind(env)
	if err != nil {
		return nil, err
	}
	table := &query.Table{Name: name}
	for _, field := range statement.(*query.Read).Query.Fields() {
		table.Columns = append(table.Columns, query.TableColumn{Name: field.Label, Type: field.Type})
	}
	return table, nil
}

func showColumns(table *query.Table, full bool) *Rows {
	rows := listing("Field", "Type", "Null", "Key", "Default", "Extra")
	if full {
		rows = listing("Field", "Type", "Collation", "Null", "Key", "Default", "Extra", "Privileges", "Comment")
	}
	for i, c := range table.Columns {
		row := []query.Value{
			{Text: c.Name}, {Text: c.Type.String()}, {Text: lo.Ternary(c.NotNull, "NO", "YES")}, {Text: keyRole(table, i)},
			catalog.ShownDefault(c), {Text: columnExtra(c)},
		}
		if full {
			row = slices.Insert(row, 2, query.Value{Text: string(c.Type.Collation), Null: !c.Type.IsText()})
			row = append(row, query.Value{Text: "select,insert,update,references"}, query.Value{Text: c.Comment})
		}
		rows.listed = append(rows.listed, row)
	}
	return rows
}

// keyRole is SHOW COLUMNS's Key. Without a primary key, the first unique key that allows no NULL stands in for one.
func keyRole(table *query.Table, column int) string {
	primary, _ := lo.Find(table.Keys, func(key query.Key) bool {
		return key.Unique && lo.EveryBy(key.Columns, func(c int) bool { return table.Columns[c].NotNull })
	})
	if slices.Contains(primary.Columns, column) {
		return "PRI"
	}
	role := ""
	for _, key := range table.Keys {
		if key.Columns[0] != column {
			continue
		}
		if key.Unique && len(key.Columns) == 1 {
			return "UNI"
		}
		role = "MUL"
	}
	return role
}

func columnExtra(c query.TableColumn) string {
	var notes []string
	if strings.HasPrefix(c.Default, "(") || c.Type.IsDated() && c.Default != "" && !strings.HasPrefix(c.Default, "'") {
		notes = append(notes, "DEFAULT_GENERATED")
	}
	if c.OnUpdateNow {
		notes = append(notes, "on update CURRENT_TIMESTAMP"+lo.Ternary(c.Type.Scale > 0, "("+strconv.Itoa(c.Type.Scale)+")", ""))
	}
	if c.AutoIncrement {
		notes = append(notes, "auto_increment")
	}
	return strings.Join(notes, " ")
}

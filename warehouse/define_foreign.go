package warehouse

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// followForeignKeys renumbers the table's columns in its own foreign keys and in those that point at it.
func (r *reshaping) followForeignKeys() error {
	for i, key := range r.table.ForeignKeys {
		columns, lost := r.follow(key.Columns)
		if lost >= 0 {
			return sqlerr.New(sqlerr.ColumnInForeignKey,
				"Cannot drop column '%s': needed in a foreign key constraint '%s'", r.old.Columns[lost].Name, key.Name)
		}
		r.table.ForeignKeys[i].Columns = columns
	}
	for _, ref := range r.schema.References(r.table) {
		columns, lost := r.follow(ref.Key.ParentColumns)
		if lost >= 0 {
			return sqlerr.New(sqlerr.ColumnIsReferenced, "Cannot drop column '%s': needed in a foreign key constraint '%s' of table '%s'",
				r.old.Columns[lost].Name, ref.Key.Name, ref.Child.Name.Name)
		}
		r.editForeignKey(ref.Child.Name, ref.Key.Name).ParentColumns = columns
	}
	return nil
}

// editForeignKey returns a foreign key that may be changed, in a table that is the schema's own copy.
func (r *reshaping) editForeignKey(table query.Name, name string) *query.ForeignKey {
	child := r.table
	if table != child.Name {
		child = cloneTable(r.schema.Tables[table])
		r.schema.Tables[table] = child
	}
	return &child.ForeignKeys[nameIndex(foreignKeyNames(child), name)]
}

func (r *reshaping) addForeignKeys() error {
	names := foreignKeyNames(r.table)
	for _, add := range changesOf[*query.AddForeignKey](r.changes) {
		key := query.ForeignKey{
			Name:     cmp.Or(add.Name, nextNumberedName(r.table.Name.Name+foreignKeyInfix, names)),
			OnDelete: add.OnDelete, OnUpdate: add.OnUpdate,
		}
		names = append(names, key.Name)
		var err error
		if key.Columns, err = keyColumns(r.table, add.Columns); err != nil {
			return err
		}
		// MySQL indexes a foreign key, and scripts written for it go on to drop that index by name.
		if !hasIndexOn(r.table, key.Columns) {
			if err := r.addKey(query.Key{Name: add.Name, Columns: key.Columns}); err != nil {
				return err
			}
		}
		parent := r.schema.Tables[add.Parent]
		if parent == nil {
			if checksForeignKeys(r.env) {
				return sqlerr.New(sqlerr.NoParentTable, "Failed to open the referenced table '%s'", add.Parent.Name)
			}
			r.warn(sqlerr.New(sqlerr.NoParentTable, "Foreign key '%s' was left out, because table '%s' does not exist yet: add it with ALTER TABLE",
				key.Name, add.Parent.Name))
			continue
		}
		key.Parent = parent.Storage
		if key.ParentColumns, err = referencedColumns(key, parent, add.ParentColumns); err != nil {
			return err
		}
		r.table.ForeignKeys, r.unverified.ForeignKeys = append(r.table.ForeignKeys, key), append(r.unverified.ForeignKeys, key)
	}
	return nil
}

// referencedColumns resolves the parent's side of key. With no names, it is the primary key.
func referencedColumns(key query.ForeignKey, parent *query.Table, names []string) ([]int, error) {
	var columns []int
	if len(names) == 0 && len(parent.Keys) > 0 && parent.Keys[0].Name == query.PrimaryKeyName {
		columns = parent.Keys[0].Columns
	}
	for _, name := range names {
		at := parent.ColumnIndex(name)
		if at < 0 {
			return nil, sqlerr.New(sqlerr.NoParentColumn,
				"Failed to add the foreign key constraint. Missing column '%s' for constraint '%s' in the referenced table '%s'",
				name, key.Name, parent.Name.Name)
		}
		columns = append(columns, at)
	}
	if len(columns) != len(key.Columns) {
		return nil, sqlerr.New(sqlerr.WrongForeignKey,
			"Incorrect foreign key definition for '%s': Key reference and table reference don't match", key.Name)
	}
	return columns, nil
}

// checkForeignKeys checks the definition of each foreign key from or to the table.
func (r *reshaping) checkForeignKeys() error {
	for _, key := range r.table.ForeignKeys {
		if err := checkForeignKey(r.table, key, r.schema.Stored(key.Parent)); err != nil {
			return err
		}
		if !hasIndexOn(r.table, key.Columns) {
			return r.keyNeededError(key.Columns)
		}
	}
	for _, ref := range r.schema.References(r.table) {
		err := checkForeignKey(ref.Child, ref.Key, r.table)
		if sqlerr.Is(err, sqlerr.NoParentKey) {
			return r.keyNeededError(ref.Key.ParentColumns)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keyNeededError names the dropped key that started with columns.
func (r *reshaping) keyNeededError(columns []int) error {
	key, _ := lo.Find(r.old.Keys, func(key query.Key) bool {
		key.Columns, _ = r.follow(key.Columns)
		return len(key.Columns) >= len(columns) && lo.Every(columns, key.Columns[:len(columns)])
	})
	return sqlerr.New(sqlerr.KeyNeededByForeignKey, "Cannot drop index '%s': needed in a foreign key constraint", key.Name)
}

func checkForeignKey(child *query.Table, key query.ForeignKey, parent *query.Table) error {
	for i, at := range key.Columns {
		column, referenced := child.Columns[at], parent.Columns[key.ParentColumns[i]]
		if column.NotNull && (key.OnDelete == query.SetNull || key.OnUpdate == query.SetNull) {
			return sqlerr.New(sqlerr.SetNullOnNotNull,
				"Column '%s' cannot be NOT NULL: needed in a foreign key constraint '%s' SET NULL", column.Name, key.Name)
		}
		if !canReference(column.Type, referenced.Type) {
			return sqlerr.New(sqlerr.IncompatibleForeignKey,
				"Referencing column '%s' and referenced column '%s' in foreign key constraint '%s' are incompatible.",
				column.Name, referenced.Name, key.Name)
		}
	}
	if !slices.ContainsFunc(parent.Keys, func(k query.Key) bool { return k.Unique && lo.ElementsMatch(k.Columns, key.ParentColumns) }) {
		return sqlerr.New(sqlerr.NoParentKey,
			"Failed to add the foreign key constraint. Missing unique key for constraint '%s' in the referenced table '%s'",
			key.Name, parent.Name.Name)
	}
	return nil
}

// canReference reports whether a join of the two types compares as the parent's key does, so that it finds one row.
func canReference(child, parent query.Type) bool {
	if child.Kind != parent.Kind || child.Collation != parent.Collation {
		return false
	}
	switch child.Kind {
	case query.KindInt:
		return child.Size == parent.Size && child.Unsigned == parent.Unsigned
	case query.KindString, query.KindBytes:
		return true
	}
	return child.Scale == parent.Scale && slices.Equal(child.Members, parent.Members)
}

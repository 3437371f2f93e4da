package query

import (
	"cmp"
	"encoding/hex"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/starfold/starfold/internal/sqlerr"
)

// tableBinder gathers the changes of one CREATE TABLE or ALTER TABLE.
type tableBinder struct {
	sql       string
	name      Name
	collation Collation // the table's, where it is known
	// constraints apply after columns.
	columns, constraints []TableChange
}

// textOf returns an expression that stands in parentheses or in a list, as it was written.
func (t *tableBinder) textOf(node ast.ExprNode) string {
	c := newCursor(t.sql, node.OriginTextPosition())
	return c.expression()
}

func (t *tableBinder) putColumn(node *ast.ColumnDef, replaces string, position *ast.ColumnPosition) {
	name := checkNewName(node.Name.Name.O, sqlerr.WrongColumnName, "column")
	put := &PutColumn{Replaces: replaces, Column: TableColumn{Name: name, Type: declaredType(node.Tp, name, t.columnCollation(node))}}
	if position != nil {
		if put.First = position.Tp == ast.ColumnPositionFirst; position.Tp == ast.ColumnPositionAfter {
			put.After = position.RelativeColumn.Name.O
		}
	}
	column := &put.Column
	for _, option := range node.Options {
		t.columnOption(column, option)
	}
	if column.Default == "NULL" && column.NotNull {
		if !column.AutoIncrement && declaresNotNull(node) {
			raiseInvalidDefault(name)
		}
		column.Default = ""
	}
	if column.AutoIncrement && column.Default != "" {
		raiseInvalidDefault(name)
	}
	t.columns = append(t.columns, put)
}

func declaresNotNull(node *ast.ColumnDef) bool {
	for _, option := range node.Options {
		if option.Tp == ast.ColumnOptionNotNull {
			return true
		}
	}
	return false
}

func raiseInvalidDefault(column string) {
	raiseCode(sqlerr.InvalidDefault, "Invalid default value for '%s'", column)
}

func (t *tableBinder) columnCollation(node *ast.ColumnDef) Collation {
	set, collation := node.Tp.GetCharset(), node.Tp.GetCollate()
	for _, option := range node.Options {
		if option.Tp == ast.ColumnOptionCollate {
			collation = option.StrValue
		}
	}
	resolved := cmp.Or(declaredCollation(set, collation), t.collation)
	if collation == "" && resolved != binaryCharset && mysql.HasBinaryFlag(node.Tp.GetFlag()) {
		return Collation(resolved.Charset() + "_bin")
	}
	return resolved
}

func (t *tableBinder) columnOption(column *TableColumn, option *ast.ColumnOption) {
	switch option.Tp {
	case ast.ColumnOptionNotNull:
		column.NotNull = true
	case ast.ColumnOptionNull:
		column.NotNull = false
	case ast.ColumnOptionPrimaryKey:
		column.NotNull = true
		t.constraints = append(t.constraints, &AddKey{Name: PrimaryKeyName, Columns: []string{column.Name}, Unique: true})
	case ast.ColumnOptionUniqKey:
		t.constraints = append(t.constraints, &AddKey{Columns: []string{column.Name}, Unique: true})
	case ast.ColumnOptionAutoIncrement:
		if column.Type.Kind != KindInt {
			raiseCode(sqlerr.WrongColumnSpecifier, "Incorrect column specifier for column '%s'", column.Name)
		}
		column.AutoIncrement, column.NotNull = true, true
	case ast.ColumnOptionDefaultValue:
		if call, ok := option.Expr.(*ast.FuncCallExpr); ok && call.FnName.L == ast.CurrentTimestamp && !takesClock(column.Type, call) {
			raiseInvalidDefault(column.Name)
		}
		column.Default = defaultText(option.Expr, column.Name)
	case ast.ColumnOptionOnUpdate:
		if column.OnUpdateNow = true; !takesClock(column.Type, option.Expr.(*ast.FuncCallExpr)) {
			raiseCode(sqlerr.InvalidOnUpdate, "Invalid ON UPDATE clause for '%s' column", column.Name)
		}
	case ast.ColumnOptionComment:
		column.Comment = constantText(option.Expr)
	case ast.ColumnOptionCheck:
		t.addCheck(option.ConstraintName, option.Expr, option.Enforced)
	case ast.ColumnOptionGenerated:
		unsupported("generated columns (column '%s')", column.Name)
	case ast.ColumnOptionAutoRandom:
		unsupported("AUTO_RANDOM")
	}
	// What is left is COLLATE, which is in the type; storage hints; and REFERENCES, which MySQL ignores on a column.
}

// takesClock reports whether a column of type t can be set from the given CURRENT_TIMESTAMP.
func takesClock(t Type, call *ast.FuncCallExpr) bool {
	return (t.Kind == KindDatetime || t.Kind == KindTimestamp) && call.FnName.L == ast.CurrentTimestamp && clockScale(call) == t.Scale
}

// defaultText prints a default as a literal, as CURRENT_TIMESTAMP, or as an expression in parentheses.
func defaultText(node ast.ExprNode, column string) string {
	switch node := node.(type) {
	case *ast.UnaryOperationExpr:
		if node.Op == opcode.Minus {
			return "-" + defaultText(node.V, column)
		}
		return defaultText(node.V, column)
	case ast.ValueExpr:
		switch literal := literalOf(node); {
		case literal.Null:
			return "NULL"
		case literal.T.Kind == KindBytes:
			return "x'" + hex.EncodeToString([]byte(literal.Text)) + "'"
		case literal.T.IsText():
			return quoteString(literal.Text)
		default:
			return literal.Text
		}
	case *ast.FuncCallExpr:
		switch node.FnName.L {
		case defaultWrapper:
			text := constantText(node.Args[0])
			parseExpr(text)
			return "(" + text + ")"
		case ast.CurrentTimestamp:
			if clockScale(node) > 0 {
				return "CURRENT_TIMESTAMP(" + defaultText(node.Args[0], column) + ")"
			}
			return "CURRENT_TIMESTAMP"
		case ast.DateLiteral, ast.TimeLiteral, ast.TimestampLiteral:
			return defaultText(node.Args[0], column)
		}
	}
	raiseCode(sqlerr.Syntax, "The default of '%s' is an expression, and needs parentheses", column)
	return ""
}

func (t *tableBinder) addCheck(name string, condition ast.ExprNode, enforced bool) {
	if !enforced {
		unsupported("CHECK ... NOT ENFORCED")
	}
	t.constraints = append(t.constraints, &AddCheck{Check: Check{Name: checkName(name), Condition: t.textOf(condition)}})
}

func (t *tableBinder) addConstraint(node *ast.Constraint) {
	refuseConditional(node.IfNotExists)
	switch node.Tp {
	case ast.ConstraintCheck:
		t.addCheck(node.Name, node.Expr, node.Enforced)
	case ast.ConstraintForeignKey:
		t.constraints = append(t.constraints, &AddForeignKey{
			Name:          checkName(node.Name),
			Columns:       keyColumns(node.Keys, true),
			Parent:        Name{Database: cmp.Or(node.Refer.Table.Schema.O, t.name.Database), Name: node.Refer.Table.Name.O},
			ParentColumns: keyColumns(node.Refer.IndexPartSpecifications, true),
			OnDelete:      referentialAction(node.Refer.OnDelete.ReferOpt),
			OnUpdate:      referentialAction(node.Refer.OnUpdate.ReferOpt),
		})
	case ast.ConstraintPrimaryKey:
		t.constraints = append(t.constraints, &AddKey{Name: PrimaryKeyName, Columns: keyColumns(node.Keys, true), Unique: true})
	case ast.ConstraintUniq, ast.ConstraintUniqKey, ast.ConstraintUniqIndex:
		t.constraints = append(t.constraints, indexKey(node.Name, node.Keys, true, node.Option))
	default:
		t.constraints = append(t.constraints, indexKey(node.Name, node.Keys, false, node.Option))
	}
}

func indexKey(name string, parts []*ast.IndexPartSpecification, unique bool, option *ast.IndexOption) *AddKey {
	if option != nil && option.Condition != nil {
		unsupported("partial indexes")
	}
	if strings.EqualFold(name, PrimaryKeyName) {
		raiseCode(sqlerr.WrongIndexName, "Incorrect index name '%s'", name)
	}
	return &AddKey{Name: checkName(name), Columns: keyColumns(parts, unique), Unique: unique}
}

// keyColumns names a key's columns. A prefix length means nothing unless the key constrains its rows.
func keyColumns(parts []*ast.IndexPartSpecification, constrains bool) []string {
	var names []string
	for _, part := range parts {
		if part.Expr != nil {
			unsupported("keys on expressions")
		}
		if part.Length > 0 && constrains {
			unsupported("a prefix length in a unique key (column '%s')", part.Column.Name.O)
		}
		names = append(names, part.Column.Name.O)
	}
	return names
}

func referentialAction(option ast.ReferOptionType) Action {
	switch option {
	case ast.ReferOptionCascade:
		return Cascade
	case ast.ReferOptionSetNull:
		return SetNull
	case ast.ReferOptionSetDefault:
		unsupported("SET DEFAULT in a foreign key")
	}
	return Restrict
}

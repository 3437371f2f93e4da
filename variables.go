package starfold

import (
	"context"
	"maps"
	"strconv"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
	"github.com/starfold/starfold/warehouse"
)

// variables holds the user and system variables that a session has set. The other system variables have their defaults.
type variables map[query.Variable]*query.Literal

func (v variables) system(name string) *query.Literal {
	if value, ok := v[query.Variable{Name: name}]; ok {
		return value
	}
	return systemVariables[name].initial
}

func (v variables) text(name string) string { return v.system(name).Text }

func (v variables) isOn(name string) bool { return v.text(name) == "1" }

func (v variables) number(name string) int64 {
	n, _ := strconv.ParseInt(v.text(name), 10, 64) // checked when it was set
	return n
}

// variable implements query.Env's Variable.
func (s *Session) variable(v query.Variable) (*query.Literal, error) {
	if v.User {
		if value, ok := s.variables[v]; ok {
			return value, nil
		}
		return query.Null(query.Type{Kind: query.KindNull}), nil
	}
	switch v.Name {
	case "last_insert_id", "identity":
		id := query.Type{Kind: query.KindInt, Size: 8, Unsigned: true, Precision: 20}
		return &query.Literal{Value: query.Value{Text: strconv.FormatUint(s.lastInsertID, 10)}, T: id}, nil
	case "row_count":
		return query.Int(s.rowCount), nil
	case "connection_id":
		return query.Int(s.id), nil
	case "found_rows":
		return nil, sqlerr.Unsupported("FOUND_ROWS()")
	case "user":
		return query.Text("root@localhost"), nil
	case "warning_count":
		return query.Int(int64(len(s.previous))), nil
	}
	definition, err := systemVariableNamed(v.Name)
	if err != nil {
		return nil, err
	}
	if v.Global {
		return definition.initial, nil
	}
	return s.variables.system(v.Name), nil
}

func systemVariableNamed(name string) (systemVariable, error) {
	definition, ok := systemVariables[name]
	if !ok {
		return definition, sqlerr.New(sqlerr.UnknownVariable, "Unknown system variable '%s'", name)
	}
	return definition, nil
}

// set runs SET. It changes all of its variables or none.
func (s *Session) set(ctx context.Context, txn *warehouse.Txn, env query.Env, statement *query.Set) error {
	if statement.NextTransaction && s.tx.isOpen() {
		return sqlerr.New(sqlerr.TransactionUnderWay, "Transaction characteristics can't be changed while a transaction is in progress")
	}
	next := maps.Clone(s.variables)
	for _, setting := range statement.Settings {
		var value *query.Literal
		if setting.Value != nil {
			values, err := s.evaluate(ctx, txn, env, asVariable(setting.Value))
			if err != nil {
				return err
			}
			value = values[0]
		}
		if !setting.Variable.User {
			var err error
			if value, err = s.checkSetting(setting.Variable, value); err != nil {
				return err
			}
		}
		switch {
		case statement.NextTransaction:
			if setting.Variable.Name == varReadOnly {
				s.tx.readOnly = new(value.Text == "1")
			} else {
				s.tx.isolation = value.Text
			}
		case value == nil:
			delete(next, setting.Variable)
		default:
			next[setting.Variable] = value
		}
		next.alignConnection(setting.Variable)
	}
	s.variables = next
	return nil
}

// alignConnection makes the connection's collation and its character set agree with the one that was just set.
func (v variables) alignConnection(changed query.Variable) {
	charset, collation := query.Variable{Name: varCharacterSet}, query.Variable{Name: varCollation}
	switch changed {
	case charset:
		standard, _ := query.CharsetCollation(v.text(varCharacterSet)) // checked when it was set
		v[collation] = query.Text(string(standard))
	case collation:
		v[charset] = query.Text(query.Collation(v.text(varCollation)).Charset())
	}
}

// asVariable converts e to one of the few types that a variable has, so that a FLOAT keeps all of its digits.
func asVariable(e query.Expr) query.Expr {
	switch t := e.Type(); t.Kind {
	case query.KindFloat, query.KindDouble:
		return query.Cast(e, query.Double())
	case query.KindBit, query.KindYear:
		return query.AsNumber(e)
	case query.KindEnum, query.KindSet:
		return query.Cast(e, query.Type{Kind: query.KindString, Length: t.MaxChars(), Collation: t.Collation})
	}
	return e
}

// checkSetting returns the canonical form of a system variable's new value. Nil stands for DEFAULT.
func (s *Session) checkSetting(v query.Variable, value *query.Literal) (*query.Literal, error) {
	definition, err := systemVariableNamed(v.Name)
	switch {
	case err != nil:
		return nil, err
	case definition.accept == nil:
		return nil, sqlerr.New(sqlerr.ReadOnlyVariable, "Variable '%s' is a read only variable", v.Name)
	case v.Global:
		return nil, sqlerr.Unsupported("SET GLOBAL")
	case value == nil:
		return nil, nil
	}
	return definition.accept(assignment{name: v.Name, value: value, warn: s.warnOnce})
}

package star

import (
	"slices"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/query"
)

// foreignKey returns the columns of an earlier source that reference role through a declared foreign key, if the
// role's join is exactly that reference. A row in which none of them is NULL then has the role.
func (s *Star) foreignKey(role *Role) []*query.Column {
	if len(role.Extra) > 0 {
		return nil
	}
	columns := make([]*query.Column, len(role.Key))
	for i := range role.Key {
		column, ok := uncast(role.valueSide(i), keepsEquality).(*query.Column)
		_, faithful := uncast(role.keySide(i), keepsEquality).(*query.Column)
		if !ok || !faithful || i > 0 && column.Source != columns[0].Source {
			return nil
		}
		columns[i] = column
	}
	child := s.Scan(columns[0].Source)
	if child == nil {
		return nil
	}
	for _, key := range child.Table.ForeignKeys {
		if key.Parent == role.Scan.Table.Storage && pairsUp(key, columns, role.Key) {
			return columns
		}
	}
	return nil
}

func pairsUp(key query.ForeignKey, children []*query.Column, parents []int) bool {
	if len(key.Columns) != len(children) {
		return false
	}
	for i, parent := range parents {
		at := slices.Index(key.ParentColumns, parent)
		if at < 0 || key.Columns[at] != children[i].Index {
			return false
		}
	}
	return true
}

// follows returns the source whose every row has role, by a foreign key that is never NULL.
func (s *Star) follows(role *Role) (query.SourceID, bool) {
	columns := s.foreignKey(role)
	if columns == nil || !lo.EveryBy(columns, s.fills) {
		return 0, false
	}
	return columns[0].Source, true
}

func (s *Star) isLossless(role *Role) bool {
	child, ok := s.follows(role)
	return ok && (child == s.Root.ID || s.role(child).Lossless)
}

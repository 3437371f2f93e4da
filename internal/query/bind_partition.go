package query

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/starfold/starfold/internal/sqlerr"
)

const maxValueBound = "MAXVALUE"

func (t *tableBinder) partitioning(node *ast.PartitionOptions) *SetPartitioning {
	switch {
	case node.Tp != ast.PartitionTypeRange:
		unsupported("PARTITION BY %s", node.Tp)
	case node.Sub != nil:
		unsupported("SUBPARTITION")
	case node.Interval != nil:
		unsupported("PARTITION BY RANGE ... INTERVAL")
	}
	p := &Partitioning{Columns: node.Expr == nil, Partitions: t.partitions(node.Definitions)}
	if node.Expr != nil {
		p.By = []string{t.textOf(node.Expr)}
	}
	for _, column := range node.ColumnNames {
		p.By = append(p.By, quoteName(column.Name.O))
	}
	return &SetPartitioning{Partitioning: p}
}

func (t *tableBinder) partitions(nodes []*ast.PartitionDefinition) []Partition {
	var partitions []Partition
	for _, node := range nodes {
		bound, ok := node.Clause.(*ast.PartitionDefinitionClauseLessThan)
		if !ok || len(node.Sub) > 0 {
			unsupported("a partition other than VALUES LESS THAN ('%s')", node.Name.O)
		}
		p := Partition{Name: checkName(node.Name.O)}
		for _, value := range bound.Exprs {
			if _, ok := value.(*ast.MaxValueExpr); ok {
				p.LessThan = append(p.LessThan, maxValueBound)
			} else {
				p.LessThan = append(p.LessThan, t.textOf(value))
			}
		}
		partitions = append(partitions, p)
	}
	return partitions
}

func (t *tableBinder) alterPartitions(spec *ast.AlterTableSpec) TableChange {
	switch spec.Tp {
	case ast.AlterTablePartition:
		return t.partitioning(spec.Partition)
	case ast.AlterTableRemovePartitioning:
		return &SetPartitioning{}
	case ast.AlterTableAddPartitions, ast.AlterTableReorganizePartition:
		if len(spec.PartDefinitions) > 0 {
			return &AddPartitions{Partitions: t.partitions(spec.PartDefinitions), Reorganize: writtenNames(spec.PartitionNames)}
		}
	case ast.AlterTableDropPartition, ast.AlterTableTruncatePartition:
		return &EmptyPartitions{Names: writtenNames(spec.PartitionNames), Drop: spec.Tp == ast.AlterTableDropPartition}
	}
	c := newCursor(t.sql, 0)
	for c.kind != tokenEnd && !c.accept("table") {
		c.take()
	}
	c.tableName()
	unsupported("ALTER TABLE ... %.60s", c.rest())
	return nil
}

// inPartitions is the condition that a row of scan is in one of the named partitions, or nil if none is named.
func (b *binder) inPartitions(scan *Scan, names []ast.CIStr) Expr {
	if len(names) == 0 {
		return nil
	}
	// Rows are placed by their stored values, whatever the session's zone.
	stored := newBinder(Env{Sources: b.env.Sources})
	p := scan.Table.Partitioning
	var keys, ranges []Expr
	for _, by := range p.By {
		keys = append(keys, stored.rowExpr(by, scan))
	}
	for _, name := range names {
		i := slices.IndexFunc(p.Partitions, func(p Partition) bool { return strings.EqualFold(p.Name, name.O) })
		if i < 0 {
			raiseCode(sqlerr.UnknownPartition, "Unknown partition '%s' in table '%s'", name.O, scan.Table.Name.Name)
		}
		within := stored.below(keys, p.Partitions[i].LessThan)
		if i > 0 {
			within = And(applyFunc(FuncNot, stored.below(keys, p.Partitions[i-1].LessThan)), within)
		}
		ranges = append(ranges, within)
	}
	return connect(FuncOr, ranges)
}

// below is the condition, never NULL, that keys sort before bounds. NULL sorts lowest.
func (b *binder) below(keys []Expr, bounds []string) Expr {
	if bounds[0] == maxValueBound {
		return Int(1)
	}
	bound := b.rowExpr(bounds[0], nil)
	cases := []Expr{applyFunc(FuncIsNull, keys[0]), applyFunc(FuncLess, keys[0], bound)}
	if len(keys) > 1 {
		cases = append(cases, And(applyFunc(FuncEqual, keys[0], bound), b.below(keys[1:], bounds[1:])))
	}
	return connect(FuncOr, cases)
}

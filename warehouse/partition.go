package warehouse

import (
	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

func notPartitionedError() error {
	return sqlerr.New(sqlerr.NoPartitionsToManage, "Partition management on a not partitioned table is not possible")
}

func partitionNames(partitions []query.Partition) []string {
	return lo.Map(partitions, func(p query.Partition, _ int) string { return p.Name })
}

// inPartitions returns the condition that a row of scan lies in one of the named partitions. No names means all of
// them, for which the condition is nil.
func inPartitions(scan *query.Scan, names []string, env query.Env) (query.Expr, error) {
	if scan.Table.Partitioning == nil {
		return nil, notPartitionedError()
	}
	return query.InPartitions(scan, names, env)
}

// checkDroppable sees that the named partitions of table exist, and are not all that it has.
func checkDroppable(table *query.Table, names []string) error {
	if table.Partitioning == nil {
		return notPartitionedError()
	}
	all := partitionNames(table.Partitioning.Partitions)
	if len(names) == 0 || len(names) >= len(all) {
		return sqlerr.New(sqlerr.DropLastPartition, "Cannot remove all partitions, use DROP TABLE instead")
	}
	for i, name := range names {
		if nameIndex(all, name) < 0 || nameIndex(names, name) != i {
			return sqlerr.New(sqlerr.WrongPartitionList, "Error in list of partitions to DROP")
		}
	}
	return nil
}

// dropPartitions removes partitions from the schema, and returns table's new definition. The caller removes their rows.
func (t *Txn) dropPartitions(table *query.Table, names []string) (*query.Table, error) {
	if err := checkDroppable(table, names); err != nil {
		return nil, err
	}
	partitioning := *table.Partitioning
	partitioning.Partitions = lo.Filter(partitioning.Partitions, func(p query.Partition, _ int) bool { return nameIndex(names, p.Name) < 0 })
	table = cloneTable(table)
	table.Partitioning = &partitioning
	schema := t.Schema().Clone()
	schema.Tables[table.Name] = table
	t.SetSchema(schema)
	return table, nil
}

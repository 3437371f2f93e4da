package warehouse

import (
	"slices"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// maxValue is the bound above every value.
const maxValue = "MAXVALUE"

func notPartitionedError() error {
	return sqlerr.New(sqlerr.NoPartitionsToManage, "Partition management on a not partitioned table is not possible")
}

func partitionNames(partitions []query.Partition) []string {
	return lo.Map(partitions, func(p query.Partition, _ int) string { return p.Name })
}

// inPartitions returns the condition that a row of scan lies in one of the named partitions. No names means all of
// them, for which the condition is nil.
func inPartitions(scan *query.Scan, names []string, env query.Env) (query.Expr, error) {
	partitioning := scan.Table.Partitioning
	if partitioning == nil {
		return nil, notPartitionedError()
	}
	all, chosen := partitionNames(partitioning.Partitions), make([]bool, len(partitioning.Partitions))
	for _, name := range names {
		at := nameIndex(all, name)
		if at < 0 {
			return nil, sqlerr.New(sqlerr.UnknownPartition, "Unknown partition '%s' in table '%s'", name, scan.Table.Name.Name)
		}
		chosen[at] = true
	}
	if len(names) == 0 || !slices.Contains(chosen, false) {
		return nil, nil
	}
	r := &ranges{env: env}
	keys := r.bind(partitioning.By, scan)
	var runs []query.Expr // one for each run of neighbouring partitions
	for first := 0; first < len(chosen); first++ {
		if !chosen[first] {
			continue
		}
		var notEarlier query.Expr
		if first > 0 {
			notEarlier = r.call(query.FuncNot, r.below(keys, partitioning.Partitions[first-1]))
		}
		for first+1 < len(chosen) && chosen[first+1] {
			first++
		}
		runs = append(runs, query.And(notEarlier, r.below(keys, partitioning.Partitions[first])))
	}
	if len(runs) == 1 {
		return runs[0], r.err
	}
	either := r.call(query.FuncOr, runs...)
	return either, r.err
}

// outsidePartitions returns the condition that no partition holds a row of scan, or nil if every row has one.
func outsidePartitions(scan *query.Scan, env query.Env) (query.Expr, error) {
	partitioning := scan.Table.Partitioning
	if partitioning == nil {
		return nil, nil
	}
	last := partitioning.Partitions[len(partitioning.Partitions)-1]
	if last.LessThan[0] == maxValue {
		return nil, nil
	}
	r := &ranges{env: env}
	outside := r.call(query.FuncNot, r.below(r.bind(partitioning.By, scan), last))
	return outside, r.err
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

// ranges builds conditions on partitions' bounds. It keeps the first error.
type ranges struct {
	env query.Env
	err error
}

func (r *ranges) keep(e query.Expr, err error) query.Expr {
	if r.err == nil {
		r.err = err
	}
	if err != nil {
		return query.Null(query.Boolean())
	}
	return e
}

func (r *ranges) call(name string, args ...query.Expr) query.Expr {
	return r.keep(query.NewCall(name, args...))
}

// bind binds expressions, with nil for MAXVALUE. A row's partition must not depend on the session's time zone.
func (r *ranges) bind(texts []string, scan *query.Scan) []query.Expr {
	env := r.env
	env.TimeZone = query.UTC
	exprs := make([]query.Expr, len(texts))
	for i, text := range texts {
		if scan != nil || text != maxValue {
			exprs[i] = r.keep(query.BindRowExpr(text, scan, env))
		}
	}
	return exprs
}

// below is the condition that keys sort before a partition's bound. It is never NULL: a NULL key sorts first.
// A nil key is MAXVALUE.
func (r *ranges) below(keys []query.Expr, partition query.Partition) query.Expr {
	bound := r.bind(partition.LessThan, nil)
	var rest query.Expr // the condition on the later keys, or nil for false
	for i, key := range slices.Backward(keys) {
		switch {
		case key == nil:
			rest = nil
		case bound[i] == nil:
			rest = query.Int(1)
		default:
			cases := []query.Expr{r.call(query.FuncIsNull, key), r.call(query.FuncLess, key, bound[i])}
			if rest != nil {
				cases = append(cases, r.call(query.FuncAnd, r.call(query.FuncEqual, key, bound[i]), rest))
			}
			rest = r.call(query.FuncOr, cases...)
		}
	}
	if rest == nil {
		return query.Int(0)
	}
	return rest
}

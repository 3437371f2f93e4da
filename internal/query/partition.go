package query

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/samber/lo"
)

// MaxValue is the partition bound above every value.
const MaxValue = maxValueBound

// InPartitions is the condition, never NULL, that a row of a partitioned table is in one of the named partitions.
// It is nil if none is named.
func InPartitions(scan *Scan, names []string, env Env) (_ Expr, err error) {
	defer catch(&err)
	return newBinder(env).inPartitions(scan, lo.Map(names, func(name string, _ int) ast.CIStr { return ast.NewCIStr(name) })), nil
}

// OutsidePartitions is the condition that no partition holds a row of scan. It is nil if every row has one.
func OutsidePartitions(scan *Scan, env Env) (_ Expr, err error) {
	defer catch(&err)
	p := scan.Table.Partitioning
	if p == nil || p.Partitions[len(p.Partitions)-1].LessThan[0] == MaxValue {
		return nil, nil
	}
	b := newBinder(Env{Sources: env.Sources})
	keys := lo.Map(p.By, func(by string, _ int) Expr { return b.rowExpr(by, scan) })
	return applyFunc(FuncNot, b.below(keys, p.Partitions[len(p.Partitions)-1].LessThan)), nil
}

// BoundIsBelow is the condition that one partition's bound sorts before another's, as values of the given types.
func BoundIsBelow(low, high Partition, types []Type) (_ Expr, err error) {
	defer catch(&err)
	values := low.LessThan
	if at := slices.Index(values, MaxValue); at == 0 {
		return Int(0), nil
	} else if at > 0 {
		values = values[:at]
	}
	b := newBinder(Env{})
	keys := make([]Expr, len(values))
	for i, text := range values {
		if keys[i] = b.rowExpr(text, nil); types[i].Kind != KindInt {
			keys[i] = Cast(keys[i], types[i])
		}
	}
	return b.below(keys, high.LessThan), nil
}

package warehouse

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/query"
)

// Shortcuts for many rows: they prove a key or a foreign key from the shape of its integers, without a hash table.

const (
	// manyRows is the size of change from which a shortcut saves more than its own statements cost.
	manyRows = 200_000
	// maxBitmapBits bounds the bitmap that each thread keeps to 32 MB.
	maxBitmapBits = 1 << 28
	// ordinalLimit is beyond any ordinal that a shortcut handles, so that their differences fit a BIGINT.
	ordinalLimit = 1 << 61
)

func areOrdinals(table *query.Table, columns []int) bool {
	return lo.EveryBy(columns, func(i int) bool {
		kind := table.Columns[i].Type.Kind
		return kind == query.KindInt || kind == query.KindYear || kind == query.KindDate
	})
}

// ordinal turns a value of one of those kinds into an integer.
func ordinal(sql string, t query.Type) string {
	if t.Kind == query.KindDate {
		return "(" + sql + " - DATE '1970-01-01')"
	}
	return sql
}

// bounds is the range of an ordinal column.
type bounds struct{ low, high int64 }

func (b bounds) size() uint64 { return uint64(b.high-b.low) + 1 }

func (b bounds) usable() bool { return b.low > -ordinalLimit && b.high < ordinalLimit }

func boundsSQL(table *query.Table, column int) string {
	t, name := table.Columns[column].Type, field("c", column)
	return commas([]string{"min", "max"}, func(extreme string) string {
		value := "CAST(coalesce(" + ordinal(extreme+"("+name+")", t) + ", 0) AS HUGEINT)"
		return asBigInt(fmt.Sprintf("greatest(least(%s, %d), %d)", value, ordinalLimit, -ordinalLimit))
	})
}

// proveUnique packs each row's key into one integer. The keys are unique if those set as many bits of a bitmap as
// there are rows, or, when too sparse for that, if they arrive in rising order. false means not proved.
func (s *stager) proveUnique(ctx context.Context, rows string, table *query.Table, key []int) (bool, error) {
	found, err := s.ints(ctx, "SELECT "+commas(key, func(i int) string { return boundsSQL(table, i) })+" FROM "+rows)
	if err != nil {
		return false, err
	}
	packed, span := "0", uint64(1)
	for n, i := range key {
		b := bounds{found[2*n], found[2*n+1]}
		overflow, product := bits.Mul64(span, b.size())
		if !b.usable() || overflow != 0 || product >= ordinalLimit {
			return false, nil
		}
		span = product
		packed = fmt.Sprintf("(%s * %d + (%s - (%d)))", packed, b.size(), asBigInt(ordinal(field("c", i), table.Columns[i].Type)), b.low)
	}
	sql := fmt.Sprintf("SELECT count(*) FROM (SELECT k, lag(k) OVER () AS previous FROM (SELECT %s AS k FROM %s)) WHERE k <= previous", packed, rows)
	if span <= maxBitmapBits {
		sql = fmt.Sprintf("SELECT count(*) - bit_count(bitstring_agg(%s, 0, %d)) FROM %s", packed, span-1, rows)
	}
	doubts, err := s.ints(ctx, sql)
	return err == nil && doubts[0] == 0, err
}

// proveCovered reports whether a parent's unique key has no gaps and spans every value of a child's column.
func (s *stager) proveCovered(ctx context.Context, ref reference, children, parents string) (bool, error) {
	column, parentColumn := ref.key.Columns[0], ref.key.ParentColumns[0]
	found, err := s.ints(ctx, fmt.Sprintf("SELECT count(%s), %s FROM %s", field("c", parentColumn), boundsSQL(ref.parent, parentColumn), parents))
	if err != nil {
		return false, err
	}
	have := bounds{found[1], found[2]}
	if !have.usable() || uint64(found[0]) != have.size() {
		return false, nil
	}
	found, err = s.ints(ctx, "SELECT "+boundsSQL(ref.child, column)+" FROM "+children)
	return err == nil && found[0] >= have.low && found[1] <= have.high, err
}

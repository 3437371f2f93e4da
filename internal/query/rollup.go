package query

// RollupKey reads GroupBy[Index] of a block WITH ROLLUP, and is NULL in the rows that total over that key. It is also
// the operand of GROUPING. Such a block reads its keys in no other way, so a pass may replace a key with anything
// that has the same values and type, but must not add, drop or move one.
type RollupKey struct {
	Index int
	Name  string // for messages only
	T     Type
}

// Type implements Expr.
func (k *RollupKey) Type() Type { return k.T }

func (*RollupKey) expr() {}

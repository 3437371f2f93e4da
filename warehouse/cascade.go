package warehouse

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/duck"
	"github.com/starfold/starfold/internal/query"
)

// cascade follows the foreign keys that refer to the rows that root deletes or rekeys.
func (s *stager) cascade(ctx context.Context, root *change) (*changeSet, error) {
	// A wave either deletes or updates. updated lists the tables that were updated on the way to it.
	type wave struct {
		*change
		updated []string
	}
	set := &changeSet{root: root, changes: []*change{root}}
	for queue := []wave{{change: root}}; len(queue) > 0; queue = queue[1:] {
		w := queue[0]
		if w.removed.Count == 0 {
			continue
		}
		if !w.deletes {
			w.updated = append(slices.Clone(w.updated), w.table.Storage)
		}
		for _, ref := range s.referencesTo(w.table) {
			if !ref.isLoop() && s.txn.Stats(ref.child.Storage).Rows == 0 {
				continue
			}
			if w.cleared {
				if !ref.isLoop() {
					set.restrictions = append(set.restrictions, restriction{reference: ref})
				}
				continue
			}
			lost, action := w.removed.From, ref.key.OnDelete
			if !w.deletes {
				if !lo.Some(w.rewritten, ref.key.ParentColumns) {
					continue
				}
				lost, action = rekeyed(w.change, ref.key.ParentColumns), ref.key.OnUpdate
			}
			// As in InnoDB, an update that comes back to a table is refused, which also ends every cycle.
			if action == query.Restrict || slices.Contains(w.updated, ref.child.Storage) {
				set.restrictions = append(set.restrictions, restriction{reference: ref, lost: lost})
				continue
			}
			next, err := s.follow(ctx, set.of(ref.child), ref, lost, action, w.deletes)
			if err != nil {
				return nil, err
			}
			if next == nil {
				continue
			}
			queue = append(queue, wave{next, w.updated})
			if i := set.index(ref.child); i < 0 {
				set.changes = append(set.changes, next)
			} else if set.changes[i], err = s.compose(ctx, set.changes[i], next); err != nil {
				return nil, err
			}
		}
	}
	return set, nil
}

// rekeyed selects the rows whose key an update changes, with its old value in cN and its new one in nN.
func rekeyed(c *change, key []int) string {
	values := commas(key, func(i int) string { return fmt.Sprintf("r.c%d, a.c%[1]d AS n%[1]d", i) })
	return fmt.Sprintf("(SELECT a.seq, %s FROM %s r JOIN %s a ON a.rid = r.rid WHERE %s)",
		values, c.removed.From, c.added.From, differs("r.c", "a.c", key))
}

// follow works out what an action does to the children of lost rows, given the change so far to their table.
// It returns nil if there are none.
func (s *stager) follow(ctx context.Context, sofar *change, ref reference, lost string, action query.Action, deleted bool) (*change, error) {
	table := ref.child
	children := fmt.Sprintf("FROM %s s JOIN %s p ON %s WHERE %s", sofar.after(), lost, ref.joins("s.c", "p.c"), wasThere)
	if deleted && action == query.Cascade {
		rows, err := s.temp(ctx, "SELECT p.seq, s.rid, "+allFields("s.c", table)+" "+children)
		if err != nil || rows.Count == 0 {
			return nil, err
		}
		return &change{table: table, removed: rows, deletes: true}, nil
	}

	// The parent's new key lies after the child's own columns.
	outputs, width := allFields("s.c", table), len(table.Columns)
	scan := s.newScan(table)
	var set []query.Assignment
	for n, i := range ref.key.Columns {
		outputs += fmt.Sprintf(", s.c%d AS o%[1]d", i)
		var value query.Expr = query.Null(table.Columns[i].Type)
		if action == query.Cascade {
			from := ref.key.ParentColumns[n]
			outputs += fmt.Sprintf(", p.n%d AS %s", from, duck.ColumnName(width+n))
			value = &query.Column{Source: scan.ID, Index: width + n, T: ref.parent.Columns[from].Type}
		}
		set = append(set, query.Assignment{Column: i, Value: value})
	}
	e := s.newEditor(scan, "SELECT p.seq, s.rid, "+outputs+" "+children, width+len(set))
	e.zone = query.UTC
	if err := e.assignAll(set); err != nil {
		return nil, err
	}
	rows, err := s.temp(ctx, e.query())
	if err != nil || rows.Count == 0 {
		return nil, err
	}
	c, err := s.settle(ctx, table, rows.From, ref.key.Columns)
	if err != nil {
		return nil, err
	}
	// A child that cannot hold the new key keeps its parent from changing.
	c.faults, err = e.faults(ctx, rows.From)
	for i := range c.faults {
		c.faults[i].err = ref.referencedError("")
	}
	return c, err
}

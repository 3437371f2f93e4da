package starfold

import (
	"cmp"
	"context"
	"errors"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
	"github.com/starfold/starfold/warehouse"
)

const repeatableRead = "REPEATABLE-READ"

func (s *Session) isolation() string { return cmp.Or(s.tx.isolation, s.variables.text(varIsolation)) }

// watchedCatalog notes whether a statement named a table.
type watchedCatalog struct {
	query.Catalog
	used bool
}

func (c *watchedCatalog) Lookup(name query.Name) (query.Object, error) {
	c.used = true
	return c.Catalog.Lookup(name)
}

// readRepeatably runs a step on the transaction's snapshot, which the first statement to name a table takes.
func (s *Session) readRepeatably(ctx context.Context, work step) error {
	txn, first := s.tx.snapshot, s.tx.snapshot == nil
	if first {
		var err error
		if txn, err = s.db.warehouse.Read(ctx); err != nil {
			return err
		}
		defer func() {
			if s.tx.snapshot != txn {
				_ = txn.Rollback() // a snapshot has nothing to lose
			}
		}()
	}
	env := s.env(txn)
	tables := &watchedCatalog{Catalog: env.Catalog}
	env.Catalog = tables
	err := work(txn, env)
	if first {
		if err != nil || !tables.used {
			return err
		}
		s.tx.snapshot, s.tx.isolation = txn, repeatableRead
	}
	return s.settle(ctx, txn, err)
}

// checkFresh ends a transaction that is about to write on the strength of a snapshot that is no longer the latest.
func (s *Session) checkFresh(writer *warehouse.Txn) error {
	if s.tx.snapshot == nil || s.tx.snapshot.BeganWith(writer) {
		return nil
	}
	stale := sqlerr.New(sqlerr.RolledBack, "The transaction was rolled back, because another has committed since it first read; try restarting transaction")
	return errors.Join(stale, s.rollback())
}

func (s *Session) releaseSnapshot() {
	if s.tx.snapshot != nil {
		_ = s.tx.snapshot.Rollback() // a snapshot has nothing to lose
		s.tx.snapshot = nil
	}
}

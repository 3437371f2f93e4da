package starfold

import (
	"context"
	"errors"
)

// UseOneThread is for tests that run many databases of tiny tables at once, where threads mostly wait for each other.
func (db *DB) UseOneThread(ctx context.Context) error {
	txn, err := db.warehouse.Read(ctx)
	if err != nil {
		return err
	}
	_, err = txn.Duck().Exec(ctx, "SET GLOBAL threads = 1")
	return errors.Join(err, txn.Rollback())
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/starfold/starfold"
)

// databaseFlags are the flags that every command takes.
type databaseFlags struct {
	path        string
	memoryLimit byteSize
}

func newDatabaseFlags(root *cobra.Command) *databaseFlags {
	f := &databaseFlags{}
	flags := root.PersistentFlags()
	flags.StringVar(&f.path, "db", cmp.Or(os.Getenv("STARFOLD_DB"), "./starfold.db"), "`PATH` of the database file, or set STARFOLD_DB")
	flags.Var(&f.memoryLimit, "memory-limit", "memory to use before spilling to disk, such as 512MB or 2GiB")
	return f
}

// use opens the database, creating it if need be, runs work and closes it.
func (f *databaseFlags) use(work func(*starfold.DB) error) error {
	db, err := starfold.Open(f.path, starfold.Options{MemoryLimit: int64(f.memoryLimit)})
	if err != nil {
		return err
	}
	return errors.Join(work(db), db.Close())
}

// useExisting is use for a command that has nothing to do on a new database.
func (f *databaseFlags) useExisting(work func(*starfold.DB) error) error {
	if _, err := os.Stat(f.path); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no database at %s; name one with --db or STARFOLD_DB", f.path)
	}
	return f.use(work)
}

// interruptible returns a context that the first Ctrl-C or SIGTERM cancels. A second one ends the process.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

package main

import (
	"context"
	"fmt"

	"github.com/tsdb/tsdb"
)

func runCheck(args []string, c console) error {
	args, err := arguments(args, 1, "check takes the directory of a database")
	if err != nil {
		return err
	}
	return inspect(args[0], func(ctx context.Context, db *tsdb.DB) error {
		if err := db.Check(ctx); err != nil {
			return err
		}
		_, err := fmt.Fprintln(c.out, "ok")
		return err
	})
}

func runBackup(args []string, _ console) error {
	args, err := arguments(args, 2, "backup takes the directory of a database, then that of the backup")
	if err != nil {
		return err
	}
	return inspect(args[0], func(ctx context.Context, db *tsdb.DB) error { return db.Backup(ctx, args[1]) })
}

// inspect opens a database read-only, so that a service may be writing to it.
func inspect(dir string, work func(context.Context, *tsdb.DB) error) error {
	ctx, stop := interruptible()
	defer stop()
	return (&database{readOnly: true}).use(dir, func(db *tsdb.DB) error { return work(ctx, db) })
}

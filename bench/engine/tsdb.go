package engine

import (
	"context"

	"github.com/tsdb/tsdb"
)

type tsdbDriver struct{ db *tsdb.DB }

func openTSDB(dir string, threads int) (Driver, error) {
	db, err := tsdb.Open(dir, tsdb.WithThreads(threads))
	return tsdbDriver{db}, err
}

func (d tsdbDriver) Exec(ctx context.Context, sql string) error {
	_, err := d.db.Exec(ctx, sql)
	return err
}

func (d tsdbDriver) Query(ctx context.Context, sql string) (Rows, int, error) {
	rows, err := d.db.Query(ctx, sql)
	if err != nil {
		return nil, 0, err
	}
	return rows, len(rows.Columns()), nil
}

func (d tsdbDriver) Close() error { return d.db.Close() }

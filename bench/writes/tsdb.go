package writes

import (
	"context"
	"errors"
	"time"

	"github.com/tsdb/tsdb"
)

type tsdbTarget struct{ *tsdb.DB }

func openTSDB(ctx context.Context, dir string, threads int, c Case) (target, error) {
	db, err := tsdb.Open(dir, tsdb.WithThreads(threads))
	if err != nil {
		return nil, err
	}
	create := "CREATE TABLE trades (ts TIMESTAMP, sym SYMBOL, price DOUBLE, size LONG) TIMESTAMP(ts) PARTITION BY DAY"
	if c.dedup {
		create += " DEDUP UPSERT KEYS(ts, sym)"
	}
	if _, err := db.Exec(ctx, create); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return tsdbTarget{db}, nil
}

func (t tsdbTarget) newAppender(ctx context.Context) (appender, error) {
	a, err := t.Appender(ctx, "trades")
	return tsdbAppender{ctx, a}, err
}

type tsdbAppender struct {
	ctx context.Context
	*tsdb.Appender
}

func (a tsdbAppender) append(r row) error {
	return a.Append(a.ctx, r.time(), symbols[r.series], price(r.cents), int64(r.size))
}

func (a tsdbAppender) flush() error { return a.Flush(a.ctx) }

func (t tsdbTarget) newCommitter(ctx context.Context) (func(row) error, error) {
	type trade struct {
		TS    time.Time
		Sym   string
		Price float64
		Size  int64
	}
	return func(r row) error {
		return tsdb.Insert(ctx, t.DB, "trades", []trade{{r.time(), symbols[r.series], price(r.cents), int64(r.size)}})
	}, nil
}

func (t tsdbTarget) newReader(ctx context.Context, sql string) (reader, error) {
	stmt, err := t.Prepare(ctx, sql)
	return func(args ...any) (s summary, err error) {
		err = stmt.QueryRow(ctx, args...).Scan(&s.count, &s.size, &s.greatest)
		return s, err
	}, err
}

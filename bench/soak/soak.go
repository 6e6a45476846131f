// Package soak ingests into a table with a TTL while it queries, and shows that
// what the process holds levels off. It is not public API.
//
// Rows are numbered, and a row's values follow from its number, so an answer can
// be checked without knowing which snapshot gave it.
package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsdb/tsdb"
)

const (
	series = 1000
	// A run of any length writes this many hourly partitions, of which the TTL
	// keeps ttlHours, so the table has its full size early in the first third.
	simulatedHours = 120
	ttlHours       = 6

	pace  = 10 * time.Millisecond // between bursts of rows
	pause = 50 * time.Millisecond // between a reader's queries
)

// Soak describes a run.
type Soak struct {
	Dir      string
	Threads  int
	Duration time.Duration
	Rate     int // rows a second
	Out      io.Writer
}

// run is a soak under way.
type run struct {
	Soak
	db     *tsdb.DB
	began  time.Time
	origin time.Time     // of row zero
	step   time.Duration // from one row to the next

	durable atomic.Int64 // rows that a flush has acknowledged
	times   queryTimes
}

// Run returns an error if an answer is wrong, or if something keeps growing.
func (s Soak) Run(ctx context.Context) (err error) {
	rows := int64(s.Duration.Seconds() * float64(s.Rate))
	if rows < 10*series {
		return errors.New("a soak needs a longer duration or a higher rate")
	}
	if err := os.RemoveAll(s.Dir); err != nil {
		return err
	}
	db, err := tsdb.Open(s.Dir, tsdb.WithThreads(s.Threads))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close(), os.RemoveAll(s.Dir)) }()
	_, err = db.Exec(ctx, fmt.Sprintf(`CREATE TABLE readings (ts TIMESTAMP_NS, sym SYMBOL, value DOUBLE, seq LONG)
		TIMESTAMP(ts) PARTITION BY HOUR TTL %d HOURS`, ttlHours))
	if err != nil {
		return err
	}
	// Simulated time ends at the present, since a TTL ignores rows of the future.
	const span = simulatedHours * time.Hour
	r := &run{Soak: s, db: db, began: time.Now(), origin: time.Now().Add(-span), step: span / time.Duration(rows)}
	samples, err := r.work(ctx, rows)
	if err != nil {
		return err
	}
	return judge(samples, s.Out)
}

// work runs until the last row is durable, or something fails.
func (r *run) work(ctx context.Context, rows int64) ([]sample, error) {
	errDone := errors.New("done")
	ctx, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		if err := r.ingest(ctx, rows); err != nil {
			stop(err)
		}
		stop(errDone)
	})
	for _, check := range []func(context.Context) error{r.checkTotals, r.checkBuckets, r.checkLatest} {
		running.Go(func() { stop(r.read(ctx, check)) })
	}
	samples := r.watch(ctx)
	running.Wait()
	if err := context.Cause(ctx); !errors.Is(err, errDone) {
		return nil, err
	}
	return samples, nil
}

func symbol(seq int64) string { return fmt.Sprintf("S%d", seq%series) }

func (r *run) timeOf(seq int64) time.Time { return r.origin.Add(time.Duration(seq) * r.step) }

func (r *run) ingest(ctx context.Context, rows int64) error {
	a, err := r.db.Appender(ctx, "readings")
	if err != nil {
		return err
	}
	symbols := make([]string, series)
	for i := range symbols {
		symbols[i] = symbol(int64(i))
	}
	for seq := int64(0); seq < rows && err == nil; time.Sleep(pace) {
		due := min(int64(time.Since(r.began).Seconds()*float64(r.Rate)), rows)
		for ; seq < due && err == nil; seq++ {
			err = a.Append(ctx, r.timeOf(seq), symbols[seq%series], float64(seq%9973)/100, seq)
		}
		// Most commits are left to the appender's own clock.
		if err == nil && seq-r.durable.Load() >= int64(r.Rate) {
			if err = a.Flush(ctx); err == nil {
				r.durable.Store(seq)
			}
		}
	}
	return errors.Join(err, a.Close())
}

func (r *run) read(ctx context.Context, check func(context.Context) error) error {
	for ; ctx.Err() == nil; time.Sleep(pause) {
		if r.durable.Load() == 0 {
			continue
		}
		began := time.Now()
		if err := check(ctx); err != nil {
			return err
		}
		r.times.add(time.Since(began))
	}
	return ctx.Err()
}

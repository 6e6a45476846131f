package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/bench/answer"
	"github.com/tsdb/tsdb/bench/race"
	"github.com/tsdb/tsdb/bench/synth"
)

const (
	// defaultNoise is far more than any processor's cache holds.
	defaultNoise = 128_000_000
	scanRuns     = 10
	scanLimit    = 0.5
)

// scan times a filter and a sum over random doubles, in turn with a bare read of
// as many bytes of memory. The best time of each counts.
func (c *config) scan(ctx context.Context) (err error) {
	rows, dir := cmp.Or(c.rows, defaultNoise), filepath.Join(c.Dir, "scan")
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	want, err := c.loadNoise(ctx, dir, rows)
	if err != nil {
		return err
	}
	db, err := tsdb.Open(dir, tsdb.WithThreads(c.Threads))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	memory := bytes.Repeat([]byte{1}, 8*rows)
	query, read := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
	for range scanRuns {
		start, got := time.Now(), 0.0
		if err := db.QueryRow(ctx, "SELECT sum(x) FROM noise WHERE x < $1", scanLimit).Scan(&got); err != nil {
			return err
		}
		query, read = min(query, time.Since(start)), min(read, timeRead(memory, c.Threads))
		if !answer.Near(got, want) {
			return fmt.Errorf("%w: the sum is %v, want %v", answer.ErrMismatch, got, want)
		}
	}
	_, stored := race.Usage(dir)
	// Bytes that the encoding saves are not read, and so do not count.
	bandwidth, rate := float64(len(memory))/float64(read), min(float64(stored), float64(len(memory)))/float64(query)
	fmt.Fprintf(c.Out, "%d random doubles, stored in %.2f bytes each, on %d threads\n", rows, float64(stored)/float64(rows), c.Threads)
	fmt.Fprintf(c.Out, "memory bandwidth %6.1f GB/s\nfilter and sum   %6.1f GB/s, %.0f%% of it\n", bandwidth, rate, 100*rate/bandwidth)
	return nil
}

// loadNoise makes the table, and returns the answer that the query must give.
func (c *config) loadNoise(ctx context.Context, dir string, rows int) (sum float64, err error) {
	db, err := tsdb.Open(dir, tsdb.WithThreads(c.Threads))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if _, err := db.Exec(ctx, "CREATE TABLE noise (x DOUBLE)"); err != nil {
		return 0, err
	}
	a, err := db.Appender(ctx, "noise")
	if err != nil {
		return 0, err
	}
	r, batch := synth.Rand(c.seed), make([]float64, 1<<20)
	for left := rows; left > 0 && err == nil; left -= len(batch) {
		batch = batch[:min(left, len(batch))]
		for i := range batch {
			if batch[i] = r.Float(); batch[i] < scanLimit {
				sum += batch[i]
			}
		}
		err = a.AppendColumns(ctx, batch)
	}
	if err := errors.Join(err, a.Close()); err != nil {
		return 0, err
	}
	_, err = db.Exec(ctx, "VACUUM TABLE noise")
	return sum, err
}

// timeRead searches memory for a byte that it lacks, which the standard library
// does with vector loads.
func timeRead(memory []byte, threads int) time.Duration {
	start := time.Now()
	var reading sync.WaitGroup
	for part := range slices.Chunk(memory, len(memory)/threads+1) {
		reading.Go(func() { runtime.KeepAlive(bytes.IndexByte(part, 0)) })
	}
	reading.Wait()
	return time.Since(start)
}

package writes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tsdb/tsdb/bench/answer"
	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/race"
	"github.com/tsdb/tsdb/bench/synth"
)

const (
	clients = 64
	// periodRows is how many rows of all series a client's period covers: ten minutes.
	periodRows = 600_000

	seriesSQL = "SELECT count(*), sum(size), max(price) FROM trades WHERE sym = $1 AND ts >= $2 AND ts < $3"
	scanSQL   = "SELECT count(*), sum(size), max(notional) FROM (SELECT sym, sum(size) AS size, sum(price * size) AS notional FROM trades GROUP BY sym)"
)

// summary is the answer to either query.
type summary struct {
	count, size int64
	greatest    float64
}

// reader runs a prepared query, for one goroutine.
type reader func(args ...any) (summary, error)

// Serving times small queries from many clients while rows are appended.
type Serving struct {
	race.Race
	// Rows is how many the table starts with, and Rate how many it gains each second.
	Rows, Rate int
	FlushRows  int
	Duration   time.Duration
	Seed       uint64
}

// Run prints two lines for each engine: without a full scan beside the clients, and with one.
func (s Serving) Run(ctx context.Context) error {
	stop, err := race.StartProfile(s.Profile)
	if err != nil {
		return err
	}
	defer stop()
	fmt.Fprintf(s.Out, "%d clients each ask for ten minutes of one series, of %d rows that grow by %d a second, on %d threads.\n\n", clients, s.Rows, s.Rate, s.Threads)
	fmt.Fprintf(s.Out, "%-7s %-9s %10s %8s %8s %8s %10s %6s\n", "engine", "beside", "queries/s", "p50 ms", "p99 ms", "max ms", "rows/s in", "scans")
	rates := map[engine.Kind]float64{}
	for _, k := range s.Engines {
		var err error
		if rates[k], err = s.serve(ctx, k); err != nil {
			return fmt.Errorf("%s: %w", k, err)
		}
	}
	if len(rates) > 1 {
		fmt.Fprintf(s.Out, "\nEvery answer was right. Without a scan, tsdb has %.2f times DuckDB's rate.\n", rates[engine.TSDB]/rates[engine.DuckDB])
	}
	return nil
}

// service is one engine under load.
type service struct {
	Serving
	target
	appender appender
	stream   stream
	// want has the answer for each period of the first rows, and each series.
	want [][fewSeries]summary
}

// serve returns the queries a second without a scan.
func (s Serving) serve(ctx context.Context, k engine.Kind) (rate float64, err error) {
	dir := filepath.Join(s.Dir, "serve-"+string(k))
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o777)); err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	v := &service{Serving: s, stream: stream{seed: s.Seed}}
	if v.target, err = openers[k](ctx, dir, s.Threads, Case{}); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, v.Close()) }()
	if v.appender, err = v.newAppender(ctx); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, v.appender.Close()) }()
	if err := v.preload(); err != nil {
		return 0, err
	}
	if rate, err = v.measure(ctx, k, false); err == nil {
		_, err = v.measure(ctx, k, true)
	}
	return rate, err
}

func (v *service) preload() error {
	v.want = make([][fewSeries]summary, max(v.Rows/periodRows, 1))
	for i := range max(v.Rows, periodRows) {
		r := v.stream.next()
		if period := i / periodRows; period < len(v.want) {
			old := v.want[period][r.series]
			v.want[period][r.series] = summary{old.count + 1, old.size + int64(r.size), max(old.greatest, price(r.cents))}
		}
		if err := v.appender.append(r); err != nil {
			return err
		}
	}
	return v.appender.flush()
}

func (v *service) measure(ctx context.Context, k engine.Kind, withScan bool) (rate float64, err error) {
	readers := make([]reader, clients+1)
	for i := range readers {
		sql := seriesSQL
		if i == clients {
			sql = scanSQL
		}
		if readers[i], err = v.newReader(ctx, sql); err != nil {
			return 0, err
		}
	}
	began, before := time.Now(), v.stream.sent
	end, scans, beside := began.Add(v.Duration), 0, "ingest"
	latencies, errs := make([][]time.Duration, clients), make([]error, clients+2)
	var running sync.WaitGroup
	for i := range clients {
		running.Go(func() { latencies[i], errs[i] = v.ask(readers[i], synth.Rand(synth.Mix(v.Seed, uint64(i))), end) })
	}
	running.Go(func() { errs[clients+1] = v.ingest(began, end) })
	if withScan {
		beside = "and scan"
		for ; errs[clients] == nil && time.Now().Before(end); scans++ {
			_, errs[clients] = readers[clients]()
		}
	}
	running.Wait()
	if err := errors.Join(errs...); err != nil {
		return 0, err
	}
	seconds, all := time.Since(began).Seconds(), slices.Concat(latencies...)
	rate = float64(len(all)) / seconds
	fmt.Fprintf(v.Out, "%-7s %-9s %10.0f %8.2f %8.2f %8.2f %10.0f %6d\n",
		k, beside, rate, race.Percentile(all, 50), race.Percentile(all, 99), race.Percentile(all, 100), float64(v.stream.sent-before)/seconds, scans)
	return rate, nil
}

// ask is one client: it sends each query as soon as it has the last one's answer.
func (v *service) ask(read reader, r synth.Rand, end time.Time) (latencies []time.Duration, err error) {
	for began := time.Now(); latencies == nil || began.Before(end); began = time.Now() {
		period, series := r.Below(len(v.want)), r.Below(fewSeries)
		from := time.UnixMicro(start + int64(period)*periodRows*spacing)
		got, err := read(symbols[series], from, from.Add(periodRows*spacing*time.Microsecond))
		if err != nil {
			return nil, err
		}
		latencies = append(latencies, time.Since(began))
		if want := v.want[period][series]; got != want {
			return nil, fmt.Errorf("%w: %v for %s from %v, want %v", answer.ErrMismatch, got, symbols[series], from, want)
		}
	}
	return latencies, nil
}

// ingest appends and flushes at the rate, or as near to it as the engine allows.
func (v *service) ingest(began, end time.Time) error {
	step := cmp.Or(v.FlushRows, max(v.Rate/100, 1))
	for sent := 0; time.Now().Before(end); sent += step {
		time.Sleep(min(time.Until(end), time.Until(began.Add(time.Duration(sent)*time.Second/time.Duration(v.Rate)))))
		for range step {
			if err := v.appender.append(v.stream.next()); err != nil {
				return err
			}
		}
		if v.FlushRows > 0 {
			if err := v.appender.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

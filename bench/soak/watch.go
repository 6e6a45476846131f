package soak

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/race"
)

// gauge is something that must level off: its median over the last third of a
// run may pass that over the middle third only by a factor and a slack.
type gauge struct {
	name          string
	factor, slack float64
}

var gauges = [...]gauge{
	{"memory MB", 1.2, 16},
	{"descriptors", 1.2, 4},
	{"mappings", 1.2, 16},
	{"files", 1.2, 8},
	{"disk MB", 1.2, 48}, // the log grows by some 64 MB between flushes
	{"query ms", 1.3, 1},
}

type sample [len(gauges)]float64

// watch prints and returns a sample every 30 seconds, or a dozen in a short run.
func (r *run) watch(ctx context.Context) (samples []sample) {
	fmt.Fprintf(r.Out, "%8s %12s", "seconds", "rows")
	for _, g := range gauges {
		fmt.Fprintf(r.Out, " %11s", g.name)
	}
	fmt.Fprintln(r.Out)
	ticker := time.NewTicker(min(30*time.Second, r.Duration/12))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return samples
		case <-ticker.C:
		}
		s := r.sample()
		samples = append(samples, s)
		fmt.Fprintf(r.Out, "%8.0f %12d", time.Since(r.began).Seconds(), r.durable.Load())
		for _, value := range s {
			fmt.Fprintf(r.Out, " %11.1f", value)
		}
		fmt.Fprintln(r.Out)
	}
}

// sample counts no descriptors or mappings on a system without /proc.
func (r *run) sample() sample {
	descriptors, _ := os.ReadDir("/proc/self/fd")
	mappings, _ := os.ReadFile("/proc/self/maps")
	files, disk := race.Usage(r.Dir)
	return sample{
		memory() / 1e6, float64(len(descriptors)), float64(bytes.Count(mappings, []byte("\n"))),
		float64(files), float64(disk) / 1e6, r.times.takeMean().Seconds() * 1e3,
	}
}

// memory returns the resident bytes that no file backs, or failing that Go's own.
func memory() float64 {
	if size, ok := engine.AnonymousMemory(os.Getpid()); ok {
		return float64(size)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.Sys - stats.HeapReleased)
}

func judge(samples []sample, out io.Writer) (err error) {
	third := len(samples) / 3
	if third == 0 {
		return errors.New("the run was too short to judge")
	}
	fmt.Fprintln(out, "\nEvery answer was right. Medians of the middle and last thirds:")
	for i, g := range gauges {
		middle, last := median(samples[third:2*third], i), median(samples[2*third:], i)
		fmt.Fprintf(out, "%-11s %9.1f %9.1f\n", g.name, middle, last)
		if last > middle*g.factor+g.slack {
			err = errors.Join(err, fmt.Errorf("%s has not levelled off: it went from %.1f to %.1f", g.name, middle, last))
		}
	}
	return err
}

func median(samples []sample, gauge int) float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = s[gauge]
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// queryTimes gathers the times of queries between samples.
type queryTimes struct {
	mu    sync.Mutex
	total time.Duration
	count int
}

func (t *queryTimes) add(elapsed time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total += elapsed
	t.count++
}

func (t *queryTimes) takeMean() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	mean := t.total / time.Duration(max(t.count, 1))
	t.total, t.count = 0, 0
	return mean
}

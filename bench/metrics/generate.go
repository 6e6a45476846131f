// Package metrics is the monitoring workload, in the shape of the Time Series
// Benchmark Suite's cpu-only case: a generator of hosts' gauges, and that suite's
// kinds of query in each engine's own idiom.
//
// Every host reports at the same instants. Nothing here holds shared state. It is
// not public API.
package metrics

import (
	"fmt"
	"iter"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/tsdb/tsdb/bench/synth"
)

const (
	hosts    = 1000
	interval = 10 * time.Second
)

var start = time.Date(2024, time.March, 4, 0, 0, 0, 0, time.UTC)

var gauges = [...]string{
	"usage_user", "usage_system", "usage_idle", "usage_nice", "usage_iowait",
	"usage_irq", "usage_softirq", "usage_steal", "usage_guest", "usage_guest_nice",
}

// tags describe a host, after its name.
var tags = []struct {
	name   string
	values uint64
}{
	{"region", 9}, {"datacenter", 25}, {"rack", 100}, {"os", 3}, {"arch", 2},
	{"team", 4}, {"service", 20}, {"service_version", 2}, {"service_environment", 3},
}

// reading is one host's gauges, in percent, at one time.
type reading struct {
	micros int64
	host   int
	levels [len(gauges)]float32
}

// Generate writes a Parquet file of that many rows, unless it exists already.
func Generate(file string, rows int, seed uint64) error {
	return synth.Write(file, columns(seed), readings(rows, seed))
}

// readings yields rows in time order. Each gauge is a random walk between 0 and 100,
// whose steps are close to the standard normal.
func readings(rows int, seed uint64) iter.Seq[reading] {
	return func(yield func(reading) bool) {
		r := synth.Rand(synth.Mix(seed, 0))
		latest := make([]reading, hosts)
		for i := range rows {
			now := &latest[i%hosts]
			now.host, now.micros = i%hosts, start.Add(time.Duration(i/hosts)*interval).UnixMicro()
			for g, level := range now.levels {
				if i < hosts {
					level = float32(100 * r.Float())
				}
				now.levels[g] = min(max(level+float32(2*(r.Float()+r.Float()+r.Float())-3), 0), 100)
			}
			if !yield(*now) {
				return
			}
		}
	}
}

func hostname(host int) string { return fmt.Sprint("host_", host) }

type column = synth.Column[reading]

func columns(seed uint64) []column {
	all := []column{
		{Name: "ts", Type: parquet.TimestampAdjusted(parquet.Microsecond, false), Int: func(r *reading) int64 { return r.micros }},
		label("hostname", hostname),
	}
	for i, tag := range tags {
		all = append(all, label(tag.name, func(host int) string {
			return tag.name + "-" + strconv.FormatUint(synth.Mix(synth.Mix(seed, uint64(i)), uint64(host))%tag.values, 10)
		}))
	}
	for g, name := range gauges {
		all = append(all, column{Name: name, Type: parquet.Int(64), Int: func(r *reading) int64 { return int64(r.levels[g]) }})
	}
	return all
}

func label(name string, of func(host int) string) column {
	values := make([]string, hosts)
	for host := range values {
		values[host] = of(host)
	}
	return column{Name: name, Type: parquet.String(), Text: func(dst []byte, r *reading) []byte { return append(dst, values[r.host]...) }}
}

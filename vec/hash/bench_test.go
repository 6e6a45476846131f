package hash_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// BenchmarkFind fills a table of about a shard's size with keys that come a
// given number of times.
func BenchmarkFind(b *testing.B) {
	const rows = 8 * vec.BatchRows
	for _, repeats := range []int{1, 2, 5, 100} {
		rng, keys := rand.New(rand.NewPCG(1, 1)), make([]uint64, rows)
		for i := range keys {
			keys[i] = uint64(i / repeats)
		}
		b.Run(fmt.Sprint(repeats), func(b *testing.B) {
			table, found := hash.Table{KeyWords: 1, Stride: 2}, make([]uint32, vec.BatchRows)
			for b.Loop() {
				b.StopTimer()
				rng.Shuffle(rows, func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
				b.StartTimer()
				table.Reset(rows / repeats)
				for lo := 0; lo < rows; lo += len(found) {
					table.Find(found, keys[lo:], 1)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}

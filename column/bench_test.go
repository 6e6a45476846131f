package column

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

const benchBlocks = 16

// eachShape times what prepare returns on each block in turn. It reports the
// time for each of the rows that prepare says one call handles.
func eachShape(b *testing.B, prepare func(*vec.Vector, *Reader) (rows int, run func(block int) error)) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			v := s.vector(seeded(1), benchBlocks*vec.BatchRows)
			rows, run := prepare(v, stored(b, v))
			for i := 0; b.Loop(); i++ {
				if err := run(i % benchBlocks); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}

func BenchmarkRead(b *testing.B) {
	var dense, sparse []uint32
	for row := range uint32(vec.BatchRows) {
		if row%100 != 0 {
			dense = append(dense, row)
		}
		if row%1000 == 999 {
			sparse = append(sparse, row)
		}
	}
	for _, c := range []struct {
		name  string
		rows  []uint32
		count int
	}{{"all", nil, vec.BatchRows}, {"dense", dense, len(dense)}, {"few", sparse, len(sparse)}} {
		b.Run(c.name, func(b *testing.B) {
			eachShape(b, func(_ *vec.Vector, r *Reader) (int, func(int) error) {
				dst, s := new(vec.Vector), new(Scratch)
				return c.count, func(block int) error { return r.Read(dst, block, c.rows, s) }
			})
		})
	}
}

func BenchmarkMatch(b *testing.B) {
	eachShape(b, func(v *vec.Vector, r *Reader) (int, func(int) error) {
		m, err := r.Compile(atLeast(v.Value(5)))
		require.NoError(b, err)
		dst, s := make(vec.Mask, blockWords), new(Scratch)
		return vec.BatchRows, func(block int) error { return m.Match(dst, block, s) }
	})
}

func BenchmarkSum(b *testing.B) {
	eachShape(b, func(_ *vec.Vector, r *Reader) (int, func(int) error) {
		s := new(Scratch)
		return vec.BatchRows, func(block int) error {
			_, err := r.Sum(block, nil, s)
			return err
		}
	})
}

func BenchmarkWrite(b *testing.B) {
	eachShape(b, func(v *vec.Vector, _ *Reader) (int, func(int) error) {
		return v.Len(), func(int) error {
			_, err := Write(io.Discard, v, &sharedBuffers)
			return err
		}
	})
}

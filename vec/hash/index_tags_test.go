package hash

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

// sortedTexts returns a dictionary of every step'th of 600 texts.
func sortedTexts(step int) vec.Dictionary {
	entries := vec.New(vec.Varchar)
	for i := 0; i < 600; i += step {
		entries.AppendText(fmt.Appendf(nil, "%03d", i))
	}
	return vec.NewDictionary(entries, true)
}

// Values grow from a few to more than an array of their combinations could take,
// and move from one dictionary to another, and to flat text.
func TestCodedKeysAreNumberedAsByAMap(t *testing.T) {
	dicts := []vec.Dictionary{sortedTexts(2), sortedTexts(1)}
	for columns := 1; columns <= 3; columns++ {
		rng, numbering, known := rand.New(rand.NewPCG(1, uint64(columns))), NewNumbering(columns), map[string]uint32{}
		for batch := range 60 {
			const rows = 300
			cols, keys := make([]*vec.Vector, columns), make([]string, rows)
			for c := range cols {
				v := new(vec.Vector)
				v.ResizeCoded(vec.Symbol, dicts[batch/12%2], rows)
				for row := range rows {
					if v.Codes[row] = rng.Uint32N(1 << (batch / 7)); batch%5 == 4 && rng.IntN(9) == 0 {
						v.SetNull(row)
					}
					keys[row] += v.Value(row).Text + "|"
				}
				if cols[c] = v; batch%20 == 19 {
					v.Flatten()
				}
			}
			for row, number := range numbering.Number(cols, rows) {
				if _, ok := known[keys[row]]; !ok {
					known[keys[row]] = uint32(len(known))
				}
				require.Equal(t, known[keys[row]], number)
			}
			require.Equal(t, len(known), numbering.Len())
		}
	}
}

// The range of integers widens both ways, until it is more than an array could take.
func TestSmallIntegersAreNumberedAsByAMap(t *testing.T) {
	rng, numbering, known := rand.New(rand.NewPCG(2, 1)), NewNumbering(2), map[[2]vec.Value]uint32{}
	for batch := range 80 {
		cols := []*vec.Vector{vec.New(vec.Long), vec.New(vec.Long)}
		for range 300 {
			cols[0].AppendInt(rng.Int64N(1<<(batch/5)) - 1<<(batch/11))
			cols[1].AppendInt(math.MaxInt64 - rng.Int64N(3))
		}
		if batch%7 == 6 {
			cols[batch%2].SetNull(batch)
		}
		for row, number := range numbering.Number(cols, 300) {
			key := [2]vec.Value{cols[0].Value(row), cols[1].Value(row)}
			if _, ok := known[key]; !ok {
				known[key] = uint32(len(known))
			}
			require.Equal(t, known[key], number)
		}
	}
}

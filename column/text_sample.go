package column

import (
	"math"
	"math/rand/v2"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

const (
	// minSampledRows is the fewest that are worth a sample.
	minSampledRows = 1 << 15
	// A sample of sampleFactor times the root of the rows has about its square, times
	// their share, of the rows that repeat once. That tells the share to within 2%.
	sampleFactor = 32
	// Some values are common if one row of a sample in commonShare is a repeat.
	commonShare = 16
)

// estimate is what a sample tells of a column's values. Its numbers are zero if it cannot.
type estimate struct {
	least, likely int  // how many there are
	even          bool // none of them is common
}

// estimate judges flat text by the repeats in a sample.
func (c *textCoder) estimate(v *vec.Vector) estimate {
	n := len(v.Texts)
	if n < minSampledRows {
		return estimate{}
	}
	// Every row has the same chance, whether or not its neighbour was taken.
	random, gap := rand.New(rand.NewPCG(1, 1)), math.Sqrt(float64(n))/sampleFactor
	c.ranked = c.ranked[:0]
	for row := 0; row < n; row += 1 + int(random.ExpFloat64()*gap) {
		if !v.IsNull(row) {
			c.ranked = append(c.ranked, uint32(row))
		}
	}
	c.sorted.Gather(v, c.ranked)
	c.number(&c.sorted, n, 0)
	sampled, repeats := float64(len(c.ranked)), float64(len(c.ranked)-c.distinct.Len())
	if 4*repeats >= sampled {
		return estimate{}
	}
	rows := float64(n)
	if v.MayHaveNulls() {
		rows = float64(asm.Count(v.Valid))
	}
	// Each row that repeats is in at least one pair of equal rows.
	pairs := (repeats + 1) * (rows / sampled) * (rows / sampled)
	universe := rows * rows / (2 * pairs) // from which even draws would give so many
	return estimate{int(max(rows-pairs, 0)), int(-universe * math.Expm1(-rows/universe)), commonShare*repeats < sampled}
}

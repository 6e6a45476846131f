package group

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

const (
	// bucketBits keeps the counts of hashed keys within the L2 cache.
	bucketBits = 16

	// A census first reads one morsel in glimpseStep, and goes on only if those have
	// denseRows each. With fewer, reading costs more than grouping does.
	glimpseStep = 64
	denseRows   = flow.MorselRows / 16

	// sampleStep is for enough morsels to tell whether some buckets stand out.
	sampleStep = 8
)

// census counts the rows of a table by class.
type census struct {
	classifier
	op      *flow.Op
	input   *flow.Source
	wanted  int
	tallies []*tally // by worker
	unread  []int    // morsels

	counts map[vec.Dictionary][]uint32 // of all that has been read
	rows   int64
}

// tally is one worker's counts.
type tally struct {
	arena  *memory.Arena
	counts map[vec.Dictionary][]uint32
	rows   int64
}

// newCensus classes rows by their numeric keys if those have many values, and
// otherwise by a stored text. It returns nil if there is neither.
func newCensus(op *flow.Op, node *plan.Aggregate, input *flow.Source, wanted int) *census {
	c := &census{op: op, input: input, wanted: wanted, tallies: make([]*tally, op.Threads()), counts: map[vec.Dictionary][]uint32{}}
	var numbers []plan.Expr
	for _, key := range node.Keys {
		if column, stored := key.Expr.(*plan.Column); !key.Column.Type.InBytes() {
			numbers = append(numbers, key.Expr)
		} else if stored && c.classifier == nil {
			c.classifier = &byEntry{place: input.Index(column), found: map[string]*text{}}
		}
	}
	extended, places := eval.Extend(op, input, numbers)
	if slices.ContainsFunc(newLayout(extended, places).fields, func(f field) bool { return f.spread > maxDirectGroups }) {
		c.input, c.classifier = extended, byBucket(places)
	}
	if c.classifier == nil {
		return nil
	}
	for morsel := range input.Morsels {
		c.unread = append(c.unread, morsel)
	}
	return c
}

func (c *census) free() {
	for _, t := range c.tallies {
		if t != nil {
			t.arena.Free()
		}
	}
}

// glimpse counts a few morsels.
func (c *census) glimpse() error {
	if err := c.read(glimpseStep); err != nil {
		return err
	}
	if c.rows < int64(c.input.Morsels-len(c.unread))*denseRows {
		return errNoLeaders
	}
	return nil
}

// read counts every step'th morsel, unless it has been.
func (c *census) read(step int) error {
	morsels := slices.DeleteFunc(slices.Clone(c.unread), func(m int) bool { return m%step != 0 })
	c.unread = slices.DeleteFunc(c.unread, func(m int) bool { return m%step == 0 })
	err := c.op.Parallel(sched.Adjacent(len(morsels), c.op.Threads()), func(w *flow.Worker) func(int) error {
		if c.tallies[w.ID] == nil {
			c.tallies[w.ID] = &tally{arena: c.op.Memory.NewArena(), counts: map[vec.Dictionary][]uint32{}}
		}
		t, cursor, sort := c.tallies[w.ID], c.input.NewCursor(w), c.newSorter()
		return func(i int) error {
			return flow.Read(c.op, cursor, morsels[i], func(b *vec.Batch) error { return t.add(sort(b)) })
		}
	})
	for _, t := range c.tallies {
		if t != nil {
			c.absorb(t)
		}
	}
	if err == nil && c.rows > math.MaxUint32 { // a count may have wrapped around
		return errNoLeaders
	}
	return err
}

func (t *tally) add(dict vec.Dictionary, classes []uint32, _ vec.Mask) error {
	if classes == nil {
		return errNoLeaders
	}
	counts := t.counts[dict]
	if counts == nil {
		n := 1 << bucketBits
		if dict != nil {
			n = dict.Len()
		}
		words, err := t.arena.Words(n/2 + 1)
		if err != nil {
			return err
		}
		clear(words)
		counts = vec.View[uint32](words)[:n]
		t.counts[dict] = counts
	}
	for _, class := range classes {
		counts[class]++
	}
	t.rows += int64(len(classes))
	return nil
}

// absorb takes over a worker's counts.
func (c *census) absorb(t *tally) {
	for dict, counts := range t.counts {
		totals := c.counts[dict]
		for class := range totals {
			counts[class] += totals[class]
		}
		c.counts[dict] = counts
	}
	c.rows, t.rows = c.rows+t.rows, 0
	clear(t.counts)
}

// byBucket classes rows by a hash of the numbers at these places.
type byBucket []int

func (k byBucket) newSorter() classSorter {
	var scratch []int64
	var buckets []uint32
	return func(b *vec.Batch) (vec.Dictionary, []uint32, vec.Mask) {
		buckets = vec.Sized(buckets, b.Rows)
		clear(buckets)
		for _, place := range k {
			asm.Rehash(buckets, vec.View[uint64](canonical(b.Cols[place], &scratch)), 1, bucketBits)
		}
		return nil, buckets, nil
	}
}

// canonical returns integers that are equal wherever the rows of v are.
func canonical(v *vec.Vector, scratch *[]int64) []int64 {
	if !v.Type.IsFloat() && !v.MayHaveNulls() {
		return v.Ints
	}
	values := (*scratch)[:0]
	values = append(values, v.Ints...)
	for _, x := range v.Floats {
		values = append(values, vec.FloatKey(x))
	}
	for row := range values {
		if v.IsNull(row) {
			values[row] = 0
		}
	}
	*scratch = values
	return values
}

func (byBucket) count(c *census) error {
	if err := c.read(sampleStep); err != nil {
		return err
	}
	mean := float64(c.rows) / (1 << bucketBits)
	if float64(nthLargest(c.counts[nil], c.wanted)) < 2*mean+16*math.Sqrt(mean) {
		return errNoLeaders
	}
	return c.read(1)
}

// lead allows for the other keys that share a bucket.
func (byBucket) lead(c *census) (uint32, error) {
	count := nthLargest(c.counts[nil], c.wanted)
	return count - min(uint32(2*c.rows>>bucketBits), count/2), nil
}

func (byBucket) choose(c *census, floor uint32) (map[vec.Dictionary]vec.Mask, error) {
	chosen := atLeast(nil, c.counts[nil], floor)
	if 2*int64(asm.SumLanes(c.counts[nil], chosen)) > c.rows {
		return nil, errNoLeaders
	}
	return map[vec.Dictionary]vec.Mask{nil: chosen}, nil
}

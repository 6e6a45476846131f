package series

import (
	"cmp"
	"math"
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// none stands for no row.
const none = math.MaxUint32

// filling is a FILL's input, linked by key. Every key must be known before the
// first bucket is complete, so the input is held; the output streams.
type filling struct {
	*plan.Fill
	op    *flow.Op
	grid  calendar.Grid
	times []int64
	keys  *vec.Batch

	first     []uint32 // by key, its first row
	following []uint32 // by row, the next with its key
	columns   []filledColumn

	timePlace int
	keyPlaces []int
}

// filledColumn is where an aggregate's values come from.
type filledColumn struct {
	plan.Filler
	place int
	// own holds the column's rows, and source those that PREV reads.
	own, source *vec.Vector
}

// Fill consumes input and returns it with its missing buckets filled.
func Fill(op *flow.Op, node *plan.Fill, input *flow.Source) (*flow.Source, error) {
	rows, err := op.Collect(input)
	if err != nil {
		return nil, err
	}
	f := &filling{Fill: node, op: op, grid: node.Grid, timePlace: input.Index(node.Time), keyPlaces: input.Places(node.Keys)}
	f.times = rows.Cols[f.timePlace].Ints
	if node.FromFirst && rows.Rows > 0 {
		f.grid = f.grid.From(f.times[0])
	}
	if err := f.link(rows, input.TypesAt(f.keyPlaces)); err != nil {
		return nil, err
	}
	for _, filler := range node.Fillers {
		column := filledColumn{Filler: filler, place: input.Index(filler.Column)}
		if column.own = rows.Cols[column.place]; filler.Mode == plan.FillPrev {
			column.source = rows.Cols[input.Index(filler.Source)]
		}
		f.columns = append(f.columns, column)
	}
	return flow.Serial(input.Columns, func(*flow.Worker) (flow.Stream, error) {
		return f.newCursor(flow.NewBatch(input.Columns)).next, nil
	}), nil
}

// link numbers the keys a batch at a time, and chains each one's rows.
func (f *filling) link(rows *vec.Batch, keyTypes []vec.Type) error {
	const rowBytes, keyBytes = 4, 16 // of the links, and of a cursor's places in them
	index, size := hash.NewIndex(keyTypes...), f.op.Memory.NewGauge()
	if err := size.Set(rowBytes * rows.Rows); err != nil {
		return err
	}
	keys := &vec.Batch{Cols: flow.Pick(nil, rows, f.keyPlaces), Rows: rows.Rows}
	f.following = noRows(rows.Rows)
	var window flow.Window
	var last []uint32 // by key
	for from := 0; from < rows.Rows; from += vec.BatchRows {
		b := window.Range(keys, from, min(from+vec.BatchRows, rows.Rows))
		numbers := index.Number(b.Cols, b.Rows)
		for len(f.first) < index.Len() {
			f.first, last = append(f.first, none), append(last, none)
		}
		for i, key := range numbers {
			if row := uint32(from + i); last[key] == none {
				f.first[key], last[key] = row, row
			} else {
				f.following[last[key]], last[key] = row, row
			}
		}
		if err := cmp.Or(size.Set(rowBytes*rows.Rows+keyBytes*len(last)+index.Size()), f.op.Err()); err != nil {
			return err
		}
	}
	if f.keys = index.Keys; len(keyTypes) == 0 && rows.Rows == 0 {
		f.first = noRows(1) // the one series exists even without rows
	}
	f.keys.Rows = len(f.first)
	return nil
}

func noRows(n int) []uint32 { return slices.Repeat([]uint32{none}, n) }

// span returns the first bucket, and the last time at which one may start.
func (f *filling) span() (first, last int64, ok bool) {
	if n := len(f.times); n > 0 {
		first, last = f.times[0], f.times[n-1]
	} else if !f.From.Valid || !f.To.Valid || f.keys.Rows == 0 {
		return 0, 0, false
	}
	if f.From.Valid {
		first, _ = f.grid.Bucket(f.From.Int)
	}
	if f.To.Valid {
		last = f.To.Int - 1
	}
	return first, last, first <= last && (!f.From.Valid || !f.To.Valid || f.From.Int < f.To.Int)
}

// fillCursor yields every key in every bucket.
type fillCursor struct {
	*filling
	bucket, last int64
	key          int
	more         bool
	past, ahead  []uint32 // by key, its rows on either side of the bucket

	// For each row of the batch: its key, its own row or else none, and its
	// key's rows on either side.
	keyRows, own, before, after []uint32
	picks, owned, carried       []uint32
	pools                       []vec.Vector // by place
	out                         *vec.Batch
}

func (f *filling) newCursor(out *vec.Batch) *fillCursor {
	c := &fillCursor{filling: f, past: noRows(f.keys.Rows), ahead: append([]uint32(nil), f.first...), out: out}
	c.pools = make([]vec.Vector, len(out.Cols))
	fillShelf.lend(f.op, out.Cols, &c.keyRows, &c.own, &c.before, &c.after, &c.picks, &c.owned, &c.carried)
	c.bucket, c.last, c.more = f.span()
	return c
}

var fillShelf shelf

func (c *fillCursor) next() (*vec.Batch, error) {
	if err := c.op.Err(); !c.more || err != nil {
		return nil, err
	}
	buckets := c.out.Cols[c.timePlace]
	c.resize(vec.BatchRows)
	n := 0
	for c.more && n < vec.BatchRows {
		n = c.step(buckets.Ints, n)
	}
	c.resize(n)
	for i, place := range c.keyPlaces {
		c.out.Cols[place].Gather(c.keys.Cols[i], c.keyRows)
	}
	for _, column := range c.columns {
		c.fill(c.out.Cols[column.place], column, buckets.Ints)
	}
	return c.out, nil
}

// resize gives the batch n rows, keeping those that it has.
func (c *fillCursor) resize(n int) {
	buckets := c.out.Cols[c.timePlace]
	c.out.Rows, buckets.Ints = n, vec.Sized(buckets.Ints, n)
	c.keyRows, c.own, c.before, c.after = vec.Sized(c.keyRows, n), vec.Sized(c.own, n), vec.Sized(c.before, n), vec.Sized(c.after, n)
}

// step notes, from a row of the batch on, the rows of as many of the bucket's keys
// as fit. It returns the next row.
func (c *fillCursor) step(buckets []int64, row int) int {
	key, bucket := c.key, c.bucket
	for end := min(row+c.keys.Rows-key, len(buckets)); row < end; row, key = row+1, key+1 {
		own := uint32(none)
		if next := c.ahead[key]; next != none && c.times[next] == bucket {
			own, c.past[key], c.ahead[key] = next, next, c.following[next]
		}
		buckets[row], c.keyRows[row], c.own[row], c.before[row], c.after[row] = bucket, uint32(key), own, c.past[key], c.ahead[key]
	}
	if c.key = key; key == c.keys.Rows {
		_, end := c.grid.Bucket(bucket)
		c.key, c.bucket, c.more = 0, end, end <= c.last && end < math.MaxInt64
	}
	return row
}

// fill picks each row's value from a pool: the constant or NULL to fill with,
// then the rows that have data, then those that PREV carries forward.
func (c *fillCursor) fill(out *vec.Vector, column filledColumn, buckets []int64) {
	c.picks, c.owned, c.carried = vec.Sized(c.picks, len(c.own)), c.owned[:0], c.carried[:0]
	for i, own := range c.own {
		if c.picks[i] = 0; own != none {
			c.owned = append(c.owned, own)
			c.picks[i] = uint32(len(c.owned))
		}
	}
	for i := 0; column.Mode == plan.FillPrev && i < len(c.own); i++ {
		if before := c.before[i]; c.own[i] == none && before != none {
			if len(c.carried) == 0 || c.carried[len(c.carried)-1] != before {
				c.carried = append(c.carried, before)
			}
			c.picks[i] = uint32(len(c.owned) + len(c.carried))
		}
	}
	pool := &c.pools[column.place]
	pool.Reset(column.Column.Type)
	pool.AppendValue(column.Value)
	pool.AppendRows(column.own, c.owned)
	pool.AppendRows(column.source, c.carried)
	out.Gather(pool, c.picks)
	if column.Mode == plan.FillLinear {
		c.interpolate(out, column.own, buckets)
	}
}

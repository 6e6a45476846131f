package series

import (
	"math"
	"math/bits"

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
	// pool holds the column's rows, then the constant or NULL to fill with,
	// and then, if PREV names another column, that column's rows.
	pool     *vec.Vector
	previous uint32 // where the rows that PREV reads start
}

// Fill consumes input and returns it with its missing buckets filled.
func Fill(op *flow.Op, node *plan.Fill, input *flow.Source) (*flow.Source, error) {
	rows, err := op.Collect(input)
	if err != nil {
		return nil, err
	}
	f := &filling{Fill: node, op: op, grid: node.Grid, timePlace: input.Index(node.Time), keyPlaces: placesOf(input, node.Keys)}
	f.times = rows.Cols[f.timePlace].Ints
	if node.FromFirst && rows.Rows > 0 {
		f.grid = f.grid.From(f.times[0])
	}
	f.link(rows, typesAt(input.Columns, f.keyPlaces))
	for _, filler := range node.Fillers {
		column := filledColumn{Filler: filler, place: input.Index(filler.Column)}
		column.pool = rows.Cols[column.place]
		column.pool.AppendValue(filler.Value)
		if filler.Mode == plan.FillPrev && filler.Source != filler.Column {
			column.previous = uint32(rows.Rows + 1)
			column.pool.Append(rows.Cols[input.Index(filler.Source)], 0, rows.Rows)
		}
		f.columns = append(f.columns, column)
	}
	return flow.Serial(input.Columns, func(*flow.Worker) (flow.Stream, error) {
		return f.newCursor(flow.NewBatch(input.Columns)).next, nil
	}), nil
}

func (f *filling) link(rows *vec.Batch, keyTypes []vec.Type) {
	index := hash.NewIndex(keyTypes...)
	numbers := index.Number(flow.Pick(nil, rows, f.keyPlaces), rows.Rows)
	if f.keys = index.Keys; len(keyTypes) == 0 {
		f.keys.Rows = 1 // the one series exists even without rows
	}
	f.first, f.following = noRows(f.keys.Rows), make([]uint32, rows.Rows)
	for row := rows.Rows - 1; row >= 0; row-- {
		f.following[row], f.first[numbers[row]] = f.first[numbers[row]], uint32(row)
	}
}

func noRows(n int) []uint32 {
	rows := make([]uint32, n)
	for i := range rows {
		rows[i] = none
	}
	return rows
}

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
	picks                       []uint32
	out                         *vec.Batch
}

func (f *filling) newCursor(out *vec.Batch) *fillCursor {
	c := &fillCursor{filling: f, past: noRows(f.keys.Rows), ahead: append([]uint32(nil), f.first...), out: out}
	c.bucket, c.last, c.more = f.span()
	return c
}

func (c *fillCursor) next() (*vec.Batch, error) {
	if err := c.op.Err(); !c.more || err != nil {
		return nil, err
	}
	buckets := c.out.Cols[c.timePlace]
	buckets.Ints, c.keyRows, c.own, c.before, c.after = buckets.Ints[:0], c.keyRows[:0], c.own[:0], c.before[:0], c.after[:0]
	for c.more && len(c.own) < vec.BatchRows {
		buckets.Ints = append(buckets.Ints, c.bucket)
		c.step()
	}
	c.out.Rows = len(c.own)
	for i, place := range c.keyPlaces {
		c.out.Cols[place].Gather(c.keys.Cols[i], c.keyRows)
	}
	for _, column := range c.columns {
		c.fill(c.out.Cols[column.place], column, buckets.Ints)
	}
	return c.out, nil
}

// step notes the present key's rows, and moves to the next key or bucket.
func (c *fillCursor) step() {
	own := uint32(none)
	if row := c.ahead[c.key]; row != none && c.times[row] == c.bucket {
		own, c.past[c.key], c.ahead[c.key] = row, row, c.following[row]
	}
	c.keyRows, c.own = append(c.keyRows, uint32(c.key)), append(c.own, own)
	c.before, c.after = append(c.before, c.past[c.key]), append(c.after, c.ahead[c.key])
	if c.key++; c.key == c.keys.Rows {
		_, end := c.grid.Bucket(c.bucket)
		c.key, c.bucket, c.more = 0, end, end <= c.last && end < math.MaxInt64
	}
}

func (c *fillCursor) fill(out *vec.Vector, column filledColumn, buckets []int64) {
	c.picks = append(c.picks[:0], c.own...)
	for i, own := range c.own {
		switch {
		case own != none:
		case column.Mode == plan.FillPrev && c.before[i] != none:
			c.picks[i] = column.previous + c.before[i]
		default:
			c.picks[i] = uint32(len(c.times))
		}
	}
	out.Gather(column.pool, c.picks)
	if column.Mode == plan.FillLinear {
		c.interpolate(out, column.pool, buckets)
	}
}

// interpolate fills the gaps that have a value on both sides.
func (c *fillCursor) interpolate(out, values *vec.Vector, buckets []int64) {
	for i, own := range c.own {
		a, b := c.before[i], c.after[i]
		if own != none || a == none || b == none || values.IsNull(int(a)) || values.IsNull(int(b)) {
			continue
		}
		out.Valid.Set(i)
		elapsed, whole := uint64(buckets[i]-c.times[a]), uint64(c.times[b]-c.times[a])
		if !out.Type.IsFloat() {
			out.Ints[i] = between(values.Ints[a], values.Ints[b], elapsed, whole)
			continue
		}
		from, to := values.Floats[a], values.Floats[b]
		if out.Floats[i] = from; from != to {
			out.Floats[i] += (to - from) * float64(elapsed) / float64(whole)
		}
		if out.Type == vec.Float {
			out.Floats[i] = float64(float32(out.Floats[i]))
		}
	}
}

// between returns the integer elapsed/whole of the way from a to b, exactly,
// without its fraction.
func between(a, b int64, elapsed, whole uint64) int64 {
	if a > b {
		a, b, elapsed = b, a, whole-elapsed
	}
	high, low := bits.Mul64(uint64(b-a), elapsed)
	rise, fraction := bits.Div64(high, low, whole)
	floor := a + int64(rise)
	if floor < 0 && fraction != 0 {
		return floor + 1
	}
	return floor
}

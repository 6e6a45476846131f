package combine

import (
	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Unnest returns input's rows, each beside the elements of its arrays in turn.
func Unnest(op *flow.Op, node *plan.Unnest, input *flow.Source) *flow.Source {
	var exprs []plan.Expr
	for _, e := range node.Expressions() {
		exprs = append(exprs, *e)
	}
	extended, places := eval.Extend(op, input, exprs)
	columns := node.Columns()
	out := flow.Generate(columns, input.Morsels, func(w *flow.Worker) func(int) (flow.Stream, error) {
		u := &unnester{
			Unnest: node, input: extended.NewCursor(w), places: places, carried: len(input.Columns),
			arrays: make([]array, len(node.Arrays)), out: flow.NewBatch(columns), size: op.Memory.NewGauge(),
		}
		return func(morsel int) (flow.Stream, error) {
			u.counts = u.counts[:0]
			return u.next, u.input.Seek(morsel)
		}
	})
	out.Describe = func(c *plan.Column) flow.Facts {
		if input.Index(c) < 0 {
			return flow.TypeFacts(c.Type)
		}
		facts := input.Facts(c)
		facts.Rows = 0
		return facts
	}
	return out
}

// array is the elements of one column of a batch, and then a NULL.
type array struct {
	elements vec.Vector
	ends     []uint32
}

func (a *array) start(row int) uint32 {
	if row == 0 {
		return 0
	}
	return a.ends[row-1]
}

type unnester struct {
	*plan.Unnest
	input   flow.Cursor
	places  []int // of the node's expressions
	carried int   // how many of the input's columns are passed on
	size    memory.Gauge

	batch  *vec.Batch
	arrays []array
	counts []int64 // by row, the length of its longest array
	row    int
	done   int64 // the elements of that row that have been yielded

	rows, picked []uint32
	indexes      []int64
	out          *vec.Batch
}

func (u *unnester) next() (*vec.Batch, error) {
	for u.choose(); len(u.rows) == 0; u.choose() {
		b, err := u.input.Next()
		if b == nil || err != nil {
			return nil, err
		}
		if err := u.load(b); err != nil {
			return nil, err
		}
	}
	for i, v := range u.batch.Cols[:u.carried] {
		u.out.Cols[i].Gather(v, u.rows)
	}
	for i := range u.arrays {
		u.gather(u.out.Cols[u.carried+i], &u.arrays[i])
	}
	if u.Ordinal != nil {
		u.number(u.out.Cols[len(u.out.Cols)-1])
	}
	u.out.Rows = len(u.rows)
	return u.out, nil
}

func (u *unnester) load(b *vec.Batch) error {
	u.batch, u.row, u.done = b, 0, 0
	u.counts = vec.Extended(u.counts[:0], b.Rows)
	if u.Times != nil {
		copy(u.counts, b.Cols[u.places[len(u.places)-1]].Ints)
	}
	size := 0
	for i := range u.arrays {
		a := &u.arrays[i]
		a.ends = b.Cols[u.places[i]].Unpack(&a.elements, a.ends)
		a.elements.AppendNull()
		for row, end := range a.ends {
			u.counts[row] = max(u.counts[row], int64(end-a.start(row)))
		}
		size += a.elements.Size()
	}
	return u.size.Set(size)
}

const shortArray = 8

var shortIndexes = [shortArray]int64{0, 1, 2, 3, 4, 5, 6, 7}

// choose lists the row, and the index within it, of each row of the next batch.
func (u *unnester) choose() {
	rows, indexes := vec.Sized(u.rows, vec.BatchRows), vec.Sized(u.indexes, vec.BatchRows)
	row, done, n := u.row, u.done, 0
	for ; row < len(u.counts); row, done = row+1, 0 {
		count := u.counts[row]
		if u.Outer {
			count = max(count, 1)
		}
		if done == 0 && count <= shortArray && n+shortArray <= len(rows) { // with no branch on its length
			r, at := (*[shortArray]uint32)(rows[n:]), uint32(row)
			r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7] = at, at, at, at, at, at, at, at
			*(*[shortArray]int64)(indexes[n:]) = shortIndexes
			n += int(max(count, 0))
			continue
		}
		for ; done < count && n < len(rows); done, n = done+1, n+1 {
			rows[n], indexes[n] = uint32(row), done
		}
		if done < count {
			break
		}
	}
	u.rows, u.indexes, u.row, u.done = rows[:n], indexes[:n], row, done
}

func (u *unnester) gather(out *vec.Vector, a *array) {
	null := uint32(a.elements.Len() - 1)
	if len(u.arrays) == 1 && !u.Outer && u.Times == nil { // so the rows are its elements in turn
		first := int(a.start(int(u.rows[0]))) + int(u.indexes[0])
		out.Reset(a.elements.Type)
		out.Append(&a.elements, first, first+len(u.rows))
		return
	}
	u.picked = vec.Sized(u.picked, len(u.rows))
	for i, row := range u.rows {
		if u.picked[i] = a.start(int(row)) + uint32(u.indexes[i]); u.picked[i] >= a.ends[row] {
			u.picked[i] = null
		}
	}
	out.Gather(&a.elements, u.picked)
}

func (u *unnester) number(out *vec.Vector) {
	out.Resize(vec.Long, len(u.rows))
	for i, index := range u.indexes {
		if out.Ints[i] = index + 1; u.counts[u.rows[i]] == 0 {
			out.SetNull(i)
		}
	}
}

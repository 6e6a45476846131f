package place

import (
	"sync"
	"sync/atomic"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/vec"
)

// Long is vectors with a row for each of a placement's. They last until they are
// freed, or the operator's scope ends.
type Long struct {
	Vectors []*vec.Vector

	op     *flow.Op
	blocks []*memory.Block
	bytes  int // counted, apart from the heaps
}

// NewLong returns an empty Long.
func NewLong(op *flow.Op) *Long { return &Long{op: op} }

// Uint32s returns n zeros that are freed with l.
func (l *Long) Uint32s(n int) ([]uint32, error) {
	words, err := l.words((n + 1) / 2)
	if err != nil {
		return nil, err
	}
	return vec.View[uint32](words)[:n], nil
}

func (l *Long) words(n int) ([]uint64, error) {
	bytes := 8*n + n/8 // with a validity mask
	if err := l.op.Memory.Reserve(bytes); err != nil {
		return nil, err
	}
	block, err := l.op.Zeros(n)
	if err != nil {
		return nil, err
	}
	l.blocks, l.bytes = append(l.blocks, block), l.bytes+bytes
	return block.Words, nil
}

// add adds a vector like an empty one, of n zeros or empty texts.
func (l *Long) add(like *vec.Vector, n int) (err error) {
	var words []uint64
	v := &vec.Vector{Type: like.Type, Dict: like.Dict}
	switch layout := v.Type.Layout(); {
	case v.Dict != nil:
		v.Codes, err = l.Uint32s(n)
	case layout == vec.IntLayout:
		words, err = l.words(n)
		v.Ints = vec.View[int64](words)
	case layout == vec.FloatLayout:
		words, err = l.words(n)
		v.Floats = vec.View[float64](words)
	default:
		words, err = l.words(2 * n)
		v.Texts = vec.View[vec.Header](words)
	}
	l.Vectors = append(l.Vectors, v)
	return err
}

// Free gives back the memory. The vectors must not be used again.
func (l *Long) Free() {
	for _, v := range l.Vectors {
		l.bytes += len(v.Heap)
	}
	for _, block := range l.blocks {
		block.Free()
	}
	l.op.Memory.Release(l.bytes)
}

// Fill returns vectors like some empty ones, but of n rows, to which tasks write in parallel and in any order.
func Fill(op *flow.Op, like []*vec.Vector, n int, tasks sched.Queue, start func(w *flow.Worker, to []*Filler) func(task int) error) (*Long, error) {
	targets, filled := make([]target, len(like)), NewLong(op)
	for i, v := range like {
		if err := filled.add(v, n); err != nil {
			return nil, err
		}
		targets[i] = target{Vector: filled.Vectors[i], memory: op.Memory, heaps: make([]pieces, op.Threads())}
	}
	err := op.Parallel(tasks, func(w *flow.Worker) func(int) error {
		fillers := make([]*Filler, len(targets))
		for i := range targets {
			fillers[i] = &Filler{target: &targets[i], worker: w.ID}
		}
		return start(w, fillers)
	})
	for i := 0; i < len(targets) && err == nil; i++ {
		err = targets[i].joinHeaps(op)
	}
	return filled, err
}

// target is a vector while it is filled. Each worker has a heap of its own,
// and its number stands above the offset in a header.
type target struct {
	*vec.Vector
	memory   *memory.Account
	heaps    []pieces
	nullable sync.Once
}

const workerShift = 48

// pieces is a heap that grows without moving.
type pieces struct {
	all           [][]byte
	size, counted int
}

// maxPieceBytes is the most that a piece has, unless one text is longer.
const maxPieceBytes = 1 << 20

func (p *pieces) add(text []byte, account *memory.Account) error {
	if n := len(p.all); n == 0 || cap(p.all[n-1])-len(p.all[n-1]) < len(text) {
		room := max(len(text), min(p.size, maxPieceBytes))
		if err := account.Reserve(room); err != nil {
			return err
		}
		p.all, p.counted = append(p.all, make([]byte, 0, room)), p.counted+room
	}
	last := &p.all[len(p.all)-1]
	*last, p.size = append(*last, text...), p.size+len(text)
	return nil
}

func (t *target) joinHeaps(op *flow.Op) error {
	var all [][]byte
	var offsets []int
	starts, size, counted := make([]uint64, len(t.heaps)), 0, 0
	for i, heap := range t.heaps {
		starts[i], counted = uint64(size), counted+heap.counted
		for _, piece := range heap.all {
			all, offsets, size = append(all, piece), append(offsets, size), size+len(piece)
		}
	}
	if err := t.memory.Reserve(size); err != nil || size == 0 {
		return err
	}
	defer t.memory.Release(counted)
	t.Heap = make([]byte, size)
	if err := op.EachTask(len(all), func(i int) { copy(t.Heap[offsets[i]:], all[i]) }); err != nil {
		return err
	}
	return op.EachMorsel(len(t.Texts), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			if h := &t.Texts[i]; h.Len > vec.InlineBytes {
				h.Rest = starts[h.Rest>>workerShift] + h.Rest&(1<<workerShift-1)
			}
		}
	})
}

// Filler is one worker's way into a target.
type Filler struct {
	*target
	worker int
	flat   vec.Vector
	places []uint32
}

// PutAt copies v to the rows from one on.
func (f *Filler) PutAt(row int, v *vec.Vector) error {
	if v.Type.InBytes() && f.Dict == nil {
		f.places = vec.Sequence(f.places, row, row+v.Len())
		return f.put(f.places, v)
	}
	switch {
	case f.Dict != nil:
		copy(f.Codes[row:], v.Codes)
	case v.Type.IsFloat():
		copy(f.Floats[row:], v.Floats)
	default:
		copy(f.Ints[row:], v.Ints)
	}
	f.putNulls(v, func(i int) int { return row + i })
	return nil
}

// put copies each row of v to its place.
func (f *Filler) put(places []uint32, v *vec.Vector) error {
	f.putNulls(v, func(i int) int { return int(places[i]) })
	if v.Type.InBytes() && f.Dict == nil {
		return f.putTexts(places, v.Flat(&f.flat))
	}
	scatter(f.Codes, places, v.Codes)
	scatter(f.Ints, places, v.Ints)
	scatter(f.Floats, places, v.Floats)
	return nil
}

// scatter reads places ahead of its stores, which they would otherwise wait for.
func scatter[T any](dst []T, places []uint32, src []T) {
	i := 0
	for ; i+4 <= len(src); i += 4 {
		p, x := (*[4]uint32)(places[i:i+4]), (*[4]T)(src[i:i+4])
		a, b, c, d := p[0], p[1], p[2], p[3]
		dst[a], dst[b], dst[c], dst[d] = x[0], x[1], x[2], x[3]
	}
	for ; i < len(src); i++ {
		dst[places[i]] = src[i]
	}
}

func (f *Filler) putTexts(places []uint32, v *vec.Vector) error {
	heap := &f.heaps[f.worker]
	for i, h := range v.Texts {
		if v.IsNull(i) {
			continue
		}
		if h.Len > vec.InlineBytes {
			h.Rest = uint64(f.worker)<<workerShift | uint64(heap.size)
			if err := heap.add(v.Bytes(i), f.memory); err != nil {
				return err
			}
		}
		f.Texts[places[i]] = h
	}
	return nil
}

func (f *Filler) putNulls(v *vec.Vector, place func(i int) int) {
	if !v.MayHaveNulls() {
		return
	}
	n := v.Len()
	for i := v.Valid.Next(0, n, false); i < n; i = v.Valid.Next(i+1, n, false) {
		f.nullable.Do(func() { f.Valid = f.Valid.Filled(f.Len()) })
		row := place(i)
		atomic.AndUint64(&f.Valid[row>>6], ^(1 << (row & 63)))
	}
}

package join

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/vec"
)

// everyRow is the rows of a full batch, and noRows as many that are none. They are read-only.
var everyRow, noRows = vec.Sequence(nil, 0, vec.BatchRows), slices.Repeat([]uint32{none}, vec.BatchRows)

// allocate returns n zeros, counted against the memory limit and freed with the
// operator. Many are in huge pages, off the Go heap, so a T holds no pointers.
func allocate[T any](op *flow.Op, n int) ([]T, error) {
	var element T
	bytes := n * int(unsafe.Sizeof(element))
	if err := op.Memory.Reserve(bytes); err != nil {
		return nil, err
	}
	if n == 0 {
		return []T{}, nil
	}
	block, err := op.Zeros((bytes + 7) / 8)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&block.Words[0])), n), nil
}

// eachBatch works on n rows in parallel, a batch's worth at a time. Each worker
// calls start first.
func eachBatch(op *flow.Op, n int, start func(w *flow.Worker) func(lo, hi int) error) error {
	return op.Parallel(sched.Adjacent(vec.BatchCount(n), op.Threads()), func(w *flow.Worker) func(int) error {
		work := start(w)
		return func(batch int) error { return work(batch*vec.BatchRows, min((batch+1)*vec.BatchRows, n)) }
	})
}

// extremes returns the least and greatest of the valid values, or zeros if
// there are none. An empty mask means that all are valid.
func extremes(values []int64, valid vec.Mask) (lo, hi int64) {
	if len(valid) == 0 {
		valid = nil
	}
	if lo, hi = asm.MinMaxInts(values, valid); lo > hi {
		return 0, 0
	}
	return lo, hi
}

// marks is a bit for each build row, which any goroutine may set.
type marks []uint64

func (m marks) has(row uint32) bool { return atomic.LoadUint64(&m[row>>6])>>(row&63)&1 != 0 }

func (m marks) add(rows []uint32) {
	for _, row := range rows {
		if !m.has(row) {
			atomic.OrUint64(&m[row>>6], 1<<(row&63))
		}
	}
}

// read returns the marks of the rows that [eachBatch] names, in dst's memory.
func (m marks) read(dst vec.Mask, lo, hi int) vec.Mask {
	dst = vec.Sized(dst, vec.MaskWords(hi-lo))
	for i := range dst {
		dst[i] = atomic.LoadUint64(&m[lo>>6+i])
	}
	return dst
}

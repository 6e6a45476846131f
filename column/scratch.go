package column

import (
	"math/bits"
	"strings"
	"sync"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Scratch is one goroutine's working memory. The zero Scratch is ready, and
// allocates only what the blocks that it meets require.
type Scratch struct {
	// Kernels collects the kernels that ran.
	Kernels Kernels

	ints   []int64  // a block's rows
	listed []int64  // the lanes of a sparse block, or of runs
	codes  []uint32 // lanes to look up, or the numbers of rows
	lanes  []uint64 // those that were packed
	marked []uint32 // the set bits of a mask
	places []uint32 // the lanes or entries that chosen rows have
	text   vec.Vector

	picks     Picks      // the few rows of a block that are tested
	picked    vec.Vector // the values of picks that are tested
	marks     vec.Mask   // the rows of several lists
	parts     []part
	addresses []uintptr

	patched      []int64 // the rows of a patched block
	patchedValid vec.Mask
	encoder      encoder // of its payload
}

// scratches serves work whose caller has none to give.
var scratches = sync.Pool{New: func() any { return new(Scratch) }}

// Forget keeps s's memory, and lets go of all that it has learnt or borrowed from columns.
func (s *Scratch) Forget() {
	s.Kernels = 0
	s.text.Reset(vec.Varchar)
	s.picked.Reset(vec.Varchar)
}

func (s *Scratch) rowInts(n int) []int64 {
	s.ints = vec.Sized(s.ints, n)
	return s.ints
}

// Kernels is a set of kernels, for EXPLAIN ANALYZE. Join two with |.
type Kernels uint64

// A kernel is an operation on a form of stored data.
type (
	operation uint8
	form      uint8
)

const (
	opRange operation = iota
	opIn
	opLookup
	opProbe
	opSum
	opMinMax
	opWiden
)

const (
	formBit form = iota
	formU8
	formU16
	formU32
	formU64
	formF32
	formF64
	formText
)

var (
	operationNames = [...]string{"range", "in", "lookup", "probe", "sum", "minmax", "widen"}
	formNames      = [...]string{"bit", "u8", "u16", "u32", "u64", "f32", "f64", "text"}
)

func (p packing) form() form {
	if p.width == 1 {
		return formBit
	}
	return form(max(bits.Len8(p.width)-3, 1))
}

func (k *Kernels) add(op operation, f form) { *k |= 1 << (int(op)*len(formNames) + int(f)) }

// String names the kernels, as in "avx2 range.u8, sum.u16", or is empty.
func (k Kernels) String() string {
	if k == 0 {
		return ""
	}
	var names []string
	for _, i := range asm.Rows(nil, []uint64{uint64(k)}) {
		names = append(names, operationNames[int(i)/len(formNames)]+"."+formNames[int(i)%len(formNames)])
	}
	return asm.Level() + " " + strings.Join(names, ", ")
}

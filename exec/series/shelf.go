package series

import (
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/vec"
)

// roomyLimit is the memory limit from which operators borrow their buffers. Under
// it, those that an earlier statement grew could take much of a later one's share.
const roomyLimit = 256 << 20

// shelf passes one kind of operator's buffers from a statement to the next.
type shelf struct{ flow.Shelf[buffers] }

type buffers struct {
	vectors flow.Spares
	lists   [8][]uint32
}

// lend gives memory to lists of rows and to the first few vectors. All
// are empty, and never become views of others.
func (s *shelf) lend(op *flow.Op, vectors []*vec.Vector, lists ...*[]uint32) {
	if op.Memory.Limit() < roomyLimit {
		return
	}
	s.Lend(op.Query, func(b *buffers) {
		b.vectors.Trade(vectors)
		for i, list := range lists {
			*list, b.lists[i] = b.lists[i], (*list)[:0]
		}
	})
}

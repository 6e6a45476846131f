package parquet

import (
	"math/bits"
	"sync"
)

// slack is the capacity that follows a buffer's bytes. It lets zstd copy in blocks to
// the very end, and [runs] unpack whole vectors. It also keeps an empty page from being
// nil, at which LZ4's assembly would write.
const slack = 256

// idleBuffers holds at i those of at least 2^i bytes. Fresh memory would cost a query
// of a few pages more than decoding them.
var idleBuffers [bits.UintSize]sync.Pool

// buffer is memory for a page.
type buffer []byte

// resize makes b n unspecified bytes.
func (b *buffer) resize(n int) {
	if cap(*b) < n+slack {
		b.release()
		class := bits.Len(uint(n + slack - 1))
		if idle, ok := idleBuffers[class].Get().(*buffer); ok {
			*b = *idle
		} else {
			*b = make(buffer, 0, 1<<class)
		}
	}
	*b = (*b)[:n]
}

func (b *buffer) release() {
	if cap(*b) > 0 {
		idleBuffers[bits.Len(uint(cap(*b)))-1].Put(new(*b))
	}
	*b = nil
}

//go:build !linux

package memory

// slab is slabBytes of the Go heap: only Linux offers huge pages for the asking.
type slab struct {
	words []uint64
}

func newSlab() (slab, error) { return slab{make([]uint64, slabBytes/8)}, nil }

func (slab) release() {}

func newLargeBlock(n int) (*Block, error) { return &Block{Words: make([]uint64, n)}, nil }

func unmap([]byte) {}

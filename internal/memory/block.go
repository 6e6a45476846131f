package memory

// Block is one long run of zeroed words. A large one is outside the Go heap, on
// the same terms as an arena's memory. Its owner counts it, and must free it.
type Block struct {
	Words   []uint64
	mapping []byte // nil if the words are on the Go heap
}

// NewBlock returns a block of n words.
func NewBlock(n int) (*Block, error) {
	if 8*n < 2*slabBytes {
		return &Block{Words: make([]uint64, n)}, nil
	}
	return newLargeBlock(n)
}

// Free gives the memory back. Freeing it again does nothing.
func (b *Block) Free() {
	if b.mapping != nil {
		go unmap(b.mapping) // which is slow: neither an answer nor a cancellation should wait
	}
	*b = Block{}
}

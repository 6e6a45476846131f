//go:build !linux

package memory

func newLargeBlock(n int) (*Block, error) { return &Block{Words: make([]uint64, n)}, nil }

// Free gives the memory back. Freeing it again does nothing.
func (b *Block) Free() { *b = Block{} }

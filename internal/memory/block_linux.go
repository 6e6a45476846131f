package memory

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

func newLargeBlock(n int) (*Block, error) {
	mapping, err := unix.Mmap(-1, 0, 8*n, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("allocate query memory: %w", err)
	}
	_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // only a hint
	return &Block{unsafe.Slice((*uint64)(unsafe.Pointer(&mapping[0])), n), mapping}, nil
}

// Free gives the memory back. Freeing it again does nothing.
func (b *Block) Free() {
	if b.mapping != nil {
		_ = unix.Munmap(b.mapping) // fails only for a range that is not mapped
	}
	*b = Block{}
}

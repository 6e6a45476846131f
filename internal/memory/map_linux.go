package memory

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// mapZeros returns anonymous memory, in huge pages where it covers them.
func mapZeros(bytes int) ([]byte, error) {
	mapping, err := unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("allocate query memory: %w", err)
	}
	_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // only a hint
	return mapping, nil
}

func unmap(mapping []byte) {
	_ = unix.Munmap(mapping) // fails only for a range that is not mapped
}

// slab is slabBytes of anonymous memory, aligned so that it can be a huge page.
type slab struct {
	words   []uint64
	mapping []byte
}

func newSlab() (slab, error) {
	// Twice the size always holds an aligned slab; the rest is never touched.
	mapping, err := mapZeros(2 * slabBytes)
	if err != nil {
		return slab{}, err
	}
	skip := -uintptr(unsafe.Pointer(&mapping[0])) % slabBytes
	return slab{unsafe.Slice((*uint64)(unsafe.Pointer(&mapping[skip])), slabBytes/8), mapping}, nil
}

func (s slab) release() { unmap(s.mapping) }

func newLargeBlock(n int) (*Block, error) {
	mapping, err := mapZeros(8 * n)
	if err != nil {
		return nil, err
	}
	return &Block{Words: unsafe.Slice((*uint64)(unsafe.Pointer(&mapping[0])), n), mapping: mapping}, nil
}

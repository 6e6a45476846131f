package memory

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// slab is slabBytes of anonymous memory, aligned so that it can be a huge page.
type slab struct {
	words   []uint64
	mapping []byte
}

func newSlab() (slab, error) {
	// Twice the size always holds an aligned slab; the rest is never touched.
	mapping, err := unix.Mmap(-1, 0, 2*slabBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return slab{}, fmt.Errorf("allocate query memory: %w", err)
	}
	_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // only a hint
	skip := -uintptr(unsafe.Pointer(&mapping[0])) % slabBytes
	return slab{unsafe.Slice((*uint64)(unsafe.Pointer(&mapping[skip])), slabBytes/8), mapping}, nil
}

func (s slab) release() {
	_ = unix.Munmap(s.mapping) // fails only for a range that is not mapped
}

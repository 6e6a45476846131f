package join

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages asks for huge pages under memory that is read at random, where
// small ones would miss the TLB on every access.
func adviseHugePages(start unsafe.Pointer, bytes int) {
	skip := int(-uintptr(start) % uintptr(os.Getpagesize()))
	whole := (bytes - skip) / os.Getpagesize() * os.Getpagesize()
	_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Add(start, skip)), whole), unix.MADV_HUGEPAGE) // only a hint
}

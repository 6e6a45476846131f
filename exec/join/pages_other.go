//go:build !linux

package join

import "unsafe"

// adviseHugePages does nothing: only Linux offers them for the asking.
func adviseHugePages(unsafe.Pointer, int) {}

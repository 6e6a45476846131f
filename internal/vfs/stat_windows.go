package vfs

import (
	"os"
	"syscall"
)

// Stamp returns a number that a directory keeps when it is renamed, and that a copy
// of it all but surely lacks. It is zero if the directory cannot be seen.
func Stamp(dir string) uint64 {
	if info, err := os.Stat(dir); err == nil {
		return uint64(info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds())
	}
	return 0
}

// FileStamp is [Stamp] for a file.
func FileStamp(path string) uint64 { return Stamp(path) }

// DiskBytes returns the room that a file takes, which here its holes do too.
func DiskBytes(info os.FileInfo) int64 { return info.Size() }

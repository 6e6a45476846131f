//go:build unix

package vfs

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Stamp returns a number that a directory keeps when it is renamed, and that a copy
// of it all but surely lacks. It is zero if the directory cannot be seen.
func Stamp(dir string) uint64 {
	if info, err := os.Stat(dir); err == nil {
		return info.Sys().(*syscall.Stat_t).Ino
	}
	return 0
}

// FileStamp returns a number that a file keeps until it or its attributes change. A copy
// lacks it even if it reuses the inode. It is zero if the file cannot be seen.
func FileStamp(path string) uint64 {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return 0
	}
	return stat.Ino<<32 ^ uint64(stat.Ctim.Nano())
}

// DiskBytes returns the room that a file takes, which its holes do not.
func DiskBytes(info os.FileInfo) int64 { return 512 * info.Sys().(*syscall.Stat_t).Blocks }

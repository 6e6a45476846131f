package race

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const coldTitle = "Cold: a new process, the database dropped from the page cache"

// evict drops a directory's files from the page cache. Unlike drop_caches, it
// needs no privileges and leaves other programs' files alone.
func evict(dir string) error {
	return eachFile(dir, func(path string, _ int64) error {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		// Only clean pages are dropped.
		return errors.Join(f.Sync(), unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED), f.Close())
	})
}

package guard_test

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/tsdb/tsdb/internal/guard"
)

func TestAFaultInAMappingIsAnError(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "empty"))
	require.NoError(t, err)
	defer f.Close()
	pastEnd, err := unix.Mmap(int(f.Fd()), 0, os.Getpagesize(), unix.PROT_READ, unix.MAP_SHARED)
	require.NoError(t, err)

	err = guard.Run(func() error {
		t.Log(pastEnd[0] + 1)
		return nil
	})
	require.ErrorIs(t, err, guard.ErrFault)
	require.False(t, debug.SetPanicOnFault(false), "the goroutine's setting is restored")
	require.NoError(t, unix.Munmap(pastEnd))
}

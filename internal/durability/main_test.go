//go:build unix

package durability

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

var (
	full = flag.Bool("full", false, "run at full size")
	seed = flag.Uint64("seed", 1, "the seed of the random choices")
	role = flag.String("role", "", "play this role in the directory given, instead of testing")

	ctx   = context.Background()
	start = time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
)

// roles are what a child process can do with a database's directory.
var roles = map[string]func(dir string) error{
	"write":      writeUntilKilled,
	"fill":       fillAndDie,
	"partitions": manyPartitions,
	"tables":     manyTables,
}

func TestMain(m *testing.M) {
	if flag.Parse(); *role == "" {
		os.Exit(m.Run())
	}
	if err := roles[*role](flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func child(t *testing.T, role, dir string) *exec.Cmd {
	return exec.CommandContext(t.Context(), os.Args[0], "-role", role, fmt.Sprint("-full=", *full), dir)
}

func runChild(t *testing.T, role, dir string) string {
	output, err := child(t, role, dir).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func size(quick, whole int) int {
	if *full {
		return whole
	}
	return quick
}

func newRandom(t *testing.T) *rand.Rand {
	t.Log("seed", *seed)
	return rand.New(rand.NewPCG(*seed, 0))
}

func open(t *testing.T, dir string, options ...tsdb.Option) *tsdb.DB {
	db, err := tsdb.Open(dir, options...)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func collect[T any](db *tsdb.DB, query string, args ...any) (rows []T, err error) {
	for row, err := range tsdb.Select[T](ctx, db, query, args...) {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// files holds a directory's contents by relative path.
type files map[string][]byte

func readFiles(t *testing.T, dir string) files {
	found := files{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	return found
}

// restore makes dir hold these files and no others.
func (f files) restore(t *testing.T, dir string) {
	require.NoError(t, os.RemoveAll(dir))
	for name, data := range f {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, data, 0o600))
	}
}

//go:build unix

package durability

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

// defaultMappings is Linux's default vm.max_map_count, which many systems raise.
const defaultMappings = 65_530

const tradeColumns = "(ts TIMESTAMP, symbol SYMBOL, price DOUBLE, size LONG) TIMESTAMP(ts)"

type trade struct {
	TS     time.Time
	Symbol string
	Price  float64
	Size   int
}

// trades returns those of sizes first to last, a step apart.
func trades(first, last int, step time.Duration) (rows []trade) {
	for i := first; i <= last; i++ {
		rows = append(rows, trade{start.Add(time.Duration(i) * step), fmt.Sprint("SYM-", i%50), 100 + float64(i%977)/100, i})
	}
	return rows
}

// checkTrades expects a table to hold those of sizes 1 to n.
func checkTrades(db *tsdb.DB, table string, n int) error {
	var count, sum int
	err := db.QueryRow(ctx, "SELECT count(*), sum(size % 1000000) FROM "+table+" WHERE price >= 100 AND symbol LIKE 'SYM%'").Scan(&count, &sum)
	if err == nil && (count != n || sum != n*(n+1)/2) {
		err = fmt.Errorf("%s has %d rows that sum to %d, instead of %d", table, count, sum, n)
	}
	return err
}

// diskUsage counts the blocks that files take, which is more than their sizes.
func diskUsage(t *testing.T, dir string) (bytes int64) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var stat syscall.Stat_t
		if err == nil && !entry.IsDir() && syscall.Stat(path, &stat) == nil {
			bytes += max(stat.Blocks*512, stat.Size)
		}
		return err
	}))
	return bytes
}

func TestSmallCommitsTakeLittleRoom(t *testing.T) {
	t.Parallel()
	const bytesPerCommit = 100
	dir, commits := t.TempDir(), size(1000, 10_000)
	db := open(t, dir)
	_, err := db.Exec(ctx, "CREATE TABLE t "+tradeColumns+" PARTITION BY DAY")
	require.NoError(t, err)
	for i := 1; i <= commits; i++ {
		require.NoError(t, tsdb.Insert(ctx, db, "t", trades(i, i, time.Second)))
	}
	whileOpen := diskUsage(t, dir)
	require.NoError(t, db.Close())
	closed := diskUsage(t, dir)
	t.Logf("%d commits take %d bytes while open, and %d once closed", commits, whileOpen, closed)
	require.Less(t, max(whileOpen, closed), int64(commits*bytesPerCommit))
	require.NoError(t, checkTrades(open(t, dir), "t", commits))
}

func TestManyPartitions(t *testing.T) {
	t.Parallel()
	t.Log(runChild(t, "partitions", t.TempDir()))
}

func TestManyTables(t *testing.T) {
	t.Parallel()
	t.Log(runChild(t, "tables", t.TempDir()))
}

// manyPartitions fills one table at once, and another by commits that are logged.
func manyPartitions(dir string) error {
	const perCommit = 100
	n := size(1500, 70_000)
	return withinLimits(dir, func(db *tsdb.DB) error {
		_, err := db.Exec(ctx, "CREATE TABLE loaded "+tradeColumns+" PARTITION BY HOUR; CREATE TABLE logged "+tradeColumns+" PARTITION BY HOUR")
		for i := 0; i < n && err == nil; i += perCommit {
			err = tsdb.Insert(ctx, db, "logged", trades(i+1, i+perCommit, time.Hour))
		}
		return errors.Join(err, tsdb.Insert(ctx, db, "loaded", trades(1, n, time.Hour)))
	}, func(db *tsdb.DB) error {
		return errors.Join(checkTrades(db, "loaded", n), checkTrades(db, "logged", n))
	})
}

func manyTables(dir string) error {
	each := func(do func(table string, rows int) error) (err error) {
		for i := 0; i < size(150, 5000) && err == nil; i++ {
			err = do(fmt.Sprint("t", i), 1+i%20)
		}
		return err
	}
	return withinLimits(dir, func(db *tsdb.DB) error {
		return each(func(table string, rows int) error {
			_, err := db.Exec(ctx, "CREATE TABLE "+table+" "+tradeColumns+" PARTITION BY DAY")
			return errors.Join(err, tsdb.Insert(ctx, db, table, trades(1, rows, 3*time.Hour)))
		})
	}, func(db *tsdb.DB) error {
		return each(func(table string, rows int) error { return checkTrades(db, table, rows) })
	})
}

// withinLimits loads a database, reopens it, and has it answer both times.
func withinLimits(dir string, load, answer func(*tsdb.DB) error) error {
	limit := syscall.Rlimit{Cur: 64, Max: 64}
	if *full {
		limit = syscall.Rlimit{Cur: 1024, Max: 1024}
	}
	var db *tsdb.DB
	reopen := func() (err error) { db, err = tsdb.Open(dir); return err }
	stages := []struct {
		name string
		run  func() error
	}{
		{"limit", func() error { return syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) }},
		{"open", reopen},
		{"load", func() error { return load(db) }},
		{"answer", func() error { return answer(db) }},
		{"close", func() error { return db.Close() }},
		{"reopen", reopen},
		{"answer", func() error { return answer(db) }},
		{"check", func() error { return db.Check(ctx) }},
		{"close", func() error { return db.Close() }},
	}
	for _, stage := range stages {
		began := time.Now()
		if err := stage.run(); err != nil {
			return fmt.Errorf("%s: %w", stage.name, err)
		}
		maps, _ := os.ReadFile("/proc/self/maps") // only Linux has it, and the limit
		mappings := bytes.Count(maps, []byte("\n"))
		if mappings > defaultMappings/2 {
			return fmt.Errorf("%s: %d mappings leave the host too few", stage.name, mappings)
		}
		fmt.Printf("%s: %v, %d mappings\n", stage.name, time.Since(began).Round(time.Millisecond), mappings)
	}
	return nil
}

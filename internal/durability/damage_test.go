//go:build unix

package durability

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

const (
	days = 4
	// lastValue marks the row of the last commit.
	lastValue = -1
)

type reading struct {
	TS     time.Time
	Sensor string
	Value  *int64
	Level  float64
	Note   string
}

func readingsOf(day, n, version int) []reading {
	rows := make([]reading, n)
	for i := range rows {
		x := int64(i*i*version) % 100_003
		rows[i] = reading{start.AddDate(0, 0, day).Add(time.Duration(i) * time.Second), fmt.Sprint("sensor-", i%9), &x, float64(x) / 8, fmt.Sprint("a note on reading ", x)}
		if i%11 == 0 {
			rows[i].Value = nil
		}
	}
	return rows
}

// fillAndDie leaves each day in a file of its own, dead rows in the manifest,
// and upserts into the last day in the log.
func fillAndDie(dir string) error {
	db, err := tsdb.Open(dir)
	if err != nil {
		return err
	}
	run := func(query string) error { _, err := db.Exec(ctx, query); return err }
	err = run(`CREATE TABLE readings (ts TIMESTAMP, sensor SYMBOL, value LONG, level DOUBLE, note VARCHAR)
		TIMESTAMP(ts) PARTITION BY DAY DEDUP UPSERT KEYS(ts, sensor)`)
	for day := range days {
		err = errors.Join(err, tsdb.Insert(ctx, db, "readings", readingsOf(day, 4500, 1)), run("VACUUM TABLE readings"))
	}
	err = errors.Join(err, run("DELETE FROM readings WHERE value % 100 = 1"))
	for version := 2; version < 8; version++ {
		err = errors.Join(err, tsdb.Insert(ctx, db, "readings", readingsOf(days-1, 40/version, version)))
	}
	return errors.Join(err, run(fmt.Sprintf("INSERT INTO readings VALUES ('2024-03-04T23:00:00', 'last', %d, 0, '')", lastValue)))
}

// readDay returns a day's rows.
func readDay(db *tsdb.DB, day int) ([]reading, error) {
	return collect[reading](db, "SELECT * FROM readings WHERE ts >= $1 AND ts < $2", start.AddDate(0, 0, day), start.AddDate(0, 0, day+1))
}

func sameReadings(a, b []reading) bool {
	return slices.EqualFunc(a, b, func(a, b reading) bool {
		if a.Value != nil && b.Value != nil && *a.Value == *b.Value {
			a.Value = b.Value
		}
		return a == b
	})
}

// specimen is a sound database to damage copies of.
type specimen struct {
	files   files
	unclean bool
	want    [days][]reading
}

// specimens returns a database as its process left it in dying, and once closed.
func specimens(t *testing.T) (unclean, closed *specimen) {
	dir := t.TempDir()
	runChild(t, "fill", dir)
	unclean = &specimen{files: readFiles(t, dir), unclean: true}
	db := open(t, dir)
	for day := range days {
		rows, err := readDay(db, day)
		require.NoError(t, err)
		require.Greater(t, len(rows), 4000)
		unclean.want[day] = rows
	}
	require.EqualValues(t, lastValue, *unclean.want[days-1][len(unclean.want[days-1])-1].Value)
	require.NoError(t, db.Close())
	return unclean, &specimen{files: readFiles(t, dir), want: unclean.want}
}

func forEachSpecimen(t *testing.T, test func(*testing.T, *specimen)) {
	unclean, closed := specimens(t)
	t.Run("unclean", func(t *testing.T) { t.Parallel(); test(t, unclean) })
	t.Run("closed", func(t *testing.T) { t.Parallel(); test(t, closed) })
}

// names returns those of the files that have something to damage.
func (s *specimen) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.files)), func(name string) bool { return len(s.files[name]) == 0 })
}

func (s *specimen) with(name string, data []byte) files {
	changed := maps.Clone(s.files)
	changed[name] = data
	return changed
}

// lastDataFile returns the file of the day that the log has upserts for.
func (s *specimen) lastDataFile() string {
	return slices.Max(slices.DeleteFunc(s.names(), func(name string) bool { return !isData(name) }))
}

func isData(name string) bool { return strings.HasSuffix(name, ".col") }

// damage flips or cuts, often near the ends, where headers and footers are.
func damage(random *rand.Rand, data []byte) (_ []byte, how string) {
	edge := random.IntN(min(len(data), 200))
	at := []int{edge, len(data) - 1 - edge, random.IntN(len(data)), random.IntN(len(data))}[random.IntN(4)]
	if random.IntN(4) == 0 {
		return data[:at], fmt.Sprint("cut at ", at)
	}
	bits := []byte{1 << random.IntN(8), byte(1 + random.IntN(255))}[random.IntN(2)]
	data = slices.Clone(data)
	data[at] ^= bits
	return data, fmt.Sprintf("byte %d ^ %#x", at, bits)
}

func TestDamage(t *testing.T) {
	t.Parallel()
	forEachSpecimen(t, func(t *testing.T, s *specimen) {
		dir, random, names, results := filepath.Join(t.TempDir(), "db"), newRandom(t), s.names(), map[string]int{}
		for i := range size(24, 1000) {
			name := names[i%len(names)]
			data, how := damage(random, s.files[name])
			s.with(name, data).restore(t, dir)
			result, err := s.judge(dir, name, []tsdb.Option{nil, nil, tsdb.ReadOnly()}[random.IntN(3)])
			require.NoError(t, err, "%s: %s", name, how)
			results[result]++
		}
		t.Log(len(names), "files:", results)
	})
}

// judge reads all of a database in which one file is damaged, and says what
// came of it. An error is something that must never come of it.
func (s *specimen) judge(dir, name string, option tsdb.Option) (result string, _ error) {
	blames := func(err error) bool {
		return errors.Is(err, tsdb.ErrCorrupt) && strings.Contains(err.Error(), filepath.Join(dir, name))
	}
	db, err := tsdb.Open(dir, option)
	if blames(err) && !isData(name) {
		return "refused to open", nil
	}
	if err != nil {
		return "", fmt.Errorf("opening: %w", err)
	}
	defer db.Close()
	result = "right answer"
	for day, want := range s.want {
		switch rows, err := readDay(db, day); {
		case blames(err) && result == "right answer":
			result = "one partition unreadable"
		case err != nil:
			return "", fmt.Errorf("day %d: %w", day, err)
		case sameReadings(want, rows):
		case s.unclean && strings.HasSuffix(name, ".log") && day == days-1 && sameReadings(want[:len(want)-1], rows):
			return "taken for a torn write", nil
		default:
			return "", fmt.Errorf("day %d has wrong rows", day)
		}
	}
	if err := db.Check(ctx); !blames(err) && (err != nil || result != "right answer") {
		return "", errors.Join(errors.New("Check does not name the file"), err)
	}
	return result, nil
}

func TestMissingFile(t *testing.T) {
	t.Parallel()
	forEachSpecimen(t, func(t *testing.T, s *specimen) {
		dir := filepath.Join(t.TempDir(), "db")
		for _, name := range s.names() {
			s.files.restore(t, dir)
			require.NoError(t, os.Remove(filepath.Join(dir, name)))
			result, err := s.judge(dir, name, nil)
			require.NoError(t, err, name)
			require.NotEqual(t, "taken for a torn write", result, name)
		}
	})
}

func TestUpsertsWaitForAMissingFile(t *testing.T) {
	t.Parallel()
	s, _ := specimens(t)
	dir, name := filepath.Join(t.TempDir(), "db"), s.lastDataFile()
	reopen := func(use func(*tsdb.DB)) {
		db := open(t, dir)
		use(db)
		require.NoError(t, db.Close())
	}
	lose := func() {
		s.files.restore(t, dir)
		require.NoError(t, os.Remove(filepath.Join(dir, name)))
	}
	count := func(db *tsdb.DB) error {
		return db.QueryRow(ctx, "SELECT count(*) FROM readings").Scan(new(int))
	}
	lose()
	for range 2 { // the second time, the log has gone
		reopen(func(db *tsdb.DB) {
			err := count(db) // which reads no file, and would count both versions
			require.ErrorIs(t, err, tsdb.ErrCorrupt)
			require.ErrorContains(t, err, name)
		})
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), s.files[name], 0o600))
	reopen(func(db *tsdb.DB) {
		rows, err := readDay(db, days-1)
		require.NoError(t, err)
		require.True(t, sameReadings(s.want[days-1], rows))
	})

	lose()
	reopen(func(db *tsdb.DB) {
		_, err := db.Exec(ctx, "ALTER TABLE readings DROP PARTITION LIST '2024-03-04'")
		require.NoError(t, err)
		_, err = db.Exec(ctx, "INSERT INTO readings (ts) VALUES ('2024-03-04')")
		require.NoError(t, err)
		require.NoError(t, count(db))
	})
}

func TestCutWhileMapped(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db := open(t, dir, tsdb.WithThreads(1))
	_, err := db.Exec(ctx, "CREATE TABLE t AS SELECT x * x % 1000003 AS v FROM long_sequence(1000000); VACUUM TABLE t")
	require.NoError(t, err)
	paths, err := filepath.Glob(filepath.Join(dir, "data", "*.col"))
	require.NoError(t, err)
	require.Len(t, paths, 1)
	const query = "SELECT v FROM t WHERE v % 1000 = 1"
	_, err = collect[int](db, query) // so that no checksum is looked at again
	require.NoError(t, err)

	for _, err = range tsdb.Select[int](ctx, db, query) {
		require.NoError(t, os.Truncate(paths[0], 16*int64(os.Getpagesize())))
	}
	require.ErrorIs(t, err, tsdb.ErrCorrupt)
	require.ErrorContains(t, err, paths[0])
	_, err = collect[int](db, query)
	require.ErrorIs(t, err, tsdb.ErrCorrupt)
	require.ErrorContains(t, err, paths[0])
}

// fromNewerRelease raises the version in the header that package wal describes.
func fromNewerRelease(data []byte) []byte {
	const versionAt, sumAt = 8, 36
	data = slices.Clone(data)
	data[versionAt]++
	binary.LittleEndian.PutUint64(data[sumAt:], xxhash.Sum64(data[:sumAt]))
	return data
}

func TestNewerFormat(t *testing.T) {
	t.Parallel()
	forEachSpecimen(t, func(t *testing.T, s *specimen) {
		dir := filepath.Join(t.TempDir(), "db")
		for _, name := range slices.DeleteFunc(s.names(), isData) {
			newer := s.with(name, fromNewerRelease(s.files[name]))
			newer.restore(t, dir)
			for _, option := range []tsdb.Option{nil, tsdb.ReadOnly()} {
				_, err := tsdb.Open(dir, option)
				require.ErrorIs(t, err, tsdb.ErrVersion, name)
				require.ErrorContains(t, err, name)
				require.True(t, maps.EqualFunc(newer, readFiles(t, dir), slices.Equal), "files changed after %s", name)
			}
		}
	})
}

package table

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

const (
	hour = int64(3600e6)
	day  = 24 * hour
	// tight is a memory limit at which a few thousand rows spill.
	tight = 2 << 20
	ample = 1 << 30
)

var errInjected = errors.New("injected fault")

// memDir is where the databases in memory live.
var memDir, _ = filepath.Abs("/db")

// row is a row of the tests' tables. A price of -1 and the text "null" are NULL.
type row struct {
	time, id int64
	price    float64
	text     string
}

func schema(name string, period partition.Period) Schema {
	return Schema{Name: name, PartitionBy: period, Columns: []Column{
		{Name: "ts", Type: vec.Timestamp},
		{Name: "id", Type: vec.Long, NotNull: true},
		{Name: "price", Type: vec.Double},
		{Name: "text", Type: vec.Varchar},
	}}
}

func batchOf(position int, rows ...row) *vec.Batch {
	b := vec.NewBatch(vec.Timestamp, vec.Long, vec.Double, vec.Varchar)
	b.Rows, b.Pos = len(rows), int64(position)
	for _, r := range rows {
		b.Cols[0].AppendInt(r.time)
		b.Cols[1].AppendInt(r.id)
		b.Cols[2].AppendValue(vec.Value{Valid: r.price != -1, Float: r.price})
		b.Cols[3].AppendValue(vec.Value{Valid: r.text != "null", Text: r.text})
	}
	return b
}

func open(t testing.TB, dir string, o Options) *Store {
	s, err := Open(dir, o)
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func snapshot(t testing.TB, s *Store) *Snapshot {
	snap, err := s.Snapshot()
	require.NoError(t, err)
	t.Cleanup(snap.Release)
	return snap
}

// current returns the latest version of a table, or nil.
func current(s *Store, name string) *Table {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, _ := s.catalog.table(name)
	return t
}

func account(limit int64) *memory.Account { return memory.NewPool(limit).NewAccount() }

// direct are limits under which every insert is written to files.
var direct = Limits{BulkBytes: 1}

// manual opens a database in memory that has no background work, and a table t.
func manual(t testing.TB, o Options, change ...func(*Schema)) (*Store, *memfs.FS) {
	fsys := memfs.New()
	o.FS, o.Manual = fsys, true
	s, table := open(t, memDir, o), schema("t", partition.Day)
	for _, c := range change {
		c(&table)
	}
	require.NoError(t, s.Create(table))
	return s, fsys
}

func dedup(s *Schema) { s.DedupKeys = []int{0, 1} }

// crash opens what losing power would leave.
func crash(t testing.TB, fsys *memfs.FS) *Store {
	return open(t, memDir, Options{FS: fsys.Crash(rand.New(rand.NewPCG(1, 1)), 0), Manual: true})
}

func begin(t testing.TB, s *Store) *Tx {
	tx, err := s.Begin(s.memory)
	require.NoError(t, err)
	t.Cleanup(tx.Rollback)
	return tx
}

// startLoad begins a transaction and a load, and creates its table if need be.
func startLoad(s *Store, table Schema, mem *memory.Account) (*Load, error) {
	tx, err := s.Begin(mem)
	if err != nil {
		return nil, err
	}
	if _, exists := tx.Table(table.Name); !exists {
		if err := tx.Create(table); err != nil {
			return nil, err
		}
	}
	into, _ := tx.Table(table.Name)
	return tx.NewLoad(into, LoadOptions{})
}

func commitLoad(ctx context.Context, l *Load) (int64, error) {
	defer l.tx.Rollback()
	rows, err := l.Finish(ctx)
	if err != nil {
		return 0, err
	}
	return rows, l.tx.Commit(ctx)
}

func insert(s *Store, name string, rows ...row) error {
	tx, err := s.Begin(s.memory)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	into, _ := tx.Table(name)
	if err := tx.Insert(into, batchOf(0, rows...)); err != nil {
		return err
	}
	return tx.Commit(context.Background())
}

// failOn makes an operation fail on the files whose names hold some text.
func failOn(fsys *memfs.FS, failing, name string) {
	fsys.SetFault(func(op, path string) error {
		if op == failing && strings.Contains(path, name) {
			return errInjected
		}
		return nil
	})
}

// callsOf returns the calls of the file system that f makes.
func callsOf(fsys *memfs.FS, f func()) (calls []string) {
	fsys.SetFault(func(op, path string) error {
		calls = append(calls, op+" "+path)
		return nil
	})
	defer fsys.SetFault(nil)
	f()
	return calls
}

// byTime returns rows in time order, with ties as they were.
func byTime(rows []row) []row {
	return slices.SortedStableFunc(slices.Values(rows), func(a, b row) int { return cmp.Compare(a.time, b.time) })
}

func segmentsOf(t *Table) (segments []*partition.Segment) {
	for _, p := range t.Partitions(math.MinInt64, math.MaxInt64) {
		segments = append(segments, p.Segments...)
	}
	return segments
}

// visit passes a table's live rows as stored: by partition, segment and position.
func visit(snap *Snapshot, name string, each func(seg *partition.Segment, at uint32, r row)) error {
	t, ok := snap.Table(name)
	if !ok {
		return ErrNotFound
	}
	b, scratch := batchOf(0), &column.Scratch{}
	for _, seg := range segmentsOf(t) {
		for block := 0; block*vec.BatchRows < seg.Rows; block++ {
			for i, c := range t.Columns[:len(b.Cols)] {
				r, err := snap.Column(seg, c)
				if err == nil {
					err = r.Read(b.Cols[i], block, nil, scratch)
				}
				if err != nil {
					return err
				}
			}
			for i, r := range appendRows(nil, b) {
				if at := block*vec.BatchRows + i; !seg.Dead.Has(at) {
					each(seg, uint32(at), r)
				}
			}
		}
	}
	return nil
}

func scan(snap *Snapshot, name string) (rows []row, err error) {
	err = visit(snap, name, func(_ *partition.Segment, _ uint32, r row) { rows = append(rows, r) })
	return rows, err
}

func appendRows(rows []row, b *vec.Batch) []row {
	for i, time := range b.Cols[0].Ints {
		r := row{time, b.Cols[1].Ints[i], -1, "null"}
		if price := b.Cols[2].Value(i); price.Valid {
			r.price = price.Float
		}
		if text := b.Cols[3].Value(i); text.Valid {
			r.text = text.Text
		}
		rows = append(rows, r)
	}
	return rows
}

func stored(t testing.TB, s *Store, name string) []row {
	snap := snapshot(t, s)
	defer snap.Release()
	rows, err := scan(snap, name)
	require.NoError(t, err)
	return rows
}

// requireRows is require.Equal, but quick and brief on many rows.
func requireRows(t testing.TB, want, got []row) {
	t.Helper()
	require.Equal(t, len(want), len(got))
	for i := range want {
		if want[i] != got[i] {
			require.Equal(t, want[i], got[i], "row %d", i)
		}
	}
}

func dataNames(t testing.TB, fsys vfs.FS, dir string) []string {
	names, err := fsys.List(filepath.Join(dir, dataName))
	require.NoError(t, err)
	slices.Sort(names)
	return names
}

package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sort"
	"sync"

	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/wal"
)

// Check reads the manifest, the log and every column again, as another process
// would, and returns one error for each damaged file.
func (s *Store) Check(ctx context.Context) error {
	if err := s.checkOpen(); err != nil {
		return err
	}
	if s.follower.bucket != nil {
		return s.checkEdition(ctx)
	}
	pinned, err := pin(s.options.FS, s.dir)
	if err != nil {
		return err
	}
	defer pinned.Close()

	fresh := s.reader(s.dir)
	defer fresh.Close()
	logs, err := fresh.followManifest()
	if fresh.durable == nil {
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w: %s is missing", ErrCorrupt, s.manifest.path())
		}
		return err
	}
	failures := []error{err, fresh.checkCatalog()}
	for _, l := range logs {
		failures = append(failures, fresh.checkLog(ctx, l))
	}
	failures = append(failures, s.verify(ctx, fresh.data, fresh.durable))
	return cmp.Or(ctx.Err(), errors.Join(failures...))
}

// reader returns a read-only store that has read nothing yet.
func (s *Store) reader(dir string) *Store {
	o := s.options
	o.ReadOnly, o.Cold.Cache.Dir = true, "" // so that cold storage itself is read
	return newStore(dir, o)
}

// checkCatalog checks what the durable catalog's decoding has not.
func (s *Store) checkCatalog() error {
	c, seen := s.durable, map[uint64]bool{}
	for _, p := range placesOf(c.tables...) {
		var previous uint64
		for _, segment := range c.segments(p) {
			sound := !seen[segment.ID] && segment.ID <= c.lastSegment && p.table <= c.lastTable &&
				previous <= segment.FirstCommit && segment.FirstCommit <= segment.LastCommit && segment.LastCommit <= c.lastCommit
			for i := range segment.Columns {
				sound = sound && segment.Columns[i].File <= c.lastFile
			}
			if !sound {
				return fmt.Errorf("%w: %s: segment %d of table %q is out of order or has numbers that were never given out",
					ErrCorrupt, s.manifest.path(), segment.ID, c.byID(p.table).Name)
			}
			seen[segment.ID], previous = true, segment.FirstCommit
		}
	}
	return nil
}

// checkLog replays a file on tables without rows or keys, so that the outcome
// depends on no other file.
func (s *Store) checkLog(ctx context.Context, l logFile) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	d := s.newDraft(s.durable)
	defer d.release()
	for _, t := range s.durable.tables {
		bare := d.revise(t.id)
		bare.partitions, bare.DedupKeys = partition.List{}, nil
	}
	_, err := d.replayLog(l.number, wal.Range{To: l.end})
	return err
}

// verify checks every column, and returns the first
// error of each file. The catalog must be newly decoded, with no reader open.
func (s *Store) verify(ctx context.Context, data *partition.Directory, c *catalog) error {
	var mu sync.Mutex
	damaged := map[partition.FileID]error{}
	segments := c.placed()
	err := s.options.Scheduler.Each(ctx, len(segments), func(_, i int) error {
		lease := data.NewLease()
		defer lease.Release()
		lease.SetContext(ctx)
		segment, shape := segments[i].segment, c.byID(segments[i].table).shape()
		for field := range shape.Fields {
			file := fileOf(segment, shape.Fields[field].ID)
			if err := lease.Verify(segment, oneField(shape, field)); err != nil {
				mu.Lock()
				damaged[file] = cmp.Or(damaged[file], err)
				mu.Unlock()
			}
		}
		return nil
	})
	failures := []error{err}
	for _, file := range sortedKeys(damaged) {
		failures = append(failures, damaged[file])
	}
	return errors.Join(failures...)
}

// fileOf returns the file that holds a column, or zero if it is absent.
func fileOf(s *partition.Segment, column uint32) partition.FileID {
	if i, ok := sort.Find(len(s.Columns), func(i int) int { return cmp.Compare(column, s.Columns[i].ID) }); ok {
		return s.Columns[i].File
	}
	return 0
}

// oneField narrows a shape to its field i.
func oneField(shape partition.Shape, i int) partition.Shape {
	if i == shape.Time {
		return partition.Shape{Fields: shape.Fields[i : i+1], Period: shape.Period}
	}
	return partition.Shape{Fields: shape.Fields[i : i+1], Time: -1}
}

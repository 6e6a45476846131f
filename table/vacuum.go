package table

import (
	"context"
	"errors"

	"github.com/tsdb/tsdb/internal/guard"
)

// vacuumPasses bounds the rounds in which rewriting some files leaves garbage
// in others. Deleted rows are gone after the second.
const vacuumPasses = 4

// Vacuum flushes every tail, retires the log, drops the table's expired
// partitions, merges its segments, rewrites the files that hold garbage, and moves
// what is due to cold storage. What was deleted before then leaves the disk with
// the last snapshot that has it.
func (s *Store) Vacuum(ctx context.Context, table string) error {
	t, err := s.target(ctx, table)
	if err != nil {
		return err
	}
	return guard.Run(func() error {
		err := s.flushAndExpire(ctx, func(c *catalog) []uint64 {
			s.closeLog()
			s.chores.noteTTL(t)
			return everyTail(c)
		})
		tables, worked, stuck := s.withStores(t), true, []error(nil)
		for pass := 0; pass < vacuumPasses && worked && err == nil; pass++ {
			var more []error
			worked, more, err = s.compactPass(ctx, true, tables...)
			if tables = nil; len(stuck) == 0 {
				stuck = more
			}
		}
		if location := s.published().locationOf(t.id); location != "" && err == nil {
			err = s.chill(ctx, true, location)
			_, _, _ = s.compactPass(ctx, true) // of the files that the moved segments shared, which can wait
		}
		return errors.Join(append(stuck, err, s.scrubManifest(0))...)
	})
}

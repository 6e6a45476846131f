package tsdb

import "context"

// Backup copies one snapshot into the directory dest, while writes go on. The
// copy is a database: open it to restore. A later backup into dest copies only
// what is new, and if it is interrupted leaves the previous one usable. Another
// database's destination is refused.
func (db *DB) Backup(ctx context.Context, dest string) error {
	if err := db.check(); err != nil {
		return err
	}
	return db.engine.Backup(ctx, dest)
}

// Check verifies every checksum and invariant, while writes go on. Its error
// joins an [ErrCorrupt] for each damaged file, naming it.
func (db *DB) Check(ctx context.Context) error {
	if err := db.check(); err != nil {
		return err
	}
	return db.engine.Check(ctx)
}

// Stats describes a database. The counts of events begin at [Open].
type Stats struct {
	Commits     int64
	RowsWritten int64
	RowsExpired int64 // that were already past their table's TTL when written
	InvalidUTF8 int64 // values from Go in which bytes were replaced by U+FFFD
	Stalls      int64 // commits that waited for background work to catch up

	Flushes, FlushBytes          int64 // of recent rows, from memory to files
	Compactions, CompactionBytes int64 // of segments, into larger ones

	LogBytes    int64
	TailBytes   int64 // of rows that are only in the log and in memory
	DataBytes   int64 // of columns in files
	MemoryBytes int64 // that count against [WithMemoryLimit]
	Files       int   // of columns
	Mappings    int
	Segments    int // on disk and in memory

	// BackgroundError is the last failure of a flush, compaction or expiry.
	BackgroundError error
}

// Stats returns the present figures. It waits for no commit.
func (db *DB) Stats() Stats {
	if db.check() != nil {
		return Stats{}
	}
	s := db.engine.Stats()
	return Stats{
		Commits: s.Commits, RowsWritten: s.RowsWritten, RowsExpired: s.RowsExpired, InvalidUTF8: s.InvalidUTF8, Stalls: s.Stalls,
		Flushes: s.Flushes, FlushBytes: s.FlushBytes, Compactions: s.Compactions, CompactionBytes: s.CompactionBytes,
		LogBytes: s.LogBytes, TailBytes: s.TailBytes, DataBytes: s.DataBytes, MemoryBytes: s.MemoryBytes,
		Files: s.Files, Mappings: s.Mappings, Segments: s.Segments, BackgroundError: s.BackgroundError,
	}
}

package table

import (
	"errors"
	"fmt"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/internal/objects"
	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/wal"
)

var (
	// ErrLocked reports that another process, or another Open in this one, is
	// writing to the database.
	ErrLocked = vfs.ErrLocked
	// ErrReadOnly reports a write to a database that was opened read-only.
	ErrReadOnly = errors.New("the database is open read-only")
	// ErrClosed reports the use of a database after Close.
	ErrClosed = partition.ErrClosed
	// ErrExists reports that the name of a table or column is taken.
	ErrExists = errors.New("already exists")
	// ErrNotFound reports that there is no such table or column.
	ErrNotFound = errors.New("does not exist")
	// ErrCommitUnknown reports a commit whose last sync failed. Queries do not
	// see it, and the next commit or Close that succeeds undoes it; but after a
	// crash before then, it may be there in full.
	ErrCommitUnknown = errors.New("the commit may or may not have reached the disk")
	// ErrConflict reports a transaction that relies on a row or a column which
	// has changed since its snapshot. Running it again may succeed.
	ErrConflict = errors.New("the transaction conflicts with another commit")
	// ErrTxDone reports the use of a transaction after Commit or Rollback.
	ErrTxDone = errors.New("the transaction has already ended")
	// ErrStalePosition reports a commit whose position is not above the one that
	// is stored for its source.
	ErrStalePosition = errors.New("the position has already been committed")
	// ErrCorrupt reports a damaged file.
	ErrCorrupt = column.ErrCorrupt
	// ErrUnavailable reports a request that cold storage did not serve.
	ErrUnavailable = objects.ErrUnavailable
	// ErrVersion reports a file written by a newer release.
	ErrVersion = column.ErrVersion
)

// tableError says that a table [ErrExists] or is [ErrNotFound].
func tableError(name string, err error) error { return fmt.Errorf("table %q %w", name, err) }

// columnError says that a column [ErrExists] or is [ErrNotFound].
func columnError(table, name string, err error) error {
	return fmt.Errorf("column %q of table %q %w", name, table, err)
}

// isUnsynced reports a record that a crash may yet bring back. That is no
// [ErrCommitUnknown] until [outcome] says so, because most records that a write waits
// for are not its own.
func isUnsynced(err error) bool {
	_, ok := errors.AsType[*wal.UnsyncedError](err)
	return ok
}

// outcome words the failure to record a commit for the one who made it.
func outcome(err error) error {
	if isUnsynced(err) {
		return fmt.Errorf("%w: %w", ErrCommitUnknown, err)
	}
	return err
}

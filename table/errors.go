package table

import (
	"errors"
	"fmt"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/partition"
)

var (
	// ErrLocked reports that another process, or another Open in this one, is
	// writing to the database.
	ErrLocked = vfs.ErrLocked
	// ErrReadOnly reports a write to a database that was opened read-only.
	ErrReadOnly = errors.New("the database is open read-only")
	// ErrClosed reports the use of a database after Close.
	ErrClosed = partition.ErrClosed
	// ErrExists reports that a table's name is taken.
	ErrExists = errors.New("already exists")
	// ErrNotFound reports that there is no such table.
	ErrNotFound = errors.New("does not exist")
	// ErrCommitUnknown reports a commit whose last sync failed. Queries do not
	// see it, and the next commit or Close that succeeds undoes it; but after a
	// crash before then, it may be there in full.
	ErrCommitUnknown = errors.New("the commit may or may not have reached the disk")
	// ErrCorrupt reports a damaged file.
	ErrCorrupt = column.ErrCorrupt
	// ErrVersion reports a file written by a newer release.
	ErrVersion = column.ErrVersion
)

// tableError says that a table [ErrExists] or is [ErrNotFound].
func tableError(name string, err error) error { return fmt.Errorf("table %q %w", name, err) }

package tsdb

import (
	"database/sql"
	"errors"
	"fmt"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/engine/live"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/table"
)

// Errors to test for with [errors.Is].
var (
	// ErrLocked says that the database is already open for writing.
	ErrLocked = table.ErrLocked
	// ErrReadOnly says that a write met a database opened with [ReadOnly], or a
	// read-only transaction.
	ErrReadOnly = table.ErrReadOnly
	// ErrClosed says that the database, or the [Appender], is closed.
	ErrClosed = table.ErrClosed
	// ErrExists says that a table of that name already exists.
	ErrExists = table.ErrExists
	// ErrNotFound says that there is no table of that name.
	ErrNotFound = table.ErrNotFound
	// ErrNoRows says that [DB.QueryRow] found no row. It is [sql.ErrNoRows].
	ErrNoRows = sql.ErrNoRows
	// ErrMemoryLimit says that a statement needed more than [WithMemoryLimit] allows.
	ErrMemoryLimit = memory.ErrLimit
	// ErrConflict says that another commit changed what a write depended on.
	ErrConflict = table.ErrConflict
	// ErrTxDone says that the [Tx] has been committed or rolled back.
	ErrTxDone = table.ErrTxDone
	// ErrStalePosition says that the position of [Tx.SetSourcePosition] was not above
	// the stored one.
	ErrStalePosition = table.ErrStalePosition
	// ErrPositionExpired says that the change log no longer reaches back to where a
	// subscriber is. It must start again from the history.
	ErrPositionExpired = table.ErrPositionExpired
	// ErrWrongPosition says that a [Position] is of another query, other arguments or
	// another database, or is no position at all.
	ErrWrongPosition = live.ErrWrongPosition
	// ErrSchemaChanged says that a table, column or view that a subscription reads
	// has been dropped or changed.
	ErrSchemaChanged = live.ErrSchemaChanged
	// ErrFull says that [Appender.TryAppend] would have had to wait.
	ErrFull = engine.ErrFull
	// ErrCorrupt says that a file of the database is damaged or unreadable.
	ErrCorrupt = table.ErrCorrupt
	// ErrUnavailable says that cold storage could not be read or written.
	ErrUnavailable = table.ErrUnavailable
	// ErrPartial says that a reader of cold storage was asked about times beyond its reach.
	ErrPartial = table.ErrPartial
	// ErrVersion says that a file was written by a newer release.
	ErrVersion = table.ErrVersion
	// ErrCommitUnknown says that a sync failed, so the write may or may not
	// have been committed. After any other error, it was not.
	ErrCommitUnknown = table.ErrCommitUnknown
)

var errNeverOpened = fmt.Errorf("%w: it was never opened", ErrClosed)

// SQLError is a mistake at a place in the SQL text. Find it with [errors.As].
type SQLError struct {
	Line, Column int    // counted from 1
	Message      string // without the place

	cause error
}

// Error returns the message, and the line with a caret under the place.
func (e *SQLError) Error() string {
	if e.cause == nil {
		return e.Message
	}
	return e.cause.Error()
}

// Unwrap returns the cause, which may be one such as [ErrNotFound].
func (e *SQLError) Unwrap() error { return e.cause }

// publicError returns err as a [SQLError] if it has a place in the text.
func publicError(err error) error {
	if placed, ok := errors.AsType[*ast.Error](err); ok {
		return &SQLError{Line: placed.Line, Column: placed.Column, Message: placed.Message, cause: err}
	}
	return err
}

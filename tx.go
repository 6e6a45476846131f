package tsdb

import (
	"context"
	"errors"
	"runtime"

	"github.com/tsdb/tsdb/engine"
)

// Tx is a transaction: it reads one snapshot plus its own writes, and commits
// them all at once or not at all. It blocks no reader and no other writer. A
// call that fails leaves it as it was, apart from the earlier statements of a
// script. It is safe for concurrent use, and its calls take turns.
//
// Inserts never conflict. An UPDATE or DELETE of a row that has changed since
// the snapshot fails with [ErrConflict], at the latest in [Tx.Commit].
type Tx struct {
	db *DB
	tx *engine.Tx
	// forgotten rolls it back if the user does not end it. It costs a goroutine.
	forgotten runtime.Cleanup
}

// Begin starts a transaction, which is rolled back if ctx ends or the database
// closes before it commits.
func (db *DB) Begin(ctx context.Context) (*Tx, error) {
	if err := db.check(); err != nil {
		return nil, err
	}
	begun, err := db.engine.Begin(ctx)
	if err != nil {
		return nil, err
	}
	tx := &Tx{db: db, tx: begun}
	tx.forgotten = runtime.AddCleanup(tx, func(x *engine.Tx) { go func() { _ = x.Rollback() }() }, begun)
	return tx, nil
}

// Exec is like [DB.Exec], but commits nothing.
func (tx *Tx) Exec(ctx context.Context, query string, args ...any) (Result, error) {
	s, err := tx.prepare(ctx, query)
	if err != nil {
		return Result{}, err
	}
	defer runtime.KeepAlive(tx)
	return s.Exec(ctx, args...)
}

// Query is like [DB.Query]. The rows end when the transaction does.
func (tx *Tx) Query(ctx context.Context, query string, args ...any) (*Rows, error) {
	s, err := tx.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := s.Query(ctx, args...)
	if err == nil {
		rows.tx = tx
	}
	return rows, err
}

// QueryRow is like [DB.QueryRow].
func (tx *Tx) QueryRow(ctx context.Context, query string, args ...any) *Row {
	return firstRow(tx.Query(ctx, query, args...))
}

func (tx *Tx) prepare(ctx context.Context, query string) (*Stmt, error) {
	if err := tx.check(); err != nil {
		return nil, err
	}
	s, err := tx.db.Prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	return s.in(tx), nil
}

func (tx *Tx) writer() (writer, error) {
	if err := tx.check(); err != nil {
		return nil, err
	}
	return tx.tx, nil
}

// SetSourcePosition makes the commit also store how far a source of rows, such as a
// queue's partition, has been read. Unless the position is above the stored
// one, the commit fails with [ErrStalePosition] and writes nothing, so
// repeating it is harmless. [DB.SourcePosition] tells where to resume.
func (tx *Tx) SetSourcePosition(source string, position int64) error {
	if err := tx.check(); err != nil {
		return err
	}
	if source == "" {
		return errors.New("the name of the source is empty")
	}
	return tx.tx.SetPosition(source, position)
}

// Commit makes the writes durable and visible. It ends the transaction even if
// it fails.
func (tx *Tx) Commit(ctx context.Context) error {
	if err := tx.check(); err != nil {
		return err
	}
	defer tx.ended()
	return tx.tx.Commit(ctx)
}

// Rollback discards the writes. Once the transaction has ended it returns
// [ErrTxDone] and does nothing, so it can always be deferred.
func (tx *Tx) Rollback() error {
	if err := tx.check(); err != nil {
		return err
	}
	defer tx.ended()
	return tx.tx.Rollback()
}

func (tx *Tx) ended() {
	tx.forgotten.Stop()
	runtime.KeepAlive(tx)
}

func (tx *Tx) check() error {
	if tx == nil || tx.tx == nil {
		return ErrTxDone
	}
	return nil
}

// SourcePosition returns the last position that was committed for a source, and
// whether there is one. See [Tx.SetSourcePosition].
func (db *DB) SourcePosition(ctx context.Context, source string) (position int64, ok bool, err error) {
	if err := db.check(); err != nil {
		return 0, false, err
	}
	return db.engine.Position(ctx, source)
}

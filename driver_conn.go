package tsdb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/engine"
)

// sqlConn is a connection of database/sql. It holds nothing but its transaction.
type sqlConn struct {
	db      *DB
	tx      *sqlTx
	release func() error // nil unless it keeps the database open
}

func (c *sqlConn) Close() error {
	if c.tx != nil {
		_ = c.tx.Rollback() // which fails only if it has ended
	}
	if c.release == nil {
		return nil
	}
	return c.release()
}

func (c *sqlConn) Ping(ctx context.Context) error { return c.db.engine.Ping(ctx) }

// CheckNamedValue lets every argument through, to be converted as [DB.Query] does.
func (c *sqlConn) CheckNamedValue(*driver.NamedValue) error { return nil }

func (c *sqlConn) Prepare(query string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), query)
}

func (c *sqlConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	stmt, err := c.db.Prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	return sqlStmt{c, stmt}, nil
}

func (c *sqlConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	stmt, err := c.db.Prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	return sqlStmt{c, stmt}.ExecContext(ctx, args)
}

func (c *sqlConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.db.Prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	return sqlStmt{c, stmt}.QueryContext(ctx, args)
}

func (c *sqlConn) Begin() (driver.Tx, error) {
	return c.BeginTx(context.Background(), driver.TxOptions{})
}

func (c *sqlConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if c.tx != nil {
		return nil, errors.New("the connection is already in a transaction")
	}
	if level := sql.IsolationLevel(options.Isolation); level > sql.LevelSnapshot {
		return nil, fmt.Errorf("the isolation level %s is not supported: a transaction reads one snapshot", level)
	}
	tx, err := c.db.Begin(ctx)
	if err != nil {
		return nil, err
	}
	c.tx = &sqlTx{c, tx, options.ReadOnly}
	return c.tx, nil
}

type sqlTx struct {
	conn     *sqlConn
	tx       *Tx
	readOnly bool
}

func (t *sqlTx) Commit() error {
	t.conn.tx = nil
	return t.tx.Commit(context.Background()) // that of Begin still holds
}

func (t *sqlTx) Rollback() error {
	t.conn.tx = nil
	return t.tx.Rollback()
}

// sqlStmt runs in whatever transaction its connection is in at the time.
type sqlStmt struct {
	conn *sqlConn
	stmt *Stmt
}

func (s sqlStmt) Close() error { return s.stmt.Close() }

// NumInput leaves the counting to the binder, whose errors have a place.
func (s sqlStmt) NumInput() int { return -1 }

func (s sqlStmt) Exec(values []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), unnamed(values))
}

func (s sqlStmt) Query(values []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), unnamed(values))
}

func (s sqlStmt) ExecContext(ctx context.Context, values []driver.NamedValue) (driver.Result, error) {
	stmt, err := s.current()
	if err != nil {
		return nil, err
	}
	result, err := stmt.Exec(ctx, arguments(values)...)
	if err != nil {
		return nil, err
	}
	return driver.RowsAffected(result.RowsAffected), nil
}

func (s sqlStmt) QueryContext(ctx context.Context, values []driver.NamedValue) (driver.Rows, error) {
	stmt, err := s.current()
	if err != nil {
		return nil, err
	}
	rows, err := stmt.Query(ctx, arguments(values)...)
	if err != nil {
		return nil, err
	}
	return &sqlRows{rows: rows}, nil
}

func (s sqlStmt) current() (*Stmt, error) {
	switch t := s.conn.tx; {
	case t == nil:
		return s.stmt, nil
	case t.readOnly && slices.ContainsFunc(s.stmt.script, (*engine.Statement).Writes):
		return nil, fmt.Errorf("the transaction is read-only: %w", ErrReadOnly)
	default:
		return s.stmt.in(t.tx), nil
	}
}

func unnamed(values []driver.Value) []driver.NamedValue {
	named := make([]driver.NamedValue, len(values))
	for i, value := range values {
		named[i].Value = value
	}
	return named
}

func arguments(values []driver.NamedValue) []any {
	args := make([]any, len(values))
	for i, v := range values {
		if args[i] = v.Value; v.Name != "" {
			args[i] = sql.Named(v.Name, v.Value)
		}
	}
	return args
}

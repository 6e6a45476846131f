package pgwire

import (
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/vec"
)

// portal is a statement with its values, and how far it has run. SQL calls it a cursor.
type portal struct {
	*prepared
	args    []vec.Value
	formats formats
	bytes   int64

	job     *job
	result  *result // nil until a query starts
	done    bool    // a command has run
	fetched int64   // by a FETCH so far

	binary bool // the rows of a simple FETCH are
	// hold asks to outlive the transaction, and lasting says that it has.
	hold, lasting bool
}

func (p *portal) size() int64 { return p.bytes }

func (p *portal) close() {
	if p.result != nil {
		p.result.cursor.Close()
	}
	if p.job != nil {
		p.job.cancel(nil)
	}
}

// values leaves out the arguments that were declared but are not used.
func (p *portal) values() []vec.Value { return p.args[:min(len(p.args), p.syntax.Src().Positional)] }

// open starts a portal's query, unless it has started.
func (c *conn) open(p *portal) error {
	if p.result != nil {
		return nil
	}
	db, err := c.forReading()
	if err != nil {
		return err
	}
	if p.hold { // the end of the engine's transaction would end it
		db = c.server.Engine
	}
	p.close() // after an attempt that failed
	p.job = c.newJob()
	return c.attend(p.job, func() error {
		cursor, err := db.Query(p.job.ctx, []*engine.Statement{p.statement}, c.request(p.values()))
		if err != nil {
			return err
		}
		r := newResult(cursor)
		if err := r.conform(p.promised); err != nil {
			cursor.Close()
			return err
		}
		p.result = r
		return nil
	})
}

// declare carries out DECLARE CURSOR, whose own portal is p.
func (c *conn) declare(p *portal, s *ast.DeclareCursor) error {
	switch {
	case c.tx.status != inBlock && !s.Hold:
		return failf(noTransaction, "DECLARE CURSOR can only be used in transaction blocks")
	case s.Hold && (c.tx.written || c.tx.status == inBlock && c.settings.repeatable):
		return failf(notSupported, "a cursor WITH HOLD is not supported after a write, or under REPEATABLE READ")
	}
	cursor := &portal{
		prepared: &prepared{syntax: s.Query, statement: p.statement},
		args:     p.args, bytes: max(p.bytes, p.prepared.bytes), binary: s.Binary, hold: s.Hold,
	}
	if err := c.portals.put(s.Name, cursor, duplicateCursor); err != nil {
		return err
	}
	return c.open(cursor)
}

// cursor returns the portal of a query, started.
func (c *conn) cursor(name string) (*portal, error) {
	p, err := c.portals.get(name, unknownCursor)
	switch {
	case err != nil:
		return nil, err
	case !p.isQuery():
		return nil, failf(wrongState, "cursor %q is not a query", name)
	}
	return p, c.open(p)
}

// fetch carries out FETCH or MOVE, whose own portal is p.
func (c *conn) fetch(p *portal, s *ast.Fetch, limit int64) (pgproto3.BackendMessage, error) {
	cursor, err := c.cursor(s.Cursor)
	if err != nil {
		return nil, err
	}
	left := s.Rows - p.fetched
	if s.Move {
		passed, err := c.sendRows(cursor, left, func(dst []byte, _ []*vec.Vector, _ int) []byte { return dst })
		p.fetched += passed
		return complete(counted("MOVE", passed)), err
	}
	if err := p.formats.check(len(cursor.result.fields), "columns"); err != nil {
		return nil, err
	}
	sent, err := c.sendRows(cursor, min(left, limit), c.dataRows(p, cursor.result.fields))
	if p.fetched += sent; sent == limit {
		return &pgproto3.PortalSuspended{}, err
	}
	return complete(counted("FETCH", sent)), err
}

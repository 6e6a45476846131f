package engine

import (
	"context"
	"errors"
	"io"

	"github.com/tsdb/tsdb/exec"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/sql/system"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// Request holds what differs from one run of a statement to the next.
type Request struct {
	Positional []vec.Value
	Named      map[string]vec.Value
	// Progress, if set, follows the statement as it runs.
	Progress *exec.Progress
	// Tx, if set, is the transaction in which the statement reads and writes. It
	// commits nothing then, and if it fails leaves the transaction as it was.
	Tx *table.Tx
	// Stdin, if set, is what COPY FROM STDIN reads.
	Stdin io.Reader
	// StdinName, if set, stands for it in messages, and its extension tells the format.
	StdinName string
	// Replace has an import drop any table of its name, in the commit that makes the new one.
	Replace bool
	// Rights, if set, limits what the statement may do.
	Rights *Rights
	// Session, if set, is what the system catalog says of the user and the settings.
	Session *system.Session
}

// Exec runs each statement to its end, discarding its rows, and stops at the
// first error. It returns the number of rows written until then.
func (e *Engine) Exec(ctx context.Context, script []*Statement, r Request) (written int64, err error) {
	for _, s := range script {
		c, err := e.Run(ctx, s, r)
		if err != nil {
			return written, err
		}
		written += c.Written()
		if err := c.Each(func(*vec.Batch) error { return nil }); err != nil {
			return written, err
		}
	}
	return written, nil
}

// Query is like [Engine.Exec], but returns the rows of the last statement.
func (e *Engine) Query(ctx context.Context, script []*Statement, r Request) (*Cursor, error) {
	last := len(script) - 1
	if last < 0 {
		return nil, errors.New("the query is empty")
	}
	if _, err := e.Exec(ctx, script[:last], r); err != nil {
		return nil, err
	}
	return e.Run(ctx, script[last], r)
}

// Run starts a query, or carries out any other statement. The caller reads the
// cursor to its end, or closes it.
func (e *Engine) Run(ctx context.Context, s *Statement, r Request) (*Cursor, error) {
	t, err := e.newTask(ctx)
	if err != nil {
		return nil, err
	}
	t.env.Progress = r.Progress
	c, src := newCursor(t, s), s.syntax.Src()
	t.enlist(src.TextOf(src), r.Rights, c.began)
	if err := t.do(func() error { return t.run(s, r, c) }); err != nil {
		c.fail(err)
		return nil, err
	}
	c.start()
	return c, nil
}

// start puts the outcome of s in c.
func (t *task) start(s plan.Statement, c *Cursor) (err error) {
	switch s := s.(type) {
	case *plan.Query:
		root := t.optimize(s.Root)
		return t.query(root, fieldsOf(root, s.Names), c)
	case *plan.Explain:
		return t.showPlan(s, c)
	case *plan.CreateTable:
		c.written, err = t.createTable(s)
	case *plan.AddColumns:
		err = t.addColumns(s)
	case *plan.Insert:
		c.written, err = t.insert(s)
	case *plan.Change:
		c.written, err = t.change(s)
	case *plan.Export:
		c.written, err = t.export(s)
	case *plan.Publish:
		c.written, err = t.publish(s.Location)
	case *plan.CancelQuery:
		err = t.cancelQuery(s.ID)
	case *plan.Nothing:
	default:
		err = t.alter(s)
	}
	return err
}

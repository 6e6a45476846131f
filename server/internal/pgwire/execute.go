package pgwire

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/vec"
)

// execute runs a portal, sending at most limit rows, and returns the message that
// says how it ended. With last, nothing follows it before the end of the request.
func (c *conn) execute(p *portal, limit int64, last bool) (pgproto3.BackendMessage, error) {
	if err := c.checkNotFailed(p.prepared); err != nil {
		return nil, err
	}
	fetch, fetches := p.syntax.(*ast.Fetch)
	switch {
	case p.syntax == nil:
		return &pgproto3.EmptyQueryResponse{}, nil
	case p.isQuery():
		return c.executeQuery(p, limit)
	case fetches:
		return c.fetch(p, fetch, limit)
	case p.done:
		return nil, failf(wrongState, "the portal has already run")
	}
	p.done = true
	tag, err := c.executeCommand(p, last)
	return complete(tag), err
}

func complete(tag string) pgproto3.BackendMessage {
	return &pgproto3.CommandComplete{CommandTag: vec.StringBytes(tag)}
}

func counted(verb string, rows int64) string { return verb + " " + strconv.FormatInt(rows, 10) }

func (c *conn) executeQuery(p *portal, limit int64) (pgproto3.BackendMessage, error) {
	if _, err := c.fieldsOf(p); err != nil {
		return nil, err
	}
	sent, err := c.sendRows(p, limit, c.dataRows(p, p.result.fields))
	if sent == limit {
		return &pgproto3.PortalSuspended{}, err
	}
	return complete(tagOf(p.syntax, sent)), err
}

// executeCommand runs a statement that returns no rows, and returns its tag.
func (c *conn) executeCommand(p *portal, last bool) (tag string, err error) {
	var rows int64
	switch s := p.syntax.(type) {
	case *ast.End:
		return c.endBlock(s)
	case *ast.Release:
		return s.Verb, c.releaseNamed(s)
	case *ast.Begin:
		err = c.begin(s)
	case *ast.Savepoint:
		err = c.savepoint(s)
	case *ast.Set:
		err = c.set(s.Settings, s.Local)
	case *ast.DeclareCursor:
		err = c.declare(p, s)
	case *ast.CopyIn:
		rows, err = c.copyIn(s, last)
	case *ast.CopyOut:
		rows, err = c.copyOut(p, s)
	default:
		rows, err = c.write(p, last)
	}
	return tagOf(p.syntax, rows), err
}

// write has the engine change something, or write a file. Any rows that come of it
// name the bad rows that a load has skipped, and become warnings.
func (c *conn) write(p *portal, last bool) (written int64, err error) {
	var db database
	if p.statement.Writes() {
		db, err = c.forWriting(p.statement.StandsAlone(), last)
	} else {
		db, err = c.forReading()
	}
	if err != nil {
		return 0, err
	}
	err = c.attendOnce(func(ctx context.Context) error {
		cursor, err := db.Query(ctx, []*engine.Statement{p.statement}, c.request(p.values()))
		if err != nil {
			return err
		}
		if written = cursor.Written(); p.statement.Writes() {
			c.tx.noteWrite()
		}
		return cursor.Each(func(b *vec.Batch) error {
			for row := range b.Rows {
				c.warn("01000", b.Cols[0].Value(row).Text)
			}
			return nil
		})
	})
	return written, err
}

func (c *conn) releaseNamed(s *ast.Release) error {
	if s.Statements && s.Cursors && c.tx.status == inBlock {
		return failf(activeTransaction, "%s cannot run inside a transaction block", s.Verb)
	}
	if s.Settings {
		c.settings.reset()
	}
	if s.Cursors {
		if err := c.portals.release(s.Name, unknownCursor); err != nil {
			return err
		}
	}
	if s.Statements {
		return c.statements.release(s.Name, unknownStatement)
	}
	return nil
}

// tagOf returns the words by which clients tell what a statement was, and how many
// rows it touched.
func tagOf(s ast.Statement, rows int64) string {
	switch s := s.(type) {
	case *ast.Query:
		if text := s.TextOf(s); len(text) > 4 && strings.EqualFold(text[:4], "SHOW") && text[4] <= ' ' {
			return "SHOW"
		}
		return counted("SELECT", rows)
	case *ast.Insert:
		return counted("INSERT 0", rows)
	case *ast.Update:
		return counted("UPDATE", rows)
	case *ast.Delete:
		return counted("DELETE", rows)
	case *ast.Copy, *ast.Export, *ast.CopyIn, *ast.CopyOut:
		return counted("COPY", rows)
	case *ast.DeclareCursor:
		return "DECLARE CURSOR"
	case *ast.CreateTable:
		if s.As != nil {
			return counted("SELECT", rows)
		}
	}
	return firstWords(s.Src().TextOf(s))
}

// firstWords returns a statement's verb, and the kind of thing that it acts on.
func firstWords(text string) string {
	const enough = len("CREATE OR REPLACE MATERIALIZED VIEW") + 20
	words := strings.FieldsFunc(strings.ToUpper(text[:min(len(text), enough)]), func(r rune) bool { return r < 'A' || r > 'Z' })
	switch {
	case len(words) == 0:
		return ""
	case words[0] == "START":
		return "START TRANSACTION"
	case words[0] == "TRUNCATE":
		return "TRUNCATE TABLE"
	case !slices.Contains([]string{"CREATE", "DROP", "ALTER", "RENAME", "REFRESH"}, words[0]):
		return words[0]
	}
	end := slices.IndexFunc(words, func(word string) bool { return word == "TABLE" || word == "VIEW" })
	return strings.Replace(strings.Join(words[:max(end, 0)+1], " "), " OR REPLACE", "", 1)
}

package duck

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/prove"
)

// ServeCommand is the argument with which the program must call [Serve]. DuckDB
// runs in a process of its own, as a few generated queries crash it.
const ServeCommand = "serve-duckdb"

func init() {
	for _, value := range []prove.Value{time.Time{}, prove.Decimal(""), prove.Bytes(""), prove.Interval{}, []prove.Value{}} {
		gob.Register(value)
	}
}

// order is tables to load or, if there is SQL, a query.
type order struct {
	Tables  []*prove.Table
	SQL     string
	Plainly bool
}

type result struct {
	Rows  []prove.Row
	Error string
}

// Serve carries out the orders that it reads, until there are no more.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	db, err := openDatabase(ctx)
	if err != nil {
		return err
	}
	defer db.close()
	for orders, results := gob.NewDecoder(in), gob.NewEncoder(out); ; {
		var o order
		if err := orders.Decode(&o); err != nil {
			return err
		}
		var r result
		switch {
		case o.SQL == "":
			err = db.loadAll(ctx, o.Tables)
		case o.Plainly:
			r.Rows, err = db.answerPlainly(ctx, o.SQL)
		default:
			r.Rows, err = db.answer(ctx, o.SQL)
		}
		if err != nil {
			r.Error = err.Error()
		}
		if err := results.Encode(r); err != nil {
			return err
		}
	}
}

// session starts another process, with the same tables, whenever one dies.
type session struct {
	tables  []*prove.Table
	process *exec.Cmd
	orders  *gob.Encoder
	results *gob.Decoder
}

// Open implements [prove.Peer].
func (Peer) Open(context.Context, string) (prove.Session, error) { return new(session), nil }

func (s *session) Load(ctx context.Context, tables []*prove.Table) error {
	s.tables = tables
	if s.process == nil {
		if err := s.start(); err != nil {
			return err
		}
	}
	_, err := s.send(ctx, order{Tables: tables})
	return err
}

func (s *session) Answer(ctx context.Context, sql string) ([]prove.Row, error) {
	return s.send(ctx, order{SQL: sql})
}

// Reconsider implements [prove.Doubter].
func (s *session) Reconsider(ctx context.Context, sql string) ([]prove.Row, error) {
	return s.send(ctx, order{SQL: sql, Plainly: true})
}

func (s *session) start() error {
	process, err := engine.Self(context.Background(), ServeCommand)
	if err != nil {
		return err
	}
	in, inErr := process.StdinPipe()
	out, outErr := process.StdoutPipe()
	if err := errors.Join(inErr, outErr, process.Start()); err != nil {
		return err
	}
	s.process, s.orders, s.results = process, gob.NewEncoder(in), gob.NewDecoder(out)
	return nil
}

func (s *session) send(ctx context.Context, o order) ([]prove.Row, error) {
	if s.process == nil {
		if err := s.Load(ctx, s.tables); err != nil {
			return nil, err
		}
	}
	process := s.process.Process
	defer context.AfterFunc(ctx, func() { _ = process.Kill() })()
	var r result
	err := s.orders.Encode(o)
	if err == nil {
		err = s.results.Decode(&r)
	}
	switch {
	case err != nil:
		return nil, errors.Join(fmt.Errorf("DuckDB crashed or ran out of time: %w", err), s.Close())
	case strings.Contains(r.Error, "INTERNAL Error"): // which can leave the database unusable
		return nil, errors.Join(errors.New(r.Error), s.Close())
	case r.Error != "":
		return nil, errors.New(r.Error)
	}
	return r.Rows, nil
}

func (s *session) Close() error {
	if s.process != nil {
		// It holds nothing to save, and may be dead already.
		_, _ = s.process.Process.Kill(), s.process.Wait()
		s.process = nil
	}
	return nil
}

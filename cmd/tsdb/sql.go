package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/cmd/tsdb/display"
	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/engine/bridge"
	"github.com/tsdb/tsdb/exec"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/parse"
)

// session runs statements on a database and prints their results.
type session struct {
	console
	engine *engine.Engine
	format string // empty for a table
	timer  bool
	// maxRows, unless zero, is the most that a table shows on a terminal.
	maxRows int
	// data is standard input, unless the SQL comes from there.
	data io.Reader
	// interactive says that a person is typing, who is told what was written.
	interactive bool
}

func runSQL(args []string, c console) error {
	s, d := &session{console: c}, new(database)
	args, err := parseFlags(s.flags(d), args)
	switch {
	case err != nil:
		return err
	case len(args) == 0:
		return usagef("sql needs the directory of a database")
	case len(args) > 2:
		return usagef("too many arguments; put the SQL in quotes")
	case len(args) == 1 && looksLikeSQL(args[0]):
		return usagef("the directory of a database comes before the SQL; if this is the directory, put ./ before it")
	}
	return d.use(args[0], func(db *tsdb.DB) error {
		s.engine = bridge.Engine(db)
		return s.run(args[1:])
	})
}

// run runs the SQL of an argument, if there is one, or else of standard input.
func (s *session) run(args []string) error {
	if len(args) > 0 {
		s.data = s.in
		return s.runScript(strings.NewReader(args[0]))
	}
	if _, ok := terminal(s.in); ok {
		return s.runShell()
	}
	return s.runScript(s.in)
}

func (s *session) flags(d *database) *flag.FlagSet {
	flags := new(flag.FlagSet)
	flags.BoolVar(&s.timer, "timer", false, "")
	flags.BoolVar(&d.readOnly, "read-only", false, "")
	flags.Func("format", "", s.setFormat)
	d.addTo(flags)
	return flags
}

var statementStart = regexp.MustCompile(`(?i)^\s*(select|with|values|explain|insert|copy|create|drop|alter|update|delete|truncate|rename|vacuum|show)\s`)

// looksLikeSQL keeps a forgotten DIR from creating a directory named after the
// statement.
func looksLikeSQL(arg string) bool {
	_, err := os.Stat(arg)
	return err != nil && statementStart.MatchString(arg)
}

// runScript runs each statement as it arrives, until the first error.
func (s *session) runScript(script io.Reader) error {
	ctx, stop := interruptible()
	defer stop()
	return s.runStatements(ctx, interruptibleReader(ctx, script))
}

func (s *session) runStatements(ctx context.Context, script io.Reader) error {
	statements := parse.NewSplitter(script)
	for number := 1; ; number++ {
		text, err := statements.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := s.runText(ctx, text); err != nil {
			return placeInScript(err, number, statements.Place())
		}
	}
}

// placeInScript makes the error of a statement say where it is in its script.
func placeInScript(err error, number int, start parse.Place) error {
	if mistake, ok := errors.AsType[*ast.Error](err); ok {
		moved := *mistake
		if moved.Line == 1 {
			moved.Column += start.Column - 1
		}
		moved.Line += start.Line - 1
		return &moved
	}
	if number == 1 && start.Line == 1 {
		return err
	}
	return fmt.Errorf("statement %d, at line %d: %w", number, start.Line, err)
}

// interruptibleReader returns r's bytes, but stops waiting for them when ctx
// ends.
func interruptibleReader(ctx context.Context, r io.Reader) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, r)
		writer.CloseWithError(err)
	}()
	return reader
}

// runText runs the statements in text, and prints their results.
func (s *session) runText(ctx context.Context, text string) error {
	start := time.Now()
	script, err := s.engine.Parse(ctx, text)
	if err != nil {
		return err
	}
	for _, statement := range script {
		if err := s.runStatement(ctx, statement); err != nil {
			return err
		}
		if s.timer {
			fmt.Fprintf(s.err, "time: %.6f s\n", time.Since(start).Seconds())
		}
	}
	return nil
}

func (s *session) runStatement(ctx context.Context, statement *engine.Statement) error {
	request, out := engine.Request{Stdin: s.data}, s.out
	remarks := s.err
	if _, ok := terminal(s.err); ok {
		request.Progress = new(exec.Progress)
		bar := startBar(s.err, request.Progress.Fraction)
		defer bar.stop()
		remarks = bar.stopBefore(remarks)
		if _, ok := terminal(s.out); ok {
			out = bar.stopBefore(out)
		}
	}
	cursor, err := s.engine.Run(ctx, statement, request)
	if err != nil {
		return err
	}
	defer cursor.Close()
	if len(cursor.Fields()) == 0 {
		if s.interactive && cursor.Written() > 0 {
			fmt.Fprintf(remarks, "(%s)\n", display.Count(cursor.Written(), "row"))
		}
		return nil
	}
	w, err := s.newResult(out, cursor.Fields())
	if err != nil {
		return err
	}
	if err := cursor.Each(w.Write); err != nil {
		return err
	}
	return w.Close()
}

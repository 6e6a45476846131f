package engine

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/parse"
)

// Statement is a parsed statement, with what its runs have learned that spares
// later ones their planning. It is safe for concurrent use.
type Statement struct {
	syntax   ast.Statement
	template atomic.Pointer[template]
	misses   atomic.Uint64 // runs in a row that no template has served
}

// NewStatement returns the statement of a tree, such as the query within another.
func NewStatement(syntax ast.Statement) *Statement { return &Statement{syntax: syntax} }

// Syntax returns the statement's tree, which nobody may change.
func (s *Statement) Syntax() ast.Statement { return s.syntax }

// StandsAlone reports whether the statement is a commit by itself, and so cannot
// run in a transaction.
func (s *Statement) StandsAlone() bool { return natureOf(s.syntax) == standsAlone }

// Writes reports whether the statement may change the database.
func (s *Statement) Writes() bool { return natureOf(s.syntax) != reads }

// ChangesRows reports whether the statement adds, updates or deletes rows by nature.
func (s *Statement) ChangesRows() bool {
	switch s.syntax.(type) {
	case *ast.Insert, *ast.Copy, *ast.Update, *ast.Delete:
		return true
	}
	return false
}

// Parse returns the statements in text, which may be run many times and at once.
// Callers of the same text may get the same list, so none may change it.
func (e *Engine) Parse(ctx context.Context, text string) ([]*Statement, error) {
	return e.parse(ctx, text, &e.cache, parse.Parse)
}

// ParseSession is [Engine.Parse] for a server's client. The caller itself carries
// out the statements that only [parse.Session] reads.
func (e *Engine) ParseSession(ctx context.Context, text string) ([]*Statement, error) {
	return e.parse(ctx, text, &e.sessionCache, parse.Session)
}

// grammar turns text into trees.
type grammar func(text string) ([]ast.Statement, error)

func (e *Engine) parse(ctx context.Context, text string, known *cache, read grammar) ([]*Statement, error) {
	if err := e.admit(ctx); err != nil {
		return nil, err
	}
	if !cacheable(text) {
		return parseScript(text, read)
	}
	if script, ok := known.get(text); ok {
		return script, nil
	}
	text = strings.Clone(text) // which may be a small part of a large string
	script, err := parseScript(text, read)
	if err == nil {
		known.put(text, script)
	}
	return script, err
}

func parseScript(text string, read grammar) (script []*Statement, err error) {
	err = guard.Run(func() error {
		parsed, err := read(text)
		for _, syntax := range parsed {
			script = append(script, NewStatement(syntax))
		}
		return err
	})
	return script, err
}

package engine

import (
	"sync"
	"sync/atomic"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/bind"
	"github.com/tsdb/tsdb/sql/plan"
)

// Bounds on the cache of statements. An application's working set of queries
// should fit in half of each.
const (
	maxCachedScripts = 1024
	maxCachedBytes   = 32 << 20
	// maxScriptBytes keeps out what is seldom run twice, such as long lists of
	// VALUES, each of which would push out many queries.
	maxScriptBytes = maxCachedBytes / 32
)

// Statement is a parsed statement, with what its runs have learned that spares
// later ones their planning. It is safe for concurrent use.
type Statement struct {
	syntax   ast.Statement
	template atomic.Pointer[template]
	misses   atomic.Uint64 // runs in a row that no template has served
}

// planned returns the plan for a run of a query and the template that it came
// from, or nil if the run needs a plan of its own.
func (s *Statement) planned(c bind.Context, optimize func(plan.Node) plan.Node) (plan.Node, *template) {
	query, ok := s.syntax.(*ast.Query)
	if !ok {
		return nil, nil
	}
	if root, t := s.fill(c); root != nil {
		return root, t
	}
	// Trying at the 2nd, 4th, 8th… miss costs nothing to a query that runs once,
	// and little to one that can have no template.
	if n := s.misses.Add(1); n == 1 || n&(n-1) != 0 {
		return nil, nil
	}
	s.template.Store(newTemplate(c, query, optimize))
	return s.fill(c)
}

func (s *Statement) fill(c bind.Context) (root plan.Node, t *template) {
	if t = s.template.Load(); t != nil {
		root = t.fill(c)
	}
	if root != nil && s.misses.Load() != 0 {
		s.misses.Store(0)
	}
	return root, t
}

// cache finds scripts by their text. It keeps two generations: when the young
// one is full it becomes the old one, from which a script moves back when used.
// The zero value is empty.
type cache struct {
	mu         sync.Mutex
	young, old map[string]*cached
	youngBytes int
}

type cached struct {
	text   string
	script []*Statement
	bytes  int
}

func (c *cache) get(text string) ([]*Statement, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.young[text]
	if entry == nil {
		if entry = c.old[text]; entry == nil {
			return nil, false
		}
		c.add(entry)
	}
	return entry.script, true
}

// cacheable reports whether a text is short enough for its tree to be kept.
func cacheable(text string) bool { return len(text) <= maxScriptBytes/ast.BytesPerCharacter }

func (c *cache) put(text string, script []*Statement) {
	entry := &cached{text, script, ast.BytesPerCharacter * len(text)}
	for _, s := range script {
		if _, ok := s.syntax.(*ast.Query); ok {
			entry.bytes += maxTemplateBytes
		}
	}
	if entry.bytes <= maxScriptBytes {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.add(entry)
	}
}

func (c *cache) add(entry *cached) {
	if c.young == nil || len(c.young) == maxCachedScripts/2 || c.youngBytes+entry.bytes > maxCachedBytes/2 {
		c.young, c.old, c.youngBytes = map[string]*cached{}, c.young, 0
	}
	c.young[entry.text] = entry
	c.youngBytes += entry.bytes
}

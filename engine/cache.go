package engine

import (
	"sync"

	"github.com/tsdb/tsdb/sql/ast"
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

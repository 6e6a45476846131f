package scan

import (
	"sync"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/format"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/sql/plan"
)

// Files reads files, a chunk to a morsel.
func Files(op *flow.Op, node *plan.Files) *flow.Source {
	fields := make([]int, len(node.Stored))
	for i, stored := range node.Stored {
		fields[i] = stored.Index
	}
	chunks := &chunks{reader: node.Source.Read(fields), cut: map[int]format.Chunk{}}
	op.Defer(func() { _ = chunks.reader.Close() }) // nothing was written
	op.Progress.Follow(chunks.reader.Progress)
	return flow.Generate(node.Columns(), flow.Uncounted, func(*flow.Worker) func(int) (flow.Stream, error) {
		decoder := chunks.reader.NewDecoder()
		return func(morsel int) (flow.Stream, error) {
			chunk, err := chunks.take(morsel)
			if err != nil {
				return nil, err
			}
			return decoder.Next, decoder.Start(chunk)
		}
	})
}

// chunks numbers a reader's chunks, for workers that ask slightly out of turn.
type chunks struct {
	mu     sync.Mutex
	reader *format.Reader
	cut    map[int]format.Chunk // and not yet taken
	count  int
	err    error // what ended the chunks
}

func (c *chunks) take(n int) (format.Chunk, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.count <= n && c.err == nil {
		switch chunk, err := c.reader.Next(); {
		case err != nil:
			c.err = err
		case chunk == nil:
			c.err = sched.ErrPastEnd
		default:
			c.cut[c.count] = chunk
			c.count++
		}
	}
	if n >= c.count {
		return nil, c.err
	}
	defer delete(c.cut, n)
	return c.cut[n], nil
}

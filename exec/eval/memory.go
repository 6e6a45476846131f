package eval

import (
	"sync/atomic"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
)

// usualHeapBytes is how much text a node may hold uncounted, as it does its
// numbers: a batch of short values.
const usualHeapBytes = 256 * vec.BatchRows

// heapGauge counts a node's text. A function caps what it builds, but an
// expression can have any number of functions.
type heapGauge struct {
	op      *flow.Op
	gauge   memory.Gauge
	counted int
}

func (c compiler) newHeapGauge() heapGauge { return heapGauge{op: c.op, gauge: c.op.Memory.NewGauge()} }

// cover counts a size if it is the greatest so far, as vectors keep their memory.
// So much text is also slow to make, and a reason to look for a cancellation.
func (g *heapGauge) cover(bytes int) error {
	if bytes <= usualHeapBytes {
		return nil
	}
	if err := g.op.Err(); err != nil || bytes <= g.counted {
		return err
	}
	err := g.gauge.Set(bytes)
	if err == nil {
		g.counted = bytes
	}
	return err
}

// entriesShare is the part of the memory limit, one in this many, that a scope's
// results per entry may take. They only save time, and must not starve an
// operator that has no other way.
const entriesShare = 4

// allowance is the memory for a scope's results per entry.
type allowance struct {
	account *memory.Account
	held    atomic.Int64
}

func (a *allowance) take(bytes int) bool {
	if a.held.Add(int64(bytes)) > a.account.Limit()/entriesShare || a.account.Reserve(bytes) != nil {
		a.held.Add(int64(-bytes))
		return false
	}
	return true
}

func (a *allowance) giveBack(bytes int) {
	a.held.Add(int64(-bytes))
	a.account.Release(bytes)
}

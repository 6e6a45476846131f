package group

import (
	"cmp"
	"fmt"
	"math"

	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

var errShardTooLarge = fmt.Errorf("%w: too many groups to merge at once", memory.ErrLimit)

// merger is the second phase for one worker: it merges one shard at a time.
type merger struct {
	*grouping
	table hash.Table
	size  memory.Gauge
	texts *hash.Keeper
	read  int // words of the table that next has returned

	chunks         [][]uint64
	found, offsets []uint32
	textMatch
	sieve
}

func (g *grouping) newMerger() *merger {
	m := &merger{grouping: g, size: g.op.Memory.NewGauge(), texts: g.op.Texts.NewKeeper(g.op.Memory)}
	m.table = hash.Table{KeyWords: g.layout.words(), Stride: g.stride}
	if g.hashWords > 0 {
		m.table.KeyWords, m.table.ExtraWords = 1, g.layout.words()
	}
	return m
}

// keys returns the records from the first word of a key.
func (m *merger) keys() []uint64 { return m.table.Records[m.hashWords:] }

// groups returns the states of the records at offsets.
func (m *merger) groups(offsets []uint32) agg.Groups {
	return agg.Groups{Words: m.keys()[m.layout.words():], Offsets: offsets, Texts: m.texts}
}

// next returns the offsets of the next batch of merged records.
func (m *merger) next() []uint32 {
	n := min((len(m.table.Records)-m.read)/m.stride, vec.BatchRows)
	m.offsets = strided(m.offsets, m.read, n, m.stride)
	m.read += n * m.stride
	return m.offsets
}

// merge makes the table hold a shard's groups.
func (m *merger) merge(shard int) error { return m.mergeChunks(m.start(shard)) }

// start lets go of the last shard's groups, and returns the records of another.
func (m *merger) start(shard int) [][]uint64 {
	if len(m.table.Records) > 0 {
		m.state.Release(m.groups(nil).Words, m.stride)
	}
	m.chunks = m.chunks[:0]
	for _, p := range m.partials {
		m.chunks = p.shards.appendChunks(m.chunks, shard)
	}
	return m.chunks
}

func wordsIn(chunks [][]uint64) (words int) {
	for _, chunk := range chunks {
		words += len(chunk)
	}
	return words
}

func (m *merger) mergeChunks(chunks [][]uint64) error {
	words := wordsIn(chunks)
	if words > math.MaxInt32 {
		return errShardTooLarge
	}
	m.table.Reset(words / m.stride)
	m.read = 0
	if err := m.size.Set(m.table.Size() + m.sieve.size()); err != nil {
		return err
	}
	for _, chunk := range chunks {
		m.found = vec.Sized(m.found, len(chunk)/m.stride)
		if m.hashWords == 0 {
			m.table.Find(m.found, chunk, m.stride)
		} else {
			m.findByText(chunk)
		}
		m.state.Merge(m.groups(m.found), chunk[m.hashWords+m.layout.words():], m.stride)
		if err := cmp.Or(m.state.Sketches.Err(), m.op.Err()); err != nil {
			return err
		}
	}
	return nil
}

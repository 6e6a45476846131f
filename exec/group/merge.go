package group

import (
	"errors"
	"math"
	"slices"

	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

var errShardTooLarge = errors.New("too many groups")

// merger is the second phase for one worker: it merges one shard at a time.
//
// Keys with text are looked up by their hash alone, and then compared in a
// batch. A key that proves different tries the next hash.
type merger struct {
	*grouping
	table hash.Table
	size  memory.Gauge
	texts *hash.Keeper
	read  int // words of the table that next has returned

	found, offsets []uint32
	reader         textReader
	refs           []uint64 // pairs to compare
	refRows, wrong []uint32
}

func (g *grouping) newMerger() *merger {
	m := &merger{grouping: g, size: g.op.Memory.NewGauge(), texts: g.op.Texts.NewKeeper(g.op.Memory)}
	m.table = hash.Table{KeyWords: g.layout.words(), Stride: g.stride}
	if g.hashWords > 0 {
		m.table.KeyWords = 1
	}
	return m
}

func (m *merger) records() []uint64 { return m.table.Records }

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
func (m *merger) merge(shard int) error {
	lists := make([]*list, len(m.partials))
	for i, p := range m.partials {
		lists[i] = &p.shards.lists[shard]
	}
	return m.mergeLists(lists...)
}

func (m *merger) mergeLists(lists ...*list) error {
	var chunks [][]uint64
	words := 0
	for _, l := range lists {
		for _, chunk := range l.chunks() {
			chunks, words = append(chunks, chunk), words+len(chunk)
		}
	}
	if words > math.MaxInt32 {
		return errShardTooLarge
	}
	m.table.Reset(words / m.stride)
	m.read = 0
	if err := m.size.Set(m.table.Size()); err != nil {
		return err
	}
	for _, chunk := range chunks {
		if len(chunk) == 0 {
			continue
		}
		m.found = vec.Sized(m.found, len(chunk)/m.stride)
		if m.hashWords == 0 {
			m.table.Find(m.found, chunk, m.stride)
		} else {
			m.findByText(chunk)
		}
		m.state.Merge(m.groups(m.found), chunk[m.hashWords+m.layout.words():], m.stride)
	}
	return nil
}

func (m *merger) findByText(chunk []uint64) {
	m.findByHash(m.found, chunk)
	for _, row := range slices.Clone(m.wrong) {
		record := slices.Clone(chunk[int(row)*m.stride:][:m.stride])
		for wrong := true; wrong; wrong = len(m.wrong) > 0 {
			record[0] = nextHash(record[0])
			m.findByHash(m.found[row:row+1], record)
		}
	}
}

// nextHash returns another hash in the same shard.
func nextHash(hash uint64) uint64 {
	const low = 1<<(64-shardBits) - 1
	return hash&^low | (hash+1)&low
}

// findByHash finds the record with each one's hash. It gives new records their
// keys, and lists in m.wrong the rows whose keys differ from those found.
func (m *merger) findByHash(found []uint32, records []uint64) {
	fresh := uint32(len(m.table.Records))
	m.table.Find(found, records, m.stride)
	m.wrong, m.refs, m.refRows = m.wrong[:0], m.refs[:0], m.refRows[:0]
	keys, width := m.keys(), m.layout.words()
	for row, at := range found {
		have, want := keys[at:][:width], records[row*m.stride+1:][:width]
		if at == fresh {
			for w, word := range want {
				have[w] = word
			}
			fresh += uint32(m.stride)
			continue
		}
		for w, word := range want {
			switch {
			case word == have[w]:
			case word != 0 && have[w] != 0 && m.layout.isText(w):
				m.refs, m.refRows = append(m.refs, word, have[w]), append(m.refRows, uint32(row))
			default:
				m.wrong = append(m.wrong, uint32(row))
			}
		}
	}
	m.reader.differing(m.refs, &m.op.Texts, func(i int) { m.wrong = append(m.wrong, m.refRows[i]) })
}

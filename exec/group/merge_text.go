package group

import (
	"slices"

	"github.com/tsdb/tsdb/vec"
)

// textMatch is a merger's state for keys with text. Those are looked up by
// their hash alone, and then compared in a batch. A key that proves different
// tries the next hash.
type textMatch struct {
	refs  []uint64 // pairs to compare
	about []uint32 // each pair's row
	other []uint32 // rows with a word that is not their record's
	wrong []uint32 // rows whose keys differ from their records'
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

// findByHash finds the record with each one's hash, and lists in m.wrong the
// rows whose keys differ from those found.
func (m *merger) findByHash(found []uint32, records []uint64) {
	m.table.Find(found, records, m.stride)
	m.wrong, m.refs, m.about = m.wrong[:0], m.refs[:0], m.about[:0]
	for w := range m.layout.words() {
		have, want, isText := m.keys()[w:], records[1+w:], m.layout.isText(w)
		m.other = unequal(m.other, have, found, want, m.stride)
		for _, row := range m.other {
			if a, b := have[found[row]], want[int(row)*m.stride]; isText && a != 0 && b != 0 {
				m.refs, m.about = append(m.refs, a, b), append(m.about, row)
			} else {
				m.wrong = append(m.wrong, row)
			}
		}
	}
	m.texts.Differing(m.refs, func(i int) { m.wrong = append(m.wrong, m.about[i]) })
}

// unequal returns, in rows' memory, each i for which a[offsets[i]] is not b[i*step].
func unequal(rows []uint32, a []uint64, offsets []uint32, b []uint64, step int) []uint32 {
	rows, n := vec.Sized(rows, len(offsets)), 0
	for i, at := range offsets {
		rows[n] = uint32(i)
		n += oneIf(a[at] != b[i*step])
	}
	return rows[:n]
}

// oneIf compiles to no branch.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

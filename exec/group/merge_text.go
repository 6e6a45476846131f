package group

import "slices"

// textMatch is a merger's state for keys with text. Those are looked up by
// their hash alone, and then compared in a batch. A key that proves different
// tries the next hash.
type textMatch struct {
	refs  []uint64 // pairs to compare
	about []uint32 // each pair's row, or while trusting, its record
	wrong []uint32 // rows whose keys differ from their records'

	// trusting puts the comparisons off until the shard is merged.
	trusting bool
}

// mergeFrequent is merge for a reader that drops the groups whose count, the
// state's word at this offset, is below least. Equal hashes are taken for equal
// text, which can only make counts too high, so the text of the groups that
// fall short even so is never read.
func (m *merger) mergeFrequent(shard, word int, least uint64) error {
	m.trusting, m.refs, m.about = true, m.refs[:0], m.about[:0]
	err := m.merge(shard)
	if m.trusting = false; err != nil || len(m.about) == 0 {
		return err
	}
	counts, pairs := m.groups(nil).Words[word:], m.refs[:0]
	for i, record := range m.about {
		if counts[record] >= least {
			pairs = append(pairs, m.refs[2*i], m.refs[2*i+1])
		}
	}
	collided := false
	if m.texts.Differing(pairs, func(int) { collided = true }); collided {
		return m.merge(shard)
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
	if m.wrong = m.wrong[:0]; !m.trusting {
		m.refs, m.about = m.refs[:0], m.about[:0]
	}
	keys, width := m.keys(), m.layout.words()
	for row, at := range found {
		have, want := keys[at:][:width], records[row*m.stride+1:][:width]
		if at == fresh {
			copy(have, want)
			fresh += uint32(m.stride)
			continue
		}
		for w, word := range want {
			switch {
			case word == have[w]:
			case word == 0 || have[w] == 0 || !m.layout.isText(w):
				m.wrong = append(m.wrong, uint32(row))
			case m.trusting:
				m.refs, m.about = append(m.refs, word, have[w]), append(m.about, at)
			default:
				m.refs, m.about = append(m.refs, word, have[w]), append(m.about, uint32(row))
			}
		}
	}
	if !m.trusting {
		m.texts.Differing(m.refs, func(i int) { m.wrong = append(m.wrong, m.about[i]) })
	}
}

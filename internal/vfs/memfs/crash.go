package memfs

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
)

// sectorBytes is the size of the parts of a write that reach the disk in any order.
const sectorBytes = 512

// Crash returns what a loss of power would leave: all that was synced, and each
// other change of names and sector of a write with a given chance. What is added
// to a file may stop anywhere, or be zeros, but a sector is overwritten atomically.
func (m *FS) Crash(random *rand.Rand, chance float64) *FS {
	m.mu.Lock()
	defer m.mu.Unlock()
	kept := func() bool { return random.Float64() < chance }
	names := maps.Clone(m.durable)
	for _, c := range m.unsynced {
		if kept() {
			c.apply(names)
		}
	}
	after := New()
	for _, path := range slices.Sorted(maps.Keys(names)) {
		if n := names[path]; after.isDir(filepath.Dir(path)) {
			data := n.remains(random, kept)
			after.names[path] = &node{dir: n.dir, data: data, synced: bytes.Clone(data)}
		}
	}
	after.durable = maps.Clone(after.names)
	return after
}

func (n *node) remains(random *rand.Rand, kept func() bool) []byte {
	data := bytes.Clone(n.synced)
	for _, w := range n.unsynced {
		for len(w.data) > 0 {
			size := min(len(w.data), sectorBytes-w.offset%sectorBytes)
			sector := write{w.offset, w.data[:size]}
			w = write{w.offset + size, w.data[size:]}
			if sector.offset+size > len(n.synced) && !kept() {
				sector.data = sector.data[:random.IntN(size)]
			}
			if kept() {
				data = sector.apply(data)
			}
		}
		if kept() {
			data = w.apply(data)
		}
	}
	return data
}

// Kill returns what the death of every process would leave: no file is open,
// and what was not synced is still waiting to be. What a failed sync dropped can
// still be read, unless it is evicted from the cache.
func (m *FS) Kill(evict bool) *FS {
	m.mu.Lock()
	defer m.mu.Unlock()
	copies := map[*node]*node{}
	copyOf := func(n *node) *node {
		if copies[n] == nil {
			copies[n] = &node{dir: n.dir, data: bytes.Clone(n.data), synced: bytes.Clone(n.synced), unsynced: slices.Clone(n.unsynced)}
			if evict {
				copies[n].data = n.withUnsynced(bytes.Clone(n.synced))
			}
		}
		return copies[n]
	}
	after := New()
	for path, n := range m.names {
		after.names[path] = copyOf(n)
	}
	for path, n := range m.durable {
		after.durable[path] = copyOf(n)
	}
	for _, c := range m.unsynced {
		after.unsynced = append(after.unsynced, naming{c.from, c.to, copyOf(c.node)})
	}
	return after
}

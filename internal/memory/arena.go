package memory

// smallArena is how much an arena takes from the Go heap before its first slab.
// Without it, a plan of thousands of tiny aggregates would hold gigabytes.
const smallArena = 32 << 10

// Arena hands out memory that is freed all at once. It belongs to one
// goroutine at a time.
type Arena struct {
	account *Account
	slabs   []slab
	rest    []uint64 // of the newest slab
	bytes   int
}

// NewArena returns an empty arena, which closing the account frees.
func (a *Account) NewArena() *Arena {
	arena := &Arena{account: a}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.arenas = append(a.arenas, arena)
	return arena
}

// Words returns n words with unspecified contents.
func (a *Arena) Words(n int) ([]uint64, error) {
	if n > len(a.rest) {
		bytes := 8 * n
		if a.bytes+bytes > smallArena {
			bytes = max(bytes, slabBytes)
		}
		if err := a.account.Reserve(bytes); err != nil {
			return nil, err
		}
		a.bytes += bytes
		if bytes != slabBytes {
			return make([]uint64, n), nil
		}
		s, err := a.account.pool.takeSlab()
		if err != nil {
			return nil, err
		}
		a.slabs, a.rest = append(a.slabs, s), s.words
	}
	words := a.rest[:n:n]
	a.rest = a.rest[n:]
	return words, nil
}

// Size returns the bytes that the arena holds.
func (a *Arena) Size() int { return a.bytes }

// Free takes back all that the arena handed out. It can then be used again.
func (a *Arena) Free() {
	a.account.pool.returnSlabs(a.slabs)
	a.account.Release(a.bytes)
	*a = Arena{account: a.account}
}

package memory

import (
	"slices"
	"unsafe"
)

const (
	// largeWords is the size from which a block is mapped. A smaller one would not
	// fill a huge page, wherever its mapping starts.
	largeWords = 2 * slabBytes / 8
	pieceWords = slabBytes / 8
	pageWords  = 4096 / 8
)

// Block is one long run of words. A large one is outside the Go heap, on the same
// terms as an arena's memory. Its owner counts it.
type Block struct {
	Words   []uint64 // with no capacity to spare
	reused  bool     // so the words may not be zeros
	mapping []byte   // nil if the words are on the Go heap
	pool    *Pool    // that keeps the mapping for another block, or nil
}

// newBlock returns a block of n zeros that must be freed.
func newBlock(n int) (*Block, error) {
	if n < largeWords {
		return &Block{Words: make([]uint64, n)}, nil
	}
	return newLargeBlock(n)
}

// NewBlock returns a block of n unspecified words, which closing the account frees.
// It reuses the memory of earlier ones: in a virtual machine, fresh pages can take
// a hundred times as long to touch as old ones do to clear.
func (a *Account) NewBlock(n int) (b *Block, err error) {
	if b = a.pool.takeBlock(n); b == nil {
		if b, err = newBlock(n); err != nil || b.mapping == nil {
			return b, err
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	b.pool, a.blocks = a.pool, append(a.blocks, b)
	return b, nil
}

// Pieces returns how many calls of [Block.Clear] make the block zeros.
func (b *Block) Pieces() int {
	if b.mapping == nil {
		return 0
	}
	return (len(b.Words) + pieceWords - 1) / pieceWords
}

// Clear makes one piece zeros, and has the system supply its pages. Otherwise the first
// rows scattered over the block would wait for them all, and could not be cancelled.
func (b *Block) Clear(piece int) {
	words := b.Words[piece*pieceWords : min((piece+1)*pieceWords, len(b.Words))]
	if b.reused {
		clear(words)
		return
	}
	for i := 0; i < len(words); i += pageWords {
		words[i] = 0
	}
}

// Free gives the memory back. Freeing it again does nothing.
func (b *Block) Free() {
	switch {
	case b.pool != nil:
		b.pool.returnBlock(*b)
	case b.mapping != nil:
		go unmap(b.mapping) // which is slow: neither an answer nor a cancellation should wait
	}
	*b = Block{}
}

// spareBlocks is the mapped blocks that nobody uses, under the pool's mutex.
type spareBlocks struct {
	blocks []Block // longest idle first
	bytes  int64
	unused int // of the first, those that nobody has taken since the last trim
}

// takeBlock returns the spare block that best fits n words, or nil if it would
// waste more than a third of its memory.
func (p *Pool) takeBlock(n int) *Block {
	if n < largeWords {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	best, room := -1, n+n/2
	for i, b := range p.spare.blocks {
		if words := len(b.mapping) / 8; n <= words && words <= room {
			best, room = i, words
		}
	}
	if best < 0 {
		return nil
	}
	b := p.spare.remove(best)
	b.Words, b.reused = unsafe.Slice(&b.Words[0], n), true
	return b
}

func (p *Pool) returnBlock(b Block) {
	p.mu.Lock()
	defer p.mu.Unlock()
	b.pool = nil
	p.spare.blocks, p.spare.bytes = append(p.spare.blocks, b), p.spare.bytes+int64(len(b.mapping))
	p.spare.keepOnly(p.limit / 8) // queries that differ leave blocks that none will take
	p.awaitTrim()
}

func (s *spareBlocks) remove(i int) *Block {
	b := s.blocks[i]
	if i < s.unused {
		s.unused--
	}
	s.blocks, s.bytes = slices.Delete(s.blocks, i, i+1), s.bytes-int64(len(b.mapping))
	return &b
}

// keepOnly frees the longest idle blocks until the rest take at most so many bytes.
func (s *spareBlocks) keepOnly(bytes int64) {
	for s.bytes > max(bytes, 0) {
		s.remove(0).Free()
	}
}

func (s *spareBlocks) discardUnused() {
	for s.unused > 0 {
		s.remove(0).Free()
	}
	s.unused = len(s.blocks)
}

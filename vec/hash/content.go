package hash

import (
	"bytes"
	"hash/maphash"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

const (
	// PrefetchBatch is how many texts are prefetched together: enough to hide
	// the wait for memory, and few enough to stay in the L1 cache.
	PrefetchBatch = 128

	// scatteredCost is how many entries of a dictionary, hashed in order, cost
	// as much as one hashed at random.
	scatteredCost = 6

	// heapWords is the most words worth keeping on the Go heap rather than
	// starting an arena for.
	heapWords = 16 << 10
)

var textSeed = maphash.MakeSeed()

// ofText uses the CPU's AES instructions. It differs from one process to the next.
func ofText(text []byte) uint64 { return maphash.Bytes(textSeed, text) }

// contents is a [Keeper]'s scratch for reading the text behind references,
// which lies all over the heaps, and so is asked for well before it is read.
type contents struct {
	refs      []uint64
	rows      []int
	texts     [][]byte
	addresses []uintptr
	codes     []uint32
	gathered  vec.Vector
	asked     []int // by dictionary number, the entries hashed singly
}

// load finds and prefetches the text of refs, none of which is NULL.
func (k *Keeper) load(refs []uint64) [][]byte {
	sources := k.all()
	k.texts = vec.Sized(k.texts, len(refs))
	for i, ref := range refs {
		k.texts[i] = sources[ref>>32].At(uint32(ref))
	}
	return k.prefetch()
}

// loadAlike is load for as many of refs as have the first one's dictionary,
// whose headers are then read without waiting for each in turn.
func (k *Keeper) loadAlike(refs []uint64) [][]byte {
	k.codes = k.codes[:0]
	for _, ref := range refs {
		if ref>>32 != refs[0]>>32 {
			break
		}
		k.codes = append(k.codes, uint32(ref))
	}
	k.all()[refs[0]>>32].Gather(&k.gathered, k.codes)
	k.texts = vec.Sized(k.texts, len(k.codes))
	for i := range k.texts {
		k.texts[i] = k.gathered.Texts[i].Bytes(k.gathered.Heap)
	}
	return k.prefetch()
}

func (k *Keeper) prefetch() [][]byte {
	k.addresses = k.addresses[:0]
	for _, text := range k.texts {
		if n := len(text); n > vec.InlineBytes {
			k.addresses = append(k.addresses, asm.Address(&text[0]), asm.Address(&text[n/2]), asm.Address(&text[n-1]))
		}
	}
	asm.Prefetch(k.addresses)
	return k.texts
}

// Hash sets hashes[i] to the hash of the text of refs[i*step], or to zero for
// NULL. Give it about [PrefetchBatch] at a time. Unless told that each entry
// is asked for once, it hashes the whole of a dictionary that is asked often.
func (k *Keeper) Hash(hashes, refs []uint64, step int, once bool) {
	sources := k.all()
	k.refs, k.rows = k.refs[:0], k.rows[:0]
	for i := range hashes {
		ref := refs[i*step]
		if known := sources[ref>>32].hashes.Load(); known != nil {
			hashes[i] = (*known)[uint32(ref)]
		} else {
			k.refs, k.rows = append(k.refs, ref), append(k.rows, i)
		}
	}
	for done := 0; done < len(k.refs); {
		for _, text := range k.loadAlike(k.refs[done:]) {
			hashes[k.rows[done]] = ofText(text)
			done++
		}
	}
	if once {
		return
	}
	k.asked = vec.Extended(k.asked, len(sources))
	for _, ref := range k.refs {
		s, asked := sources[ref>>32], &k.asked[ref>>32]
		if *asked++; *asked == s.entries/scatteredCost+1 && !s.hashing.Swap(true) {
			k.hashAll(s)
		}
	}
}

// hashAll publishes the hash of each of a dictionary's entries. If it cannot,
// entries go on being hashed singly.
func (k *Keeper) hashAll(s *source) {
	hashes, err := k.allocate(s.entries)
	var entries vec.Vector
	for lo := 0; lo < len(hashes) && err == nil; lo += vec.BatchRows {
		err = s.Slice(&entries, lo, min(lo+vec.BatchRows, len(hashes)))
		for i := range entries.Texts {
			hashes[lo+i] = ofText(entries.Texts[i].Bytes(entries.Heap))
		}
	}
	if err == nil {
		s.hashes.Store(&hashes)
	}
}

func (k *Keeper) allocate(words int) ([]uint64, error) {
	if words <= heapWords {
		return make([]uint64, words), k.account.Reserve(8 * words)
	}
	if k.arena == nil {
		k.arena = k.account.NewArena()
	}
	return k.arena.Words(words)
}

// Differing calls each with every i for which refs[2i] and refs[2i+1], neither
// of them NULL, stand for different text.
func (k *Keeper) Differing(refs []uint64, each func(i int)) {
	for first := 0; first < len(refs); first += PrefetchBatch {
		texts := k.load(refs[first:min(first+PrefetchBatch, len(refs))])
		for i := 0; i < len(texts); i += 2 {
			if !bytes.Equal(texts[i], texts[i+1]) {
				each((first + i) / 2)
			}
		}
	}
}

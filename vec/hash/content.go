package hash

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/tsdb/tsdb/vec"
)

const (
	// PrefetchBatch is how many texts or slots are prefetched together.
	PrefetchBatch = vec.TouchedAtOnce

	// loadedAtOnce references leave each of many dictionaries enough to read together.
	loadedAtOnce = 8 * PrefetchBatch

	// recentHashes is how many hashes of entries a Keeper remembers, within the L2 cache.
	recentHashes = 1 << 13

	// scatteredCost is how many entries of a dictionary, hashed in order, cost
	// as much as one hashed at random.
	scatteredCost = 6

	// heapWords is the most words worth keeping on the Go heap rather than
	// starting an arena for.
	heapWords = 16 << 10
)

var textSeed = maphash.MakeSeed()

// Text hashes text with the CPU's AES instructions. It differs from one process to the next.
func Text(text []byte) uint64 { return maphash.Bytes(textSeed, text) }

// contents is a [Keeper]'s scratch for reading the text behind references,
// which lies all over the heaps, and so is asked for well before it is read.
type contents struct {
	refs    []uint64
	rows    []int
	texts   [][]byte
	piles   []pile
	pileOf  []int32 // by dictionary number, one more than its pile's
	touched byte    // keeps the compiler from dropping the reads
	hashed  *[recentHashes]keptText
	asked   []int // by dictionary number, the entries hashed singly
}

// pile is the references to one dictionary. Together, their headers are read
// without waiting for each in turn.
type pile struct {
	number      uint64
	codes, rows []uint32
	gathered    vec.Vector
}

// load finds the text of refs.
func (k *Keeper) load(refs []uint64) [][]byte {
	sources, used := k.all(), int32(0)
	k.pileOf = vec.Extended(k.pileOf, len(sources))
	k.texts = vec.Sized(k.texts, len(refs))
	for lo := 0; lo < len(refs); {
		if lo += loadCopies(k.texts[lo:], refs[lo:], sources); lo == len(refs) {
			break
		}
		number := refs[lo] >> 32
		if k.pileOf[number] == 0 {
			if used++; int(used) > len(k.piles) {
				k.piles = append(k.piles, pile{})
			}
			k.pileOf[number], k.piles[used-1].number = used, number
		}
		p := &k.piles[k.pileOf[number]-1]
		codes, rows := p.codes, p.rows
		for ; lo < len(refs) && refs[lo]>>32 == number; lo++ {
			codes, rows = append(codes, uint32(refs[lo])), append(rows, uint32(lo))
		}
		p.codes, p.rows = codes, rows
	}
	for i := range used {
		p := &k.piles[i]
		sources[p.number].Gather(&p.gathered, p.codes)
		for j, row := range p.rows {
			k.texts[row] = p.gathered.Texts[j].Bytes(p.gathered.Heap)
		}
		k.pileOf[p.number], p.codes, p.rows = 0, p.codes[:0], p.rows[:0]
	}
	return k.texts
}

// loadCopies finds texts for as long as they lie in keepers' pages, which are too many for
// piles, and returns how many it found.
func loadCopies(texts [][]byte, refs []uint64, sources []*source) int {
	for i, ref := range refs {
		page := sources[ref>>32].page
		if page == nil {
			return i
		}
		texts[i] = page.Texts[uint32(ref)].Bytes(page.Heap)
	}
	return len(refs)
}

func (k *Keeper) prefetch(texts [][]byte) {
	var sum byte
	for _, text := range texts {
		sum += vec.Touch(text)
	}
	k.touched = sum
}

// Touch brings the text of about [PrefetchBatch] references into the cache.
func (k *Keeper) Touch(refs []uint64) { k.prefetch(k.load(refs)) }

// Hash sets hashes[i] to the hash of the text of refs[i*step], or to zero for
// NULL. Give it about [PrefetchBatch] at a time. Unless told that each entry is
// asked for once, it remembers the last hashes, and hashes the whole of a
// dictionary that is asked often.
func (k *Keeper) Hash(hashes, refs []uint64, step int, once bool) {
	sources, unknown, rows := k.all(), k.refs[:0], k.rows[:0]
	for i := range hashes {
		ref := refs[i*step]
		if known := sources[ref>>32].hashes.Load(); known != nil {
			hashes[i] = (*known)[uint32(ref)]
		} else if k.hashed != nil && k.hashed[placeOf(ref)].ref == ref {
			hashes[i] = k.hashed[placeOf(ref)].hash
		} else {
			unknown, rows = append(unknown, ref), append(rows, i)
		}
	}
	if k.refs, k.rows = unknown, rows; len(unknown) == 0 {
		return
	}
	texts := k.load(unknown)
	if !once || unknown[len(unknown)-1]-unknown[0] > 2*uint64(len(unknown)) { // else the CPU sees them coming
		k.prefetch(texts)
	}
	for i, text := range texts {
		hashes[rows[i]] = Text(text)
	}
	if !once {
		k.noteHashed(hashes)
	}
}

// placeOf keeps a dictionary's neighbouring entries from sharing a place.
func placeOf(ref uint64) uint64 { return (ref + ref>>32*0x9e37) % recentHashes }

// noteHashed follows the hashing of k.refs, for k.rows.
func (k *Keeper) noteHashed(hashes []uint64) {
	sources := k.all()
	k.asked = vec.Extended(k.asked, len(sources))
	for i, ref := range k.refs {
		s, asked := sources[ref>>32], &k.asked[ref>>32]
		if *asked++; *asked == s.entries/scatteredCost+1 && !s.hashing.Swap(true) {
			k.hashAll(s)
		}
		if k.hashed == nil && *asked > recentHashes/16 {
			k.hashed = new([recentHashes]keptText)
		}
		if k.hashed != nil {
			k.hashed[placeOf(ref)] = keptText{hashes[k.rows[i]], ref}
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
			hashes[lo+i] = Text(entries.Texts[i].Bytes(entries.Heap))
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

// AppendAll adds to v the text, or the NULL, of the references at some offsets.
func (k *Keeper) AppendAll(v *vec.Vector, refs []uint64, offsets []uint32) {
	for piece := range slices.Chunk(offsets, PrefetchBatch) {
		k.refs = k.refs[:0]
		for _, at := range piece {
			k.refs = append(k.refs, refs[at])
		}
		texts := k.load(k.refs)
		k.prefetch(texts)
		for i, text := range texts {
			if k.refs[i] == 0 {
				v.AppendNull()
			} else {
				v.AppendText(text)
			}
		}
	}
}

// Differing calls each with every i for which refs[2i] and refs[2i+1], neither
// of them NULL, stand for different text.
func (k *Keeper) Differing(refs []uint64, each func(i int)) {
	pair := 0
	for piece := range slices.Chunk(refs, loadedAtOnce) {
		for texts := range slices.Chunk(k.load(piece), PrefetchBatch) {
			for k.prefetch(texts); len(texts) > 0; texts, pair = texts[2:], pair+1 {
				if !bytes.Equal(texts[0], texts[1]) {
					each(pair)
				}
			}
		}
	}
}

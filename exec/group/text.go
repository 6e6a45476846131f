package group

import (
	"bytes"

	"github.com/cespare/xxhash/v2"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// textBatch is how many records have their text prefetched together: enough
// to hide the wait for memory, and few enough to stay in the L1 cache.
const textBatch = 128

// hashText is a variable so that tests can make hashes collide.
var hashText = xxhash.Sum64

// textReader hashes and compares keys by the text that they refer to, which
// lies all over the heaps, and so is asked for well before it is read.
type textReader struct {
	texts     [][]byte
	addresses []uintptr
}

// load finds and prefetches the text of refs.
func (r *textReader) load(refs []uint64, step, n int, from *hash.Texts) {
	r.texts, r.addresses = vec.Sized(r.texts, n), r.addresses[:0]
	from.Resolve(r.texts, refs, step)
	for _, text := range r.texts {
		if len(text) > vec.InlineBytes {
			r.addresses = append(r.addresses, vec.Address(text), vec.Address(text[len(text)/2:]), vec.Address(text[len(text)-1:]))
		}
	}
	asm.Prefetch(r.addresses)
}

// hash sets hashes[i] for the key at records[i*step].
func (r *textReader) hash(hashes, records []uint64, step int, l *layout, from *hash.Texts) {
	clear(hashes)
	for w := range l.words() {
		if !l.isText(w) {
			for i := range hashes {
				hashes[i] = hash.Mix(hashes[i], records[i*step+w])
			}
			continue
		}
		r.load(records[w:], step, len(hashes), from)
		for i, text := range r.texts {
			word := min(records[i*step+w], 1) // tells NULL from empty
			if len(text) > 0 {
				word = hashText(text)
			}
			hashes[i] = hash.Mix(hashes[i], word)
		}
	}
}

// differing calls each with every i for which refs[2i] and refs[2i+1], neither
// of them NULL, stand for different text.
func (r *textReader) differing(refs []uint64, from *hash.Texts, each func(i int)) {
	for first := 0; first < len(refs); first += textBatch {
		r.load(refs[first:], 1, min(len(refs)-first, textBatch), from)
		for i := 0; i < len(r.texts); i += 2 {
			if !bytes.Equal(r.texts[i], r.texts[i+1]) {
				each((first + i) / 2)
			}
		}
	}
}

package hash

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/rand/v2"

	"github.com/tsdb/tsdb/internal/branchless"
	"github.com/tsdb/tsdb/vec"
)

// rememberedDictionaries bounds the dictionaries whose codes are translated by
// table. A join alternates between two; old segments do not come back.
const rememberedDictionaries = 8

// maxUnhashed bounds the texts that may have to be hashed in one step.
const maxUnhashed = 32 << 10

// Pages start small, since some statements number a few keys in each morsel.
const smallestPageBytes, largestPageBytes = 256, 256 << 10

// textNumbers numbers the distinct values of one text column. The numbers
// that it stores are one too high, so that zero means none.
type textNumbers struct {
	count     uint32
	null      uint32
	byCode    map[vec.Dictionary][]uint32
	codeBytes int
	// only is the union, or the small sorted dictionary, that all text so far has come
	// from, or nil. Nothing is hashed until other text comes.
	only vec.Dictionary

	// The table holds no pointers and the pages never move, so the garbage collector
	// has nothing to follow. A text whose hash is taken has the next free one.
	byHash    Table
	pages     [][]byte
	pageBytes int

	// unknown is the rows of a batch that must be looked up. Those that are not
	// NULL have their texts, hashes and records.
	unknown, picks, records []uint32
	texts                   vec.Vector
	hashes                  []uint64
}

// A record of byHash is four words, and all but the first are zero while it is free.
// It ends with the text's header, so a short text is compared without a second cache miss:
//
//	| hash | number | length:32, prefix:32 | the rest, or page:32, offset:32 |
const textRecordWords = 4

func (t *textNumbers) size() int {
	return t.byHash.Size() + t.pageBytes + t.codeBytes + 20*cap(t.unknown) + 16*cap(t.texts.Texts)
}

// number fills numbers, and adds to fresh the rows whose values are new.
func (t *textNumbers) number(numbers []uint32, v *vec.Vector, fresh []uint32) []uint32 {
	if _, whole := v.Dict.(*vec.Union); t.count == 0 && v.Dict != nil && v.Dict.Sorted() && (whole || v.Dict.Len() <= maxUnhashed) {
		t.only = v.Dict
	} else if t.only != nil && t.only != v.Dict {
		t.hashAll()
	}
	if v.Dict == nil {
		t.unknown = vec.Sequence(t.unknown, 0, len(numbers))
		return t.lookUp(v, fresh, func(row, number uint32) { numbers[row] = number - 1 })
	}
	byCode, known := t.codeTable(v.Dict), 0
	if !v.MayHaveNulls() {
		if known = Translate(numbers, v.Codes, byCode, 0); known == len(numbers) {
			return fresh
		}
	}
	t.listUnknown(v, byCode, known)
	fresh = t.lookUp(v, fresh, func(row, number uint32) {
		if !v.IsNull(int(row)) {
			byCode[v.Codes[row]] = number
		}
	})
	if !v.MayHaveNulls() {
		Translate(numbers, v.Codes, byCode, known)
		return fresh
	}
	for row, code := range v.Codes {
		if numbers[row] = t.null - 1; v.Valid.Get(row) {
			numbers[row] = byCode[code] - 1
		}
	}
	return fresh
}

// listUnknown lists the first row, from a given one on, of each value that has no number.
func (t *textNumbers) listUnknown(v *vec.Vector, byCode []uint32, from int) {
	const listed = 1 // until its number comes
	unknown, n, null := vec.Sized(t.unknown, len(v.Codes)), 0, t.null
	for row := from; row < len(v.Codes); row++ {
		number := &null
		if !v.IsNull(row) {
			number = &byCode[v.Codes[row]]
		}
		unknown[n] = uint32(row)
		n += branchless.OneIf(*number == 0)
		*number = max(*number, listed)
	}
	t.unknown = unknown[:n]
}

// lookUp hands set the number of each unknown row, and adds to fresh those that are
// new. Their records are found together, so that the cache misses overlap.
func (t *textNumbers) lookUp(v *vec.Vector, fresh []uint32, set func(row, number uint32)) []uint32 {
	if t.only == nil {
		t.find(t.unknownTexts(v))
	}
	i := 0
	for _, row := range t.unknown {
		number := t.count + 1
		switch {
		case v.IsNull(int(row)):
			t.null = cmp.Or(t.null, number)
			number = t.null
		case t.only == nil:
			if i%PrefetchBatch == 0 && t.pageBytes > cachedPageBytes {
				t.touch(t.records[i:min(i+PrefetchBatch, len(t.records))])
			}
			number = t.settle(t.records[i], &t.texts.Texts[i], t.texts.Heap, number)
			i++
		}
		if set(row, number); number > t.count {
			t.count, fresh = number, append(fresh, row)
		}
	}
	return fresh
}

// unknownTexts gathers the unknown rows that are not NULL.
func (t *textNumbers) unknownTexts(v *vec.Vector) *vec.Vector {
	t.picks = t.picks[:0]
	for _, row := range t.unknown {
		switch {
		case v.IsNull(int(row)):
		case v.Dict != nil:
			t.picks = append(t.picks, v.Codes[row])
		default:
			t.picks = append(t.picks, row)
		}
	}
	if v.Dict != nil {
		v.Dict.Gather(&t.texts, t.picks)
	} else {
		t.texts.Gather(v, t.picks)
	}
	return &t.texts
}

// Translate sets numbers to one less than byCode has for codes, from a row on. It
// returns the first row for which byCode has zero, or the end.
func Translate(numbers, codes, byCode []uint32, row int) int {
	numbers = numbers[:len(codes)]
	for ; row+4 <= len(codes); row += 4 {
		from, to := (*[4]uint32)(codes[row:row+4]), (*[4]uint32)(numbers[row:row+4])
		a, b, c, d := byCode[from[0]]-1, byCode[from[1]]-1, byCode[from[2]]-1, byCode[from[3]]-1
		if int32(a|b|c|d) < 0 {
			break
		}
		to[0], to[1], to[2], to[3] = a, b, c, d
	}
	for ; row < len(codes); row++ {
		number := byCode[codes[row]]
		if number == 0 {
			break
		}
		numbers[row] = number - 1
	}
	return row
}

func (t *textNumbers) codeTable(dict vec.Dictionary) []uint32 {
	byCode, known := t.byCode[dict]
	if !known {
		if len(t.byCode)%rememberedDictionaries == 0 {
			t.byCode, t.codeBytes = map[vec.Dictionary][]uint32{}, 0
		}
		byCode = make([]uint32, dict.Len())
		t.byCode[dict], t.codeBytes = byCode, t.codeBytes+4*len(byCode)
	}
	return byCode
}

// hashAll enters the texts that are so far known only by their codes.
func (t *textNumbers) hashAll() {
	byCode := t.byCode[t.only]
	t.picks = t.picks[:0]
	for code, number := range byCode {
		if number != 0 {
			t.picks = append(t.picks, uint32(code))
		}
	}
	t.only.Gather(&t.texts, t.picks)
	for i, at := range t.find(&t.texts) {
		t.settle(at, &t.texts.Texts[i], t.texts.Heap, byCode[t.picks[i]])
	}
	t.only = nil
}

var shortSeed = rand.Uint64()

func firstWord(h *vec.Header) uint64 {
	return uint64(h.Len) | uint64(binary.LittleEndian.Uint32(h.Prefix[:]))<<32
}

// find returns the record of each flat text's hash, valid until the next call.
func (t *textNumbers) find(texts *vec.Vector) []uint32 {
	t.hashes = vec.Sized(t.hashes, len(texts.Texts))
	for i := range texts.Texts {
		if h := &texts.Texts[i]; h.Len <= vec.InlineBytes {
			t.hashes[i] = Mix(Mix(shortSeed, firstWord(h)), h.Rest)
		} else {
			t.hashes[i] = Text(h.Bytes(texts.Heap))
		}
	}
	if t.records = vec.Sized(t.records, len(t.hashes)); len(t.hashes) > 0 {
		t.byHash.KeyWords, t.byHash.Stride = 1, textRecordWords
		t.byHash.Find(t.records, t.hashes, 1)
	}
	return t.records
}

// cachedPageBytes is about how much kept text stays in the cache.
const cachedPageBytes = 1 << 20

// touch brings the long texts of some records into the cache. The result means nothing.
//
//go:noinline
func (t *textNumbers) touch(records []uint32) (sum byte) {
	for _, at := range records {
		record := (*[textRecordWords]uint64)(t.byHash.Records[at:])
		if length, rest := uint32(record[2]), record[3]; length > vec.InlineBytes {
			sum += vec.Touch(t.pages[rest>>32][uint32(rest):][:length])
		}
	}
	return sum
}

// settle returns the number of a text, given the record of its hash: fresh if it had none.
func (t *textNumbers) settle(at uint32, h *vec.Header, heap []byte, fresh uint32) uint32 {
	first, short := firstWord(h), h.Len <= vec.InlineBytes
	for {
		record := (*[textRecordWords]uint64)(t.byHash.Records[at:])
		switch rest := record[3]; {
		case record[1] == 0:
			if record[1], record[2], record[3] = uint64(fresh), first, h.Rest; !short {
				record[3] = t.keep(h.Bytes(heap))
			}
			return fresh
		case record[2] != first:
		case short && rest == h.Rest, !short && bytes.Equal(t.pages[rest>>32][uint32(rest):][:h.Len], h.Bytes(heap)):
			return uint32(record[1])
		}
		next := []uint32{0}
		t.byHash.Find(next, []uint64{record[0] + 1}, 1)
		at = next[0]
	}
}

// keep copies text, and returns its page and offset.
func (t *textNumbers) keep(text []byte) uint64 {
	last := len(t.pages) - 1
	if last < 0 || len(text) > cap(t.pages[last])-len(t.pages[last]) {
		size := max(min(t.pageBytes, largestPageBytes), smallestPageBytes, len(text))
		t.pages, t.pageBytes, last = append(t.pages, make([]byte, 0, size)), t.pageBytes+size, last+1
	}
	offset := len(t.pages[last])
	t.pages[last] = append(t.pages[last], text...)
	return uint64(last)<<32 | uint64(offset)
}

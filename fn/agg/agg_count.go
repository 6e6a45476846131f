package agg

import (
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

func buildCount(s *State, args []Arg) Finisher {
	count := s.Count(args[0])
	return func(out *vec.Vector, from Groups) error {
		readInts(out.Ints, from.at(count))
		return nil
	}
}

// Count returns the word that counts arg's values, adding it if need be.
func (s *State) Count(arg Arg) int {
	if arg.NotNull {
		arg.Column = NoColumn
	}
	return s.place(counter{}, arg)
}

// readInts copies one word of each group.
func readInts(dst []int64, from Groups) {
	dst = dst[:len(from.Offsets)]
	for i, at := range from.Offsets {
		dst[i] = int64(from.Words[at])
	}
}

// nullIfZero makes NULL the row of each group whose word is zero.
func nullIfZero(out *vec.Vector, counts Groups) {
	for i, at := range counts.Offsets {
		if counts.Words[at] == 0 {
			out.SetNull(i)
		}
	}
}

// counter is one word: the number of rows that are not NULL.
type counter struct{ addsWords }

func (counter) update(to Groups, in input) {
	v := in.args[0]
	words := to.Words
	if v == nil || !v.MayHaveNulls() {
		asm.CountAt(words, to.Offsets)
		return
	}
	if !v.Type.InBytes() {
		eachPresent(to.Offsets, v, func(offsets []uint32, _ []int64) { asm.CountAt(words, offsets) })
		return
	}
	for i, at := range to.Offsets {
		words[at] += v.Valid.Bit(i)
	}
}

func (counter) updateRun(to Groups, in input, lo, hi int) {
	v := in.args[0]
	if v == nil || !v.MayHaveNulls() {
		to.Words[0] += uint64(hi - lo)
		return
	}
	for lo < hi {
		n := min(64-lo&63, hi-lo)
		to.Words[0] += uint64(bits.OnesCount64(v.Valid[lo>>6] >> (lo & 63) << (64 - n)))
		lo += n
	}
}

// addsWords is the rest of an accumulator of one word that merges by addition.
type addsWords struct{}

func (addsWords) words() int { return 1 }

func (addsWords) merge(to Groups, from []uint64, step int) {
	words := to.Words
	for i, at := range to.Offsets {
		words[at] += from[i*step]
	}
}

package agg

import "github.com/tsdb/tsdb/vec"

// bitwise is one word: the OR, or the XOR, of some integers. An AND is the
// inverse of the OR of their inverses.
type bitwise struct {
	invert uint64 // all ones for AND
	cancel uint64 // all ones for XOR
}

const allOnes = ^uint64(0)

func (b bitwise) define(f *Func) error {
	f.Result, f.build, f.CountsRepeats = f.Params[0], b.build, b.cancel != 0
	return nil
}

func (b bitwise) build(s *State, args []Arg) Finisher {
	word, count := s.place(byRow{b}, args...), s.Count(args[0])
	return func(out *vec.Vector, from Groups) error {
		readInts(out.Ints, from.at(word))
		for i := range out.Ints {
			out.Ints[i] ^= int64(b.invert)
		}
		nullIfZero(out, from.at(count))
		return nil
	}
}

func (b bitwise) combine(x, y uint64) uint64 { return (x | y) &^ (x & y & b.cancel) }

func (bitwise) words() int { return 1 }

func (b bitwise) add(to Groups, in input, lo int) {
	words, values := to.Words, in.args[0].Ints[lo:]
	for i, at := range to.Offsets {
		words[at] = b.combine(words[at], uint64(values[i])^b.invert)
	}
}

func (b bitwise) merge(to Groups, from []uint64, step int) {
	for i, at := range to.Offsets {
		to.Words[at] = b.combine(to.Words[at], from[i*step])
	}
}

func buildCountIf(s *State, args []Arg) Finisher {
	sum := s.place(smallSum{}, args...)
	return func(out *vec.Vector, from Groups) error {
		readInts(out.Ints, from.at(sum))
		return nil
	}
}

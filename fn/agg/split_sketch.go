package agg

import (
	"encoding/binary"
	"slices"

	"github.com/tsdb/tsdb/vec"
)

// A stored sketch is a BINARY, in one of two forms. Its codes ascend, each as its
// distance from the one before, and only a histogram has counts:
//
//	+---+----------------------------------+    +---+-----------------+
//	| 0 | (code:uvarint count:uvarint)...  |    | 1 | register:1B...  |
//	+---+----------------------------------+    +---+-----------------+
const (
	storedCodes = iota
	storedRegisters
)

// sketcherOf returns the sketcher of an accumulator that has one.
func sketcherOf(a accumulator) (sketcher, bool) {
	rows, _ := a.(byRow)
	switch kind := rows.rowAdder.(type) {
	case histogram:
		return kind.sketcher, true
	case hyperLogLog:
		return kind.sketcher, true
	}
	return sketcher{}, false
}

// encodesSketch builds a function whose result is a's sketch as it is stored.
func encodesSketch(a accumulator) builder {
	return func(s *State, args []Arg) Finisher {
		k, _ := sketcherOf(a)
		k.store = s.Sketches
		var adder rowAdder = hyperLogLog{k}
		if h, ok := a.(byRow).rowAdder.(histogram); ok {
			adder = histogram{k, h.dropped}
		}
		word := s.placeSketch(adder, args[0])
		return func(out *vec.Vector, from Groups) error {
			out.Reset(out.Type)
			e := sketchEncoder{sketcher: k}
			for _, at := range from.Offsets {
				out.AppendText(e.encode(stateAt[sketchState](from.Words[word:], at)))
			}
			return nil
		}
	}
}

// sketchEncoder keeps its memory from one sketch to the next.
type sketchEncoder struct {
	sketcher
	bytes []byte
	slots []uint64 // a code in the high half, and its place in the low
}

func (e *sketchEncoder) encode(state *sketchState) []byte {
	t := e.view(state)
	if t.registers != nil {
		e.bytes = append(append(e.bytes[:0], storedRegisters), t.registers...)
		return e.bytes
	}
	e.slots = e.slots[:0]
	for i, code := range t.codes {
		if code != 0 {
			e.slots = append(e.slots, uint64(code)<<32|uint64(i))
		}
	}
	slices.Sort(e.slots)
	e.bytes = append(e.bytes[:0], storedCodes)
	var previous uint64
	for _, slot := range e.slots {
		e.bytes, previous = binary.AppendUvarint(e.bytes, slot>>32-previous), slot>>32
		if t.counts != nil {
			e.bytes = binary.AppendUvarint(e.bytes, t.counts[uint32(slot)])
		} else if e.registerBits == 0 {
			e.bytes = append(e.bytes, 1)
		}
	}
	return e.bytes
}

// storedSketches merges stored sketches.
type storedSketches struct{ sketcher }

func (k storedSketches) add(to Groups, in input, lo int) {
	for i, at := range to.Offsets {
		state, stored := stateAt[sketchState](to.Words, at), in.args[0].Bytes(lo+i)
		if stored[0] == storedRegisters {
			k.mergeTables(k.tableOf(state), &codeTable{registers: stored[1:]})
		} else if len(stored) > 1 {
			k.putStored(k.tableOf(state), stored[1:])
		}
	}
}

func (k storedSketches) putStored(t *codeTable, codes []byte) {
	for code, count := uint64(0), uint64(1); len(codes) > 0; {
		if code, codes = addKnown(t, code, codes); len(codes) == 0 {
			return
		}
		var step uint64
		if step, codes = cutUvarint(codes); k.registerBits == 0 {
			count, codes = cutUvarint(codes)
		}
		code += step
		k.put(t, uint32(code), count)
	}
}

// addKnown adds the counts of a histogram's next codes, for as long as they are near
// the last, at home in t, and of one or two bytes. It returns the last code and the rest.
func addKnown(t *codeTable, code uint64, codes []byte) (uint64, []byte) {
	for len(codes) >= 3 && t.counts != nil {
		next, long := code+uint64(codes[0]), uint64(codes[1]>>7)
		at := t.home(uint32(next))
		if codes[0]|codes[1]&codes[2] >= 0x80 || t.codes[at] != uint32(next) {
			break
		}
		t.counts[at] += uint64(codes[1]&0x7f) | uint64(codes[2])<<7&-long
		code, codes = next, codes[2+long:]
	}
	return code, codes
}

func cutUvarint(b []byte) (x uint64, rest []byte) {
	if b[0] < 0x80 {
		return uint64(b[0]), b[1:]
	}
	x, n := binary.Uvarint(b)
	if n <= 0 {
		panic("agg: a stored sketch is malformed") // which its checksum rules out
	}
	return x, b[n:]
}

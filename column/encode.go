package column

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// encoder chooses each block's encoding and builds its payload.
type encoder struct {
	data      []uint64 // the payload
	values    []int64  // what the lanes hold, where that is not the rows
	decimals  []int64
	positions []uint32
	distinct  *distinctInts
}

// listGain is how many times smaller sparse or runs must make a block. They
// decode with a branch per lane, where the other encodings have none.
const listGain = 4

// allocate returns b's payload, all zeros.
func (e *encoder) allocate(b *block) payload {
	e.data = vec.Sized(e.data, b.payloadWords())
	clear(e.data)
	return payload{b, e.data}
}

// store makes b's payload out of the integers that its lanes hold.
func (e *encoder) store(b *block, enc encoding, values []int64) payload {
	b.encoding = enc
	p := e.allocate(b)
	p.lanes().pack(values)
	return p
}

// storeList is store for the rows at e.positions alone.
func (e *encoder) storeList(b *block, enc encoding, values []int64) payload {
	b.count = len(e.positions)
	e.values = vec.Sized(e.values, b.count)
	lookUp(e.values, values, e.positions)
	p := e.store(b, enc, e.values)
	stored := p.positions()
	for j, row := range e.positions {
		stored[j] = uint16(row)
	}
	return p
}

// encodeInts completes b, whose rows and nulls are set.
func (e *encoder) encodeInts(b *block, values []int64) payload {
	b.min, b.max = asm.MinMaxInts(values, nil)
	step := commonDivisor(values, b.min, b.max)
	b.packing = narrowest(b.min, b.max, step)
	switch b.width {
	case 0:
		return e.store(b, encConstant, nil)
	case 1:
		return e.store(b, encOffset, values)
	}
	line, slope := e.fitLine(b, values, step)
	if p, ok := e.encodeList(b, values, line.words(b.rows)/listGain); ok {
		return p
	}
	if line.width < b.width {
		b.packing, b.param = line, slope
		return e.store(b, encLine, e.values)
	}
	if p, ok := e.encodeDictionary(b, values); ok {
		return p
	}
	return e.store(b, encOffset, values)
}

// encodeList uses sparse or runs, if either takes no more than limit words.
func (e *encoder) encodeList(b *block, values []int64, limit int) (payload, bool) {
	var changeRoom, exceptionRoom blockMask
	changes := changeRoom.over(b.rows - 1)
	asm.EqualInts(changes, values[1:], values)
	asm.Not(changes, b.rows-1)
	runs := asm.Count(changes) + 1
	if runs > 2*(b.rows/rowsPerException)+1 {
		return payload{}, false
	}

	usual := commonestSample(values)
	exceptions := exceptionRoom.over(b.rows)
	asm.Range(exceptions, vec.View[uint64](values), uint64(usual), uint64(usual))
	asm.Not(exceptions, b.rows)
	if count := asm.Count(exceptions); count <= min(runs, b.rows/rowsPerException) && b.listWords(count) <= limit {
		b.param = usual
		e.positions = asm.Rows(e.positions, exceptions)
		return e.storeList(b, encSparse, values), true
	}
	if runs <= b.rows/rowsPerRun && b.listWords(runs) <= limit {
		e.positions = runStarts(e.positions, changes)
		return e.storeList(b, encRuns, values), true
	}
	return payload{}, false
}

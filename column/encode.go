package column

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// encoder chooses each block's encoding and builds its payload.
type encoder struct {
	data      []uint64 // the payload
	quotients []int64  // lanes that are scaled, and yet to be packed
	values    []int64  // what the lanes hold, where that is not the rows
	decimals  []int64
	positions []uint32
	distinct  *distinctInts
	rest      int // the blocks that will not try a dictionary
}

// listGain is how many times smaller sparse or runs must make a block. They
// decode with a branch per lane, where the other encodings have none.
const listGain = 2

// allocate gives b its size, and returns its payload.
func (e *encoder) allocate(b *block) payload {
	b.size = b.payloadWords()
	return e.blank(b)
}

// blank returns a payload of zeros for a block that has its size.
func (e *encoder) blank(b *block) payload {
	e.data = vec.Sized(e.data, b.size+slackWords)
	clear(e.data)
	return payload{b, e.data[:b.size]}
}

// store makes b's payload out of the integers that its lanes hold.
func (e *encoder) store(b *block, enc encoding, values []int64) payload {
	b.encoding = enc
	p := e.allocate(b)
	e.pack(p.lanes(), values)
	return p
}

// storeChosen is store for the rows at e.positions alone.
func (e *encoder) storeChosen(b *block, enc encoding, values []int64) payload {
	b.count = len(e.positions)
	e.values = vec.Sized(e.values, b.count)
	vec.LookUp(e.values, values, e.positions)
	return e.store(b, enc, e.values)
}

// storeList is storeChosen with a list of the positions.
func (e *encoder) storeList(b *block, enc encoding, values []int64) payload {
	p := e.storeChosen(b, enc, values)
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
	var room blockMask
	odd := findExceptions(values, &room)
	line, slope := e.fitLine(b, values, step)
	if p, ok := e.encodeList(b, values, odd, line.words(b.rows)/listGain); ok {
		return p
	}
	if slope != 0 {
		b.packing, b.param = line, slope
		return e.store(b, encLine, e.values)
	}
	best, masked := b.words(b.rows), b.paysToMask(odd.count)
	if masked {
		best = b.maskedWords(odd.count)
	}
	if p, ok := e.encodeDictionary(b, values, best); ok {
		return p
	}
	if masked {
		return e.storeMasked(b, values, odd)
	}
	return e.store(b, encOffset, values)
}

// encodeList uses sparse or runs, if either takes no more than limit words.
func (e *encoder) encodeList(b *block, values []int64, odd exceptions, limit int) (payload, bool) {
	var room blockMask
	changes := room.over(b.rows - 1)
	asm.EqualInts(changes, values[1:], values)
	asm.Not(changes, b.rows-1)
	runs := asm.Count(changes) + 1
	if odd.count <= min(runs, b.rows/rowsPerException) && b.listWords(odd.count) <= limit {
		b.param = odd.usual
		e.positions = asm.Rows(e.positions, odd.rows)
		return e.storeList(b, encSparse, values), true
	}
	if runs <= b.rows/rowsPerRun && b.listWords(runs) <= limit {
		e.positions = runStarts(e.positions, changes)
		return e.storeList(b, encRuns, values), true
	}
	return payload{}, false
}

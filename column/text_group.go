package column

import (
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

const (
	// groupEntries is how many texts are packed together. More would slow the
	// reading of one; fewer would repeat more prefixes.
	groupEntries = 32
	placeBytes   = 16
	pairBytes    = 3
)

func groupCount(entries int) int { return (entries + groupEntries - 1) / groupEntries }

// group is what is left to read of [groupEntries] packed texts. Each is the
// first bytes of the text before it in the group, followed by pairs of symbols.
// The numbers are unsigned varints:
//
//	+--------------+--------------------------------+-------------------------+
//	| size of list | list: shared bytes, pairs; ... | pairs:3B of each in turn |
//	+--------------+--------------------------------+-------------------------+
//
// Long texts may repeat whole passages, of their own or their neighbours'. Their group
// is then one block in the S2 format, which is only ever decoded whole:
//
//	+--------------+----------------------+-----------------------------+
//	| size of list | list: length of each | block: the texts end to end |
//	+--------------+----------------------+-----------------------------+
//
// Another section has a place for each group, and one for the end of the last:
// where it starts, and how many bytes of text the groups before it stand for.
//
//	+-----------+---------+
//	| offset:8B | text:8B |
//	+-----------+---------+
//
// A third has each text's length in two bytes, up to [maxStoredLength].
type group struct {
	table      *asm.Symbols // nil for a block
	list, body []byte
	place
}

// piece is one text of a group.
type piece struct {
	shared int
	pairs  []byte
}

func (g *group) number() int {
	if b := g.list[0]; b < 0x80 {
		g.list = g.list[1:]
		return int(b)
	}
	return g.longNumber()
}

func (g *group) longNumber() int {
	x, n := binary.Uvarint(g.list)
	g.list = g.list[n:]
	return int(x)
}

func (g *group) next() piece {
	shared, size := g.number(), pairBytes*g.number()
	pairs := g.body[:size]
	g.body = g.body[size:]
	return piece{shared, pairs}
}

// room returns the bytes of heap that unpack needs.
func (g *group) room() int { return g.size + asm.TextRoom }

// unpack writes all the texts to heap from an offset on, and sets their headers.
// It reports whether they are of the right size.
func (g *group) unpack(headers []vec.Header, heap []byte, at int) bool {
	if g.table == nil {
		return g.unpackBlock(headers, heap, at)
	}
	var room [groupEntries]asm.Piece
	pieces, list := room[:len(headers)], g.list
	for i := range pieces {
		if len(list) >= 2 && list[0]|list[1] < 0x80 {
			pieces[i].Shared, pieces[i].PairBytes, list = uint32(list[0]), pairBytes*uint32(list[1]), list[2:]
			continue
		}
		g.list = list
		pieces[i].Shared, pieces[i].PairBytes = uint32(g.number()), uint32(pairBytes*g.number())
		list = g.list
	}
	heap = heap[:at+g.room()]
	if g.table.DecodeTexts(heap[at:], g.body, pieces) != g.size {
		return false
	}
	for i := range pieces {
		headers[i].Len = pieces[i].Length
	}
	vec.CompleteHeaders(headers, heap, at)
	return true
}

func (g *group) unpackBlock(headers []vec.Header, heap []byte, at int) bool {
	total := 0
	for i := range headers {
		headers[i].Len = uint32(g.number())
		total += int(headers[i].Len)
	}
	if size, _ := s2.DecodedLen(g.body); size != g.size || total != g.size {
		return false
	}
	if _, err := s2.Decode(heap[at:][:g.size], g.body); err != nil {
		return false
	}
	vec.CompleteHeaders(headers, heap[:at+g.room()], at)
	return true
}

// appendText adds text i of a group of symbols to dst. Of the texts before it, it
// decodes only the bytes that this one has too.
func (g *group) appendText(dst []byte, i int) []byte {
	var room [groupEntries]piece
	pieces := room[:0] // each shares more than the one before
	for range i + 1 {
		p := g.next()
		for len(pieces) > 0 && pieces[len(pieces)-1].shared >= p.shared {
			pieces = pieces[:len(pieces)-1]
		}
		pieces = append(pieces, p)
	}
	last := pieces[len(pieces)-1]
	most := last.shared + (len(last.pairs)/pairBytes+1)*asm.PairRoom
	dst = slices.Grow(dst, most)
	text := dst[len(dst):][:most]
	for j, p := range pieces[:len(pieces)-1] {
		g.table.Decode(text[p.shared:pieces[j+1].shared+asm.PairRoom-1], p.pairs)
	}
	return dst[:len(dst)+last.shared+g.table.Decode(text[last.shared:], last.pairs)]
}

package parquet

import (
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// oldDictionary is the first version's encoding both of a dictionary and of its codes.
const oldDictionary = format.PlainDictionary //nolint:staticcheck // Only writing it is deprecated.

// columnReader reads one column of one row group.
type columnReader struct {
	meaning
	pages pages

	left             int // slots in the page
	repeats, defined runs
	// The page's values are codes into table, or are plain if that is nil.
	table *vec.Vector
	codes runs
	plain []byte
	// expanded has the plain values of a page in another encoding.
	expanded buffer

	entries *vec.Vector    // of the dictionary
	numeric vec.Vector     // their memory, if they are numbers
	dict    vec.Dictionary // the same, if they are held in bytes
	lists   lists

	piece           vec.Vector
	levels, numbers []uint32
	valid           vec.Mask
}

// truths makes codes of BOOLEANs.
var truths = &vec.Vector{Type: vec.Bool, Ints: []int64{0, 1}}

// read makes dst the next n rows. It is valid until the next call.
func (c *columnReader) read(dst *vec.Vector, n int) error {
	if c.isList() {
		return c.readLists(dst, n)
	}
	dst.Reset(c.typ)
	for have := 0; have < n; {
		if err := c.turn(); err != nil {
			return err
		}
		take := min(n-have, c.left)
		if take == n {
			return c.readSlots(dst, n)
		}
		if err := c.readSlots(&c.piece, take); err != nil {
			return err
		}
		dst.Append(&c.piece, 0, take)
		have += take
	}
	return nil
}

var errEndsEarly = fmt.Errorf("%w: the column ends before its row group does", errDamaged)

// turn moves on to a page that has slots left.
func (c *columnReader) turn() error {
	for c.left == 0 {
		p, err := c.pages.next(c.max)
		if err == nil && !p.isDictionary {
			err = c.startPage(&p)
		}
		switch {
		case errors.Is(err, io.EOF):
			return errEndsEarly
		case err != nil:
			return fmt.Errorf("a page is damaged, or of a form that is not supported: %w", err)
		case p.isDictionary:
			if err := c.readDictionary(&p); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *columnReader) startPage(p *page) (err error) {
	c.left, c.table, c.plain = p.slots, nil, p.values
	c.repeats, c.defined = runs{data: p.repeats, width: bits.Len32(c.max.repeats)}, runs{data: p.defined, width: bits.Len32(c.max.defined)}
	switch {
	case len(p.values) == 0: // as a page of only NULLs may have, in any encoding
	case p.encoding == oldDictionary, p.encoding == format.RLEDictionary:
		c.table, c.codes = c.entries, runs{data: p.values[1:], width: int(p.values[0])}
		if c.table == nil || c.codes.width > maxWidth {
			return errors.New("its codes are of no dictionary")
		}
	case c.kind == format.Boolean && p.encoding == format.Plain:
		c.table, c.codes = truths, packedBits(p.values)
	case c.kind == format.Boolean && p.encoding == format.RLE:
		c.table, c.codes = truths, runs{width: 1}
		c.codes.data, _, err = cutSized(p.values)
	case p.encoding != format.Plain:
		var values []byte
		if values, err = c.pages.expand(p, &c.meaning); err == nil {
			c.expanded.resize(len(values))
			c.plain = c.expanded[:copy(c.expanded, values)]
		}
	}
	return err
}

func (c *columnReader) readDictionary(p *page) error {
	switch {
	case p.encoding != format.Plain && p.encoding != oldDictionary:
		return fmt.Errorf("a dictionary in the encoding %s is not supported", p.encoding)
	case !c.typ.InBytes():
		c.entries = &c.numeric
		_, err := c.decode(c.entries, p.values, p.slots)
		return err
	}
	c.entries = new(vec.Vector) // which, like its heap, outlives the page
	_, err := c.decode(c.entries, append(make([]byte, 0, len(p.values)+slack), p.values...), p.slots)
	c.dict = vec.NewDictionary(c.entries, false)
	return err
}

// readSlots makes dst the page's next n slots, which are NULL where they have no
// value. It leaves their definition levels in c.levels, or none if all have one.
func (c *columnReader) readSlots(dst *vec.Vector, n int) error {
	c.left, c.levels = c.left-n, c.levels[:0]
	if c.max.defined == 0 || c.defined.skipAll(c.max.defined, n) {
		return c.readValues(dst, n)
	}
	c.levels, c.valid = vec.Sized(c.levels, n), vec.Sized(c.valid, vec.MaskWords(n))
	if err := c.defined.read(c.levels); err != nil {
		return err
	}
	asm.Range(c.valid, c.levels, c.max.defined, c.max.defined)
	values := asm.Count(c.valid)
	if values == 0 {
		c.fillNulls(dst, n)
		return nil
	}
	err := c.readValues(dst, values)
	if err == nil && values < n {
		insertNulls(dst, c.valid, n)
	}
	return err
}

// readValues makes dst the page's next n values.
func (c *columnReader) readValues(dst *vec.Vector, n int) (err error) {
	switch {
	case c.table == nil:
		c.plain, err = c.decode(dst, c.plain, n)
	case c.dict != nil:
		dst.ResizeCoded(c.typ, c.dict, n)
		err = c.readCodes(dst.Codes)
	default:
		c.numbers = vec.Sized(c.numbers, n)
		if err = c.readCodes(c.numbers); err == nil {
			dst.Gather(c.table, c.numbers)
		}
	}
	return err
}

func (c *columnReader) readCodes(codes []uint32) error {
	if err := c.codes.read(codes); err != nil {
		return err
	}
	if _, highest := asm.MinMaxLanes(codes, nil); int64(highest) >= int64(c.table.Len()) {
		return fmt.Errorf("%w: a code is not in its dictionary", errDamaged)
	}
	return nil
}

// fillNulls makes dst n NULLs, coded if their neighbours are.
func (c *columnReader) fillNulls(dst *vec.Vector, n int) {
	if c.dict == nil || c.dict.Len() == 0 {
		dst.Fill(vec.Value{Type: c.typ}, n)
		return
	}
	dst.ResizeCoded(c.typ, c.dict, n)
	clear(dst.Codes)
	dst.Valid = dst.Valid.Cleared(n)
}

// insertNulls moves v's values apart, to those of n rows that are valid.
func insertNulls(v *vec.Vector, valid vec.Mask, n int) {
	v.Ints, v.Floats = spread(v.Ints, valid, n), spread(v.Floats, valid, n)
	v.Texts, v.Codes = spread(v.Texts, valid, n), spread(v.Codes, valid, n)
	v.Valid = append(v.Valid[:0], valid...)
}

// spread leaves a copy of some value under each NULL. It ignores an empty slice.
func spread[T any](values []T, valid vec.Mask, n int) []T {
	if len(values) == 0 {
		return values
	}
	from := len(values) - 1
	values = slices.Grow(values, n-len(values))[:n]
	for row := n - 1; row >= 0; row-- {
		values[row] = values[max(from, 0)]
		from -= int(valid[row>>6] >> (row & 63) & 1)
	}
	return values
}

// size returns about how many bytes of memory c holds.
func (c *columnReader) size() int {
	size := headerBytes + len(c.pages.body) + len(c.pages.levels) + len(c.expanded) + c.piece.Size() + 4*(cap(c.levels)+cap(c.numbers))
	if c.entries != nil {
		size += c.entries.Size() + len(c.entries.Heap) // which it does not own
	}
	return size
}

func (c *columnReader) close() {
	c.pages.close()
	c.expanded.release()
	c.left, c.table, c.plain, c.entries, c.dict = 0, nil, nil, nil, nil
}

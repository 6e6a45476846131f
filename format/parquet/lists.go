package parquet

import (
	"fmt"

	pq "github.com/parquet-go/parquet-go"

	"github.com/tsdb/tsdb/vec"
)

// maxListBytes bounds one batch of lists, which a dictionary and run lengths
// could make far larger than their file.
const maxListBytes = 256 << 20

var errLongLists = fmt.Errorf("the lists of %d rows take more than %d MiB", vec.BatchRows, maxListBytes>>20)

// listLevels are the definition levels that tell what a slot of a list holds:
// below empty a NULL list, then an empty one, a NULL element, and at full a value.
type listLevels struct{ empty, full byte }

// leafOf returns the column that holds c's values if c is plain, or a list of
// plain values in any of the forms that writers have used, and otherwise nil.
func leafOf(c *pq.Column) (*pq.Column, *listLevels) {
	switch {
	case c.Leaf() && !c.Repeated():
		return c, nil
	case c.Leaf():
		return c, &listLevels{0, 1}
	case c.Repeated() || len(c.Columns()) != 1 || !c.Columns()[0].Repeated() || c.Type().String() != "LIST":
		return nil, nil
	}
	leaf, empty := c.Columns()[0], byte(0)
	if c.Optional() {
		empty = 1
	}
	if !leaf.Leaf() && len(leaf.Columns()) == 1 {
		leaf = leaf.Columns()[0]
	}
	if !leaf.Leaf() || leaf.MaxRepetitionLevel() != 1 {
		return nil, nil
	}
	return leaf, &listLevels{empty, byte(leaf.MaxDefinitionLevel())}
}

// lists is the state of reading lists. A page is read as if each slot were a
// row, and the slots are then gathered into arrays.
type lists struct {
	repeats, defined []byte // the levels of the slots left in the page
	present          []byte // for each of the page's slots, 1 if it has a value
	packed           []byte // the array that is being gathered
	null             bool   // whether that is NULL
}

// start takes a page's levels, and returns which of its slots have values.
func (l *lists) start(page pq.Page, levels *listLevels) []byte {
	l.repeats, l.defined = page.RepetitionLevels(), page.DefinitionLevels()
	l.present = vec.Sized(l.present, len(l.defined))
	for i, level := range l.defined {
		l.present[i] = min(level/levels.full, 1)
	}
	return l.present
}

// readLists makes dst the next n rows, of which any may span pages.
func (p *pages) readLists(dst *vec.Vector, n int) error {
	dst.Reset(p.columnType())
	l, begun := &p.lists, 0
	for p.slots > 0 {
		if err := p.turn(); err != nil {
			return err
		}
		take := l.slotsWithin(n - begun)
		if take == 0 {
			break
		}
		if err := p.readPiece(&p.piece, take); err != nil {
			return err
		}
		for slot, level := range l.defined[:take] {
			if l.repeats[slot] == 0 {
				if begun++; begun > 1 {
					l.finish(dst)
				}
				l.packed, l.null = l.packed[:0], level < p.list.empty
			}
			if level > p.list.empty {
				l.packed = vec.PackElement(l.packed, &p.piece, slot)
			}
			if len(dst.Heap)+len(l.packed) > maxListBytes {
				return errLongLists
			}
		}
		l.repeats, l.defined, p.slots = l.repeats[take:], l.defined[take:], p.slots-int64(take)
	}
	if begun < n {
		return errEndsEarly
	}
	l.finish(dst)
	return nil
}

// slotsWithin counts the page's next slots, up to a batch, that begin at most
// this many lists.
func (l *lists) slotsWithin(rows int) int {
	slots := l.repeats[:min(len(l.repeats), vec.BatchRows)]
	for i, level := range slots {
		if level == 0 {
			if rows--; rows < 0 {
				return i
			}
		}
	}
	return len(slots)
}

func (l *lists) finish(dst *vec.Vector) {
	if l.null {
		dst.AppendNull()
	} else {
		dst.AppendText(l.packed)
	}
}

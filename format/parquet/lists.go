package parquet

import (
	"fmt"

	"github.com/tsdb/tsdb/vec"
)

// maxListBytes bounds one batch of lists, which a dictionary and run lengths
// could make far larger than their file.
const maxListBytes = 256 << 20

var errLongLists = fmt.Errorf("the lists of %d rows take more than %d MiB", vec.BatchRows, maxListBytes>>20)

// lists is the state of reading lists. A piece of a page is read as if each slot
// were a row, and the slots are then gathered into arrays.
type lists struct {
	unread  int64    // slots of the column, after the piece
	repeats []uint32 // for each of the piece's slots, zero if it begins a list
	next    int      // of those
	packed  []byte   // the array that is being gathered
	null    bool     // whether that is NULL
}

func (l *lists) start(slots int64) { l.unread, l.repeats, l.next = slots, l.repeats[:0], 0 }

// readLists makes dst the next n rows, of which any may span pages.
func (c *columnReader) readLists(dst *vec.Vector, n int) error {
	dst.Reset(c.columnType())
	l, begun := &c.lists, 0
	for ; l.next < len(l.repeats) || l.unread > 0; l.next++ {
		if l.next == len(l.repeats) {
			if err := c.nextPiece(); err != nil {
				return err
			}
		}
		level := c.max.defined
		if len(c.levels) > 0 {
			level = c.levels[l.next]
		}
		if l.repeats[l.next] == 0 {
			if begun == n {
				break
			}
			if begun++; begun > 1 {
				l.finish(dst)
			}
			l.packed, l.null = l.packed[:0], level < c.emptyList
		}
		if level > c.emptyList {
			l.packed = vec.PackElement(l.packed, &c.piece, l.next)
		}
		if len(dst.Heap)+len(l.packed) > maxListBytes {
			return errLongLists
		}
	}
	if begun < n {
		return errEndsEarly
	}
	l.finish(dst)
	return nil
}

// nextPiece reads up to a batch of slots.
func (c *columnReader) nextPiece() error {
	if err := c.turn(); err != nil {
		return err
	}
	l, n := &c.lists, min(c.left, vec.BatchRows)
	l.unread, l.repeats, l.next = l.unread-int64(n), vec.Sized(l.repeats, n), 0
	if err := c.repeats.read(l.repeats); err != nil {
		return err
	}
	return c.readSlots(&c.piece, n)
}

func (l *lists) finish(dst *vec.Vector) {
	if l.null {
		dst.AppendNull()
	} else {
		dst.AppendText(l.packed)
	}
}

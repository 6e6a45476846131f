package partition

import (
	"bytes"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/vec"
)

// columnWriter takes one column after another, for one goroutine, and holds
// each back until it knows whether the column is large.
type columnWriter struct {
	output  *sharedFile // nil keeps the columns in memory
	brief   bool        // see [column.Buffers]
	buffers column.Buffers
	pending []byte
	own     *dataFile
}

// encode stores v as c.
func (w *columnWriter) encode(c *Column, v *vec.Vector) error {
	w.buffers.Brief, w.buffers.Key, w.buffers.Words = w.brief, c.key, c.words
	if _, err := column.Write(w, v, &w.buffers); err != nil {
		return err
	}
	return w.end(c)
}

// copy stores the bytes of a column as c, unless they are damaged.
func (w *columnWriter) copy(c *Column, r *column.Reader) error {
	if err := r.Verify(); err != nil {
		return err
	}
	return w.store(c, r.Bytes())
}

// store makes some bytes those of c.
func (w *columnWriter) store(c *Column, data []byte) error {
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.end(c)
}

func (w *columnWriter) Write(data []byte) (_ int, err error) {
	if w.output == nil || len(w.pending)+len(data) <= ownFileBytes {
		w.pending = append(vec.Grown(w.pending, len(data)), data...)
		return len(data), nil
	}
	if w.own == nil {
		if w.own, err = w.output.create(); err != nil {
			return 0, err
		}
	}
	if err := w.own.append(w.take()); err != nil {
		return 0, err
	}
	if err := w.own.append(data); err != nil {
		return 0, err
	}
	return len(data), nil
}

// take returns what has been held back, valid until the next Write.
func (w *columnWriter) take() []byte {
	pending := w.pending
	w.pending = pending[:0]
	return pending
}

// end completes a column and records in c where it is.
func (w *columnWriter) end(c *Column) (err error) {
	switch own := w.own; {
	case w.output == nil:
		c.data = bytes.Clone(w.take())
		c.Length = int64(len(c.data))
	case own == nil:
		c.Extent, err = w.output.share(w.take())
	default:
		if err := own.append(w.take()); err != nil {
			return err
		}
		w.own = nil
		w.output.seal(own)
		c.Extent = Extent{File: own.id, Offset: dataHeaderBytes, Length: own.end - dataHeaderBytes}
	}
	return err
}

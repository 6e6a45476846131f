package spill

import (
	"github.com/tsdb/tsdb/vec"
)

// bufferBytes is the most that a writer gathers for one system call. Fewer
// calls gain little, and every worker of every operator has a writer.
const bufferBytes = 256 << 10

// Writer adds batches to a file. It belongs to one goroutine.
type Writer struct {
	file *File
	// proceed is asked before each system call, so that long writes can be cancelled.
	proceed func() error
	err     error

	buffer []byte
	at     int64 // where the buffer belongs

	flat    vec.Vector
	headers []vec.Header
}

// NewWriter returns a writer that stops when proceed returns an error.
func (f *File) NewWriter(proceed func() error) *Writer { return &Writer{file: f, proceed: proceed} }

// Write stores pieces, which have the same types, as one batch.
func (w *Writer) Write(pieces ...*vec.Batch) (Extent, error) {
	e := Extent{columns: make([]shape, len(pieces[0].Cols))}
	for _, b := range pieces {
		e.rows += b.Rows
		for i, v := range b.Cols {
			s := &e.columns[i]
			s.typ, s.nullable = v.Type, s.nullable || v.MayHaveNulls()
			s.heap += heapBytes(v.Flat(&w.flat))
		}
	}
	w.file.reserve(&e)
	w.at = e.offset
	column := make([]*vec.Vector, len(pieces))
	for i, s := range e.columns {
		for j, b := range pieces {
			column[j] = b.Cols[i]
		}
		w.values(column)
		if s.nullable {
			w.mask(column)
		}
		w.heap(column)
		w.put(make([]byte, -s.heap&7))
	}
	w.flush()
	return e, w.err
}

// heapBytes returns the length of the long text of a flat vector.
func heapBytes(v *vec.Vector) (n int) {
	for i := range v.Texts {
		if h := &v.Texts[i]; h.Len > vec.InlineBytes {
			n += int(h.Len)
		}
	}
	return n
}

func (w *Writer) values(pieces []*vec.Vector) {
	var heap uint64
	for _, v := range pieces {
		w.put(vec.View[byte](v.Ints))
		w.put(vec.View[byte](v.Floats))
		for texts := v.Flat(&w.flat).Texts; len(texts) > 0; texts = texts[len(w.headers):] {
			w.headers = append(w.headers[:0], texts[:min(len(texts), vec.BatchRows)]...)
			for i := range w.headers {
				if h := &w.headers[i]; h.Len > vec.InlineBytes {
					h.Rest, heap = heap, heap+uint64(h.Len)
				}
			}
			w.put(vec.View[byte](w.headers))
		}
	}
}

func (w *Writer) mask(pieces []*vec.Vector) {
	var words vec.Mask
	used := 0 // bits of the last word
	for _, v := range pieces {
		end := used + v.Len()
		words = vec.Extended(words, vec.MaskWords(end))
		words.SetValid(used, v)
		w.put(vec.View[byte](words[:end>>6]))
		words, used = append(words[:0], words[end>>6:]...), end&63
	}
	w.put(vec.View[byte](words))
}

func (w *Writer) heap(pieces []*vec.Vector) {
	for _, v := range pieces {
		v = v.Flat(&w.flat)
		for i := 0; i < len(v.Texts) && w.err == nil; i++ {
			if h := &v.Texts[i]; h.Len > vec.InlineBytes {
				w.put(h.Bytes(v.Heap))
			}
		}
	}
}

func (w *Writer) put(data []byte) {
	for len(data) > 0 && w.err == nil {
		n := min(len(data), bufferBytes-len(w.buffer))
		if w.buffer, data = append(w.buffer, data[:n]...), data[n:]; len(w.buffer) == bufferBytes {
			w.flush()
		}
	}
}

func (w *Writer) flush() {
	if w.err == nil {
		w.err = w.proceed()
	}
	if w.err == nil {
		_, err := w.file.temp.WriteAt(w.buffer, w.at)
		w.err = failure(err)
	}
	w.at, w.buffer = w.at+int64(len(w.buffer)), w.buffer[:0]
}

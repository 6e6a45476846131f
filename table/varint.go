package table

import (
	"encoding/binary"
	"errors"
	"math"
)

// encoder writes varints, and text behind its length.
type encoder struct{ bytes []byte }

func (w *encoder) uints(values ...uint64) {
	for _, x := range values {
		w.bytes = binary.AppendUvarint(w.bytes, x)
	}
}

func (w *encoder) ints(values ...int64) {
	for _, x := range values {
		w.bytes = binary.AppendVarint(w.bytes, x)
	}
}

func (w *encoder) text(s string) {
	w.uints(uint64(len(s)))
	w.bytes = append(w.bytes, s...)
}

// decoder remembers its first error, and yields zeros after it.
type decoder struct {
	rest []byte
	err  error
}

var errBadNumber = errors.New("a number is cut short or out of range")

func (r *decoder) fail(err error) {
	if r.err == nil {
		r.rest, r.err = nil, err
	}
}

// skip passes a varint, given the length that package binary reported.
func (r *decoder) skip(n int) {
	if n <= 0 {
		r.fail(errBadNumber)
		return
	}
	r.rest = r.rest[n:]
}

func (r *decoder) uint() uint64 {
	x, n := binary.Uvarint(r.rest)
	r.skip(n)
	return x
}

func (r *decoder) int() int64 {
	x, n := binary.Varint(r.rest)
	r.skip(n)
	return x
}

// size reads a number that can be added to another without overflow.
func (r *decoder) size() int64 {
	x := r.uint()
	if x > math.MaxInt64/2 {
		r.fail(errBadNumber)
		return 0
	}
	return int64(x)
}

// count reads the number of things that follow, each of at least a byte.
func (r *decoder) count() int {
	n := r.uint()
	if n > uint64(len(r.rest)) {
		r.fail(errBadNumber)
		return 0
	}
	return int(n)
}

func (r *decoder) text() string {
	n := r.count()
	s := string(r.rest[:n])
	r.rest = r.rest[n:]
	return s
}

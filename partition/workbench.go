package partition

import (
	"context"
	"sync"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
)

// workbench is where one goroutine puts a column together from stored columns
// and vectors, and writes it in a new order. Its text is always coded.
type workbench struct {
	writer columnWriter
	sorter timeSorter
	tally  tally

	whole    vec.Vector // the rows so far; as text, its dictionary is yet to be made
	expected int        // how many they will be
	texts    column.Distinct
	recoded  []uint32 // numbers in texts, by stored code

	block, flat, chosen vec.Vector
	rows                []uint32
	scratch             column.Scratch
	largest             int // the most memory that a column has needed
}

// Workbenches are pooled by size, so that a stream of small jobs does not keep
// the memory of a large one from the garbage collector.
var smallWorkbenches, largeWorkbenches sync.Pool

const (
	smallWorkbenchBytes = 16 << 20
	// valueBytes is the memory for each row: its value as read and as reordered.
	valueBytes = 16
)

func workbenches(bytes int) *sync.Pool {
	if bytes <= smallWorkbenchBytes {
		return &smallWorkbenches
	}
	return &largeWorkbenches
}

// newWorkbench returns a workbench for columns of about so many rows. Without
// an output they stay in memory, and without an account nothing is counted.
func newWorkbench(rows int, o *sharedFile, account *memory.Account) *workbench {
	likelyBytes := rows * (valueBytes + entryWeight)
	w, _ := workbenches(likelyBytes).Get().(*workbench)
	if w == nil {
		w = new(workbench)
	}
	w.writer.output, w.writer.brief, w.tally, w.largest = o, o == nil, newTally(account), max(w.largest, likelyBytes)
	return w
}

// release drops all that w has borrowed, and returns it to its pool.
func (w *workbench) release() {
	for _, v := range []*vec.Vector{&w.whole, &w.block, &w.flat, &w.chosen} {
		v.Reset(vec.Null)
	}
	w.tally.release()
	w.writer.output, w.writer.own, w.tally = nil, nil, tally{}
	w.writer.take()
	workbenches(max(w.largest, cap(w.writer.pending))).Put(w)
}

// start begins a column that will have so many rows.
func (w *workbench) start(t vec.Type, rows int) error {
	w.expected = rows
	w.texts.Reset()
	if err := w.count(false); err != nil {
		return err
	}
	v := &w.whole
	switch v.Reset(t); t.Layout() {
	case vec.IntLayout:
		v.Ints = vec.Grown(v.Ints, rows)
	case vec.FloatLayout:
		v.Floats = vec.Grown(v.Floats, rows)
	case vec.TextLayout:
		v.Codes = vec.Grown(v.Codes, rows)
	}
	return nil
}

// count records the memory that the column will have taken once it is written,
// with an index of its words or without.
func (w *workbench) count(words bool) error {
	bytes := valueBytes*w.expected + 2*entryWeight*w.texts.Len() + column.TextWeight(w.texts.HeapBytes(), words)
	w.largest = max(w.largest, bytes)
	return w.tally.set(bytes)
}

// load adds every row of a stored column, dead or not.
func (w *workbench) load(ctx context.Context, r *column.Reader) (err error) {
	if r.Cached() != nil { // a column that is about to be replaced is not worth keeping unpacked
		if r, err = r.Reopen(); err != nil {
			return err
		}
	}
	dict := r.Dictionary()
	if dict != nil {
		if err := w.recode(dict); err != nil {
			return err
		}
	}
	for block := range vec.BatchCount(r.Stats().Rows) {
		err := r.Read(&w.block, block, nil, &w.scratch)
		switch {
		case err != nil:
		case dict == nil:
			err = w.add(&w.block)
		default:
			codes := w.addCodes(&w.block)
			for i, code := range w.block.Codes {
				codes[i] = w.recoded[code]
			}
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// recode numbers the entries of a stored dictionary.
func (w *workbench) recode(dict vec.Dictionary) error {
	w.recoded = vec.Sized(w.recoded, dict.Len())
	for lo := 0; lo < dict.Len(); lo += vec.BatchRows {
		if err := dict.Slice(&w.flat, lo, min(lo+vec.BatchRows, dict.Len())); err != nil {
			return err
		}
		w.texts.Number(w.recoded[lo:], &w.flat)
		if err := w.count(false); err != nil {
			return err
		}
	}
	return nil
}

// add copies the rows of v.
func (w *workbench) add(v *vec.Vector) error {
	if !w.whole.Type.InBytes() {
		w.whole.Append(v, 0, v.Len())
		return nil
	}
	w.texts.Number(w.addCodes(v), v.Flat(&w.flat))
	return w.count(false)
}

// addCodes adds as many rows as v has, with its NULLs, and returns their codes to set.
func (w *workbench) addCodes(v *vec.Vector) []uint32 {
	whole, start, n := &w.whole, len(w.whole.Codes), v.Len()
	whole.Codes = vec.Grown(whole.Codes, n)[:start+n]
	if whole.MayHaveNulls() {
		whole.Valid = append(whole.Valid, make(vec.Mask, vec.MaskWords(start+n)-len(whole.Valid))...)
		whole.Valid.SetRange(start, start+n)
	}
	if v.MayHaveNulls() {
		for row := v.Valid.Next(0, n, false); row < n; row = v.Valid.Next(row+1, n, false) {
			whole.SetNull(start + row)
		}
	}
	return whole.Codes[start:]
}

// replace gives some rows, of those added so far, the values of v.
func (w *workbench) replace(rows []uint32, v *vec.Vector) error {
	whole, n := &w.whole, w.whole.Len()
	if err := w.add(v); err != nil {
		return err
	}
	whole.Ints, whole.Floats, whole.Codes = moveLast(whole.Ints, rows), moveLast(whole.Floats, rows), moveLast(whole.Codes, rows)
	if whole.MayHaveNulls() {
		for i, row := range rows {
			if whole.Valid.Clear(int(row)); whole.Valid.Get(n + i) {
				whole.Valid.Set(int(row))
			}
			whole.Valid.Clear(n + i)
		}
		whole.Valid = whole.Valid[:vec.MaskWords(n)]
	}
	return nil
}

// moveLast moves the last elements of s, unless it is empty, to some places.
func moveLast[T any](s []T, places []uint32) []T {
	if len(s) == 0 {
		return s
	}
	n := len(s) - len(places)
	for i, place := range places {
		s[place] = s[n+i]
	}
	return s[:n]
}

// finish stores the chosen rows of the column, or all if rows is nil, as c.
func (w *workbench) finish(c *Column, rows []uint32) error {
	if w.whole.Type.InBytes() {
		w.whole.Dict = w.texts.Dictionary()
	}
	return w.write(c, &w.whole, rows)
}

// write stores the chosen rows of v, or all if rows is nil, as c.
func (w *workbench) write(c *Column, v *vec.Vector, rows []uint32) error {
	if c.words && !w.writer.brief {
		if err := w.count(true); err != nil {
			return err
		}
	}
	if rows != nil {
		w.chosen.Gather(v, rows)
		v = &w.chosen
	}
	return w.writer.encode(c, v)
}

// tally is a gauge that may have no account.
type tally struct {
	gauge   memory.Gauge
	counted bool
}

func newTally(account *memory.Account) tally {
	if account == nil {
		return tally{}
	}
	return tally{account.NewGauge(), true}
}

func (t *tally) set(bytes int) error {
	if !t.counted {
		return nil
	}
	return t.gauge.Set(bytes)
}

func (t *tally) release() { _ = t.set(0) }

package eval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// maxSparseness is how many times the size of the average dictionary their union may
// have. Each is walked beside the whole of that, twice.
const maxSparseness = 4

var errSparse = errors.New("the dictionaries have little in common")

// Unify returns src with each of these columns in one sorted dictionary, where its
// segments' dictionaries are quick to merge. Operators can then treat the codes as
// small integers, and never hash, compare or copy the text.
func Unify(op *flow.Op, src *flow.Source, columns ...*plan.Column) (*flow.Source, error) {
	for _, c := range columns {
		dicts := src.DictionariesOf(c)
		if len(dicts) < 2 {
			continue
		}
		switch union, err := unite(op, slices.DeleteFunc(dicts, func(d vec.Dictionary) bool { return d == nil })); {
		case errors.Is(err, errSparse) || errors.Is(err, memory.ErrLimit):
		case err != nil:
			return nil, err
		case union.Len() > 0 && op.Memory.ReserveSpare(union.Size()):
			op.Note(func() string { return fmt.Sprintf("%s in one dictionary of %d entries", c, union.Len()) })
			src = recoded(op, src, c, union)
		}
	}
	return src, nil
}

// unite has each worker merge some of the dictionaries, and then merges their unions.
func unite(op *flow.Op, dicts []vec.Dictionary) (*vec.Union, error) {
	entries := 0
	for _, dict := range dicts {
		entries += dict.Len()
	}
	if entries > flow.MorselRows && !overlap(dicts[0], dicts[len(dicts)/2]) {
		return nil, errSparse
	}
	most, account := max(maxSparseness*entries, 4*vec.BatchRows)/max(len(dicts), 1), op.Memory.NewSibling()
	defer account.Close()
	shares := make([]vec.Recoder, min(op.Threads(), 1+entries/flow.MorselRows))
	err := op.Parallel(sched.InOrder(len(shares)), func(*flow.Worker) func(int) error {
		return func(i int) error {
			r, size := &shares[i], account.NewGauge()
			r.Stop = op.Err
			for _, dict := range dicts[i*len(dicts)/len(shares) : (i+1)*len(dicts)/len(shares)] {
				if max(r.Union().Len(), dict.Len()) > most {
					return errSparse
				}
				if err := cmp.Or(r.Learn(dict), size.Set(r.Size()+2*r.Union().Size()), op.Err()); err != nil {
					return err
				}
			}
			return nil
		}
	})
	for i := 1; i < len(shares) && err == nil; i++ {
		err = shares[0].Learn(shares[i].Union())
	}
	if err == nil && shares[0].Union().Len() > most {
		err = errSparse
	}
	return shares[0].Union(), err
}

// overlap judges by a sample whether b has many of a's entries.
func overlap(a, b vec.Dictionary) bool {
	const samples = 24
	shared := 0
	for i := range samples {
		if _, found := vec.FindEntry(b, vec.BytesString(a.At(uint32(a.Len()*i/samples)))); found {
			shared++
		}
	}
	return shared*maxSparseness >= samples
}

// recoded returns src with a column in a union of its dictionaries.
func recoded(op *flow.Op, src *flow.Source, c *plan.Column, union *vec.Union) *flow.Source {
	out := *src
	out.NewCursor = func(w *flow.Worker) flow.Cursor {
		return &recoder{Cursor: src.NewCursor(w), codes: vec.NewRecoder(union, op.Err), place: src.Index(c), size: op.Memory.NewGauge()}
	}
	out.Dictionaries = func(of *plan.Column) []vec.Dictionary {
		if of == c {
			return []vec.Dictionary{union}
		}
		return src.Dictionaries(of)
	}
	if src.Candidates != nil {
		out.Candidates = func(of *plan.Column, morsel int) (lists []*vec.Vector, first int, err error) {
			lists, first, err = src.Candidates(of, morsel)
			for i := 0; i < len(lists) && of == c && err == nil; i++ {
				if lists[i].Dict != nil {
					lists[i], err = vec.NewRecoder(union, op.Err).Recode(lists[i])
				}
			}
			return lists, first, err
		}
	}
	return &out
}

type recoder struct {
	flow.Cursor
	codes *vec.Recoder
	place int
	size  memory.Gauge
	out   vec.Batch
}

func (r *recoder) Next() (*vec.Batch, error) {
	b, err := r.Cursor.Next()
	if b == nil || err != nil {
		return nil, err
	}
	r.out = vec.Batch{Cols: append(r.out.Cols[:0], b.Cols...), Rows: b.Rows, Pos: b.Pos}
	if r.out.Cols[r.place], err = r.codes.Recode(b.Cols[r.place]); err != nil {
		return nil, err
	}
	return &r.out, r.size.Set(r.codes.Size())
}

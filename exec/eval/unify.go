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
// have. Each is walked beside the whole of that.
const maxSparseness = 4

var errSparse = errors.New("the dictionaries have little in common")

// Unify returns src with each of these columns in one sorted dictionary, where its
// segments' dictionaries are quick to merge. Operators can then treat the codes as
// small integers, and never hash, compare or copy the text.
func Unify(op *flow.Op, src *flow.Source, columns ...*plan.Column) (*flow.Source, error) {
	for _, c := range columns {
		dicts := src.DictionariesOf(c)
		if len(dicts) < 2 || cmp.Or(dicts...) == nil {
			continue
		}
		switch u, err := unite(op, slices.DeleteFunc(dicts, func(d vec.Dictionary) bool { return d == nil })); {
		case err == nil:
			op.Note(func() string { return fmt.Sprintf("%s in one dictionary of %d entries", c, u.union.Len()) })
			src = u.recoded(src, c)
		case !errors.Is(err, errSparse) && !errors.Is(err, memory.ErrLimit):
			return nil, err
		}
	}
	return src, nil
}

// united is a union, and the codes in it of each dictionary's entries.
type united struct {
	union *vec.Union
	codes map[vec.Dictionary][]uint32
}

// unite has each worker merge some of the dictionaries, and then merges their unions.
func unite(op *flow.Op, dicts []vec.Dictionary) (*united, error) {
	entries := 0
	for _, dict := range dicts {
		entries += dict.Len()
	}
	if entries > flow.MorselRows && !overlap(dicts[0], dicts[len(dicts)/2]) {
		return nil, errSparse
	}
	scratch := op.Memory.NewSibling()
	defer scratch.Close()
	scratch.SetFrugal(true)
	shares := make([]share, min(op.Threads(), 1+entries/flow.MorselRows, len(dicts)))
	err := op.Parallel(sched.InOrder(len(shares)), func(*flow.Worker) func(int) error {
		return func(i int) error {
			shares[i] = share{Uniter: vec.Uniter{Stop: op.Err}, most: max(maxSparseness*entries, 4*vec.BatchRows) / len(dicts), size: scratch.NewGauge()}
			return shares[i].add(dicts[i*len(dicts)/len(shares) : (i+1)*len(dicts)/len(shares)]...)
		}
	})
	for i := 1; i < len(shares) && err == nil; i++ {
		err = shares[0].add(shares[i].Union())
	}
	u := &united{shares[0].Union(), make(map[vec.Dictionary][]uint32, len(dicts)+len(shares))}
	if err == nil && !op.Memory.ReserveSpare(u.union.Size()+4*entries) {
		err = memory.ErrLimit
	}
	for i := 0; i < len(shares) && err == nil; i++ {
		err = shares[i].settle(u.codes)
	}
	return u, err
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

// share is some dictionaries on their way into a union.
type share struct {
	vec.Uniter
	most  int // entries that it may have
	steps []step
	held  int // bytes of those
	size  memory.Gauge
}

// step is what adding one dictionary gave.
type step struct {
	dict         vec.Dictionary
	codes, moved []uint32
}

func (s *share) add(dicts ...vec.Dictionary) error {
	for _, dict := range dicts {
		if dict.Len() > s.most {
			return errSparse
		}
		s.held += 4 * dict.Len()
		if err := cmp.Or(s.size.Set(s.held+s.Size()+2*s.Union().Size()+32*dict.Len()), s.Stop()); err != nil {
			return err
		}
		codes := make([]uint32, dict.Len())
		moved, err := s.Add(codes, dict)
		if err != nil {
			return err
		}
		if s.steps, s.held = append(s.steps, step{dict, codes, moved}), s.held+4*len(moved); s.Union().Len() > s.most {
			return errSparse
		}
	}
	return nil
}

// settle adds to all the codes of s's dictionaries, as they are after every later step.
// If its union has become part of another, all has the codes of that already.
func (s *share) settle(all map[vec.Dictionary][]uint32) error {
	later := all[s.Union()]
	for _, step := range slices.Backward(s.steps) {
		if later != nil {
			vec.LookUp(step.codes, later, step.codes)
			vec.LookUp(step.moved, later, step.moved)
		}
		if all[step.dict] = step.codes; step.moved != nil {
			later = step.moved
		}
		if err := s.Stop(); err != nil {
			return err
		}
	}
	return nil
}

// recoded returns src with a column in the union of its dictionaries.
func (u *united) recoded(src *flow.Source, c *plan.Column) *flow.Source {
	out := *src
	out.NewCursor = func(w *flow.Worker) flow.Cursor {
		return &recoder{Cursor: src.NewCursor(w), united: u, place: src.Index(c)}
	}
	out.Dictionaries = func(of *plan.Column) []vec.Dictionary {
		if of == c {
			return []vec.Dictionary{u.union}
		}
		return src.Dictionaries(of)
	}
	out.Sole = func(of *plan.Column) vec.Dictionary {
		if of == c {
			return u.union
		}
		return src.SoleDictionary(of)
	}
	if src.Candidates != nil {
		out.Candidates = func(of *plan.Column, morsel int) (lists []*vec.Vector, first int, err error) {
			lists, first, err = src.Candidates(of, morsel)
			for i, v := range lists {
				if of == c && v.Dict != nil {
					lists[i] = new(vec.Vector)
					lists[i].Recode(v, u.union, u.codes[v.Dict])
				}
			}
			return lists, first, err
		}
	}
	return &out
}

type recoder struct {
	flow.Cursor
	*united
	place  int
	column vec.Vector
	out    vec.Batch
}

func (r *recoder) Next() (*vec.Batch, error) {
	b, err := r.Cursor.Next()
	if b == nil || err != nil {
		return nil, err
	}
	r.column.Recode(b.Cols[r.place], r.union, r.codes[b.Cols[r.place].Dict])
	r.out = vec.Batch{Cols: append(r.out.Cols[:0], b.Cols...), Rows: b.Rows, Pos: b.Pos}
	r.out.Cols[r.place] = &r.column
	return &r.out, nil
}

// Package place puts side by side the rows that have equal keys, for windows and for
// aggregates that need all of a group at once. It is not public API.
//
// It is a parallel counting sort that moves no whole rows. One reading of the input
// numbers the keys and gives each row a place. Each later one copies some values
// straight to their places.
package place

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// ErrTooManyRows reports more rows than places can number.
var ErrTooManyRows = errors.New("a window, or an aggregate such as median, can take at most 4,294,967,295 rows")

// Reader returns a source that has the values of exprs, and their places among its
// columns. All the sources of one Reader have the same rows in the same morsels.
type Reader func(exprs []plan.Expr) (*flow.Source, []int, error)

// Placement says where each of the input's rows goes. Groups are in the order of their
// first rows, and their rows in the input's order.
type Placement struct {
	// Before counts the rows before each morsel, and then all.
	Before []int
	// Places has each morsel's. It is nil if every row stays where it is.
	Places [][]uint32
	// Starts has the place of each group's first row, and then the number of rows.
	Starts []uint32

	op   *flow.Op
	read Reader
}

// Len returns the number of rows.
func (p *Placement) Len() int { return p.Before[len(p.Before)-1] }

// Keep takes the rows of keys that start groups.
type Keep func(keys *vec.Batch, rows []uint32) error

// lane is a run of morsels, whose groups are numbered by themselves.
type lane struct {
	first, end int
	keys       *hash.Index
	// counts has the rows of each number, and later the place of its next row.
	counts []uint32
	size   int
}

// New places rows by some keys, or with none in one group. Keep may be nil.
func New(op *flow.Op, read Reader, by []plan.Expr, keep Keep) (*Placement, error) {
	p := &Placement{op: op, read: read}
	src, keys, err := p.open(by)
	if err != nil {
		return nil, err
	}
	if p.Before = make([]int, src.Morsels+1); len(by) > 0 {
		p.Places = make([][]uint32, src.Morsels)
	}
	lanes, err := p.number(src, keys)
	if err != nil {
		return nil, err
	}
	for morsel := range src.Morsels {
		p.Before[morsel+1] += p.Before[morsel]
	}
	if p.Len() > math.MaxUint32 {
		return nil, ErrTooManyRows
	}
	if len(by) == 0 {
		p.Starts = []uint32{0, uint32(p.Len())}
		return p, nil
	}
	if err := p.allot(lanes, len(by), keep); err != nil {
		return nil, err
	}
	return p, op.Parallel(sched.InOrder(len(lanes)), func(*flow.Worker) func(int) error {
		return func(i int) error { return p.deal(lanes[i]) }
	})
}

// open reads exprs, with their text in one dictionary each if that is cheap.
func (p *Placement) open(exprs []plan.Expr) (*flow.Source, []int, error) {
	src, at, err := p.read(exprs)
	for i := 0; i < len(at) && err == nil; i++ {
		src, err = eval.Unify(p.op, src, src.Columns[at[i]])
	}
	return src, at, err
}

// number counts each morsel's rows, and notes their groups' numbers as their places.
// A worker keeps to one lane for as long as it can, as each has every key to merge.
func (p *Placement) number(src *flow.Source, keyPlaces []int) ([]*lane, error) {
	lanes := make([]*lane, src.Morsels) // by first morsel
	err := p.op.Parallel(p.op.Queue(src), func(w *flow.Worker) func(int) error {
		cursor, arena := src.NewCursor(w), p.op.Memory.NewArena()
		var l *lane
		var keys []*vec.Vector
		var numbers []uint32
		return func(morsel int) error {
			if l == nil || l.end != morsel {
				l = &lane{first: morsel, keys: hash.NewIndex(src.TypesAt(keyPlaces)...)}
				lanes[morsel] = l
			}
			l.end, numbers = morsel+1, numbers[:0]
			err := flow.Read(p.op, cursor, morsel, func(b *vec.Batch) error {
				if p.Before[morsel+1] += b.Rows; len(keyPlaces) > 0 {
					keys = flow.Pick(keys, b, keyPlaces)
					numbers = append(numbers, l.keys.Number(keys, b.Rows)...)
				}
				return nil
			})
			if err != nil || len(keyPlaces) == 0 {
				return err
			}
			return p.note(l, morsel, numbers, arena)
		}
	})
	return slices.DeleteFunc(lanes, func(l *lane) bool { return l == nil }), err
}

func (p *Placement) note(l *lane, morsel int, numbers []uint32, arena *memory.Arena) error {
	l.counts = vec.Extended(l.counts, l.keys.Len())
	asm.Tally(l.counts, numbers)
	grown := l.keys.Size() + 8*cap(l.counts) - l.size
	l.size += grown
	if len(numbers) < flow.MorselRows/2 { // too few to start a slab for
		p.Places[morsel] = slices.Clone(numbers)
		return p.op.Memory.Reserve(grown + 4*len(numbers))
	}
	words, err := arena.Words((len(numbers) + 1) / 2)
	if err != nil {
		return err
	}
	p.Places[morsel] = append(vec.View[uint32](words)[:0], numbers...)
	return p.op.Memory.Reserve(grown)
}

// allot finds where each lane's rows of each group start.
func (p *Placement) allot(lanes []*lane, columns int, keep Keep) error {
	numbers, err := p.renumber(lanes, columns, keep)
	if err != nil {
		return err
	}
	for i, l := range lanes {
		for own, number := range numbers[i] {
			p.Starts[number+1] += l.counts[own]
		}
	}
	for i := 1; i < len(p.Starts); i++ {
		p.Starts[i] += p.Starts[i-1]
	}
	next := slices.Clone(p.Starts)
	for i, l := range lanes {
		for own, number := range numbers[i] {
			l.counts[own], next[number] = next[number], next[number]+l.counts[own]
		}
	}
	return p.op.Memory.Reserve(4 * len(p.Starts))
}

// renumber returns the group of each of each lane's numbers, and makes room for Starts.
func (p *Placement) renumber(lanes []*lane, columns int, keep Keep) ([][]uint32, error) {
	all, size := hash.NewNumbering(columns), p.op.Memory.NewGauge()
	defer size.Release()
	numbers := make([][]uint32, len(lanes))
	for i, l := range lanes {
		keys, some := l.keys.Keys, l.keys.Keys.Like()
		if numbers[i] = vec.Sequence(nil, 0, keys.Rows); i == 0 { // whose numbers will do for all
			all = &l.keys.Numbering
		}
		for lo := 0; lo < keys.Rows; lo += vec.BatchRows {
			some.Slice(keys, lo, min(lo+vec.BatchRows, keys.Rows))
			fresh := numbers[0][:min(some.Rows, len(numbers[0]))]
			if i > 0 {
				copy(numbers[i][lo:], all.Number(some.Cols, some.Rows))
				fresh = all.Fresh()
			}
			if keep != nil {
				if err := keep(some, fresh); err != nil {
					return nil, err
				}
			}
			if err := cmp.Or(size.Set(max(all.Size()-lanes[0].size, 0)), p.op.Err()); err != nil {
				return nil, err
			}
		}
	}
	p.Starts = make([]uint32, all.Len()+1)
	return numbers, nil
}

// deal turns the numbers of a lane's rows into places.
func (p *Placement) deal(l *lane) error {
	defer p.op.Memory.Release(l.size)
	next := l.counts
	for _, places := range p.Places[l.first:l.end] {
		for i, number := range places {
			places[i] = next[number]
			next[number]++
		}
		if err := p.op.Err(); err != nil {
			return err
		}
	}
	return nil
}

// Arrange returns the values of exprs, each row at its place.
func (p *Placement) Arrange(exprs []plan.Expr) (*Long, error) {
	if len(exprs) == 0 {
		return NewLong(p.op), nil
	}
	src, at, err := p.open(exprs)
	if err != nil {
		return nil, err
	}
	like := make([]*vec.Vector, len(exprs))
	for i, e := range exprs {
		like[i] = &vec.Vector{Type: e.ResultType(), Dict: src.SoleDictionary(src.Columns[at[i]])}
	}
	return Fill(p.op, like, p.Len(), p.op.Queue(src), func(w *flow.Worker, to []*Filler) func(int) error {
		cursor := src.NewCursor(w)
		return func(morsel int) error {
			row := 0
			return flow.Read(p.op, cursor, morsel, func(b *vec.Batch) (err error) {
				for i := 0; i < len(to) && err == nil; i++ {
					if v := b.Cols[at[i]]; p.Places == nil {
						err = to[i].PutAt(p.Before[morsel]+row, v)
					} else {
						err = to[i].put(p.Places[morsel][row:][:b.Rows], v)
					}
				}
				row += b.Rows
				return err
			})
		}
	})
}

package agg

import (
	"cmp"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// stepRows is how many rows are handled between two looks at whether to stop.
const stepRows = 16 * vec.BatchRows

// Range is rows Lo to Hi-1.
type Range struct{ Lo, Hi int }

// reducer appends to out the result for one range of rows.
type reducer func(out *vec.Vector, args []*vec.Vector, r Range) error

// Computer computes a function over ranges of rows, for one goroutine.
type Computer struct {
	f       *Func
	reduce  reducer
	resume  reducer // if not nil, goes on from the state of the last range
	account *memory.Account
	stopped func() error
	work    int // rows since stopped was last called

	arranger
	bytes   []byte     // of the result being gathered
	flat    vec.Vector // of the rows being gathered
	results int        // bytes of the vector being computed
	size    memory.Gauge
}

// NewComputer returns a computer that counts its memory against account, and
// gives up when stopped returns an error.
func (f *Func) NewComputer(distinct bool, account *memory.Account, stopped func() error) *Computer {
	c := &Computer{f: f, account: account, stopped: stopped, size: account.NewGauge()}
	c.arranger = arranger{distinct: distinct && f.CountsRepeats || f.clauses.distinct, arranged: vec.NewBatch(f.Params...)}
	c.sorter.Stop = stopped
	if f.reduce != nil {
		c.reduce = f.reduce(c)
	} else {
		c.reduce = c.accumulate()
	}
	return c
}

// Close releases the computer's memory.
func (c *Computer) Close() { c.size.Release() }

// Compute makes out the result for each range of the rows of args.
func (c *Computer) Compute(out *vec.Vector, args []*vec.Vector, ranges []Range) error {
	out.Reset(c.f.Result)
	var previous vec.Vector
	for i, r := range ranges {
		if i > 0 && r == ranges[i-1] {
			previous.Reset(out.Type)
			previous.Append(out, i-1, i)
			out.Append(&previous, 0, 1)
		} else if err := c.computeOne(out, args, r); err != nil {
			return err
		}
		if out.Type.InBytes() {
			c.results = out.Size()
			if err := c.count(); err != nil {
				return err
			}
		}
	}
	return nil
}

// CanExtend reports whether [Computer.Extend] may be called.
func (c *Computer) CanExtend() bool { return c.resume != nil }

// Extend makes out the result for the range that was last computed, with the
// rows of one that follows it.
func (c *Computer) Extend(out *vec.Vector, args []*vec.Vector, more Range) error {
	out.Reset(c.f.Result)
	return c.resume(out, args, more)
}

func (c *Computer) computeOne(out *vec.Vector, args []*vec.Vector, r Range) error {
	args, r, err := c.arrange(args, r)
	if err != nil {
		return err
	}
	return c.reduce(out, args, r)
}

// steps calls each with consecutive parts of r, for as long as the query runs.
func (c *Computer) steps(r Range, each func(lo, hi int) error) error {
	for lo := r.Lo; lo < r.Hi; lo += vec.BatchRows {
		hi := min(lo+vec.BatchRows, r.Hi)
		if err := each(lo, hi); err != nil {
			return err
		}
		if err := c.spend(hi - lo); err != nil {
			return err
		}
	}
	return nil
}

// spend records some work, and now and then asks whether to stop.
func (c *Computer) spend(rows int) error {
	if c.work += rows; c.work < stepRows {
		return nil
	}
	c.work = 0
	return c.stopped()
}

// accumulate returns the reducer of a function that has accumulators.
func (c *Computer) accumulate() reducer {
	state := &State{Sketches: NewSketches(c.account)}
	described := make([]Arg, len(c.f.Params))
	for i, t := range c.f.Params {
		described[i] = Arg{Column: i, Type: t}
	}
	finish := state.Add(c.f, described...)
	group := Groups{Words: make([]uint64, state.Words()), Offsets: oneGroup[:1], Texts: new(hash.Texts).NewKeeper(c.account)}
	var rows vec.Batch
	var result vec.Vector
	return func(out *vec.Vector, args []*vec.Vector, r Range) error {
		clear(group.Words)
		rows.Cols = args
		err := c.steps(r, func(lo, hi int) error {
			state.UpdateRun(group, 0, &rows, lo, hi)
			return cmp.Or(group.Texts.Err(), state.Sketches.Err())
		})
		result.Resize(out.Type, 1)
		err = cmp.Or(err, finish(&result, group))
		out.Append(&result, 0, 1)
		state.Release(group.Words, len(group.Words))
		return err
	}
}

// count charges the computer's memory to the query.
func (c *Computer) count() error {
	return c.size.Set(c.results + cap(c.bytes) + c.arranged.Size() + sortBytes*cap(c.rows) + c.repeats.size())
}

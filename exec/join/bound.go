package join

import (
	"encoding/binary"
	"math"
	"slices"
	"sync/atomic"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// bound is an inequality between the sides that a join's conditions imply. Both
// expressions are turned into integers, ranks, such that a pair can match only
// if the build row's is at least the probe row's. The conditions have the last
// word, so a rank may be coarser than its value.
type bound struct {
	build, probe plan.Expr
	flip         int64 // all ones if the build side must be the lesser, else zero
	strict       bool

	ranks []int64  // of the build rows
	valid vec.Mask // those that are not NULL
}

// maxBounds limits the work on a condition with very many inequalities.
const maxBounds = 4

// readBounds returns the bounds that are of use, with the build side's ranks. It
// leaves out one that fails for some row, which the conditions may spare.
func (j *join) readBounds() ([]*bound, error) {
	var bounds []*bound
	for _, cond := range j.conds {
		for _, b := range j.boundsOf(cond) {
			_, plain := b.probe.(*plan.Column)
			if useful := j.index.fanOut() >= minBandRows || plain && j.dropsUnmatchedProbes(); !useful || len(bounds) == maxBounds {
				continue
			}
			if ok, err := j.rankBuild(b); err != nil {
				return nil, err
			} else if ok {
				bounds = append(bounds, b)
			}
		}
	}
	return bounds, nil
}

func (j *join) boundsOf(cond plan.Expr) []*bound {
	call, ok := cond.(*plan.Call)
	if !ok || plan.Volatile(cond) {
		return nil
	}
	switch name, args := call.Func.Name, call.Args; name {
	case "<", "<=":
		return j.below(args[0], args[1], name == "<")
	case ">", ">=":
		return j.below(args[1], args[0], name == ">")
	case "=":
		return slices.Concat(j.below(args[0], args[1], false), j.below(args[1], args[0], false))
	case "between":
		return slices.Concat(j.below(args[1], args[0], false), j.below(args[0], args[2], false))
	}
	return nil
}

// below returns the bound, if it is one, that lesser is not above greater.
func (j *join) below(lesser, greater plan.Expr, strict bool) []*bound {
	b := &bound{build: greater, probe: lesser, strict: strict && !lesser.ResultType().InBytes()}
	if j.build.has.Supplies(lesser) {
		b.build, b.probe, b.flip = lesser, greater, -1
	}
	if !j.build.has.Supplies(b.build) || !j.probe.has.Supplies(b.probe) || !b.align() {
		return nil
	}
	return []*bound{b}
}

// align brings the expressions to one representation, by casts that may merge
// values but never reorder them. It reports whether there are such.
func (b *bound) align() bool {
	x, y := b.build.ResultType(), b.probe.ResultType()
	common, ok := fn.Common(x, y)
	switch {
	case x.HeldLike(y):
		return true
	case !ok || common.IsArray():
		return false
	case common.IsTimestamp():
		common = min(x, y) // the coarser, which holds any value of the other
	}
	var buildErr, probeErr error
	b.build, buildErr = plan.Convert(b.build, common)
	b.probe, probeErr = plan.Convert(b.probe, common)
	b.strict = false
	return buildErr == nil && probeErr == nil
}

// rankBuild ranks the build rows, and reports whether none of them failed.
func (j *join) rankBuild(b *bound) (ok bool, err error) {
	if b.ranks, err = allocate[int64](j.op, j.held.Rows); err != nil {
		return false, err
	}
	b.valid = b.valid.Filled(j.held.Rows)
	var failed atomic.Bool
	scope := eval.NewScope(j.op, j.build.Columns)
	err = eachBatch(j.op, j.held.Rows, func(w *flow.Worker) func(lo, hi int) error {
		expr, rows := scope.Compile(w, b.build), j.held.Like()
		return func(lo, hi int) error {
			rows.Slice(j.held, lo, hi)
			if v, err := expr.Eval(rows); err != nil {
				failed.Store(true)
			} else {
				b.rank(b.ranks[lo:hi], v)
				copy(b.valid[lo>>6:], v.Valid)
			}
			return nil
		}
	})
	return !failed.Load(), err
}

func (b *bound) rank(dst []int64, v *vec.Vector) {
	copy(dst, v.Ints)
	floatKeys(dst, v.Floats)
	for i := 0; v.Type.InBytes() && i < len(dst); i++ {
		var prefix [8]byte
		copy(prefix[:], v.Bytes(i))
		dst[i] = int64(binary.BigEndian.Uint64(prefix[:])) ^ math.MinInt64
	}
	for i := range dst {
		dst[i] ^= b.flip
	}
}

// floors computes the least rank that each probe row can match, for one goroutine.
type floors struct {
	*bound
	expr  eval.Expr
	least []int64
	valid vec.Mask // empty if no row is NULL
}

// read takes a batch. If the expression fails, its rows can match any rank.
func (f *floors) read(b *vec.Batch) {
	f.least, f.valid = vec.Sized(f.least, b.Rows), nil
	v, err := f.expr.Eval(b)
	if err != nil {
		for i := range f.least {
			f.least[i] = math.MinInt64
		}
		return
	}
	f.rank(f.least, v)
	for i := 0; f.strict && i < len(f.least); i++ {
		f.least[i] = min(f.least[i], math.MaxInt64-1) + 1
	}
	f.valid = v.Valid
}

func (f *floors) isNull(row uint32) bool { return len(f.valid) > 0 && !f.valid.Get(int(row)) }

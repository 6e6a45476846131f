package join

import (
	"sync"
	"sync/atomic"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/vec"
)

// markedRows runs a semi, anti or mark join that holds its left side.
func (j *join) markedRows() (*flow.Source, error) {
	err := j.op.Drain(j.probe.Source, j.op.Queue(j.probe.Source), func(w *flow.Worker) flow.Sink { return j.newMatcher(w).mark })
	src := flow.Generate(j.columns, flow.MorselCount(int64(j.held.Rows)), func(*flow.Worker) func(int) (flow.Stream, error) {
		a := j.newAssembler()
		return func(morsel int) (flow.Stream, error) { return a.heldRows(morsel), nil }
	})
	src.Describe = j.describe
	return src, err
}

// heldRows returns what the join makes of a morsel of build rows, by their marks.
func (a *assembler) heldRows(morsel int) flow.Stream {
	var matched vec.Mask
	next, end := morsel*flow.MorselRows, min((morsel+1)*flow.MorselRows, a.held.Rows)
	return func() (*vec.Batch, error) {
		for next < end {
			first := next
			next = min(first+vec.BatchRows, end)
			matched = a.marks.read(matched, first, next)
			out := a.judge(a.fromBuild, a.held, first, next-first, matched)
			for i, place := range a.fromProbe {
				if place >= 0 {
					out.Cols[i].Fill(vec.Value{Type: a.columns[i].Type}, out.Rows)
				}
			}
			if out.Rows > 0 {
				return out, nil
			}
		}
		return nil, nil
	}
}

// outer is a right or full join. After the probe side's morsels it has more, of
// the build rows that matched nothing.
//
// Morsels are read in any order, and some perhaps never. So whoever reaches the
// last ones does not wait for the others, but marks the matches of those that
// are not finished. That is seldom more than a few.
type outer struct {
	*join
	finished []atomic.Bool // by probe morsel
	marking  sync.Mutex
}

func (j *join) withUnmatched() *flow.Source {
	o := &outer{join: j, finished: make([]atomic.Bool, j.probe.Morsels)}
	src := flow.Generate(j.columns, j.probe.Morsels+flow.MorselCount(int64(j.held.Rows)), o.newStart)
	src.Describe = j.describe
	return src
}

func (o *outer) newStart(w *flow.Worker) func(morsel int) (flow.Stream, error) {
	pairs, unmatched := o.newCursor(w), o.newAssembler()
	return func(morsel int) (flow.Stream, error) {
		if morsel >= len(o.finished) {
			return unmatched.heldRows(morsel - len(o.finished)), o.finishMarks(w)
		}
		return func() (*vec.Batch, error) {
			b, err := pairs.Next()
			if b == nil && err == nil {
				o.finished[morsel].Store(true)
			}
			return b, err
		}, pairs.Seek(morsel)
	}
}

// finishMarks goes backwards, to meet the workers that are still going forwards.
func (o *outer) finishMarks(w *flow.Worker) error {
	o.marking.Lock()
	defer o.marking.Unlock()
	input, m := o.probe.NewCursor(w), o.newMatcher(w)
	for morsel := len(o.finished) - 1; morsel >= 0; morsel-- {
		if o.finished[morsel].Load() {
			continue
		}
		if err := flow.Read(o.op, input, morsel, m.mark); err != nil {
			return err
		}
		o.finished[morsel].Store(true)
	}
	return nil
}

package partition

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/sched"
)

// Loader turns rows in any order into segments, in bounded memory. It is an
// external merge sort that moves a column at a time:
//
//	batches -> stages -> runs, in a spill -> spans -> builders -> data files
//
// A stage sorts what fits in it into a run. When all rows are in, a merge of
// the runs' keys alone cuts them into spans, each made of ranges of the runs that
// it overlaps. Builders then read, reorder and encode the columns of a round of
// spans in parallel, while the next round is planned. Rows that come in order are
// neither sorted nor reordered.
//
// Stages may be written concurrently. Finish and Discard come after all writes.
type Loader struct {
	shape     Shape
	scheduler *sched.Scheduler
	budget    budget
	stages    []Stage
	handedOut atomic.Uint32
	spill     spill
	output    *output
	// shared takes the small columns of the last spans planned, which spilled so many bytes.
	shared      *sharedFile
	sharedBytes int

	mu        sync.Mutex
	runs      []*run
	runBytes  int
	runMemory memory.Gauge

	builders      []*builder
	builderBytes  int // the most that any of builders has needed
	builderMemory memory.Gauge
}

// NewLoader returns a loader that writes to d and counts its memory in account.
func (d *Directory) NewLoader(shape Shape, scheduler *sched.Scheduler, account *memory.Account) *Loader {
	l := &Loader{
		shape:         shape,
		scheduler:     scheduler,
		budget:        newBudget(account.Limit(), scheduler.Threads()),
		output:        newOutput(d),
		runMemory:     account.NewGauge(),
		builderMemory: account.NewGauge(),
	}
	l.spill = spill{dir: d, limit: l.budget.keptBytes, arena: account.NewArena()}
	l.stages = make([]Stage, l.budget.stages)
	for i := range l.stages {
		l.stages[i] = Stage{loader: l, memory: account.NewGauge()}
	}
	return l
}

// Stage returns the stage for one more writer. Writers share stages when there
// is not memory for one each.
func (l *Loader) Stage() *Stage {
	return &l.stages[(l.handedOut.Add(1)-1)%uint32(len(l.stages))]
}

func (l *Loader) addRun(r *run) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.runs = append(l.runs, r)
	l.runBytes += r.size()
	return l.runMemory.Set(l.runBytes)
}

// Finish writes the segments and makes their files durable. It returns them in
// order, without commit numbers. If it fails, call [Loader.Discard].
func (l *Loader) Finish(ctx context.Context) ([]*Segment, error) {
	defer l.release()
	used := min(len(l.stages), int(l.handedOut.Load()))
	if err := l.scheduler.Each(ctx, used, func(_, i int) error { return l.stages[i].drain() }); err != nil {
		return nil, err
	}
	segments, err := l.buildSpans(ctx)
	if err != nil {
		return nil, err
	}
	l.release() // before the syncs, which might write the spill to the disk too
	return segments, l.output.finish()
}

// buildSpans builds one round of spans while it plans the next.
func (l *Loader) buildSpans(ctx context.Context) (segments []*Segment, err error) {
	bounds, err := partitionBounds(l.shape)
	if err != nil {
		return nil, err
	}
	p := &planner{merger: newMerger(&l.spill, l.runs), bounds: bounds, maxWeight: l.budget.spanBytes, pieceWeight: l.budget.windowBytes}
	r, err := l.planRound(p)
	for err == nil && len(r.spans) > 0 {
		for _, s := range r.spans {
			segments = append(segments, s.segments...)
		}
		r, err = l.buildRound(ctx, r, p)
	}
	return segments, err
}

// buildRound writes a round and returns the next.
func (l *Loader) buildRound(ctx context.Context, r *round, p *planner) (next *round, err error) {
	if err := l.hireBuilders(r); err != nil {
		return nil, err
	}
	err = l.scheduler.Each(ctx, 1+len(l.builders), func(_, task int) (err error) {
		if task > 0 {
			return r.build(ctx, l.builders[task-1])
		}
		next, err = l.planRound(p)
		return err
	})
	if spare := r.spans[len(r.spans)-1].order; len(spare) > 0 {
		p.spare = spare
	}
	return next, err
}

// hireBuilders leaves as many builders as there is memory for, at least one.
func (l *Loader) hireBuilders(r *round) error {
	l.builderBytes = max(l.builderBytes, r.weight)
	// Rounding lets in a builder whose span is just over its part of the budget.
	n := (l.budget.buildBytes + l.builderBytes/2) / l.builderBytes
	n = max(1, min(n, l.scheduler.Threads(), len(r.spans)*len(l.shape.Fields)))
	for {
		err := l.builderMemory.Set(n * l.builderBytes)
		if err == nil {
			break
		}
		if n--; n == 0 {
			return err
		}
	}
	for len(l.builders) < n {
		l.builders = append(l.builders, &builder{packer: packer{spill: &l.spill}})
	}
	clear(l.builders[n:])
	l.builders = l.builders[:n]
	return nil
}

// Discard removes whatever the loader has written, even after Finish.
func (l *Loader) Discard() {
	l.release()
	l.output.discard()
}

func (l *Loader) release() {
	for i := range l.stages {
		l.stages[i].release()
	}
	l.spill.close()
	l.runs, l.builders = nil, nil
	l.runMemory.Release()
	l.builderMemory.Release()
}

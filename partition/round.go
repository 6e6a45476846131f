package partition

import (
	"context"
	"sync"
)

// maxRoundSpans bounds a round. With fewer, builders more often wait for the slowest
// column of its last span; with more, they wait longer for the first to be planned.
const maxRoundSpans = 16

// round is consecutive spans, whose columns builders take one at a time. So a table with
// one slow column keeps them all busy.
type round struct {
	loader *Loader
	spans  []*roundSpan
	weight int   // of the heaviest span
	fields []int // in the order in which they are taken

	mu       sync.Mutex
	taken    int // columns, of all spans
	finished int // the first so many spans
}

type roundSpan struct {
	*span
	shared *sharedFile
	// endsFile says that no later span shares its file.
	endsFile bool
	built    int // columns
}

// planRound returns the next spans, which are none after the last. It ends once their
// orders are as long as one span's may be.
func (l *Loader) planRound(p *planner) (*round, error) {
	r := &round{loader: l, fields: slowestFirst(l.shape.Fields)}
	for ordered := 0; len(r.spans) < maxRoundSpans && ordered < min(maxSegmentRows, p.maxWeight/rowWeight)/2; {
		s, err := p.next()
		if s == nil {
			return r, err
		}
		for _, segment := range s.segments {
			segment.Columns = newColumns(l.shape.Fields)
		}
		if l.shared == nil {
			l.shared, l.sharedBytes = &sharedFile{output: l.output}, 0
		}
		l.sharedBytes += s.spilledBytes()
		next := &roundSpan{span: s, shared: l.shared, endsFile: l.sharedBytes >= sharedFileBytes || len(p.heap) == 0}
		if next.endsFile {
			l.shared = nil
		}
		r.spans, r.weight, ordered = append(r.spans, next), max(r.weight, s.weight), ordered+len(s.order)
	}
	return r, nil
}

// build has b write columns until none is left, or one fails.
func (r *round) build(ctx context.Context, b *builder) error {
	for {
		s, index := r.take()
		if s == nil {
			return nil
		}
		b.writer.output = s.shared
		if err := b.build(ctx, s.span, index, r.loader.shape.Fields[index].Type); err != nil {
			r.abandon()
			return err
		}
		r.finish(s)
	}
}

// take returns the next column to build and its span, or nil.
func (r *round) take() (s *roundSpan, index int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	span, field := r.taken/len(r.fields), r.taken%len(r.fields)
	if span >= len(r.spans) {
		return nil, 0
	}
	r.taken++
	return r.spans[span], r.fields[field]
}

func (r *round) abandon() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.taken = len(r.spans) * len(r.fields)
}

// finish counts a column of s as built, and lets go of the files that no span needs any more.
func (r *round) finish(s *roundSpan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for s.built++; r.finished < len(r.spans) && r.spans[r.finished].built == len(r.fields); r.finished++ {
		done := r.spans[r.finished]
		if done.endsFile {
			done.shared.end(0)
		}
		r.loader.spill.removeBefore(done.needed)
	}
}

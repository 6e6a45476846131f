package partition

import (
	"context"
	"errors"
	"sort"
	"sync"
	"time"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/vec"
)

const (
	requestChunks = requestBytes / chunkBytes
	// gapChunks between two wanted ones cost less than another request.
	gapChunks = 4
	// gatherTime is how long hints wait for others that may share their request.
	gatherTime = 500 * time.Microsecond
	// After freeMisses, each range that nobody foresaw fetches twice as much around it
	// as the last, up to maxAround. So a search reads little, and a scan waits seldom.
	freeMisses, maxAround = 4, 8 * requestChunks
)

// coldSource is a replica as one lease reads it.
type coldSource struct {
	*replica
	ctx context.Context

	asking sync.Mutex
	wanted vec.Mask // chunks, not yet requested
	timer  *time.Timer
	misses int
}

// request is a run of chunks on its way.
type request struct {
	ctx  context.Context
	done chan struct{}
	err  error
}

// openCold returns a reader that is the lease's own, so that its waiting ends with
// the lease's context.
func (l *Lease) openCold(c *Column) (*column.Reader, error) {
	r, err := l.dir.cache.hold(c.Remote)
	if err != nil {
		return nil, err
	}
	src := &coldSource{replica: r, ctx: l.adopt(r)}
	if err := r.open(src.ctx, l.dir, c); err != nil {
		return nil, err
	}
	reader, err := column.Open(src)
	if err != nil {
		return nil, err
	}
	return l.keep(c, nil, reader), nil
}

func (s *coldSource) Bytes() []byte { return s.bytes }
func (s *coldSource) Name() string  { return s.Object.Location + "/" + s.Object.Name() }
func (s *coldSource) Remote() bool  { return true }

// chunksOf returns the chunks of a range, which are none if the stub has it.
func (r *replica) chunksOf(offset, length int) (first, end int) {
	spans := r.stub.spans
	i := sort.Search(len(spans), func(i int) bool { return spans[i].Offset > offset }) - 1
	if length == 0 || i >= 0 && offset+length <= spans[i].Offset+spans[i].Length {
		return 0, 0
	}
	return offset / chunkBytes, chunkCount(offset + length)
}

// NeedOnly has a range requested shortly, or sooner if any is needed.
func (s *coldSource) NeedOnly(offset, length int) error {
	if first, end := s.chunksOf(offset, length); first < end {
		s.asking.Lock()
		defer s.asking.Unlock()
		if s.want(first, end); s.timer == nil {
			s.timer = time.AfterFunc(gatherTime, s.send)
		}
	}
	return nil
}

func (s *coldSource) want(first, end int) {
	if len(s.wanted) == 0 {
		s.wanted = s.wanted.Cleared(chunkCount(len(s.bytes)))
	}
	s.wanted.SetRange(first, end)
}

// Need returns once a range is in the replica.
func (s *coldSource) Need(offset, length, limit int) error {
	for chunk, end := s.chunksOf(offset, length); ; {
		var r *request
		if chunk, r = s.firstAbsent(chunk, end); chunk == end {
			return nil
		}
		if s.ctx.Err() != nil {
			return context.Cause(s.ctx)
		}
		if r == nil {
			s.miss(chunk, end, chunkCount(limit))
			continue
		}
		select {
		case <-r.done:
			// If whoever asked has left, we ask again.
			if absent, _ := s.firstAbsent(chunk, end); absent == chunk && r.err != nil && r.ctx.Err() == nil {
				return r.err
			}
		case <-s.ctx.Done():
		}
	}
}

func (r *replica) firstAbsent(first, end int) (int, *request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	first = r.present.Next(first, end, false)
	return first, r.underWay[first]
}

func (s *coldSource) miss(first, end, limit int) {
	s.asking.Lock()
	if len(s.wanted) == 0 || !s.wanted.Get(first) {
		around := min(1<<min(max(s.misses-freeMisses, 0), 30), maxAround)
		first, end = first/around*around, max(min((end+around-1)/around*around, limit), end)
		s.misses++
	}
	s.want(first, end)
	s.asking.Unlock()
	s.send()
}

// send requests the wanted chunks that are neither there nor on their way.
func (s *coldSource) send() {
	s.asking.Lock()
	defer s.asking.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	chunks := min(64*len(s.wanted), chunkCount(len(s.bytes)))
	absent := func(chunk int) bool { return !s.present.Get(chunk) && s.underWay[chunk] == nil }
	for first := s.wanted.Next(0, chunks, true); first < chunks && s.ctx.Err() == nil; {
		end := first + 1
		if absent(first) {
			for next := end; next < min(end+gapChunks+1, first+requestChunks, chunks) && absent(next); next++ {
				if s.wanted.Get(next) {
					end = next + 1
				}
			}
			s.start(first, end)
		}
		first = s.wanted.Next(end, chunks, true)
	}
	s.wanted, s.timer = s.wanted[:0], nil
}

// start fetches chunks in the background. The caller holds mu.
func (s *coldSource) start(first, end int) {
	r := &request{ctx: s.ctx, done: make(chan struct{})}
	for chunk := first; chunk < end; chunk++ {
		s.underWay[chunk] = r
	}
	go func() {
		r.err = errors.New("the cache no longer has the column")
		var kept []int
		if s.holdAgain() { // as it can be until the lease is released
			if r.err = guard.Run(func() error { return s.fetch(r.ctx, first, end) }); r.err != nil {
				kept = s.inheritedAmong(first, end)
			}
			s.release()
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		for chunk := first; chunk < end; chunk++ {
			delete(s.underWay, chunk)
		}
		if r.err == nil {
			s.present.SetRange(first, end)
		}
		for _, chunk := range kept {
			s.present.Set(chunk)
		}
		close(r.done)
	}()
}

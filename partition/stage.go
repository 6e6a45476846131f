package partition

import (
	"slices"
	"sync"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
)

const (
	// maxStageRows bounds a run. With more, the column being sorted falls out of
	// the cache; with fewer, there are more runs to merge.
	maxStageRows = 1 << 17
	// Rows that come in order need no sorting, so a stage's first shortRuns may end at
	// shortRunRows or shortRunBytes. A modest load then touches little fresh memory.
	shortRuns, shortRunRows, shortRunBytes = 128, 1 << 15, 8 << 20
)

// Stage collects rows for a [Loader], and sorts them into a run whenever it is
// full. It is safe for concurrent use, but takes one batch at a time.
type Stage struct {
	loader *Loader

	mu     sync.Mutex
	held   staged
	runs   int // that it has written
	writer runWriter
	memory memory.Gauge
}

// staged is rows as they have arrived.
type staged struct {
	rows      int
	columns   []buffer
	positions positions
	// shuffled says that positions fall somewhere, and late that times do.
	shuffled, late bool
}

func (s *staged) inOrder() bool { return !s.shuffled && !s.late }

// append copies a batch. The index of its time column is negative if there is none.
func (s *staged) append(b *vec.Batch, time int) {
	var ascends bool
	s.positions, ascends = s.positions.with(s.rows, b.Pos)
	for i := range s.columns {
		s.columns[i].append(b.Cols[i])
	}
	s.shuffled = s.shuffled || !ascends
	s.late = s.late || time >= 0 && !slices.IsSorted(s.columns[time].values[max(s.rows-1, 0):])
	s.rows += b.Rows
}

// used returns the bytes that the rows take, with those that sorting them may.
func (s *staged) used() int {
	used := 8 * s.rows
	for i := range s.columns {
		used += s.columns[i].used()
	}
	return used
}

func (s *staged) reset() {
	for i := range s.columns {
		s.columns[i].reset()
	}
	*s = staged{columns: s.columns, positions: s.positions[:0]}
}

// Write copies a batch that has the loader's columns and no NULL time.
func (s *Stage) Write(b *vec.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	shape, limit := s.loader.shape, s.loader.budget.stageBytes
	if s.held.columns == nil {
		s.held.columns = make([]buffer, len(shape.Fields))
		for i, f := range shape.Fields {
			s.held.columns[i].field = f
		}
	}
	if s.held.append(b, shape.Time); s.full(b.Rows, limit) {
		if err := s.flush(); err != nil {
			return err
		}
	}
	// Buffers that have been large in turn add up, and other statements may
	// have left less than our share. Either way, smaller runs will do.
	if size := s.size(); size > 2*limit || s.memory.Set(size) != nil {
		return s.drain()
	}
	return nil
}

// full reports whether the rows should become a run before so many more come.
func (s *Stage) full(more, maxBytes int) bool {
	held, maxRows := &s.held, maxStageRows
	if held.inOrder() && s.runs < shortRuns {
		maxRows, maxBytes = shortRunRows, min(maxBytes, shortRunBytes)
	}
	if held.rows+more > cap(held.columns[0].values) {
		maxBytes /= 2 // as every buffer would double
	}
	return held.rows+more > maxRows || held.used() >= maxBytes
}

func (s *Stage) size() int {
	size := 16*cap(s.held.positions) + s.writer.size()
	for i := range s.held.columns {
		size += s.held.columns[i].size()
	}
	return size
}

// flush moves the rows to a run.
func (s *Stage) flush() error {
	if s.held.rows == 0 {
		return nil
	}
	s.writer.spill, s.writer.window = &s.loader.spill, s.loader.budget.windowBytes
	r, err := s.writer.write(&s.held, s.loader.shape.Time)
	if err != nil {
		return err
	}
	s.held.reset()
	s.runs++
	return s.loader.addRun(r)
}

// drain flushes the stage and gives up its memory.
func (s *Stage) drain() error {
	defer s.release()
	return s.flush()
}

func (s *Stage) release() {
	s.held, s.writer = staged{}, runWriter{}
	s.memory.Release()
}

package table

import (
	"runtime"
	"sync"

	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/wal"
)

// request is a transaction of inserts on its way through the log.
type request struct {
	tx    *Tx
	rows  []wal.Rows // one for each of the transaction's writes
	frame []byte
	err   error
	// turn tells the waiting caller to lead the next group, or that it is done.
	turn chan bool
}

// queue gathers the commits that arrive during one sync to share the next.
type queue struct {
	mu      sync.Mutex
	waiting []*request
	led     bool
}

// frames pools the buffers in which records are encoded.
var frames = sync.Pool{New: func() any { return new([]byte) }}

// commitLogged encodes and sorts on the caller's goroutine, and then queues.
func (s *Store) commitLogged(tx *Tx) error {
	r := &request{tx: tx, rows: make([]wal.Rows, len(tx.writes))}
	for i, w := range tx.writes {
		w := w.(*insertion)
		r.rows[i] = wal.Rows{Table: w.table.id, Columns: make([]uint32, len(w.table.Columns)), Batch: w.batch}
		for j, c := range w.table.Columns {
			r.rows[i].Columns[j] = c.ID
		}
		if w.batch.Rows >= smallRows {
			if err := w.build(s); err != nil {
				return err
			}
		}
	}
	buffer := frames.Get().(*[]byte)
	defer frames.Put(buffer)
	r.frame = wal.AppendRecord((*buffer)[:0], &wal.Record{Rows: r.rows, Positions: tx.positions})
	*buffer = r.frame
	if s.queue.join(r) {
		s.lead()
	}
	return r.err
}

// join waits until a request is done, or reports that its caller is to lead.
func (q *queue) join(r *request) (lead bool) {
	r.turn = make(chan bool, 1)
	q.mu.Lock()
	q.waiting = append(q.waiting, r)
	lead, q.led = !q.led, true
	q.mu.Unlock()
	return lead || <-r.turn
}

// take returns the requests that wait. The leader's own is the first.
func (q *queue) take() (group []*request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	group, q.waiting = q.waiting, nil
	return group
}

// handOver passes the lead to the request that has waited longest.
func (q *queue) handOver() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.led = len(q.waiting) > 0; q.led {
		q.waiting[0].turn <- true
	}
}

// lead commits one group.
func (s *Store) lead() {
	// The callers of the last group may be about to commit again, and it costs
	// less to wait for them than to sync for them.
	runtime.Gosched()
	s.committing.Lock()
	group := s.queue.take()
	s.commitGroup(group)
	s.committing.Unlock()
	for _, r := range group[1:] {
		r.turn <- false
	}
	s.queue.handOver()
}

// commitGroup sets each request's error. If the group fails, its commits are
// tried one by one, so that a bad one fails alone.
func (s *Store) commitGroup(group []*request) {
	err := guard.Run(func() error { return s.logGroup(group) })
	if err == nil {
		return
	}
	for i, r := range group {
		if len(group) == 1 || r.err == nil && isUnsynced(err) {
			r.err = outcome(err)
		} else {
			s.commitGroup(group[i : i+1])
		}
	}
}

// logGroup applies the requests that are valid, and sets the others' errors. It
// then makes the result durable, and only then visible.
func (s *Store) logGroup(group []*request) error {
	if err := s.readyLog(); err != nil {
		return err
	}
	d := s.newDraft(s.catalog)
	d.ctx = underLock
	defer d.release()
	frames := make([][]byte, 0, len(group))
	for _, r := range group {
		if r.err = r.accept(d); r.err != nil {
			continue
		}
		d.lastCommit++
		if err := r.apply(d); err != nil {
			return err
		}
		wal.SetCommit(r.frame, d.lastCommit)
		frames = append(frames, r.frame)
	}
	if err := d.sealAll(); err != nil || len(frames) == 0 {
		return err
	}
	next := d.build()
	expired := d.countExpired()
	err := s.log.Append(frames...)
	if err == nil {
		s.publish(d, next, Stats{RowsExpired: expired})
		s.putOffMarks()
	}
	if s.log.Spent() || s.log.Size() >= s.options.Limits.LogBytes/logFiles {
		s.closeLog()
	}
	return err
}

// accept stores a request's positions, unless it cannot be committed.
func (r *request) accept(d *draft) error {
	for _, w := range r.tx.writes {
		t := w.(*insertion).table
		if _, err := d.latest(t, t.Columns); err != nil {
			return err
		}
	}
	return d.advance(r.tx.positions)
}

func (r *request) apply(d *draft) (err error) {
	for i, rows := range r.rows {
		if rows.Batch.Rows < smallRows {
			err = d.gather(d.byID(rows.Table), rows.Columns, rows.Batch)
		} else if err = d.seal(rows.Table); err == nil {
			err = d.extendTail(rows.Table, r.tx.writes[i].(*insertion).segments, d.lastCommit, d.lastCommit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

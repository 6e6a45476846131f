package partition

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/vec"
)

// parallelRows is the size of segment from which columns are worth a goroutine.
const parallelRows = 1 << 14

// Rewrite makes segments out of others, in one set of new files. It may make
// several at once, and Finish and Discard come after all.
//
// It may serve any number of tables. Their small columns then share files, and
// cost one sync together; such a file is garbage only once all of them are.
//
// Its segments have no ID, and may be read only after [Rewrite.Finish]. After
// any error, call [Rewrite.Discard].
type Rewrite struct {
	lease     *Lease
	output    *sharedFile // the rest are nil in a memory rewrite
	scheduler *sched.Scheduler
	account   *memory.Account
}

// NewRewrite returns a rewrite that reads through lease, writes to d and counts
// its memory in account. Its segments lie wholly on disk.
func (d *Directory) NewRewrite(lease *Lease, scheduler *sched.Scheduler, account *memory.Account) *Rewrite {
	return &Rewrite{lease: lease, output: &sharedFile{output: newOutput(d)}, scheduler: scheduler, account: account}
}

// NewMemoryRewrite returns a rewrite that writes its columns to memory, on the
// caller's goroutine. Its segments may be read at once, and it needs neither
// Finish nor Discard.
func (d *Directory) NewMemoryRewrite(lease *Lease) *Rewrite { return &Rewrite{lease: lease} }

// Finish makes the new files durable.
func (r *Rewrite) Finish() error {
	if r.output == nil {
		return nil
	}
	r.output.end(0)
	return r.output.finish()
}

// Discard removes whatever has been written, even after Finish.
func (r *Rewrite) Discard() {
	if r.output != nil {
		r.output.discard()
	}
}

// Copy returns s in new files, with the same rows, dead ones too, and only the
// columns of shape.
func (r *Rewrite) Copy(ctx context.Context, shape Shape, s *Segment) (*Segment, error) {
	fields := storedFields(shape, s)
	next := s.withColumns(newColumns(fields))
	return r.build(ctx, next, fields, s.Rows, func(w *workbench, c *Column, _ Field) error {
		return r.copyColumn(ctx, w, c, s)
	})
}

// copyColumn makes c a copy of the column of s that has its ID, with any patch written
// into it. One that leaves memory gets the dictionary and the index that it was spared there.
func (r *Rewrite) copyColumn(ctx context.Context, w *workbench, c *Column, s *Segment) error {
	old := s.column(c.ID)
	if old.Remote.Object != nil {
		stub, err := r.lease.dir.readStub(ctx, old)
		if c.Remote = old.Remote; err != nil {
			return r.lease.explain(old.File, err)
		}
		return w.writer.store(c, stub)
	}
	reader, err := r.lease.Column(s, c.ID, vec.Null)
	if err != nil {
		return err
	}
	leavesMemory := r.output != nil && old.data != nil
	lacksDictionary := reader.Type().InBytes() && reader.Dictionary() == nil
	mayLackIndex := s.Rows >= column.IndexedRows && !reader.Type().IsFloat() && !reader.Type().IsTimestamp()
	if old.Patch == nil && (!leavesMemory || !lacksDictionary && !mayLackIndex && !c.words) {
		return w.writer.copy(c, reader)
	}
	if err := r.loadColumn(ctx, w, Field{ID: c.ID, Type: reader.Type()}, s.Rows, s); err != nil {
		return err
	}
	return w.finish(c, nil)
}

// Convert returns s with the column to in place of from. It calls cast with an
// empty out of the new type and a flat in, which holds live rows alone: dead
// rows become NULL. A column that is absent stays so.
func (r *Rewrite) Convert(ctx context.Context, s *Segment, from, to Field, cast func(out, in *vec.Vector) error) (*Segment, error) {
	var added []Field
	if s.column(from.ID) != nil {
		added = []Field{to}
	}
	return r.replaceColumns(ctx, s, []Field{from}, added, func(w *workbench, c *Column, _ Field) error {
		reader, err := r.lease.field(s, from)
		if err != nil {
			return err
		}
		if err := w.start(to.Type, s.Rows); err != nil {
			return err
		}
		var out vec.Vector
		for block := range vec.BatchCount(s.Rows) {
			lo := block * vec.BatchRows
			n := min(vec.BatchRows, s.Rows-lo)
			w.rows = s.Dead.appendLive(w.rows[:0], -lo, lo, lo+n)
			if out.Reset(to.Type); len(w.rows) > 0 {
				if err := cmp.Or(ctx.Err(), reader.Read(&w.block, block, w.rows, &w.scratch)); err != nil {
					return err
				}
				if err := cast(&out, w.block.Flat(&w.flat)); err != nil {
					return err
				}
			}
			if err := w.addAmongNulls(&out, w.rows, n); err != nil {
				return err
			}
		}
		return w.finish(c, nil)
	})
}

// addAmongNulls adds n rows, of which rows[i] is row i of v and the rest NULL.
func (w *workbench) addAmongNulls(v *vec.Vector, rows []uint32, n int) error {
	if len(rows) == n {
		return w.add(v)
	}
	order := slices.Repeat([]uint32{uint32(len(rows))}, n)
	for i, row := range rows {
		order[row] = uint32(i)
	}
	v.AppendNull()
	w.chosen.Gather(v, order)
	return w.add(&w.chosen)
}

// columnJob writes the column c, which stores f.
type columnJob func(w *workbench, c *Column, f Field) error

// replaceColumns returns s without the removed columns, and with added ones
// that job writes. A segment in memory stays there.
func (r *Rewrite) replaceColumns(ctx context.Context, s *Segment, removed, added []Field, job columnJob) (*Segment, error) {
	has := func(fields []Field, id uint32) bool {
		return slices.ContainsFunc(fields, func(f Field) bool { return f.ID == id })
	}
	fields := slices.Clone(added)
	for i := range s.Columns {
		if c := &s.Columns[i]; !has(removed, c.ID) && !has(added, c.ID) {
			fields = append(fields, Field{ID: c.ID})
		}
	}
	slices.SortFunc(fields, func(a, b Field) int { return cmp.Compare(a.ID, b.ID) })
	next := s.withColumns(newColumns(fields))
	for i, f := range fields {
		if !has(added, f.ID) {
			next.Columns[i].share(s.column(f.ID))
		}
	}
	if s.inMemory {
		r = r.lease.dir.NewMemoryRewrite(r.lease)
	}
	return r.build(ctx, next, fields, s.Rows, job)
}

// loadColumn starts a column of so many rows with those of segments.
func (r *Rewrite) loadColumn(ctx context.Context, w *workbench, f Field, rows int, segments ...*Segment) error {
	if err := w.start(f.Type, rows); err != nil {
		return err
	}
	for _, s := range segments {
		reader, err := r.lease.field(s, f)
		if err != nil {
			return err
		}
		if err := w.load(ctx, reader); err != nil {
			return err
		}
	}
	return nil
}

// build runs job for each column of s that is yet to be written. They are those of fields,
// and are made from about so many rows.
func (r *Rewrite) build(ctx context.Context, s *Segment, fields []Field, rows int, job columnJob) (*Segment, error) {
	s.inMemory = r.output == nil
	queue := slices.DeleteFunc(slowestFirst(fields), func(i int) bool { return s.Columns[i].Length > 0 })
	err := r.Each(ctx, len(queue), rows, func(i int) error {
		w := newWorkbench(rows, r.output, r.account)
		defer w.release()
		return r.lease.guarded(func() error { return job(w, &s.Columns[queue[i]], fields[queue[i]]) })
	})
	if err != nil {
		return nil, err
	}
	if r.output != nil {
		r.output.end(sharedFileBytes)
	}
	return s, nil
}

// Each runs tasks 0 to n-1, each of about so many rows. They run in parallel if that pays
// and there is memory for it, and any that lacks memory so runs again by itself.
func (r *Rewrite) Each(ctx context.Context, n, rows int, task func(i int) error) error {
	done := make([]bool, n)
	run := func(_, i int) error {
		err := task(i)
		done[i] = err == nil
		return err
	}
	if r.scheduler != nil && rows >= parallelRows && n > 1 {
		if err := r.scheduler.Each(ctx, n, run); !errors.Is(err, memory.ErrLimit) {
			return err
		}
	}
	for i := range n {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !done[i] {
			if err := run(0, i); err != nil {
				return err
			}
		}
	}
	return nil
}

// storedFields returns the fields of shape that any of segments has a column for.
func storedFields(shape Shape, segments ...*Segment) []Field {
	absent := func(f Field) bool {
		return !slices.ContainsFunc(segments, func(s *Segment) bool { return s.column(f.ID) != nil })
	}
	if !slices.ContainsFunc(shape.Fields, absent) {
		return shape.Fields
	}
	return slices.DeleteFunc(slices.Clone(shape.Fields), absent)
}

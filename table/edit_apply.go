package table

import (
	"errors"
	"fmt"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

// applyEdit changes a draft that has no memory segments as a stored [edit]
// says. The sizes of files collect in d.staged.
func (d *draft) applyEdit(data []byte) error {
	r := &decoder{rest: data}
	d.counters = counters{r.uint(), r.uint(), r.uint(), partition.FileID(r.uint()), r.uint()}
	d.logs = make([]logFile, r.count())
	for i := range d.logs {
		d.logs[i] = logFile{r.uint(), r.size(), r.uint()}
	}
	for len(r.rest) > 0 {
		if err := d.applyChange(r); err != nil {
			r.fail(err)
		}
	}
	return r.err
}

func (d *draft) applyChange(r *decoder) error {
	switch tag := r.uint(); tag {
	case tagPosition:
		d.setPosition(r.text(), r.int())
	case tagFile:
		put(&d.staged, partition.FileID(r.uint()), r.size())
	case tagPutPrefix:
		d.setPrefix(r.text(), r.prefix())
	case tagDropPrefix:
		d.setPrefix(r.text(), nil)
	case tagPutOutlet:
		d.setOutlet(r.text(), r.outlet())
	case tagDropOutlet:
		d.setOutlet(r.text(), nil)
	case tagPutView:
		return d.putView(r.view())
	case tagDropView:
		return d.dropView(r.text())
	case tagPutTable, tagPutStore:
		return d.applyDefinition(r, tag == tagPutStore)
	case tagAddRollup:
		return d.applyRollupDefinition(r)
	case tagRollupState:
		return d.applyRollupState(r)
	case tagHistory:
		d.applyHistory(r)
	case tagLineage:
		d.lineage = r.lineage()
	case tagChanges:
		d.applyRowChanges(r)
	case tagDropTable, tagFlushed, tagSegments:
		id := r.uint()
		switch t := d.byID(id); {
		case t == nil:
			return fmt.Errorf("there is no table %d", id)
		case tag == tagDropTable:
			d.dropTable(t)
		case tag == tagFlushed:
			d.revise(id).flushed = r.uint()
		default:
			return d.applySegments(r, place{id, r.int()})
		}
	default:
		return fmt.Errorf("unknown change %d", tag)
	}
	return nil
}

func (d *draft) applyDefinition(r *decoder, hidden bool) error {
	t := Table{id: r.uint(), hidden: hidden}
	if old := d.byID(t.id); old != nil {
		t = *old
	}
	t.Schema = Schema{Name: r.text(), Time: int(r.int()), PartitionBy: partition.Period(r.uint())}
	t.TTL, t.lastColumnID = calendar.Stride{N: int64(r.uint()), Unit: calendar.Unit(r.uint())}, uint32(r.uint())
	t.Columns = r.columns()
	for range r.count() {
		t.DedupKeys = append(t.DedupKeys, int(r.size()))
	}
	t.doubts = make([]doubt, r.count())
	for i := range t.doubts {
		t.doubts[i] = doubt{r.int(), r.uint(), r.text()}
	}
	if err := t.validate(); err != nil {
		return err
	}
	return d.putTable(t)
}

func (r *decoder) columns() []Column {
	columns := make([]Column, r.count())
	for i := range columns {
		columns[i] = Column{ID: uint32(r.uint()), Name: r.text(), Type: vec.Type(r.uint()), NotNull: r.uint() != 0, TextIndex: r.uint() != 0}
	}
	return columns
}

func (d *draft) applySegments(r *decoder, p place) error {
	at, removed, segments := int(r.size()), int(r.size()), d.segments(p)
	if at+removed > len(segments) {
		return errors.New("a partition lacks the segments to be replaced")
	}
	old, now := segments[at:at+removed], make([]*partition.Segment, r.count())
	for i := range now {
		var s *partition.Segment
		id := r.uint()
		if known := position(old, id); known >= 0 {
			s = old[known]
		} else {
			s = r.segment(id, p.start)
			d.readPatch = d.readPatch || s.Patched()
		}
		dead, err := s.Dead.Decode([]byte(r.text()), s.Rows)
		if err != nil {
			return err
		}
		if now[i] = s; dead.Count() != s.Dead.Count() {
			now[i] = s.WithDead(dead)
		}
	}
	d.splice(p, at, removed, now...)
	return nil
}

func (r *decoder) segment(id uint64, start int64) *partition.Segment {
	s := &partition.Segment{ID: id, Partition: start, MinTime: r.int(), MaxTime: r.int()}
	s.Rows, s.FirstCommit, s.LastCommit, s.Revised = int(r.size()), r.uint(), r.uint(), r.uint()
	var o *partition.Object
	if columns := int(r.size()); columns > 0 {
		o = &partition.Object{Columns: columns, Location: r.text(), File: partition.FileID(r.uint()), Nonce: r.uint()}
	}
	s.Columns = make([]partition.Column, r.count())
	for i := range s.Columns {
		c := &s.Columns[i]
		c.ID, c.File, c.Offset, c.Length = uint32(r.uint()), partition.FileID(r.uint()), r.size(), r.size()
		if patch := r.text(); patch != "" {
			c.Patch = column.Patch(patch)
		}
		if o != nil {
			if c.Remote.Offset, c.Remote.Size = r.size(), r.size(); c.Remote.Size > 0 {
				c.Remote.Object = o
			}
		}
	}
	return s
}

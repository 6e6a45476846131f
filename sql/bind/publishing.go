package bind

import (
	"strings"
	"time"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

func (b *binder) setPublishing(t *table.Table, a *ast.SetPublishing) (_ plan.Statement, err error) {
	set := &plan.SetPublishing{Table: t.Name, Every: calendar.Stride{N: 1, Unit: calendar.Hour}}
	if a.Location == nil {
		return set, nil
	}
	if set.Location, err = b.location(a.Location); err != nil || a.Every == nil {
		return set, err
	}
	set.Every, err = calendar.ParseStride(a.Every.Text)
	nanos, fixed := set.Every.Nanos()
	if err != nil || !fixed || nanos < int64(time.Second) || strings.HasPrefix(a.Every.Text, "-") {
		return nil, b.src.Errorf(*a.Every, "EVERY takes a number of SECONDS, MINUTES, HOURS, DAYS or WEEKS, not %s", b.src.TextOf(*a.Every))
	}
	return set, nil
}

func (b *binder) publish(t *table.Table, name ast.Name) (plan.Statement, error) {
	for _, o := range b.Snapshot.Outlets() {
		if o.Table == t {
			return &plan.Publish{Location: o.Location}, nil
		}
	}
	return nil, b.src.Errorf(name, "table %q has no location to be published to: give it one with ALTER TABLE ... SET PUBLISHING", t.Name)
}

func (b *binder) listPublishing() *relation {
	l := newListing(
		typed("table_name", vec.Varchar), typed("location", vec.Varchar), typed("every", vec.Varchar),
		typed("as_of", vec.Timestamp), typed("files", vec.Long), typed("bytes", vec.Long), typed("error", vec.Varchar),
	)
	for _, o := range b.Snapshot.Outlets() {
		var asOf, files, bytes vec.Value
		if !o.Published.IsZero() {
			asOf, files, bytes = vec.IntValue(vec.Timestamp, o.Published.UnixMicro()), long(o.Files), long(o.Bytes)
		}
		l.add(vec.TextValue(o.Table.Name), vec.TextValue(o.Location), vec.TextValue(o.Every.String()), asOf, files, bytes, errorText(o.Failure))
	}
	return l.relation()
}

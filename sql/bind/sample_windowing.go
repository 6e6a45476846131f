package bind

import (
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn/window"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// maxHops bounds the windows that one row falls in. Each is a copy of the row.
const maxHops = 3600

// windowing binds EVERY, SESSION and LATENESS. For hopping windows it makes spec
// the grid on which they start.
func (q *selection) windowing(spec *calendar.GridSpec) (w *plan.Windowing, err error) {
	by := q.SampleBy
	w = &plan.Windowing{Hops: 1}
	if w.Lateness, err = q.lateness(spec.Tick); err != nil || !by.Session && by.Every == nil {
		return w, err
	}
	if err := q.refuseBesideOverlap(); err != nil {
		return nil, err
	}
	length, err := q.ticks(by.Stride, spec.Tick)
	if err != nil || by.Session {
		w.Gap = length
		return w, err
	}
	if w.Slide, err = q.ticks(*by.Every, spec.Tick); err != nil {
		return nil, err
	}
	spec.Stride, _ = q.stride(*by.Every)
	switch w.Hops = length / w.Slide; {
	case length%w.Slide != 0:
		return nil, q.src.Errorf(by.Every, "a window's length must be a whole multiple of EVERY, and %s is not one of %s", by.Stride.Text, by.Every.Text)
	case w.Hops > maxHops:
		return nil, q.src.Errorf(by.Every, "a row may fall in at most %d windows, not %d: lengthen EVERY", maxHops, w.Hops)
	case by.TimeZone != nil && spec.Stride.Unit >= calendar.Day:
		return nil, q.src.Unsupported(by.TimeZone, "TIME ZONE with EVERY in days or weeks")
	}
	return w, nil
}

// refuseBesideOverlap refuses what only buckets side by side can have.
func (q *selection) refuseBesideOverlap() error {
	by, kind := q.SampleBy, "EVERY"
	if by.Session {
		kind = "SESSION"
	}
	switch {
	case by.Session && by.Every != nil:
		return q.src.Errorf(by.Every, "a session starts with its first row, so it takes no EVERY")
	case by.Session && (by.TimeZone != nil || by.Offset != nil):
		return q.src.Errorf(by, "a session starts with its first row, so it takes no TIME ZONE or OFFSET")
	case slices.ContainsFunc(by.Fill, func(f ast.Fill) bool { return f.Kind != ast.FillNone }):
		return q.src.Unsupported(by.Fill[0], "FILL with "+kind)
	case by.FirstObservation:
		return q.src.Unsupported(by, "ALIGN TO FIRST OBSERVATION with "+kind)
	case q.GroupingSets != nil:
		return q.src.Unsupported(by, kind+" with grouping sets")
	}
	return nil
}

// ticks binds a length of time that must not vary.
func (b *binder) ticks(s ast.Stride, tick int64) (int64, error) {
	stride, err := b.stride(s)
	if err != nil {
		return 0, err
	}
	if _, fits := stride.Nanos(); !fits {
		return 0, b.src.Errorf(s, "this length must be under 292 years and in weeks or a shorter unit, not %s", stride)
	}
	ticks, whole := stride.Ticks(tick)
	if !whole {
		return 0, b.src.Errorf(s, "%s is not a multiple of the time's precision", stride)
	}
	return ticks, nil
}

// lateness returns -1 if there is none. Unlike other lengths it may be zero.
func (q *selection) lateness(tick int64) (int64, error) {
	written := q.SampleBy.Lateness
	if written == nil {
		return -1, nil
	}
	text, err := q.strideText(*written)
	if unit := strings.TrimLeft(text, "0"); err != nil || unit != text && isUnitOrNothing(unit) {
		return 0, err
	}
	return q.ticks(*written, tick)
}

func isUnitOrNothing(text string) bool {
	_, ok := calendar.ParseUnit(text)
	return ok || text == ""
}

// divide has an aggregate group the rows by their windows too.
func (q *selection) divide(node *plan.Aggregate, s *sampling) {
	node.Windowing = s.windows
	var start plan.Expr
	switch {
	case s.windows.Gap > 0:
		node.Keys = slices.Clone(node.Keys)
		start = q.rel.sessionStarts(s.windows, node.Keys)
	case s.windows.Hops > 1:
		start = q.rel.hopStarts(s)
	default:
		node.Bucket = s.Bucket
		return
	}
	node.Keys = append([]plan.Binding{{Column: s.Column, Expr: start}}, node.Keys...)
}

// hopStarts repeats each row for the windows that hold it, and returns their starts.
func (r *relation) hopStarts(s *sampling) plan.Expr {
	latest := r.compute(plan.BucketOf(s.Time, s.Grid))
	copies := &plan.Unnest{Input: r.node, Times: plan.Long(s.windows.Hops), Ordinal: &plan.Column{Name: "hop", Type: vec.Long}}
	r.node = copies
	back := plan.MustApply("*", plan.MustApply("-", copies.Ordinal, plan.Long(1)), plan.Long(s.windows.Slide))
	start := r.compute(plan.MustApply("-", latest, back))
	if s.from.Valid {
		r.filter(plan.MustApply(">=", start, &plan.Const{Value: s.from}))
	}
	return start
}

// sessionStarts returns the time at which each row's session starts: that of the
// last row so far with a gap before it. It makes columns of the keys.
func (r *relation) sessionStarts(w *plan.Windowing, keys []plan.Binding) plan.Expr {
	var series []*plan.Column
	for i := range keys {
		c := r.compute(keys[i].Expr)
		keys[i].Expr, series = c, append(series, c)
	}
	alongSeries := func(call plan.WindowCall) *plan.Column {
		call.PartitionBy, call.OrderBy = slices.Clone(series), []plan.SortKey{{Column: w.Time}}
		r.node = &plan.Window{Input: r.node, Calls: []plan.WindowCall{call}}
		return call.Column
	}
	continues := plan.MustApply("<", w.Time, plan.MustApply("+", alongSeries(plan.Lag(w.Time)), plan.Long(w.Gap)))
	opens := plan.Choose([]plan.Branch{{When: continues, Then: plan.Null(w.Time.Type)}}, w.Time)
	return alongSeries(plan.WindowCall{
		Column: &plan.Column{Name: "session", Type: w.Time.Type},
		Func:   window.Aggregate(plan.MustMeasure("max", opens).Func, false),
		Args:   []plan.Expr{opens},
		Frame:  window.Frame{End: window.Bound{Kind: window.Current}},
	})
}

package plan

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/table"
)

// NewScan returns a scan of all of a table's rows and columns.
func NewScan(t *table.Table) *Scan {
	columns := make([]Column, len(t.Columns))
	stored := make([]Stored, len(t.Columns))
	for i, c := range t.Columns {
		columns[i] = Column{Name: c.Name, Type: c.Type}
		stored[i] = Stored{Column: &columns[i], Index: i}
	}
	return &Scan{Table: t, Stored: stored, MinTime: math.MinInt64, MaxTime: math.MaxInt64, Output: appendStored(nil, stored)}
}

// Time returns the designated timestamp, or nil if Stored does not define it.
func (s *Scan) Time() *Column {
	for _, stored := range s.Stored {
		if stored.Index == s.Table.Time {
			return stored.Column
		}
	}
	return nil
}

// Times returns the values of the designated timestamp that s reads.
func (s *Scan) Times() calendar.Ranges {
	bounds := calendar.Between(s.MinTime, s.MaxTime)
	if s.Periods == nil {
		return bounds
	}
	return s.Periods.Intersect(bounds)
}

// Confine has s read only those of its rows that have one of some times.
func (s *Scan) Confine(times calendar.Ranges) {
	times = times.Intersect(s.Times())
	s.MinTime, s.MaxTime, s.Periods = 0, -1, nil
	if len(times) > 0 {
		s.MinTime, s.MaxTime = times.Hull().First, times.Hull().Last
	}
	if len(times) > 1 {
		s.Periods = times
	}
}

// Pass returns bindings that pass columns through.
func Pass(columns []*Column) []Binding {
	bindings := make([]Binding, len(columns))
	for i, c := range columns {
		bindings[i] = Binding{Column: c, Expr: c}
	}
	return bindings
}

// Passes reports whether b merely passes its column through.
func (b Binding) Passes() bool { return b.Expr == Expr(b.Column) }

func appendStored(dst []*Column, stored []Stored) []*Column {
	dst = slices.Grow(dst, len(stored))
	for _, s := range stored {
		dst = append(dst, s.Column)
	}
	return dst
}

func appendBound(dst []*Column, bindings []Binding) []*Column {
	dst = slices.Grow(dst, len(bindings))
	for _, b := range bindings {
		dst = append(dst, b.Column)
	}
	return dst
}

// Columns implements [Node].
func (s *Scan) Columns() []*Column { return slices.Clip(s.Output) }

// Columns implements [Node].
func (f *Fetch) Columns() []*Column { return appendStored(slices.Clip(f.Input.Columns()), f.Stored) }

// Columns implements [Node].
func (f *Files) Columns() []*Column { return appendStored(nil, f.Stored) }

// Columns implements [Node].
func (v *Values) Columns() []*Column { return slices.Clip(v.Output) }

// Columns implements [Node].
func (f *Filter) Columns() []*Column { return f.Input.Columns() }

// Columns implements [Node].
func (p *Project) Columns() []*Column { return appendBound(nil, p.Bindings) }

// Columns implements [Node].
func (a *Aggregate) Columns() []*Column {
	columns := make([]*Column, 0, 1+len(a.Keys)+len(a.Measures))
	if a.Bucket != nil {
		columns = append(columns, a.Bucket.Column)
	}
	columns = appendBound(columns, a.Keys)
	for _, m := range a.Measures {
		columns = append(columns, m.Column)
	}
	return columns
}

// Columns implements [Node].
func (f *Fill) Columns() []*Column { return f.Input.Columns() }

// Columns implements [Node].
func (j *AsofJoin) Columns() []*Column { return slices.Concat(j.Left.Columns(), j.Right.Columns()) }

// Columns implements [Node].
func (l *Latest) Columns() []*Column { return l.Input.Columns() }

// Columns implements [Node].
func (s *Sort) Columns() []*Column { return s.Input.Columns() }

// Columns implements [Node].
func (l *Limit) Columns() []*Column { return l.Input.Columns() }

// Inputs implements [Node].
func (*Scan) Inputs() []*Node { return nil }

// Inputs implements [Node].
func (f *Fetch) Inputs() []*Node { return []*Node{&f.Input} }

// Inputs implements [Node].
func (*Files) Inputs() []*Node { return nil }

// Inputs implements [Node].
func (*Values) Inputs() []*Node { return nil }

// Inputs implements [Node].
func (f *Filter) Inputs() []*Node { return []*Node{&f.Input} }

// Inputs implements [Node].
func (p *Project) Inputs() []*Node { return []*Node{&p.Input} }

// Inputs implements [Node].
func (a *Aggregate) Inputs() []*Node { return []*Node{&a.Input} }

// Inputs implements [Node].
func (f *Fill) Inputs() []*Node { return []*Node{&f.Input} }

// Inputs implements [Node].
func (j *AsofJoin) Inputs() []*Node { return []*Node{&j.Left, &j.Right} }

// Inputs implements [Node].
func (l *Latest) Inputs() []*Node { return []*Node{&l.Input} }

// Inputs implements [Node].
func (s *Sort) Inputs() []*Node { return []*Node{&s.Input} }

// Inputs implements [Node].
func (l *Limit) Inputs() []*Node { return []*Node{&l.Input} }

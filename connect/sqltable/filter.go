package sqltable

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tsdb/tsdb"
)

// maxParameters is within the 999 that older builds of SQLite allow.
const maxParameters = 900

// filter adds a condition that holds for at least the rows that pass f, if there is one.
func (s *selection) filter(c column, f tsdb.TableFilter) {
	name := s.dialect.column(c.name)
	switch {
	case c.order == unknown:
	case f.Op == "IS NULL" || f.Op == "IS NOT NULL":
		s.where(name + " " + f.Op)
	case len(f.Values) == 0 || slices.ContainsFunc(f.Values, func(v any) bool { return !c.admits(v) }):
	case c.order == instants:
		s.filterTimes(name, c.margin, f)
	case f.Op == "=" || f.Op == "IN":
		s.filterEqual(name, f.Values)
	case c.order == integers && slices.Contains([]string{"<", "<=", ">", ">=", "<>"}, f.Op):
		s.compare(name, f.Op, f.Values[0])
	case c.order == floats:
		s.filterFloats(name, f)
	}
}

// admits reports whether a value reaches the source as it is, and raises no error there.
func (k kind) admits(value any) bool {
	switch v := value.(type) {
	case int64:
		return k.order == integers && k.least <= v && v <= k.most
	case float64:
		return k.order == floats && !math.IsNaN(v) && !math.IsInf(v, 0)
	case time.Time:
		return k.order == instants && v.Year() > 1700 && v.Year() < 2260 // as nanoseconds can count
	case bool:
		return k.order == equality
	case string: // Other characters may be missing from the source's encoding, and '' is NULL in some.
		return k.order == equality && v != "" && !strings.ContainsFunc(v, func(r rune) bool { return r < ' ' || r > '~' })
	}
	return false
}

func (s *selection) compare(name, op string, value any) {
	if len(s.args) < maxParameters {
		s.where(name + " " + op + " " + s.parameter(value))
	}
}

func (s *selection) filterEqual(name string, values []any) {
	if s.dialect == SQLite { // where text that was written as bytes equals only bytes
		for _, v := range values {
			if text, ok := v.(string); ok {
				values = append(slices.Clip(values), []byte(text))
			}
		}
	}
	if len(values) == 1 {
		s.compare(name, "=", values[0])
	} else if len(s.args)+len(values) <= maxParameters {
		list := make([]string, len(values))
		for i, v := range values {
			list[i] = s.parameter(v)
		}
		s.where(name + " IN (" + strings.Join(list, ", ") + ")")
	}
}

// filterFloats keeps equal values, which MySQL may judge by a column's decimals.
func (s *selection) filterFloats(name string, f tsdb.TableFilter) {
	switch {
	case f.Op == "<" || f.Op == "<=":
		s.compare(name, "<=", f.Values[0])
	case f.Op != ">" && f.Op != ">=":
	case s.dialect == Standard: // where NaN may fail every comparison
		s.compare("NOT "+name, "<", f.Values[0])
	default:
		s.compare(name, ">=", f.Values[0])
	}
}

// filterTimes sends the range that holds the times, and a margin around it.
func (s *selection) filterTimes(name string, margin time.Duration, f tsdb.TableFilter) {
	order := func(a, b any) int { return a.(time.Time).Compare(b.(time.Time)) }
	if slices.Contains([]string{"=", "IN", ">", ">="}, f.Op) {
		s.compare(name, ">=", slices.MinFunc(f.Values, order).(time.Time).Add(-margin).Truncate(time.Second))
	}
	if slices.Contains([]string{"=", "IN", "<", "<="}, f.Op) {
		s.compare(name, "<=", slices.MaxFunc(f.Values, order).(time.Time).Add(margin+time.Second).Truncate(time.Second))
	}
}

package line

import (
	"bytes"
	"slices"

	"github.com/tsdb/tsdb/format/record"
)

// scanner makes rows of points.
type scanner struct {
	*syntax
	parser Parser
	row    *record.Row
	name   []byte

	// shape is that of the last row, if repeats is set.
	shape    Shape
	repeats  bool
	putsTime bool // of its line
	values   []record.Cell
}

func (s *scanner) Start(c *record.Chunk) {
	s.parser.Reset(c.Data)
	s.repeats = false
}

func (s *scanner) Unescape(dst []byte, c record.Cell) ([]byte, error) {
	return s.parser.Append(dst, c), nil
}

func (s *scanner) Record(cells []record.Cell, at int) ([]record.Cell, int, *record.Fault) {
	p := &s.parser
	if s.repeats && s.follow() {
		return s.repeat(cells), p.at, nil
	}
	wanted, err := p.Next()
	if wanted {
		if wanted, err = s.wants(s.nameOf(p.Measurement)); err != nil {
			return cells, 0, &record.Fault{Err: err, At: at}
		}
	}
	if wanted {
		s.row.Begin(cells)
		cells, err = s.put()
		if s.repeats = err == nil && s.measurement != AllMeasurements; s.repeats {
			s.values = p.Learn(&s.shape, s.values[:0])
		}
	}
	if err != nil {
		return cells, 0, &record.Fault{Err: err, At: at, Next: p.at}
	}
	return cells, p.at, nil
}

// follow reads the next line if it has the last row's shape, and makes its values
// what [Parser.Next] would.
func (s *scanner) follow() (ok bool) {
	p, start := &s.parser, s.parser.at
	s.values, ok = p.Follow(&s.shape, s.values[:0])
	for i := 0; ok && i < len(s.values); i++ {
		c, slot := &s.values[i], &s.shape.Slots[i]
		switch text := c.In(p.data); slot.Form {
		case Float, Decimal:
			c.Kind, ok = record.Float, record.NumberLength(text) == len(text)
		case Integer: // of which a negative one may be unsigned
			c.Kind, ok = record.Integer, isInteger(p.data, c) && (text[0] != '-' || p.data[c.End] == 'i')
		case Micros, Millis, Nanos, Count:
			ok = isInteger(p.data, c)
			c.Kind, c.End = record.Stamp, c.End+uint32(slot.suffix)
		case Now:
			c.Kind = record.Stamp
		case Truth:
			c.Kind = record.Truth
		case Tag:
			c.Kind, ok = record.Tag, len(text) > 0
		}
	}
	if !ok {
		p.at = start
	}
	return ok
}

func isInteger(data []byte, c *record.Cell) bool {
	return data[c.Start] != '+' && record.IsInteger(c.In(data))
}

// repeat appends the row of the values that were followed.
func (s *scanner) repeat(cells []record.Cell) []record.Cell {
	last := len(s.values) - 1
	if s.row.Begin(cells); s.putsTime {
		s.row.Repeat(s.values[last])
	}
	for _, c := range s.values[:last] {
		s.row.Repeat(c)
	}
	return s.row.End()
}

func (s *scanner) nameOf(c record.Cell) []byte {
	if !c.Escaped {
		return c.In(s.parser.data)
	}
	s.name = s.parser.Append(s.name[:0], c)
	return s.name
}

// put gives the row the point's values.
func (s *scanner) put() (_ []record.Cell, err error) {
	p := &s.parser
	if s.putsTime = !slices.ContainsFunc(p.Pairs, s.givesTime); s.putsTime {
		err = s.row.Put(s.timeColumn, p.Time)
	}
	if err == nil && s.measurement == AllMeasurements {
		err = s.row.Put(measurementColumn, p.Measurement)
	}
	for i := 0; i < len(p.Pairs) && err == nil; i++ {
		err = s.row.Put(s.nameOf(p.Pairs[i].Key), p.Pairs[i].Value)
	}
	return s.row.End(), err
}

// givesTime reports whether a field takes the place of the line's timestamp.
func (s *scanner) givesTime(pair Pair) bool {
	return (pair.Value.Kind == record.Stamp || isEmpty(s.parser.Time)) && bytes.EqualFold(s.nameOf(pair.Key), s.timeColumn)
}

package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/vec"
)

var (
	errDayOrMonth = errors.New("the day or the month may come first: say dateformat='%d/%m/%Y' or dateformat='%m/%d/%Y'")
	errDecimal    = errors.New("the mark may start a fraction or group thousands: say decimal_separator=',' or decimal_separator='.'")
)

// evidence is what a sample says about one column.
type evidence struct {
	judge    // whose parsers are those that read every value so far
	declared bool
	seen     bool
	hasComma bool
	hasPoint bool
	// hasClearMark says that some mark could not be a lone thousands separator.
	hasClearMark bool
	// example places the first value that could be read in two ways.
	example string
}

// observe rules out the readings that text does not fit, and reports whether
// it is the column's first value to need an opinion.
func (e *evidence) observe(text []byte) (notable bool) {
	e.seen = true
	if e.parsers[0].typ.IsNumeric() && isShortInteger(text) {
		return false
	}
	var buf [32]*parser
	fitting := buf[:0]
	for _, p := range e.parsers {
		if e.fits(p, text) {
			fitting = append(fitting, p)
		}
	}
	// A value that its declared type cannot take is the decoder's to report.
	if len(fitting) > 0 || !e.declared {
		e.parsers = append(e.parsers[:0], fitting...)
	}
	if len(fitting) > 0 && fitting[0].typ.IsNumeric() {
		commas, points := bytes.Count(text, []byte{','}), bytes.Count(text, []byte{'.'})
		e.hasComma, e.hasPoint = e.hasComma || commas > 0, e.hasPoint || points > 0
		e.hasClearMark = e.hasClearMark || commas+points > 1 || commas+points == 1 && !mayGroupThousands(text)
	}
	return e.example == "" && len(fitting) > 0 && (e.hasComma || e.hasPoint || fitting[0].order != anyOrder)
}

// isOpen reports whether more values could change the column's reading.
func (e *evidence) isOpen() bool { return len(e.parsers) > 1 || len(e.parsers) == 1 && !e.declared }

// first returns the likeliest reading that passes a test, or nil.
func (e *evidence) first(test func(*parser) bool) *parser {
	if i := slices.IndexFunc(e.parsers, test); i >= 0 {
		return e.parsers[i]
	}
	return nil
}

func (e *evidence) byMark() (point, comma *parser) {
	return e.first(func(p *parser) bool { return p.typ.IsNumeric() && p.decimal != ',' }),
		e.first(func(p *parser) bool { return p.decimal == ',' })
}

func (e *evidence) inOrder(o order) *parser {
	return e.first(func(p *parser) bool { return input.IsTime(p.typ) && p.order == o })
}

// habits is what the columns that can be read only one way say about the file.
type habits struct{ point, comma, dayFirst, monthFirst bool }

func (h *habits) learn(e *evidence) {
	point, comma := e.byMark()
	h.point = h.point || e.hasPoint && point != nil && comma == nil
	h.comma = h.comma || e.hasComma && comma != nil && point == nil
	if day, month := e.inOrder(dayFirst), e.inOrder(monthFirst); e.inOrder(anyOrder) == nil {
		h.dayFirst = h.dayFirst || day != nil && month == nil
		h.monthFirst = h.monthFirst || month != nil && day == nil
	}
}

// choose returns the column's reading, or nil if it is text.
func (e *evidence) choose(h habits) (*parser, error) {
	switch {
	case len(e.parsers) == 0, !e.seen && !e.declared:
		return nil, nil
	case e.parsers[0].typ.IsNumeric():
		return e.chooseNumber(h)
	case e.parsers[0].order == anyOrder:
		return e.parsers[0], nil
	}
	switch day, month := e.inOrder(dayFirst), e.inOrder(monthFirst); {
	case month == nil, day != nil && h.dayFirst && !h.monthFirst:
		return day, nil
	case day == nil, h.monthFirst && !h.dayFirst:
		return month, nil
	}
	return nil, fmt.Errorf("%s: %w", e.example, errDayOrMonth)
}

func (e *evidence) chooseNumber(h habits) (*parser, error) {
	point, comma := e.byMark()
	onlyPoint, onlyComma := h.point && !h.comma, h.comma && !h.point
	switch {
	case !e.hasComma && !e.hasPoint: // integers, so far
		if point == nil || onlyComma && comma != nil && comma.typ.IsFloat() {
			return comma, nil
		}
		return point, nil
	case point == nil && !h.comma && !e.declared:
		return nil, nil // 192.168.100.200 is no number
	case e.hasClearMark:
		return cmp.Or(point, comma), nil
	// What is left has values such as 1.234 or 1,234.
	case point != nil && (onlyPoint || !e.hasComma && !h.comma || comma == nil && point.typ.IsFloat()):
		return point, nil
	case comma != nil && onlyComma && (point == nil || !e.hasPoint):
		return comma, nil
	}
	return nil, fmt.Errorf("%s: %w", e.example, errDecimal)
}

// sampler gathers evidence about each target.
type sampler struct {
	records
	*source
	columns []evidence
	left    int // rows to go
}

// infer finds each target's reading from the files' first rows. It reads on
// for as long as one is ambiguous, since any later value may settle it.
func (s *source) infer(paths []string, rows int) ([]reading, error) {
	sm := &sampler{source: s, left: cmp.Or(s.options.SampleRows, rows)}
	defer sm.close()
	for _, t := range s.targets {
		e := evidence{declared: t.Type != vec.Null}
		if e.declared || !s.options.AllVarchar {
			e.judge = *newJudge(t.Type, &s.options)
		}
		sm.columns = append(sm.columns, e)
	}
	for _, path := range paths {
		if sm.isDone() {
			break
		}
		if err := sm.sampleFile(path); err != nil {
			return nil, err
		}
	}
	return sm.conclude()
}

func (sm *sampler) isDone() bool {
	if sm.left > 0 {
		return false
	}
	_, err := sm.conclude()
	return err == nil
}

func (sm *sampler) conclude() ([]reading, error) {
	h := habits{point: sm.options.Decimal == '.', comma: sm.options.Decimal == ','}
	for i := range sm.columns {
		h.learn(&sm.columns[i])
	}
	readings := make([]reading, len(sm.columns))
	for i := range sm.columns {
		p, err := sm.columns[i].choose(h)
		if err != nil {
			return nil, err
		}
		if readings[i].typ = vec.Varchar; p != nil {
			readings[i] = p.reading
		}
	}
	return readings, nil
}

func (sm *sampler) sampleFile(path string) error {
	c, err := sm.open(path)
	if err != nil {
		return err
	}
	defer c.Close()
	for !sm.isDone() {
		next, err := c.Next()
		if next == nil {
			return err
		}
		if err := sm.sampleChunk(next.(*chunk)); err != nil {
			return err
		}
	}
	return nil
}

func (sm *sampler) sampleChunk(c *chunk) error {
	if err := sm.start(c); err != nil {
		return err
	}
	for !sm.done() && !sm.isDone() {
		limit := vec.BatchRows
		if sm.left > 0 {
			limit = sm.left
		}
		rows, err := sm.nextTile(limit)
		if err != nil {
			return err
		}
		sm.left -= rows
		for i, position := range c.positions {
			if position != input.Absent {
				sm.sampleColumn(i, position)
			}
		}
	}
	return nil
}

func (sm *sampler) sampleColumn(i, position int) {
	e := &sm.columns[i]
	for at := position; at < len(sm.tile) && e.isOpen(); at += sm.chunk.width {
		f := sm.tile[at]
		if text := trim(sm.raw(f)); len(text) > 0 && !sm.isNull(f) && e.observe(text) {
			e.example = sm.place(f, sm.targets[i].Name)
		}
	}
}

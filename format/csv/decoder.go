package csv

import (
	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/vec"
)

// decoder parses tiles column by column, so that each loop serves one type.
type decoder struct {
	records
	targets []input.Target
	wanted  []int

	layout  *layout   // the one that parsers were made for
	parsers []*parser // of the wanted targets that are not text
	// heap is the chunk, followed by the batch's unescaped values.
	heap []byte
}

func (s *source) NewDecoder(wanted []int) input.Decoder {
	return &decoder{targets: s.targets, wanted: wanted, parsers: make([]*parser, len(wanted))}
}

func (d *decoder) Start(c input.Chunk) error {
	if err := d.start(c.(*chunk)); err != nil {
		return err
	}
	if d.layout != d.chunk.layout {
		d.layout = d.chunk.layout
		for i, target := range d.wanted {
			d.parsers[i] = d.layout.readings[target].newParser()
			if t := d.targets[target]; t.Key && t.Type.IsTimestamp() {
				d.parsers[i].standard = fn.KeyParser(t.Type)
			}
		}
	}
	d.heap = d.data
	return nil
}

func (d *decoder) Next(b *vec.Batch) error {
	d.heap = d.heap[:len(d.data)]
	for b.Rows < vec.BatchRows && !d.done() {
		rows, err := d.nextTile(vec.BatchRows - b.Rows)
		if err != nil {
			return err
		}
		for i, v := range b.Cols {
			if err := d.column(v, i, rows); err != nil {
				return err
			}
		}
		b.Rows += rows
	}
	for _, v := range b.Cols {
		if v.Type.IsText() {
			v.ShareHeap(d.heap)
		}
	}
	return nil
}

func (d *decoder) Close() error {
	d.close()
	d.heap = nil
	return nil
}

// column appends the tile's values of the i-th wanted target.
func (d *decoder) column(v *vec.Vector, i, rows int) error {
	target := &d.targets[d.wanted[i]]
	switch position := d.layout.positions[d.wanted[i]]; {
	case position == input.Absent:
		for range rows {
			v.AppendNull()
		}
		return nil
	case v.Type.IsText():
		return d.texts(v, target, position)
	default:
		return d.values(v, target, position, d.parsers[i])
	}
}

func (d *decoder) values(v *vec.Vector, target *input.Target, position int, p *parser) error {
	tile, width := d.tile, d.layout.width
	for at := position; at < len(tile); at += width {
		f := tile[at]
		var err error
		switch text := trim(d.raw(f)); {
		case target.Type == vec.Binary && (f.quoted || !d.isNull(f)), f.escaped && target.Type.IsArray() && !d.isNull(f):
			err = d.parseWhole(v, f, p)
		case len(text) > 0 && !d.isNull(f):
			err = p.parse(v, text)
		case target.NotNull:
			err = input.ErrNull
		default:
			v.AppendNull()
		}
		if err != nil {
			return d.valueError(f, target.Name, p.explain(d.raw(f), err))
		}
	}
	return nil
}

// parseWhole parses a value in which spaces, quotes and backslashes matter.
func (d *decoder) parseWhole(v *vec.Vector, f field, p *parser) (err error) {
	text := d.raw(f)
	if f.escaped {
		if p.scratch, err = d.unescape(p.scratch[:0], text, f.quoted); err != nil {
			return err
		}
		text = p.scratch
	}
	return p.parse(v, text)
}

// texts appends headers that refer to d.heap, which the vector is given once
// it has stopped growing.
func (d *decoder) texts(v *vec.Vector, target *input.Target, position int) error {
	tile, width := d.tile, d.layout.width
	for at := position; at < len(tile); at += width {
		f := tile[at]
		text, offset := d.raw(f), int(f.start)
		switch {
		case !f.quoted && d.isNull(f) && !target.NotNull:
			v.AppendNull()
			continue
		case !f.quoted && d.isNull(f) && len(text) > 0:
			return d.valueError(f, target.Name, input.ErrNull)
		case f.escaped:
			var err error
			offset = len(d.heap)
			if d.heap, err = d.unescape(d.heap, text, f.quoted); err != nil {
				return d.valueError(f, target.Name, err)
			}
			text = d.heap[offset:]
		}
		if v.MayHaveNulls() {
			v.AppendText(nil)
			v.Texts[len(v.Texts)-1] = vec.MakeHeader(text, offset)
		} else {
			v.Texts = append(v.Texts, vec.MakeHeader(text, offset))
		}
	}
	return nil
}

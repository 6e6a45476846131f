package record

import (
	"slices"

	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/vec"
)

// MemoryDecoder reads records that are in no file, for one goroutine. With no rows
// to survey, each target is read in its likeliest spelling.
type MemoryDecoder struct {
	*decoder
	in    *file
	batch *vec.Batch
}

// NewMemoryDecoder returns a decoder of r's targets. Its errors give name as the file's.
func NewMemoryDecoder(name string, l *Layout, r input.Request, o *Options) *MemoryDecoder {
	s := &source{Request: r, options: o, columns: &Columns{Names: input.NewNames(r.Into)}}
	s.columns.IgnoresExtra = r.IgnoreExtra
	m := &MemoryDecoder{in: &file{Layout: l, name: name, newline: '\n'}}
	wanted, types := make([]int, len(r.Into)), make([]vec.Type, len(r.Into))
	for i, t := range r.Into {
		wanted[i], types[i], m.in.readings = i, t.Type, append(m.in.readings, s.candidates(t)[0])
	}
	m.decoder, m.batch = s.NewDecoder(wanted).(*decoder), vec.NewBatch(types...)
	return m
}

// Decode passes the rows of data to visit, in batches that last for one call. It
// may write in data's spare capacity.
func (m *MemoryDecoder) Decode(data []byte, visit func(*vec.Batch) error) error {
	// The chunk is not the pool's, and a bad row ends the reading instead of being dropped.
	defer func() { m.chunk, m.bad = nil, nil }()
	err := m.Start(&Chunk{Data: slices.Grow(data, Overread), First: true, Last: true, file: m.in, line: 1})
	for err == nil && !m.done() {
		m.batch.Reset()
		if err = m.Next(m.batch); err == nil && m.batch.Rows > 0 {
			err = visit(m.batch)
		}
	}
	return err
}

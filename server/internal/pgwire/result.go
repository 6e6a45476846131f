package pgwire

import (
	"slices"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/server/internal/pgwire/pgvalue"
	"github.com/tsdb/tsdb/sql/pgtype"
	"github.com/tsdb/tsdb/vec"
)

// result is the rows of a query, and how far the client has got in them.
type result struct {
	cursor *engine.Cursor
	fields []vec.Field
	casts  []fn.Body // by field; nil if none needs one

	// columns are those of the cursor's batch, flat and in the fields' types. Like
	// the batch they may be read only within a call of the cursor.
	columns   []*vec.Vector
	owned     []*vec.Vector // two for each field, once needed: to flatten and to cast into
	row, rows int
}

func newResult(cursor *engine.Cursor) *result {
	fields := cursor.Fields()
	return &result{cursor: cursor, fields: fields, columns: make([]*vec.Vector, len(fields)), owned: make([]*vec.Vector, 2*len(fields))}
}

// conform gives the rows the types that were promised, if any were. They can differ
// because of a parameter's value, or because a table has changed since.
func (r *result) conform(promised []vec.Field) error {
	switch {
	case promised == nil || slices.Equal(promised, r.fields):
		return nil
	case len(promised) != len(r.fields):
		return errChanged
	}
	r.fields, r.casts = slices.Clone(r.fields), make([]fn.Body, len(promised))
	for i, f := range r.fields {
		want := pgtype.Of(promised[i].Type).OID
		if f.Name != promised[i].Name {
			return errChanged
		} else if pgtype.Of(f.Type).OID == want {
			continue
		}
		wider, ok := fn.Common(f.Type, promised[i].Type)
		if !ok || pgtype.Of(wider).OID != want {
			return errChanged
		}
		cast, err := fn.Cast(f.Type, wider, false)
		if err != nil {
			return err
		}
		r.fields[i].Type, r.casts[i] = wider, cast.New()
	}
	return nil
}

func (r *result) own(i int) *vec.Vector {
	if r.owned[i] == nil {
		r.owned[i] = new(vec.Vector)
	}
	return r.owned[i]
}

// take moves to the start of a new batch.
func (r *result) take(b *vec.Batch) error {
	r.row, r.rows = 0, b.Rows
	for i, v := range b.Cols[:len(r.columns)] {
		if v.Dict != nil {
			v = v.Flat(r.own(2 * i))
		}
		if r.columns[i] = v; r.casts != nil && r.casts[i] != nil {
			r.columns[i] = r.own(2*i + 1)
			if err := r.casts[i](r.columns[i], []*vec.Vector{v}, b.Rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// rowWriter appends the message of one row.
type rowWriter func(dst []byte, columns []*vec.Vector, row int) []byte

func (c *conn) dialectOf(p *prepared) pgvalue.Dialect {
	return pgvalue.Dialect{OIDs: p.ofOIDs(), Zoned: c.settings.elsewhere}
}

func (c *conn) dataRows(p *portal, fields []vec.Field) rowWriter {
	tuple := pgvalue.NewTuple(fields, p.formats.of, c.dialectOf(p.prepared))
	return func(dst []byte, columns []*vec.Vector, row int) []byte {
		return endMessage(tuple.Append(beginMessage(dst, 'D'), columns, row), len(dst))
	}
}

// sendRows sends up to limit more rows of a portal that is open, and counts them.
// It leaves the cursor whenever the buffer is full, and only then waits for the client.
func (c *conn) sendRows(p *portal, limit int64, write rowWriter) (sent int64, err error) {
	r := p.result
	consume := func(b *vec.Batch) error {
		if r.row == r.rows {
			if err := r.take(b); err != nil {
				return err
			}
		}
		out, row := c.out, r.row
		for end := row + int(min(int64(r.rows-row), limit-sent)); row < end && len(out) < flushBytes; row++ {
			out = write(out, r.columns, row)
		}
		c.out, r.row, sent = out, row, sent+int64(row-r.row)
		return nil
	}
	c.widen()
	err = c.attend(p.job, func() error {
		for more := true; more && sent < limit; {
			if err := c.flushIfFull(); err != nil {
				return err
			}
			if r.row < r.rows {
				more = r.cursor.Again(consume)
			} else {
				more = r.cursor.Next(consume)
			}
		}
		return r.cursor.Err()
	})
	return sent, err
}

package csv

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/tsdb/tsdb/format/input"
)

// tileFields is how many fields are located before any is parsed. More would
// push them and their text out of the L1 cache between one column and the next.
const tileFields = 8192

// records reads a chunk as tiles: runs of records that have the file's width.
type records struct {
	tokenizer
	chunk *chunk
	tile  []field // row by row
}

func (r *records) start(c *chunk) error {
	r.chunk.release()
	r.chunk = c
	r.reset(&c.dialect, c.data)
	if utf8.Valid(c.data) {
		return nil
	}
	line := c.line
	for text := range bytes.SplitSeq(c.data, []byte{c.newline}) {
		if !utf8.Valid(text) {
			break
		}
		line++
	}
	return c.errorAt(line, errNotUTF8)
}

func (r *records) close() {
	r.chunk.release()
	*r = records{}
}

// nextTile reads up to limit rows, and returns how many: zero at the end.
func (r *records) nextTile(limit int) (rows int, err error) {
	r.tile = r.tile[:0]
	for !r.done() && rows < limit && len(r.tile) < tileFields {
		first, start := len(r.tile), r.pos
		if r.tile, err = r.record(r.tile); err != nil {
			return 0, r.chunk.errorAt(r.lineAt(r.pos), err)
		}
		record := r.tile[first:]
		if r.isBlank(record) {
			r.tile = r.tile[:first]
			continue
		}
		if err := r.checkShape(record); err != nil {
			return 0, r.chunk.errorAt(r.lineAt(start), err)
		}
		rows++
	}
	return rows, nil
}

func (r *records) checkShape(record []field) error {
	if len(record) != r.chunk.width {
		return r.chunk.widthError(len(record), r.chunk.width)
	}
	if r.doubtsQuotes && slices.ContainsFunc(record, r.opensQuote) {
		return errQuotes
	}
	for _, i := range r.chunk.unused {
		if text := trim(r.raw(record[i])); len(text) > 0 {
			return fmt.Errorf("field %d holds %s but belongs to no column", i+1, input.Quote(text))
		}
	}
	return nil
}

// opensQuote reports whether a spreadsheet could have quoted a field, or the
// first line of one.
func (r *records) opensQuote(f field) bool {
	if r.data[f.start] != '"' {
		return false
	}
	raw := r.raw(f)
	return raw[len(raw)-1] == '"' || bytes.Count(raw, []byte{'"'})%2 == 1
}

func (r *records) lineAt(at int) int { return r.chunk.line + r.lines(at) }

// place names a field's place and text.
func (r *records) place(f field, column string) string {
	return fmt.Sprintf("%s, line %d, column %q, value %s", r.chunk.path, r.lineAt(int(f.start)), column, input.Quote(r.raw(f)))
}

func (r *records) valueError(f field, column string, err error) error {
	return fmt.Errorf("%s: %w", r.place(f, column), err)
}

package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/tsdb/tsdb/format/input"
)

const (
	// chunkBytes fits the L2 cache, and still gives a wide table's batches a
	// thousand rows.
	chunkBytes = 1 << 20
	// maxRecordBytes bounds the memory that one unclosed quote can take.
	maxRecordBytes = 16 << 20
)

var errTooLong = fmt.Errorf("a record is longer than the limit of %d MiB: is a quote left open?", maxRecordBytes>>20)

// chunk is whole records of one file, the last with its line end.
type chunk struct {
	*layout
	data []byte
	line int // of the first record
}

// chunks have room to spare, in which a decoder unescapes values.
var chunks = sync.Pool{New: func() any { return &chunk{data: make([]byte, 0, chunkBytes+chunkBytes/8)} }}

func (c *chunk) release() {
	if c != nil && cap(c.data) <= 2*chunkBytes {
		c.layout, c.data = nil, c.data[:0]
		chunks.Put(c)
	}
}

// cutter divides a file into chunks.
type cutter struct {
	*input.Text
	layout *layout
	next   *chunk // read, but not yet cut
	eof    bool
}

func newCutter(path string) (*cutter, error) {
	text, err := input.OpenText(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c := &cutter{Text: text, layout: &layout{path: path}, next: chunks.Get().(*chunk)}
	c.next.line = 1
	return c, nil
}

// fill reads until a chunk's worth is in hand or, if that much is, as much again.
func (c *cutter) fill() error {
	data := c.next.data
	if len(data) >= maxRecordBytes {
		return c.layout.errorAt(c.next.line, errTooLong)
	}
	want := chunkBytes
	if len(data) >= chunkBytes {
		want = min(2*len(data), maxRecordBytes)
	}
	data = slices.Grow(data, want-len(data))
	// io.ReadFull would pass off a truncated archive as a short last read.
	for len(data) < want && !c.eof {
		n, err := c.Read(data[len(data):want])
		data = data[:len(data)+n]
		if c.eof = errors.Is(err, io.EOF); err != nil && !c.eof {
			return fmt.Errorf("%s: damaged or incomplete: %w", c.layout.path, err)
		}
	}
	c.next.data = data
	return nil
}

// endLastLine gives the file's last line an end if it has none.
func (c *cutter) endLastLine() {
	if data := c.next.data; c.eof && len(data) > 0 && data[len(data)-1] != c.layout.newline {
		c.next.data = append(c.next.data, c.layout.newline)
	}
}

// discard drops the first n bytes in hand.
func (c *cutter) discard(n int) {
	c.next.line += bytes.Count(c.next.data[:n], []byte{c.layout.newline})
	c.next.data = slices.Delete(c.next.data, 0, n)
}

// skipLines drops n lines, whatever they hold.
func (c *cutter) skipLines(n int) error {
	for {
		data, at := c.next.data, 0
		for ; n > 0 && at < len(data); n-- {
			if at = indexFrom(data, at, c.layout.newline); at == len(data) {
				break
			}
			at++
		}
		c.discard(at)
		if at == 0 || c.eof {
			return nil
		}
		if err := c.fill(); err != nil {
			return err
		}
	}
}

func (c *cutter) Next() (input.Chunk, error) {
	for {
		if len(c.next.data) < chunkBytes {
			if err := c.fill(); err != nil {
				return nil, err
			}
		}
		c.endLastLine()
		end := len(c.next.data)
		if end == 0 {
			return nil, nil
		}
		if !c.eof {
			end = c.layout.wholeRecords(c.next.data)
		}
		if end > 0 {
			return c.cut(end), nil
		}
		if err := c.fill(); err != nil {
			return nil, err
		}
	}
}

func (c *cutter) cut(end int) *chunk {
	whole, rest := c.next, chunks.Get().(*chunk)
	rest.data = append(rest.data, whole.data[end:]...)
	whole.layout, whole.data = c.layout, whole.data[:end]
	rest.line = whole.line + bytes.Count(whole.data, []byte{c.layout.newline})
	c.next = rest
	return whole
}

func (c *cutter) Close() error {
	c.next.release()
	c.next = nil
	return c.Text.Close()
}

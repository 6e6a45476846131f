package record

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

var (
	errTooLong = fmt.Errorf("a record is longer than the limit of %d MiB: is a quote left open?", maxRecordBytes>>20)
	errNULs    = errors.New("the text has NUL bytes, as UTF-16 without a byte-order mark does: save the file as UTF-8")
)

// Chunk is whole records of one file.
type Chunk struct {
	// Data ends in a line end if it is the file's last.
	Data        []byte
	First, Last bool

	file *file
	line int // of the first record
}

// file is what all the chunks of a file share.
type file struct {
	*Layout
	name     string
	index    int
	newline  byte
	readings []reading // of each target
}

func errorAt(name string, line int, err error) error {
	return fmt.Errorf("%s, line %d: %w", name, line, err)
}

// chunks have room to spare, in which a decoder unescapes values.
var chunks = sync.Pool{New: func() any { return &Chunk{Data: make([]byte, 0, chunkBytes+chunkBytes/8)} }}

func (c *Chunk) release() {
	if c != nil && cap(c.Data) <= 2*chunkBytes {
		*c = Chunk{Data: c.Data[:0]}
		chunks.Put(c)
	}
}

// Cutter divides a file into chunks, once a [Syntax] has read its head.
type Cutter struct {
	*input.Text
	// Newline ends the file's lines: LF unless a syntax says otherwise.
	Newline byte

	file *file
	next *Chunk // read, but not yet cut
	eof  bool
	done bool
}

// open returns a cutter at the first record of a file.
func (s *source) open(index int) (*Cutter, error) {
	text, err := input.OpenText(s.Files[index])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Files[index].Name, err)
	}
	c := &Cutter{Text: text, Newline: '\n', file: &file{name: s.Files[index].Name, index: index}, next: chunks.Get().(*Chunk)}
	c.next.line, c.next.First = 1, true
	if err = c.Fill(); err == nil && bytes.IndexByte(c.Head()[:min(2, len(c.Head()))], 0) >= 0 {
		err = c.ErrorAt(1, errNULs)
	}
	if err == nil {
		c.file.Layout, err = s.syntax.Open(c, s.columns)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.file.newline = c.Newline
	return c, nil
}

// Head returns the bytes in hand.
func (c *Cutter) Head() []byte { return c.next.Data }

// Line returns the number of the first line in hand.
func (c *Cutter) Line() int { return c.next.line }

// AtEnd reports whether all that is left of the file is in hand.
func (c *Cutter) AtEnd() bool { return c.eof }

// ErrorAt places an error in the file.
func (c *Cutter) ErrorAt(line int, err error) error { return errorAt(c.file.name, line, err) }

// Fill reads until a chunk's worth is in hand or, if that much is, as much again.
func (c *Cutter) Fill() error {
	data := c.next.Data
	if len(data) >= maxRecordBytes {
		return c.ErrorAt(c.next.line, errTooLong)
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
			return fmt.Errorf("%s: damaged or incomplete: %w", c.file.name, err)
		}
	}
	c.next.Data = data
	return nil
}

// EndLastLine gives the file's last line an end if it has none.
func (c *Cutter) EndLastLine() {
	if data := c.next.Data; c.eof && len(data) > 0 && data[len(data)-1] != c.Newline {
		c.next.Data = append(c.next.Data, c.Newline)
	}
}

// Discard drops the first n bytes in hand.
func (c *Cutter) Discard(n int) {
	c.next.line += bytes.Count(c.next.Data[:n], []byte{c.Newline})
	c.next.Data = slices.Delete(c.next.Data, 0, n)
}

// SkipLines drops n lines, whatever they hold.
func (c *Cutter) SkipLines(n int) error {
	for {
		data, at := c.next.Data, 0
		for ; n > 0; n-- {
			length := bytes.IndexByte(data[at:], c.Newline)
			if length < 0 {
				at = len(data)
				break
			}
			at += length + 1
		}
		c.Discard(at)
		if at == 0 || c.eof {
			return nil
		}
		if err := c.Fill(); err != nil {
			return err
		}
	}
}

// Next returns the next [*Chunk]. The file's last may be empty.
func (c *Cutter) Next() (input.Chunk, error) {
	if c.done {
		return nil, nil
	}
	for full := len(c.next.Data) >= chunkBytes; ; full = false {
		if !full {
			if err := c.Fill(); err != nil {
				return nil, err
			}
		}
		if c.EndLastLine(); c.eof {
			c.done, c.next.Last = true, true
			return c.cut(len(c.next.Data)), nil
		}
		if end := c.file.WholeRecords(c.next.Data); end > 0 {
			return c.cut(end), nil
		}
	}
}

func (c *Cutter) cut(end int) *Chunk {
	whole, rest := c.next, chunks.Get().(*Chunk)
	rest.Data = append(rest.Data, whole.Data[end:]...)
	whole.file, whole.Data = c.file, slices.Grow(whole.Data[:end], Overread)
	rest.line = whole.line + bytes.Count(whole.Data, []byte{c.Newline})
	c.next = rest
	return whole
}

// Close releases the file.
func (c *Cutter) Close() error {
	c.next.release()
	c.next = nil
	return c.Text.Close()
}

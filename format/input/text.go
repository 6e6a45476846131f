package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxZstdWindow is the most memory that a zstd file may demand: what the zstd
// tool itself allows unasked.
const maxZstdWindow = 128 << 20

// Text reads a text file, decompressed and without its byte-order mark. UTF-16
// is converted; other bytes pass unchecked.
type Text struct {
	io.Reader
	// Marked says that the text began with a byte-order mark.
	Marked bool

	file   *Handle
	stored *io.SectionReader
	zstd   *zstd.Decoder
}

// OpenText opens a file. Its first bytes, not its name, say how it is compressed.
func OpenText(f File) (*Text, error) {
	file, err := f.Open()
	if err != nil {
		return nil, err
	}
	stored := io.NewSectionReader(file, 0, math.MaxInt64)
	t := &Text{Reader: stored, file: file, stored: stored}
	if err := errors.Join(t.decompress(), t.decode()); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// peek returns the first bytes of what is left. A failure to read them recurs
// at the next Read.
func (t *Text) peek() (*bufio.Reader, []byte) {
	buffered := bufio.NewReaderSize(t.Reader, 64<<10)
	t.Reader = buffered
	head, _ := buffered.Peek(4)
	return buffered, head
}

func (t *Text) decompress() error {
	switch buffered, head := t.peek(); {
	case isGzip(head):
		r, err := gzip.NewReader(buffered)
		if err != nil {
			return err
		}
		t.Reader = r
	case isZstd(head):
		r, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return err
		}
		t.Reader, t.zstd = r, r
	}
	return nil
}

func (t *Text) decode() error {
	switch buffered, head := t.peek(); {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		// The UTF-8 decoder would replace invalid bytes, which must be errors.
		t.Marked = true
		_, err := buffered.Discard(3)
		return err
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")):
		t.Marked = true
		t.Reader = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	case string(head) == "PK\x03\x04":
		return errors.New("this is a zip archive or a workbook, not text: unpack it, or save it as CSV")
	}
	return nil
}

// Offset returns how many of the file's stored bytes have been read.
func (t *Text) Offset() int64 {
	offset, _ := t.stored.Seek(0, io.SeekCurrent)
	return offset
}

// Close releases the file.
func (t *Text) Close() error {
	if t.zstd != nil {
		t.zstd.Close()
	}
	return t.file.Close()
}

package partition

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/internal/objects"
	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/vec"
)

// A cold segment is one object: a data file in which each column is followed by its
// stub. A copy of the stub stands in for the column in a local data file.
//
//	+-------------+-------------------+----------+------+-----+------+-------+
//	| checksum:8B | 4B for each chunk | count:4B | span | ... | span | zeros |
//	+-------------+-------------------+----------+------+-----+------+-------+
//
// The checksum is of the rest, seeded with the object's nonce plus the column's
// offset. Each chunk of the column has the low half of its own, so that a damaged
// answer is asked for again before it is cached. The spans are the column's
// [column.Reader.Outline], each as offset:8B, length:8B and bytes.
const (
	// chunkBytes is the least that is fetched.
	chunkBytes = 8 << 10
	// requestBytes is the most that one request fetches.
	requestBytes = 2 << 20

	// ObjectPrefix starts the name of every cold segment.
	ObjectPrefix = "segment-"
)

var le = binary.LittleEndian

// Object is a segment's file in cold storage.
type Object struct {
	Location string
	// File is the ID that it has in its header, and in a backup.
	File FileID
	// Nonce keeps an ID that a crash has freed from naming two objects.
	Nonce   uint64
	Columns int
}

// Name returns the object's name at its location.
func (o *Object) Name() string { return fmt.Sprintf("%s%08d-%016x.col", ObjectPrefix, o.File, o.Nonce) }

// IsObjectName reports whether a name is of the form that [Object.Name] gives.
var IsObjectName = regexp.MustCompile(`^` + ObjectPrefix + `\d{8,}-[0-9a-f]{16}\.col$`).MatchString

// Remote is where a column lies in an object.
type Remote struct {
	Object       *Object // nil for a local column
	Offset, Size int64
}

// Object returns the one that holds any of the segment's columns, or nil.
func (s *Segment) Object() *Object {
	for i := range s.Columns {
		if o := s.Columns[i].Remote.Object; o != nil {
			return o
		}
	}
	return nil
}

// ColdBytes returns the size of the columns that lie in an object.
func (s *Segment) ColdBytes() (bytes int64) {
	for i := range s.Columns {
		bytes += s.Columns[i].Remote.Size
	}
	return bytes
}

// ColdSize returns the size of a column if it lies in an object, and otherwise zero.
func (s *Segment) ColdSize(id uint32) int64 {
	if c := s.column(id); c != nil {
		return c.Remote.Size
	}
	return 0
}

// Frozen reports whether the segment is an object, all of it and no more.
func (s *Segment) Frozen() bool {
	for i := range s.Columns {
		if o := s.Columns[i].Remote.Object; o == nil || o.Columns != len(s.Columns) {
			return false
		}
	}
	return true
}

// Freeze returns s with the columns of shape in a new object, which it has read back.
func (r *Rewrite) Freeze(ctx context.Context, shape Shape, s *Segment, to *objects.Bucket) (*Segment, error) {
	dir := r.lease.dir
	file, err := dir.cache.create()
	if err != nil {
		return nil, err
	}
	defer func() {
		file.Close()
		os.Remove(file.Name())
	}()
	next := s.withColumns(newColumns(storedFields(shape, s)))
	next.inMemory = false
	o := &Object{to.Location, FileID(dir.lastFile.Add(1)), rand.Uint64(), len(next.Columns)}
	header := dir.header(o.File)
	out := &dataFile{file: file}
	err = out.append(header[:])
	for i := 0; i < len(next.Columns) && err == nil; i++ {
		err = cmp.Or(ctx.Err(), r.lease.guarded(func() error { return r.freezeColumn(ctx, &next.Columns[i], s, o, out) }))
	}
	if err == nil {
		err = to.Put(ctx, o.Name(), file, out.end, true)
	}
	if err == nil {
		if err = compareObject(ctx, to, o.Name(), file, out.end); errors.Is(err, column.ErrCorrupt) {
			_ = to.Delete(ctx, o.Name()) // or else it is swept as an orphan
		}
	}
	return next, err
}

func (r *Rewrite) freezeColumn(ctx context.Context, c *Column, s *Segment, o *Object, out *dataFile) error {
	reader, err := r.whole(ctx, s, c)
	if err != nil {
		return err
	}
	c.Remote = Remote{o, out.end, int64(len(reader.Bytes()))}
	stub, err := makeStub(reader, c.Remote)
	if err = cmp.Or(err, out.append(reader.Bytes()), out.append(stub)); err == nil {
		c.Extent, err = r.output.share(stub)
	}
	return err
}

// whole returns the column of s that c is to store, with all its bytes at hand and checked,
// and any patch written into them.
func (r *Rewrite) whole(ctx context.Context, s *Segment, c *Column) (*column.Reader, error) {
	if s.column(c.ID).Patch != nil {
		w, folded := newWorkbench(s.Rows, nil, r.account), &Column{ID: c.ID, key: c.key, words: c.words}
		defer w.release()
		w.writer.brief = false
		if err := r.copyColumn(ctx, w, folded, s); err != nil {
			return nil, err
		}
		return folded.openInMemory()
	}
	reader, err := r.lease.Column(s, c.ID, vec.Null)
	if err != nil {
		return nil, err
	}
	return reader, cmp.Or(reader.Fetch(), reader.Verify())
}

// compareObject returns an error unless an object starts with the bytes of a file.
func compareObject(ctx context.Context, b *objects.Bucket, name string, file io.ReaderAt, size int64) error {
	const pieceBytes = 4 * requestBytes
	want, got := make([]byte, min(size, pieceBytes)), make([]byte, min(size, pieceBytes))
	for offset := int64(0); offset < size; offset += pieceBytes {
		n := min(size-offset, pieceBytes)
		if _, err := file.ReadAt(want[:n], offset); err != nil {
			return err
		}
		err := b.Read(ctx, name, offset, got[:n], func() error { return damagedUnless(bytes.Equal(got[:n], want[:n])) })
		if err != nil {
			return err
		}
	}
	return nil
}

func damagedUnless(sound bool) error {
	if sound {
		return nil
	}
	return fmt.Errorf("%w: its bytes are not those that were sent", column.ErrCorrupt)
}

// stub is what is known of a cold column without a request.
type stub struct {
	sums  []byte
	spans []column.Span
	bytes [][]byte // of the spans
}

func (r Remote) stubChecksum(stub []byte) uint64 {
	h := xxhash.NewWithSeed(r.Object.Nonce + uint64(r.Offset))
	_, _ = h.Write(stub[8:])
	return h.Sum64()
}

func chunkCount(size int) int { return (size + chunkBytes - 1) / chunkBytes }

func makeStub(r *column.Reader, at Remote) ([]byte, error) {
	spans, err := r.Outline()
	data := make([]byte, 8)
	for chunk := range slices.Chunk(r.Bytes(), chunkBytes) {
		data = le.AppendUint32(data, uint32(xxhash.Sum64(chunk)))
	}
	data = le.AppendUint32(data, uint32(len(spans)))
	for _, s := range spans {
		data = append(le.AppendUint64(le.AppendUint64(data, uint64(s.Offset)), uint64(s.Length)), r.Bytes()[s.Offset:][:s.Length]...)
	}
	data = vec.Extended(data, (len(data)+dataHeaderBytes-1)/dataHeaderBytes*dataHeaderBytes)
	le.PutUint64(data, at.stubChecksum(data))
	return data, err
}

func parseStub(data []byte, at Remote) (s stub) {
	sumBytes := 4 * chunkCount(int(at.Size))
	s.sums, data = bytes.Clone(data[8:][:sumBytes]), data[8+sumBytes:]
	count := le.Uint32(data)
	for data = data[4:]; count > 0; count-- {
		span := column.Span{Offset: int(le.Uint64(data)), Length: int(le.Uint64(data[8:]))}
		s.spans, s.bytes, data = append(s.spans, span), append(s.bytes, data[16:][:span.Length]), data[16+span.Length:]
	}
	return s
}

// readStub returns the checked stub of a cold column.
func (d *Directory) readStub(ctx context.Context, c *Column) ([]byte, error) {
	data := make([]byte, c.Length)
	sound := func() bool { return len(data) >= 8 && le.Uint64(data) == c.Remote.stubChecksum(data) }
	if d.options.Path == "" {
		o := c.Remote.Object
		b, err := d.options.Buckets.Open(o.Location)
		if err != nil {
			return nil, err
		}
		return data, b.Read(ctx, o.Name(), c.Remote.Offset+c.Remote.Size, data, func() error { return damagedUnless(sound()) })
	}
	if err := d.readExtent(c.Extent, data); err != nil {
		return nil, err
	}
	if !sound() {
		return nil, d.corrupt(c.File, "the stub of a cold column fails its checksum")
	}
	return data, nil
}

// Thaw returns s with all its columns in local files.
func (r *Rewrite) Thaw(ctx context.Context, shape Shape, s *Segment) (*Segment, error) {
	fields := storedFields(shape, s)
	return r.build(ctx, s.withColumns(newColumns(fields)), fields, s.Rows, func(w *workbench, c *Column, _ Field) error {
		reader, err := r.whole(ctx, s, c)
		if err != nil {
			return err
		}
		return w.writer.store(c, reader.Bytes())
	})
}

// Downloaded returns s as it is where its object has been downloaded.
func (s *Segment) Downloaded() *Segment {
	local := s.withColumns(make([]Column, len(s.Columns)))
	for i := range s.Columns {
		from, to := &s.Columns[i], &local.Columns[i]
		if to.ID, to.Extent, to.Patch = from.ID, from.Extent, from.Patch; from.Remote.Object != nil {
			to.Extent = Extent{from.Remote.Object.File, from.Remote.Offset, from.Remote.Size}
		}
	}
	local.ID = s.ID
	return local
}

// Download is [Directory.Import] for the start of an object, through the end of some
// columns. It leaves checking them to its caller.
func (d *Directory) Download(ctx context.Context, from *objects.Buckets, o *Object, columns []Extent) error {
	b, err := from.Open(o.Location)
	if err != nil {
		return err
	}
	last := slices.MaxFunc(columns, func(a, b Extent) int { return cmp.Compare(a.Offset, b.Offset) })
	return d.receive(o.File, func(file vfs.File) (err error) {
		out, buffer := &dataFile{file: file}, make([]byte, 4*requestBytes)
		for size := last.Offset + last.Length; out.end < size && err == nil; {
			piece := buffer[:min(size-out.end, int64(len(buffer)))]
			if err = b.Read(ctx, o.Name(), out.end, piece, func() error { return nil }); err == nil {
				err = out.append(piece)
			}
		}
		return err
	})
}

package wal

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/tsdb/tsdb/internal/vfs"
)

const (
	// readAheadBytes spares small groups a system call each.
	readAheadBytes = 32 << 10
	// markAttempts is how often a mark is read before it counts as damaged. A
	// read beside a writer can catch both copies half written.
	markAttempts = 3
)

// Contents describes a file that has been read.
type Contents struct {
	Header
	// End is where the last group that was read ends.
	End int64
	// Synced is the mark: how much of the file is known to be on the disk.
	Synced int64
	// Clean says that the file and its mark both end at End.
	Clean bool
	// Torn says that all the groups have been read, and bytes follow that are none.
	Torn bool
}

// Range chooses the frames to read. Its zero value is all the whole ones.
type Range struct {
	// From is an earlier End or Size, or zero for the start.
	From int64
	// To, unless zero, is a Size that the file is known to have reached.
	To int64
	// AfterGroup, if set, is told where each group ends, once its frames are read.
	AfterGroup func(end int64) error
}

// Read calls each, which may keep its argument, for the frames of a file of the
// given kind. A nil each reads only the header and the mark. Damage is
// [column.ErrCorrupt], and a torn write ends the frames without an error.
func Read(fsys vfs.FS, path, magic string, r Range, each func(frame []byte) error) (Contents, error) {
	file, err := fsys.Open(path)
	if err != nil {
		return Contents{}, err
	}
	defer file.Close()
	c, seed, err := readStart(file, path)
	if err != nil {
		return c, err
	}
	if c.Magic != magic {
		return c, corrupt(path, "it is another kind of file")
	}
	c.End = max(r.From, Start)
	if each != nil {
		groups := groupReader{file: file, path: path, seed: seed, offset: c.End, after: r.AfterGroup}
		err = groups.read(cmp.Or(r.To, c.Synced), cmp.Or(r.To, math.MaxInt64), each)
		if c.End = groups.offset; err == nil && r.To == 0 {
			c.Torn, err = reaches(file, c.End+1)
		}
	}
	if err == nil && c.End == c.Synced {
		var more bool
		more, err = reaches(file, c.End+1)
		c.Clean = !more
	}
	return c, err
}

// readStart reads the header and the mark.
func readStart(file vfs.File, path string) (c Contents, seed uint64, err error) {
	b := make([]byte, Start)
	for range markAttempts {
		if _, err = file.ReadAt(b, 0); errors.Is(err, io.EOF) {
			err = corrupt(path, "the header is cut short")
		}
		if err == nil {
			c.Header, err = decodeHeader(path, b)
		}
		if c.Synced = decodeMark(b[markOffset:]); err != nil || c.Synced >= Start {
			return c, seedOf(b), err
		}
	}
	return c, 0, corrupt(path, "the mark is damaged")
}

// reaches reports whether a file has at least size bytes.
func reaches(file vfs.File, size int64) (bool, error) {
	_, err := file.ReadAt(make([]byte, 1), size-1)
	return err == nil, unlessEOF(err)
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

// groupReader reads groups in order.
type groupReader struct {
	file   vfs.File
	path   string
	seed   uint64
	offset int64
	ahead  *bufio.Reader
	after  func(end int64) error
}

// read passes on the frames before limit, of which those before required must
// be whole.
func (g *groupReader) read(required, limit int64, each func(frame []byte) error) error {
	if g.offset >= limit {
		return nil
	}
	g.ahead = bufio.NewReaderSize(io.NewSectionReader(g.file, g.offset, limit-g.offset), readAheadBytes)
	for {
		group, err := g.next()
		if group == nil {
			if err == nil && g.offset < required {
				err = corrupt(g.path, "the commit at byte %d is damaged or missing", g.offset)
			}
			return err
		}
		for d := (decoder{rest: group[lengthBytes : len(group)-sumBytes]}); len(d.rest) > 0; {
			frame := d.sized()
			if d.failed {
				return corrupt(g.path, "the commit at byte %d is invalid", g.offset)
			}
			if err := each(frame); err != nil {
				return err
			}
		}
		if g.offset += int64(len(group)); g.after != nil {
			if err := g.after(g.offset); err != nil {
				return err
			}
		}
	}
}

// next returns the group at the offset, or nil unless it is whole.
func (g *groupReader) next() ([]byte, error) {
	const maxLength = 1 << 40 // some systems refuse to read further out
	head, err := g.ahead.Peek(lengthBytes)
	if err != nil || littleEndian.Uint64(head) > maxLength {
		return nil, unlessEOF(err)
	}
	size := lengthBytes + int64(littleEndian.Uint64(head)) + sumBytes
	if size > readAheadBytes {
		// The length is not verified yet, so it must not size memory by itself.
		if ok, err := reaches(g.file, g.offset+size); !ok {
			return nil, err
		}
	}
	group := make([]byte, size)
	if _, err := io.ReadFull(g.ahead, group); err != nil || !summed(group, g.seed+uint64(g.offset)) {
		return nil, unlessEOF(err)
	}
	return group, nil
}

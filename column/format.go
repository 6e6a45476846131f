package column

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/tsdb/tsdb/vec"
)

// A column is written in one pass and read from its end. Numbers are
// little-endian, checksums are XXH64, padding is zeros, and offsets count from
// the column's start. Blocks, sections and the column's end lie on multiples
// of 64 bytes.
//
//	+--------+-----+----------+-----+---------+---------------+--------+
//	| block  | ... | section  | ... | padding | section table | footer |
//	+--------+-----+----------+-----+---------+---------------+--------+
//
// The section table has one entry for each section:
//
//	+--------+-----------+-----------+-------------+
//	| tag:8B | offset:8B | length:8B | checksum:8B |
//	+--------+-----------+-----------+-------------+
//
// A paged section has no checksum there. It is followed, at the next multiple
// of 64, by one for each of its pages.
//
//	+----------+------------+---------+-------------+---------+-------------+
//	| magic:4B | version:4B | type:4B | sections:4B | rows:8B | checksum:8B |
//	+----------+------------+---------+-------------+---------+-------------+
//
// The footer's checksum covers the section table and the rest of the footer.
// Later versions keep that much, so that damage is never taken for a newer
// format. A column is published only once it is whole, so a torn one is corrupt.
const (
	magic        = "tsCL"
	version      = 1
	alignment    = 64
	sectionBytes = 32
	footerBytes  = 32
)

// ErrCorrupt means that stored bytes are not those that were written.
var ErrCorrupt = errors.New("data is corrupt")

// ErrVersion means that a newer release wrote the data.
var ErrVersion = errors.New("data was written by a newer version of tsdb")

// Source holds a stored column.
type Source interface {
	// Bytes returns the whole column, at an address that is a multiple of 8.
	Bytes() []byte
	// Need is called before a range's first use, to prefetch or fetch it.
	// What follows it, up to limit, may well be needed next. Calls may be
	// concurrent, and may repeat a range.
	Need(offset, length, limit int) error
	// NeedOnly starts one of many scattered ranges on its way, and foretells no other.
	NeedOnly(offset, length int) error
	// Remote says that a range cannot be read until Need of it has returned.
	Remote() bool
	// Name identifies the file in errors.
	Name() string
}

// tag says what a section holds.
type tag uint64

const (
	tagDirectory  tag = iota + 1 // an entry for each block
	tagBounds                    // the least and greatest text: the first's length:4B, then both
	tagDictionary                // paged: a vec.Header for each code, ascending
	tagHeaders                   // paged: a vec.Header for each row
	tagHeap                      // paged: the long values, in their headers' order
	tagSymbols                   // paged: the asm.Symbols of packed text
	tagPacked                    // paged: the groups of packed text, drawn at [group]
	tagCodeGroups                // paged: where the groups lie, if they have a text for each code, ascending
	tagRowGroups                 // paged: where the groups lie, if they have a text for each row
	tagLengths                   // paged: the length of each packed text
	tagRowBlocks                 // paged: as tagRowGroups, if each group is a block and there are no symbols
	tagCount

	// tagOptional marks a section, such as an index, that a reader which does
	// not know it can do without.
	tagOptional  tag = 1 << 63
	tagRowLists      = tagOptional | 1 // paged: the rows of each value
	tagFilter        = tagOptional | 2 // paged: a Bloom filter for each zone
	tagTrigrams      = tagOptional | 3 // paged: the groups of packed text that have each trigram
	tagWordHeads     = tagOptional | 4 // paged: the text index, drawn at [wordPageBytes]
	tagWords         = tagOptional | 5 // paged: its vocabularies
	tagWordRows      = tagOptional | 6 // paged: the rows of its common words
)

type section struct {
	tag            tag
	offset, length int
	checksum       uint64
}

var le = binary.LittleEndian

// appendFooter adds the section table and the footer.
func appendFooter(dst []byte, t vec.Type, rows int, sections []section) []byte {
	start := len(dst)
	for _, s := range sections {
		dst = appendWords(dst, uint64(s.tag), uint64(s.offset), uint64(s.length), s.checksum)
	}
	dst = append(dst, magic...)
	dst = le.AppendUint32(dst, version)
	dst = le.AppendUint32(dst, uint32(t))
	dst = le.AppendUint32(dst, uint32(len(sections)))
	dst = le.AppendUint64(dst, uint64(rows))
	return le.AppendUint64(dst, xxhash.Sum64(dst[start:]))
}

func appendWords(dst []byte, words ...uint64) []byte {
	for _, word := range words {
		dst = le.AppendUint64(dst, word)
	}
	return dst
}

type footer struct {
	typ      vec.Type
	rows     int
	sections [tagCount]section // zero if absent
	optional []section
}

func (f *footer) has(t tag) bool { return f.sections[t].tag == t }

// file is a [Source] with its bytes at hand.
type file struct {
	src  Source
	data []byte
}

func (f *file) corrupt(format string, args ...any) error {
	return fmt.Errorf("%s: %w: %s", f.src.Name(), ErrCorrupt, fmt.Sprintf(format, args...))
}

func (f *file) tooNew(what string, number uint64) error {
	return fmt.Errorf("%s: %w: unknown %s %d", f.src.Name(), ErrVersion, what, number)
}

func (f *file) holds(offset, length int) bool {
	return offset >= 0 && length >= 0 && length <= len(f.data)-offset
}

// fetch returns a range that is about to be used for the first time.
func (f *file) fetch(offset, length int) ([]byte, error) {
	return f.fetchAmong(offset, length, offset+length)
}

// fetchAmong is fetch for part of a stretch that ends at limit.
func (f *file) fetchAmong(offset, length, limit int) ([]byte, error) {
	if !f.holds(offset, length) {
		return nil, f.corrupt("%d bytes at offset %d lie outside the column", length, offset)
	}
	if length > 0 {
		if err := f.src.Need(offset, length, limit); err != nil {
			return nil, err
		}
	}
	return f.data[offset : offset+length], nil
}

// fetchChecked is fetch for a range with one checksum.
func (f *file) fetchChecked(what string, offset, length int, checksum uint64) ([]byte, error) {
	data, err := f.fetch(offset, length)
	if err != nil {
		return nil, err
	}
	return data, f.check(what, offset, data, checksum)
}

func (f *file) check(what string, offset int, data []byte, checksum uint64) error {
	if xxhash.Sum64(data) != checksum {
		return f.corrupt("the %s at offset %d fails its checksum", what, offset)
	}
	return nil
}

func (f *file) readFooter() (*footer, error) {
	size := len(f.data)
	if size == 0 || size%alignment != 0 {
		return nil, f.corrupt("a column cannot be %d bytes long", size)
	}
	end, err := f.fetch(size-footerBytes, footerBytes)
	if err != nil {
		return nil, err
	}
	if string(end[:4]) != magic {
		return nil, f.corrupt("the column has no footer")
	}
	tableBytes := int(le.Uint32(end[12:])) * sectionBytes
	table, err := f.fetchChecked("footer", size-footerBytes-tableBytes, tableBytes+footerBytes-8, le.Uint64(end[24:]))
	if err != nil {
		return nil, err
	}
	if v := le.Uint32(end[4:]); v != version {
		return nil, f.tooNew("column format", uint64(v))
	}
	foot := &footer{typ: vec.Type(le.Uint32(end[8:])), rows: int(le.Uint64(end[16:]))}
	if !foot.typ.Known() {
		return nil, f.tooNew("column type", uint64(foot.typ))
	}
	return foot, f.readSections(foot, table[:tableBytes])
}

func (f *file) readSections(foot *footer, table []byte) error {
	for ; len(table) > 0; table = table[sectionBytes:] {
		s := section{tag(le.Uint64(table)), int(le.Uint64(table[8:])), int(le.Uint64(table[16:])), le.Uint64(table[24:])}
		switch {
		case !f.holds(s.offset, s.length) || s.offset%alignment != 0:
			return f.corrupt("section %d is misplaced", s.tag)
		case s.tag < tagCount:
			foot.sections[s.tag] = s
		case s.tag&tagOptional == 0:
			return f.tooNew("column section", uint64(s.tag))
		default:
			foot.optional = append(foot.optional, s)
		}
	}
	return nil
}

// roundUp returns the first multiple of unit that is at least n.
func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

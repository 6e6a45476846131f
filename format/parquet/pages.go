package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// headerBytes is the buffer of each column being read: enough for a page's header.
const headerBytes = 4 << 10

// scratch is what a page needs only while it is being opened, and so is shared by the
// columns of one goroutine.
type scratch struct {
	codecs
	packed buffer
	expander
}

// pages reads the pages of a column chunk, in order. Each is a header and a body:
//
//	dictionary   compressed: | values |
//	version 1    compressed: | length:4B | repetition levels | length:4B | definition levels | values |
//	version 2    | repetition levels | definition levels | compressed: values |
//
// A column has only the levels that its schema needs.
type pages struct {
	*scratch
	chunk   *storedChunk
	stored  *bufio.Reader
	headers *thrift.Decoder

	body, levels buffer
}

// page refers to the memory of its [pages], until their next.
type page struct {
	isDictionary bool
	// slots counts the values and, in a page of data, the NULLs and empty lists.
	slots    int
	encoding format.Encoding
	// Each of these has [slack].
	repeats, defined, values []byte
}

func (p *pages) open(file io.ReaderAt, c *storedChunk) error {
	switch {
	case c.FilePath != "":
		return errors.New("columns kept in other files are not supported")
	case c.Meta.Codec == format.LZO:
		return fmt.Errorf("the Parquet compression %s is not supported", c.Meta.Codec)
	case p.stored == nil:
		p.stored = bufio.NewReaderSize(nil, headerBytes)
	}
	p.stored.Reset(io.NewSectionReader(file, c.start(), c.Meta.Size))
	p.chunk, p.headers = c, newMetadataDecoder(p.stored, c.Meta.Size)
	return nil
}

// next reads a page of a column that has these levels.
func (p *pages) next(levels maxLevels) (page, error) {
	var h format.PageHeader
	if err := p.headers.Decode(&h); err != nil {
		return page{}, err
	}
	v1, v2, dictionary := &h.DataPageHeader, &h.DataPageHeaderV2, &h.DictionaryPageHeader
	switch slots := max(v1.V.NumValues, v2.V.NumValues); {
	case h.CompressedPageSize < 0, int64(h.CompressedPageSize) > p.chunk.Meta.Size, int64(slots) > p.chunk.Meta.Values:
		return page{}, errors.New("a page is larger than its column")
	case min(v1.V.NumValues, v2.V.NumValues, dictionary.V.NumValues) < 0:
		return page{}, errPageSize
	case h.Type == format.DataPage && v1.Valid:
		return p.firstVersion(&h, levels)
	case h.Type == format.DataPageV2 && v2.Valid:
		return p.secondVersion(&h)
	case h.Type == format.DictionaryPage && dictionary.Valid:
		err := p.readBody(&h, 0, true)
		return page{isDictionary: true, slots: int(dictionary.V.NumValues), encoding: dictionary.V.Encoding, values: p.body}, err
	}
	return page{}, fmt.Errorf("it is of the type %s", h.Type)
}

func (p *pages) firstVersion(h *format.PageHeader, levels maxLevels) (page, error) {
	v1 := &h.DataPageHeader.V
	err := p.readBody(h, 0, true)
	next := page{slots: int(v1.NumValues), encoding: v1.Encoding, values: p.body}
	if err == nil && levels.repeats > 0 {
		next.repeats, next.values, err = cutLevels(next.values, v1.RepetitionLevelEncoding)
	}
	if err == nil && levels.defined > 0 {
		next.defined, next.values, err = cutLevels(next.values, v1.DefinitionLevelEncoding)
	}
	return next, err
}

func cutLevels(body []byte, encoding format.Encoding) (levels, rest []byte, err error) {
	if encoding != format.RLE {
		return nil, nil, fmt.Errorf("its levels have the encoding %s", encoding)
	}
	return cutSized(body)
}

// cutSized splits data after the bytes whose length it starts with.
func cutSized(data []byte) (first, rest []byte, err error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, errShortPage
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return data[4:end], data[end:], nil
}

func (p *pages) secondVersion(h *format.PageHeader) (page, error) {
	v2 := &h.DataPageHeaderV2.V
	repeats, defined := v2.RepetitionLevelsByteLength, v2.DefinitionLevelsByteLength
	if repeats < 0 || defined < 0 || repeats > h.CompressedPageSize-defined {
		return page{}, errPageSize
	}
	if err := p.readBody(h, int(repeats+defined), v2.IsCompressed.V || !v2.IsCompressed.Valid); err != nil {
		return page{}, err
	}
	return page{slots: int(v2.NumValues), encoding: v2.Encoding, repeats: p.levels[:repeats], defined: p.levels[repeats:], values: p.body}, nil
}

// readBody reads what follows a header, of which the first bytes go to p.levels.
func (p *pages) readBody(h *format.PageHeader, levelBytes int, mayBePacked bool) error {
	size, stored := int(h.CompressedPageSize)-levelBytes, &p.body
	isPacked := mayBePacked && p.chunk.Meta.Codec != format.Uncompressed && size > 0
	if isPacked {
		stored = &p.packed
	}
	p.levels.resize(levelBytes)
	stored.resize(size)
	var checksum uint32
	for _, part := range []buffer{p.levels, *stored} {
		if _, err := io.ReadFull(p.stored, part); err != nil {
			return err
		}
		if h.CRC != 0 {
			checksum = crc32.Update(checksum, crc32.IEEETable, part)
		}
	}
	switch {
	case checksum != uint32(h.CRC):
		return errors.New("a page does not match its checksum")
	case isPacked:
		return p.unpack(&p.body, p.chunk.Meta.Codec, p.packed, int(h.UncompressedPageSize)-levelBytes)
	}
	return nil
}

func (p *pages) close() {
	p.body.release()
	p.levels.release()
	p.chunk = nil
}

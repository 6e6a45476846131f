package parquet

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/tsdb/tsdb/vec"
)

// checkCodec refuses a column chunk that parquet-go would misread.
func (c *chunk) checkCodec(r io.ReaderAt, leaf int) error {
	groups := c.footer.Metadata().RowGroups
	stored := &groups[c.group].Columns[leaf]
	switch codec := stored.MetaData.Codec; {
	case stored.FilePath != "":
		return errors.New("columns kept in other files are not supported")
	case codec != groups[0].Columns[leaf].MetaData.Codec:
		return errors.New("a change of compression between row groups is not supported")
	case codec == format.LZO, codec == format.Lz4:
		return fmt.Errorf("the Parquet compression %s is not supported", codec)
	case codec == format.Lz4Raw:
		if err := c.checkLZ4(r, &stored.MetaData); err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
	}
	return nil
}

// checkLZ4 tries each page first, because parquet-go answers a damaged one by
// doubling its buffer until the process runs out of memory.
func (c *chunk) checkLZ4(r io.ReaderAt, meta *format.ColumnMetaData) error {
	pages := bufio.NewReader(io.NewSectionReader(r, cmp.Or(meta.DictionaryPageOffset, meta.DataPageOffset), meta.TotalCompressedSize))
	headers := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(pages))
	var packed, unpacked []byte
	for {
		if _, err := pages.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		var header format.PageHeader
		if err := headers.Decode(&header); err != nil {
			return err
		}
		const maxRatio = 255
		size := int(header.CompressedPageSize)
		if int64(size) > c.info.Size() || int(header.UncompressedPageSize) > maxRatio*size {
			return errors.New("a page has an impossible size")
		}
		packed, unpacked = vec.Sized(packed, size), vec.Sized(unpacked, int(header.UncompressedPageSize))
		if _, err := io.ReadFull(pages, packed); err != nil {
			return err
		}
		block := packed
		if v2 := header.DataPageHeaderV2; header.Type == format.DataPageV2 {
			if v2.V.IsCompressed.Valid && !v2.V.IsCompressed.V {
				continue
			}
			block = block[v2.V.RepetitionLevelsByteLength+v2.V.DefinitionLevelsByteLength:]
		}
		if _, err := lz4.UncompressBlock(block, unpacked); err != nil {
			return err
		}
	}
}

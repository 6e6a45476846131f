package parquet

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	someValues = bytes.Repeat([]byte("some values "), 8)
	someCodecs = []format.CompressionCodec{format.Uncompressed, format.Snappy, format.Gzip, format.Brotli, format.Zstd, format.Lz4Raw, format.Lz4}
)

func pack(t testing.TB, codec format.CompressionCodec, values []byte) []byte {
	if codec == format.Lz4 {
		block := pack(t, format.Lz4Raw, values)
		return append(binary.BigEndian.AppendUint64(nil, uint64(len(values))<<32|uint64(len(block))), block...)
	}
	packed, err := pq.LookupCompressionCodec(codec).Encode(nil, values)
	require.NoError(t, err)
	return packed
}

// storedPage returns one of the second version, with two bytes of levels.
func storedPage(t testing.TB, packed []byte, size int) []byte {
	header, err := thrift.Marshal(&compact, &format.PageHeader{
		Type: format.DataPageV2, CompressedPageSize: int32(2 + len(packed)), UncompressedPageSize: int32(2 + size),
		DataPageHeaderV2: thrift.New(format.DataPageHeaderV2{NumValues: 1, DefinitionLevelsByteLength: 2}),
	})
	require.NoError(t, err)
	return slices.Concat(header, []byte{2, 1}, packed)
}

// firstPage reads that of a column chunk.
func firstPage(codec format.CompressionCodec, stored []byte) (page, *pages, error) {
	var c storedChunk
	c.Meta.Codec, c.Meta.Size, c.Meta.Values = codec, int64(len(stored)), 100
	p := &pages{scratch: new(scratch)}
	if err := p.open(bytes.NewReader(stored), &c); err != nil {
		return page{}, p, err
	}
	first, err := p.next(maxLevels{defined: 1})
	return first, p, err
}

func TestPagesKeepToTheirSizes(t *testing.T) {
	for _, codec := range someCodecs[1:] {
		packed := pack(t, codec, someValues)
		got, _, err := firstPage(codec, storedPage(t, packed, len(someValues)))
		require.NoError(t, err, codec)
		assert.Equal(t, page{slots: 1, repeats: []byte{}, defined: []byte{2, 1}, values: someValues}, got, codec)
		for _, size := range []int{-5, 10} {
			_, _, err = firstPage(codec, storedPage(t, packed, size))
			require.Error(t, err, codec)
		}
		_, p, _ := firstPage(codec, storedPage(t, packed, 1<<30))
		assert.Less(t, cap(p.body), 1<<20, codec)
	}
	const frameOf60GiB = "\x28\xb5\x2f\xfd\xc0\x00\x00\x00\x00\x00\x0f\x00\x00\x00\x01\x00\x00"
	_, _, err := firstPage(format.Zstd, storedPage(t, []byte(frameOf60GiB), 10))
	require.Error(t, err)
}

func TestAFirstPageThatClaimsToBeEmptyIsRefused(t *testing.T) {
	shortLiterals := bytes.Repeat([]byte("\x1dx\x01\x00"), 16) // take LZ4's fastest path
	for _, codec := range someCodecs[1:] {
		framed := append(binary.BigEndian.AppendUint64(nil, uint64(len(shortLiterals))), shortLiterals...)
		for _, packed := range [][]byte{pack(t, codec, someValues), shortLiterals, framed} {
			_, _, err := firstPage(codec, storedPage(t, packed, 0))
			require.Error(t, err, codec)
		}
	}
}

func TestFootersKeepToTheLimits(t *testing.T) {
	nested, err := thrift.Marshal(&compact, &format.FileMetaData{
		Schema: slices.Repeat([]format.SchemaElement{{NumChildren: thrift.New[int32](1)}}, 2*maxDepth), RowGroups: []format.RowGroup{},
	})
	require.NoError(t, err)
	for _, c := range []struct {
		metadata []byte
		want     error
	}{
		{[]byte("\x29\xfc\xff\xff\xff\xff\x07"), errLength}, // a schema of 2^31 elements
		{bytes.Repeat([]byte{0xfc}, 1000), errDeep},         // structs in structs
		{bytes.Repeat([]byte{0x19}, 1000), errCollection},   // lists in lists
		{nested, errDeep},
	} {
		file := append(binary.LittleEndian.AppendUint32(c.metadata, uint32(len(c.metadata))), magic...)
		var footer storedFooter
		if err = footer.read(bytes.NewReader(file), int64(len(file))); err == nil {
			_, err = footer.tree()
		}
		assert.ErrorIs(t, err, c.want)
	}
}

// FuzzPages runs outside [protect], so any panic shows.
func FuzzPages(f *testing.F) {
	for _, codec := range someCodecs {
		f.Add(uint8(codec), storedPage(f, pack(f, codec, someValues), len(someValues)))
	}
	f.Fuzz(func(t *testing.T, codec uint8, stored []byte) {
		got, p, err := firstPage(format.CompressionCodec(codec%8), stored)
		defer p.close()
		if err == nil {
			require.GreaterOrEqual(t, cap(got.values)-len(got.values), slack)
		}
	})
}

package parquet

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

// readColumn reads the first rows of a dictionary page and a page of data.
func readColumn(t *testing.T, m meaning, entries int, dictionary []byte, rows int, encoding format.Encoding, data []byte) (*vec.Vector, error) {
	stored := func(h format.PageHeader, body []byte) []byte {
		h.CompressedPageSize = int32(len(body))
		header, err := thrift.Marshal(&compact, &h)
		require.NoError(t, err)
		return append(header, body...)
	}
	file := slices.Concat(
		stored(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(entries)})}, dictionary),
		stored(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: int32(rows), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		})}, data))
	var chunk storedChunk
	chunk.Meta.Size, chunk.Meta.Values = int64(len(file)), int64(rows)
	c, v := &columnReader{meaning: m, pages: pages{scratch: new(scratch)}}, new(vec.Vector)
	t.Cleanup(c.close)
	c.lists.start(int64(rows))
	require.NoError(t, c.pages.open(bytes.NewReader(file), &chunk))
	return v, protect(func() error { return c.read(v, rows) })
}

func TestUnsignedDeltasMayStartBeyondTheSignedRange(t *testing.T) {
	want := []int64{1<<32 - 1, 0, 1 << 31}
	data, err := new(delta.BinaryPackedEncoding).EncodeInt64(nil, want)
	require.NoError(t, err)
	got, err := readColumn(t, meaning{typ: vec.Long, kind: format.Int32, width: 4, unsigned: true}, 0, nil, len(want), format.DeltaBinaryPacked, data)
	require.NoError(t, err)
	assert.Equal(t, want, got.Ints)
}

func TestAPageMustHoldItsValues(t *testing.T) {
	long, text := meaning{typ: vec.Long, kind: format.Int64, width: 8}, meaning{typ: vec.Varchar, kind: format.ByteArray}
	for name, c := range map[string]struct {
		meaning
		encoding   format.Encoding
		data, want string
	}{
		"one number":      {long, format.Plain, "12345678", "page has fewer values"},
		"half a text":     {text, format.Plain, "\x01\x00\x00\x00a\x02\x00\x00\x00b", "page has fewer values"},
		"one code":        {text, format.RLEDictionary, "\x01\x02\x00", "page has fewer values"},
		"unknown code":    {text, format.RLEDictionary, "\x01\x04\x01", "not in its dictionary"},
		"too many deltas": {long, format.DeltaBinaryPacked, "\x80\x01\x04" + string(binary.AppendUvarint(nil, 1<<31-1)) + "\x00", "not of the size"},
	} {
		_, err := readColumn(t, c.meaning, 1, []byte("\x04\x00\x00\x00text"), 2, c.encoding, []byte(c.data))
		assert.ErrorContains(t, err, c.want, name)
	}
}

func deltasOf(t *testing.T, numbers ...int32) []byte {
	data, err := new(delta.BinaryPackedEncoding).EncodeInt32(nil, numbers)
	require.NoError(t, err)
	return data
}

func TestSharedPrefixesIgnoreWhatFollowsThem(t *testing.T) {
	var want []string
	heap, offsets := []byte{}, []uint32{0}
	for i := range 300 {
		want = append(want, strings.Repeat("ab", i%9)+strconv.Itoa(i/2))
		heap = append(heap, want[i]...)
		offsets = append(offsets, uint32(len(heap)))
	}
	data, err := new(delta.ByteArrayEncoding).EncodeByteArray(nil, heap, offsets)
	require.NoError(t, err)
	got, err := readColumn(t, meaning{typ: vec.Varchar, kind: format.ByteArray}, 0, nil, len(want), format.DeltaByteArray, append(data, "padding"...))
	require.NoError(t, err)
	for row := range want {
		require.Equal(t, want[row], string(got.Bytes(row)))
	}
}

func TestDamagedDeltasAreRefusedBeforeTheyTakeMemory(t *testing.T) {
	const many, long = 1 << 27, 1 << 16
	header := func(count uint64) []byte { return append(binary.AppendUvarint([]byte("\x80\x01\x04"), count), 0) }
	copies, rests := slices.Repeat([]int32{long}, long), make([]int32, long)
	copies[0], rests[0] = 0, long
	for name, c := range map[string]struct {
		width  int
		values [][]byte
		want   error
	}{
		"more rests than slots":  {0, [][]byte{deltasOf(t, 0), header(1<<31 - 1)}, errPageSize},
		"a count with no blocks": {0, [][]byte{header(many)}, errShortPage},
		"deltas of 200 bits":     {0, [][]byte{header(2), {0, 200, 0, 0, 0}, make([]byte, 800)}, errDeltas},
		"fewer rests":            {0, [][]byte{deltasOf(t, 0, 0), deltasOf(t, 1), []byte("a")}, errShortPage},
		"too long a prefix":      {0, [][]byte{deltasOf(t, 0, 2), deltasOf(t, 1, 0), []byte("a")}, errValueLength},
		"too long a rest":        {0, [][]byte{deltasOf(t, 0), deltasOf(t, 2), []byte("a")}, errValueLength},
		"another width":          {2, [][]byte{deltasOf(t, 0, 0), deltasOf(t, 1, 3), []byte("abcd")}, errValueLength},
		"4 GiB of prefixes":      {0, [][]byte{deltasOf(t, copies...), deltasOf(t, rests...), make([]byte, long)}, errLongPage},
	} {
		m, e := meaning{kind: format.ByteArray, width: c.width}, new(expander)
		if c.width > 0 {
			m.kind = format.FixedLenByteArray
		}
		_, err := e.expand(&page{slots: many, encoding: format.DeltaByteArray, values: slices.Concat(c.values...)}, &m)
		require.ErrorIs(t, err, c.want, name)
		assert.Less(t, e.size(), 8<<20, name)
	}
}

// FuzzColumn wants an error, or rows that are safe to read.
func FuzzColumn(f *testing.F) {
	meanings := []meaning{
		{typ: vec.Varchar, kind: format.ByteArray}, {typ: vec.Bool, kind: format.Boolean}, {typ: vec.Short, kind: format.Int32, width: 4},
		{typ: vec.Double, kind: format.Double, width: 8}, {typ: vec.TimestampNS, kind: format.Int96, width: 12},
		{typ: vec.Varchar, kind: format.FixedLenByteArray, width: 3}, {typ: vec.DecimalOf(20, 2), kind: format.ByteArray},
	}
	levels := []maxLevels{{}, {defined: 1}, {repeats: 1, defined: 3}}
	encodings := []format.Encoding{format.Plain, format.RLEDictionary, format.RLE, format.ByteStreamSplit, format.DeltaBinaryPacked, format.DeltaLengthByteArray, format.DeltaByteArray}
	f.Add(uint8(0), uint8(1), uint8(1), uint8(9), []byte("\x02\x00\x00\x00é"), []byte("\x03\x00\x00\x00\x05\x5a\x01\x01\x20\x00"))
	f.Add(uint8(0), uint8(2), uint8(0), uint8(0), []byte{}, []byte("\x02\x00\x00\x00\x02\x00\x02\x00\x00\x00\x02\x03\x01\x00\x00\x00a"))
	f.Fuzz(func(t *testing.T, kind, level, encoding, rows uint8, dictionary, data []byte) {
		m := meanings[int(kind)%len(meanings)]
		m.max, m.emptyList = levels[int(level)%len(levels)], 1
		v, err := readColumn(t, m, min(len(dictionary), 1), dictionary, 1+int(rows), encodings[int(encoding)%len(encodings)], data)
		if err != nil {
			return
		}
		require.Equal(t, 1+int(rows), v.Len())
		for row := range v.Len() {
			require.True(t, !v.Type.IsText() || utf8.Valid(v.Bytes(row)))
		}
	})
}

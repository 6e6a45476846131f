package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// codecs decompresses one page at a time, for one goroutine.
type codecs struct {
	gzip   gzip.Reader
	brotli *brotli.Reader
}

var errPageSize = errors.New("a page is not of the size that its header gives")

// maxRatios bounds what a byte can unpack to, for the codecs whose output is
// allocated before it is proven.
var maxRatios = map[format.CompressionCodec]int{format.Snappy: 32, format.Lz4: 256, format.Lz4Raw: 256, format.Zstd: 1 << 15}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// unpack decompresses into dst what is at most of a size.
func (c *codecs) unpack(dst *buffer, codec format.CompressionCodec, packed []byte, size int) (err error) {
	switch ratio := maxRatios[codec]; {
	case size < 0, ratio > 0 && size/ratio > len(packed):
		return errPageSize
	case ratio > 0:
		dst.resize(size)
	}
	var unpacked []byte
	switch codec {
	case format.Snappy:
		unpacked, err = unpackSnappy(*dst, packed)
	case format.Zstd:
		unpacked, err = unpackZstd(*dst, packed)
	case format.Lz4, format.Lz4Raw:
		unpacked, err = unpackLZ4(*dst, packed, codec == format.Lz4)
	case format.Gzip:
		if err = c.gzip.Reset(bytes.NewReader(packed)); err == nil {
			unpacked, err = unpackStream(*dst, &c.gzip, size)
		}
	case format.Brotli:
		if c.brotli == nil {
			c.brotli = brotli.NewReader(nil)
		}
		if err = c.brotli.Reset(bytes.NewReader(packed)); err == nil {
			unpacked, err = unpackStream(*dst, c.brotli, size)
		}
	default:
		return fmt.Errorf("the Parquet compression %s is not supported", codec)
	}
	switch {
	case err != nil:
		return err
	case len(unpacked) > size:
		return errPageSize
	}
	*dst = slices.Grow(unpacked, slack)
	return nil
}

func unpackSnappy(dst, packed []byte) ([]byte, error) {
	if size, err := s2.DecodedLen(packed); err != nil || size > len(dst) {
		return nil, errPageSize
	}
	return s2.Decode(dst, packed)
}

func unpackZstd(dst, packed []byte) ([]byte, error) {
	d, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	return d.DecodeAll(packed, dst[:0])
}

func unpackStream(dst []byte, r io.Reader, size int) ([]byte, error) {
	out := bytes.NewBuffer(dst[:0])
	_, err := out.ReadFrom(io.LimitReader(r, int64(size)+1))
	return out.Bytes(), err
}

func unpackLZ4(dst, packed []byte, mayBeFramed bool) ([]byte, error) {
	if mayBeFramed && unframeLZ4(dst, packed) { // some writers left the frames out
		return dst, nil
	}
	size, err := lz4.UncompressBlock(packed, dst)
	return dst[:size], err
}

// unframeLZ4 fills dst from Hadoop's frames, if that is what src holds:
//
//	| unpacked size:4B | packed size:4B | block |   big-endian
func unframeLZ4(dst, src []byte) bool {
	for len(src) >= 8 {
		unpacked, packed := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; unpacked > len(dst) || packed > len(src) {
			return false
		}
		if n, err := lz4.UncompressBlock(src[:packed], dst[:unpacked]); err != nil || n != unpacked {
			return false
		}
		dst, src = dst[unpacked:], src[packed:]
	}
	return len(src) == 0 && len(dst) == 0
}

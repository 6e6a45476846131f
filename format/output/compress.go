package output

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/brotli"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/lz4"
	"github.com/parquet-go/parquet-go/compress/snappy"
	pqzstd "github.com/parquet-go/parquet-go/compress/zstd"
)

// Compression is that of a text file, or of a Parquet file's pages. The zero
// Compression is the format's default.
type Compression uint8

// The compressions. Those after Zstd are only for Parquet.
const (
	Uncompressed Compression = iota + 1
	Gzip
	Zstd
	Snappy
	LZ4
	Brotli
)

var (
	compressionNames = []string{Uncompressed: "none", Gzip: "gzip", Zstd: "zstd", Snappy: "snappy", LZ4: "lz4", Brotli: "brotli"}
	maxLevels        = map[Compression]int{Gzip: 9, Zstd: 22, Brotli: 11}
	// Rows gain little from a longer search: the usual levels of gzip and zstd take up
	// to twice as long, for files that are at most a tenth smaller.
	defaultLevels = map[Compression]int{Gzip: 2, Zstd: 1, Brotli: 4}
)

func (c Compression) String() string { return compressionNames[c] }

// ParseCompression finds a compression by its name, in any letter case.
func ParseCompression(name string) (Compression, error) {
	return parseName("compression", name, compressionNames, map[string]Compression{"uncompressed": Uncompressed, "lz4_raw": LZ4, "auto": 0})
}

func (o Options) validateCompression() error {
	switch c, most := o.Compression, maxLevels[o.Compression]; {
	case c > Zstd && o.Format != Parquet:
		return fmt.Errorf("the compression %s is only for Parquet: say FORMAT parquet, or use gzip or zstd", c)
	case o.Level > 0 && most == 0:
		return fmt.Errorf("the compression %s has no levels", c)
	case o.Level > most:
		return fmt.Errorf("the levels of %s are 1 to %d", c, most)
	}
	return nil
}

// codecs holds one for each [codecKey]. They keep their idle encoders, whose tables
// take longer to make than a small file does to write.
var codecs sync.Map

type codecKey struct {
	compression Compression
	level       int
	isParquet   bool
}

// codec returns nil for no compression. What gzip or zstd makes of several
// pieces, joined, is a valid file.
func (o Options) codec() compress.Codec {
	if o.Compression == Uncompressed {
		return nil
	}
	key := codecKey{o.Compression, cmp.Or(o.Level, defaultLevels[o.Compression]), o.Format == Parquet}
	codec, _ := codecs.LoadOrStore(key, key.newCodec())
	return codec.(compress.Codec)
}

func (k codecKey) newCodec() compress.Codec {
	switch k.compression {
	case Gzip:
		return &gzip.Codec{Level: k.level}
	case Zstd:
		return k.zstdCodec()
	case LZ4:
		return &lz4.Codec{Level: lz4.Fastest}
	case Brotli:
		return &brotli.Codec{Quality: k.level}
	}
	return new(fastSnappy)
}

// fastSnappy searches as hard as the reference encoder does. The library's own
// takes twice as long.
type fastSnappy struct{ snappy.Codec }

func (*fastSnappy) Encode(dst, src []byte) ([]byte, error) { return s2.EncodeSnappy(dst, src), nil }

// zstdCodec can give its frames the checksums that a text file otherwise lacks.
type zstdCodec struct {
	pqzstd.Codec
	options []zstd.EOption
	idle    sync.Pool
}

func (k codecKey) zstdCodec() *zstdCodec {
	return &zstdCodec{options: []zstd.EOption{
		zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(k.level)), zstd.WithEncoderCRC(!k.isParquet),
		zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true), zstd.WithAllLitEntropyCompression(true),
	}}
}

func (c *zstdCodec) Encode(dst, src []byte) (_ []byte, err error) {
	e, ok := c.idle.Get().(*zstd.Encoder)
	if !ok {
		if e, err = zstd.NewWriter(nil, c.options...); err != nil {
			return nil, err
		}
	}
	defer c.idle.Put(e)
	return e.EncodeAll(src, dst[:0]), nil
}

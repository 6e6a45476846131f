package parquet

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tsdb/tsdb/format/input"
)

// storedFooter is as much of a file's metadata as reading needs. What it leaves
// out can be of any form.
type storedFooter struct {
	Schema []format.SchemaElement `thrift:"2,required"`
	Rows   int64                  `thrift:"3,required"`
	Groups []struct {
		Chunks []storedChunk `thrift:"1,required"`
		Rows   int64         `thrift:"3,required"`
	} `thrift:"4,required"`
	// Orders says for each leaf what its extremes are the extremes by.
	Orders []struct {
		ByType *struct{} `thrift:"1,optional"`
	} `thrift:"7,optional"`
	Encryption *struct{} `thrift:"8,optional"`
}

type storedChunk struct {
	FilePath string `thrift:"1,optional"`
	Meta     struct {
		Type       format.Type             `thrift:"1,required"`
		Codec      format.CompressionCodec `thrift:"4,required"`
		Values     int64                   `thrift:"5,required"`
		Size       int64                   `thrift:"7,required"`
		Data       int64                   `thrift:"9,required"`
		Dictionary int64                   `thrift:"11,optional"`
		Extremes   struct {
			Max []byte `thrift:"5,optional"`
			Min []byte `thrift:"6,optional"`
		} `thrift:"12,optional"`
	} `thrift:"3,optional"`
}

func (c *storedChunk) start() int64 { return cmp.Or(c.Meta.Dictionary, c.Meta.Data) }

// file is a file's footer. It is shared by decoders, which open the file for
// themselves.
type file struct {
	input.File
	storedFooter
	columns []column
}

const magic = "PAR1"

var (
	errNotParquet = errors.New("not a Parquet file, or an incomplete one")
	errEncrypted  = errors.New("encrypted Parquet is not supported")
)

func (s *source) readFooter(index int) (*file, error) {
	f := &file{File: s.Files[index]}
	handle, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	err = protect(func() error {
		if err := f.read(handle, f.Info.Size()); err != nil {
			return err
		}
		root, err := f.tree()
		if err != nil {
			return fmt.Errorf("%w: its footer: %w", errDamaged, err)
		}
		f.columns, err = columnsOf(root, s.bytesAreBinary)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	return f, nil
}

// read reads the end of a file: | metadata | its length:4B | magic:4B |.
func (f *storedFooter) read(file io.ReaderAt, size int64) error {
	var tail [8]byte
	if _, err := file.ReadAt(tail[:], size-8); err != nil {
		return errNotParquet
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	switch {
	case string(tail[4:]) == "PARE":
		return errEncrypted
	case string(tail[4:]) != magic || length > size-8:
		return errNotParquet
	}
	metadata := bufio.NewReaderSize(io.NewSectionReader(file, size-8-length, length), int(min(length, 64<<10)))
	if err := newMetadataDecoder(metadata, length).Decode(f); err != nil {
		return fmt.Errorf("%w: its footer: %w", errDamaged, err)
	}
	if f.Encryption != nil {
		return errEncrypted
	}
	for _, group := range f.Groups {
		for i := range group.Chunks {
			meta := &group.Chunks[i].Meta
			meta.Size = min(meta.Size, size) // which bounds what a page may ask for
		}
	}
	return nil
}

// tree returns the root of the schema, which every row group must fit.
func (f *storedFooter) tree() (*node, error) {
	walk := schemaWalk{rest: f.Schema}
	root, err := walk.next(nil, 0)
	if err != nil {
		return nil, err
	}
	for _, group := range f.Groups {
		if len(group.Chunks) != walk.leaves || group.Rows < 0 {
			return nil, errors.New("a row group does not fit the schema")
		}
	}
	return root, nil
}

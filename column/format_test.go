package column

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/vec"
)

// undump returns the bytes of a dump, in which | pads to 64 bytes.
func undump(t *testing.T, dump string) (want []byte) {
	for _, field := range strings.Fields(regexp.MustCompile("#.*").ReplaceAllString(dump, "")) {
		if field == "|" {
			want = append(want, make([]byte, -len(want)&63)...)
			continue
		}
		part, err := hex.DecodeString(field)
		require.NoError(t, err)
		want = append(want, part...)
	}
	return want
}

func assertBytes(t *testing.T, v *vec.Vector, dump string) {
	got, _ := encoded(t, v)
	assert.Equal(t, hex.Dump(undump(t, dump)), hex.Dump(got))
}

func TestStoredNumbers(t *testing.T) {
	v := &vec.Vector{Type: vec.Long, Ints: []int64{1000, 9000, 0, 4000}}
	v.SetNull(2)
	assertBytes(t, v, `
		80 38 000000000000      # block 0: lanes 0, 8, 8, 3; the NULL repeats its neighbour
		0b00000000000000 |      # validity
		e803000000000000        # directory: min 1000
		2823000000000000        # max 9000
		e803000000000000        # base 1000
		e803000000000000        # scale 1000
		0000000000000000        # param
		0000000000000000        # offset
		92475924a5369296        # checksum
		0100 0000 01 04 00 00   # 1 NULL, no count, encOffset, 4 bits, no exponent
		0100000000000000 4000000000000000 4000000000000000 5a079b6037ca07bd # section: directory
		7473434c 01000000       # footer: magic, version
		05000000 01000000       # LONG, 1 section
		0400000000000000        # 4 rows
		b674553405522e45        # checksum
	`)
}

func TestStoredMaskAndDictionary(t *testing.T) {
	payload := func(values ...int64) string {
		r := stored(t, &vec.Vector{Type: vec.Long, Ints: values})
		p, err := r.load(0, new(Scratch))
		require.NoError(t, err)
		return hex.Dump(vec.View[byte](p.data))
	}
	assert.Equal(t, hex.Dump(undump(t, `
		01 09 02 c8 03 04 0000  # lanes, from 0
		aa0a000000000000        # the mask of their rows
	`)), payload(append([]int64{0, 1, 0, 9, 0, 2, 0, 200, 0, 3, 0, 4}, make([]int64, 52)...)...))
	assert.Equal(t, hex.Dump(undump(t, `
		0100000000000000 0000000000000040 0200000000000000 # lanes
		24 49 92 24 49 92 0000                             # codes 0, 1, 2, 0 ... in 2 bits
	`)), payload(slices.Repeat([]int64{1, 1 << 62, 2}, 8)...))
}

func TestStoredText(t *testing.T) {
	v := vec.New(vec.Symbol)
	for _, text := range []string{"thirteen byte", "a", "thirteen byte"} {
		v.AppendText([]byte(text))
	}
	assertBytes(t, v, `
		0500000000000000 |                  # block 0: codes 1, 0, 1
		01000000 61000000 0000000000000000  # dictionary: "a", inline
		0d000000 74686972 0000000000000000 |# 13 bytes from "thir", at 0 in the heap
		ddec56afcd5d0400 |                  # its page's checksum
		746869727465656e2062797465 |        # heap
		3a9c91744d36117c |                  # its page's checksum
		01000000 61 746869727465656e2062797465 | # bounds
		0000000000000000 0100000000000000   # directory: min 0, max 1
		0000000000000000 0100000000000000   # base 0, scale 1
		0000000000000000 0000000000000000   # param, offset
		3d59c2d52d0bbe89                    # checksum
		0000 0000 01 01 00 00               # encOffset, 1 bit
		0000000000000000 0000000000000000 0000000000000000 0000000000000000 # padding
		0300000000000000 4000000000000000 2000000000000000 0000000000000000 # section: dictionary
		0500000000000000 c000000000000000 0d00000000000000 0000000000000000 # section: heap
		0200000000000000 4001000000000000 1200000000000000 95542aaa19476528 # section: bounds
		0100000000000000 8001000000000000 4000000000000000 2bf950609f872b2a # section: directory
		7473434c 01000000 0c000000 04000000 # footer: magic, version, SYMBOL, 4 sections
		0300000000000000 ffe72b00a1b54925   # 3 rows, checksum
	`)
}

// readText reads rows of the first block, and any text that they have.
func readText(r *Reader, dst *vec.Vector, rows []uint32) error {
	return guard.Run(func() error {
		err := r.Read(dst, 0, rows, new(Scratch))
		if err == nil {
			dst.Flat(new(vec.Vector))
		}
		return err
	})
}

// readAll returns a column's rows, by the path that checks least.
func readAll(data []byte) ([]vec.Value, error) {
	r, err := Open(local(data))
	if err != nil {
		return nil, err
	}
	var values []vec.Value
	var got vec.Vector
	for row := range uint32(r.Stats().Rows) {
		if err := readText(r, &got, []uint32{row}); err != nil {
			return nil, errors.Join(err, r.Verify())
		}
		values = append(values, got.Value(0))
	}
	return append(values, r.Stats().Min, r.Stats().Max), nil
}

func requireCorrupt(t *testing.T, err error) {
	t.Helper()
	require.ErrorIs(t, err, ErrCorrupt)
	require.ErrorContains(t, err, "7.col")
}

func TestDamageIsNeverAnAnswer(t *testing.T) {
	for _, name := range []string{"u16", "runs u64", "prices", "f64", "extreme texts", "plain text"} {
		v := shapeNamed(name).vector(seeded(1), 40)
		v.SetNull(3)
		data, _ := encoded(t, v)
		want, err := readAll(data)
		require.NoError(t, err)
		for i := range data {
			damaged := slices.Clone(data)
			damaged[i] ^= 1 << (i % 7)
			if got, err := readAll(damaged); err != nil {
				requireCorrupt(t, err)
			} else {
				require.True(t, slices.EqualFunc(want, got, identical), "%s: byte %d", name, i)
			}
			_, err := readAll(data[:i])
			requireCorrupt(t, err)
		}
	}
}

func sectionOf(t *testing.T, data []byte, which tag) []byte {
	foot, err := (&file{local(data), data}).readFooter()
	require.NoError(t, err)
	require.True(t, foot.has(which))
	return data[foot.sections[which].offset:][:foot.sections[which].length]
}

func TestTextIsCheckedByThePage(t *testing.T) {
	for i, typ := range []vec.Type{vec.Varchar, vec.Symbol, vec.Varchar, vec.Symbol} {
		v, rng, packed := vec.New(typ), seeded(1), i >= 2
		letters, holder := 256, tagHeap
		if packed {
			letters, holder = 4, tagPacked
		}
		for i := range 3000 {
			v.AppendText(fmt.Appendf(nil, "%04d%s", i, noise(rng, 200, letters)))
		}
		data, _ := encoded(t, v)
		last, text := v.Value(2999), sectionOf(t, data, holder)
		text[len(text)-1] ^= 1
		r, s, got := open(t, local(data)), new(Scratch), new(vec.Vector)

		require.NoError(t, readText(r, got, []uint32{0}))
		assert.Equal(t, v.Value(0), got.Value(0))
		requireCorrupt(t, readText(r, got, []uint32{2999}))
		requireCorrupt(t, readText(r, got, nil))
		m, err := r.Compile(Test{In: []vec.Value{last}})
		if err == nil {
			err = m.Match(make(vec.Mask, blockWords), 0, s)
		}
		requireCorrupt(t, err)
		if d := r.Dictionary(); d != nil {
			require.NoError(t, r.Read(got, 0, nil, s), "codes need no text")
			requireCorrupt(t, guard.Run(func() error { d.At(2999); return nil }))
			requireCorrupt(t, d.Slice(got, 0, d.Len()))
		}
		requireCorrupt(t, r.Verify())
	}
}

func TestLaterFormats(t *testing.T) {
	data, _ := encoded(t, &vec.Vector{Type: vec.Long, Ints: []int64{1, 2}})
	// openWith sets a byte of a footer that has been given two more sections.
	openWith := func(extra tag, at int, value byte) error {
		body := data[:len(data)-sectionBytes-footerBytes]
		sections := []section{sharedBuffers.out.sections[0], {tag: extra}, {tag: tagOptional}}
		later := appendFooter(slices.Clone(body), vec.Long, 2, sections)
		later[len(later)-footerBytes+at] = value
		le.PutUint64(later[len(later)-8:], xxhash.Sum64(later[len(body):len(later)-8]))
		_, err := Open(local(later))
		return err
	}
	assert.NoError(t, openWith(tagOptional|99, 4, version))
	assert.ErrorIs(t, openWith(99, 4, version), ErrVersion)
	assert.ErrorIs(t, openWith(tagOptional, 8, 200), ErrVersion)
	assert.EqualError(t, openWith(tagOptional, 4, version+1),
		"7.col: data was written by a newer version of tsdb: unknown column format 2")
}

func TestWriteReportsFailure(t *testing.T) {
	r, w := io.Pipe()
	require.NoError(t, r.Close())
	_, err := Write(w, shapeNamed("plain text").vector(seeded(1), 20_000), new(Buffers))
	assert.ErrorIs(t, err, io.ErrClosedPipe)
}

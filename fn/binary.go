package fn

import (
	"bytes"
	"encoding/base64"
	endian "encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/ascii"
	"github.com/tsdb/tsdb/vec"
)

// octets takes the bytes of text as they are, where a cast would read escapes.
var octets = param{name: "BINARY", usual: vec.Binary, takes: func(t vec.Type) bool { return t == vec.Binary || t.IsText() }}

var blobOrText = param{name: "BINARY", usual: vec.Binary, takes: is(vec.Binary), converts: vec.Type.IsText}

var binaryFunctions = family{"Bytes and UUIDs", []function{
	{"length", "", example{}, []form{{params{declared(blob)}, plain(vec.Int, byteLengths)}}},
	{"strlen", "", example{}, []form{{params{declared(blob)}, plain(vec.Int, byteLengths)}}},
	{"||", "", example{}, []form{
		{params{declared(blob), blobOrText}, whole(vec.Binary, concatenate)},
		{params{blobOrText, declared(blob)}, whole(vec.Binary, concatenate)},
	}},
	{"base64 to_base64", "Bytes in base64. With a count, only that many bytes from the start.", example{"base64('tsdb')", "dHNkYg=="}, []form{
		{params{octets, optional(integer)}, building(vec.Varchar, appendBase64)},
	}},
	{"from_base64", "The bytes that base64 text stands for.", example{"from_base64('AP8=')", `\x00ff`}, []form{
		{params{text}, decoding(byteFormats["base64"])},
	}},
	{"hex to_hex", "Bytes in lower-case hexadecimal.", example{"hex('tsdb')", "74736462"}, []form{
		{params{octets}, encoding(byteFormats["hex"])},
	}},
	{"unhex from_hex", "The bytes that pairs of hexadecimal digits stand for.", example{"unhex('C0fe')", `\xc0fe`}, []form{
		{params{text}, decoding(byteFormats["hex"])},
	}},
	{"encode", "With a format, `'hex'` or `'base64'`, writes bytes as text. Without, gives the UTF-8 bytes of text.", example{"encode(encode('é'), 'hex')", "c3a9"}, []form{
		{params{text}, relabel(vec.Binary)},
		{params{blob, constant(text)}, inFormat(encoding)},
	}},
	{"decode", "With a format, `'hex'` or `'base64'`, reads text as bytes. Without, reads bytes as UTF-8 text.", example{"decode(decode('c3a9', 'hex'))", "é"}, []form{
		{params{blob}, checked(vec.Varchar, byRow(func(out *vec.Vector, args []*vec.Vector, row int) bool {
			out.SetText(row, textAt(args[0], row))
			return utf8.Valid(textAt(args[0], row))
		}), notValid("UTF-8"))},
		{params{text, constant(text)}, inFormat(decoding)},
	}},
	{"to_uuid", "The UUID with these low and high 64 bits.", example{"to_uuid(255, 16)", "00000000-0000-0010-0000-0000000000ff"}, []form{
		{params{integer, integer}, building(vec.UUID, func(dst []byte, args []*vec.Vector, row int) []byte {
			return endian.BigEndian.AppendUint64(endian.BigEndian.AppendUint64(dst, uint64(args[1].Ints[row])), uint64(args[0].Ints[row]))
		})},
	}},
}}

// byteFormat is a way of writing bytes as text.
type byteFormat struct {
	name       string
	newEncoder func() kernel
	decode     func(dst, src []byte) ([]byte, error)
}

var byteFormats = map[string]byteFormat{
	"hex":    {"hexadecimal", newHexEncoder, hex.AppendDecode},
	"base64": {"base64", newBase64Encoder, base64.StdEncoding.AppendDecode},
}

func inFormat(bind func(byteFormat) binder) binder {
	return func(c *call) (*Scalar, error) {
		name, _ := c.constant(1)
		f, ok := byteFormats[strings.ToLower(name.Text)]
		if !ok {
			return nil, fmt.Errorf("%s takes the format 'hex' or 'base64', not '%.80s'", c.Name, name.Text)
		}
		return bind(f)(c)
	}
}

func encoding(f byteFormat) binder {
	return func(*call) (*Scalar, error) { return strict(vec.Varchar, f.newEncoder), nil }
}

func newHexEncoder() kernel {
	var joined vec.Vector
	return func(out *vec.Vector, args []*vec.Vector) error {
		if err := joinInHeap(withNullsOf(&joined, vec.Binary, args[:1], out.Len()), args[:1]); err != nil {
			return err
		}
		size := 0
		for row := range out.Texts {
			out.Texts[row].Len = 2 * joined.Texts[row].Len
			size += int(out.Texts[row].Len)
			if err := checkBuilt(row, int(out.Texts[row].Len), size); err != nil {
				return err
			}
		}
		out.Heap = vec.Sized(out.Heap, size)
		asm.Hex(out.Heap, joined.Heap)
		vec.CompleteHeaders(out.Texts, out.Heap, 0)
		return nil
	}
}

func newBase64Encoder() kernel {
	return func(out *vec.Vector, args []*vec.Vector) error { return builder(appendBase64).fill(out, args[:1]) }
}

func decoding(f byteFormat) binder {
	return composing(vec.Binary, func() composer {
		return func(dst []byte, args []*vec.Vector, row int) ([]byte, error) {
			dst, err := f.decode(dst, textAt(args[0], row))
			if err != nil {
				err = notValid(f.name)(nil, args, row)
			}
			return dst, err
		}
	})
}

func notValid(what string) fault {
	return func(_ *call, args []*vec.Vector, row int) error {
		return fmt.Errorf("%s is not valid %s", quote(args[0], row), what)
	}
}

func appendBase64(dst []byte, args []*vec.Vector, row int) []byte {
	src := textAt(args[0], row)
	if len(args) > 1 {
		src = src[:min(max(args[1].Ints[row], 0), int64(len(src)))]
	}
	return ascii.AppendBase64(dst, src)
}

// appendParsedBinary reads \x and pairs of hexadecimal digits. Any other text
// is its own bytes, but for the escapes \\, \xNN and \NNN.
func appendParsedBinary(dst *vec.Vector, text []byte) error {
	var buf [256]byte
	if pairs, ok := bytes.CutPrefix(text, []byte(`\x`)); ok {
		if decoded, err := hex.AppendDecode(buf[:0], pairs); err == nil {
			dst.AppendText(decoded)
			return nil
		}
	}
	decoded := buf[:0]
	for rest := vec.BytesString(text); rest != ""; {
		if rest[0] != '\\' {
			decoded, rest = append(decoded, rest[0]), rest[1:]
			continue
		}
		c, _, tail, err := strconv.UnquoteChar(rest, 0)
		if err != nil || strings.IndexByte(`\x0123`, rest[1]) < 0 {
			return badText(text, vec.Binary, nil)
		}
		decoded, rest = append(decoded, byte(c)), tail
	}
	dst.AppendText(decoded)
	return nil
}

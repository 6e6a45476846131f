package pgvalue

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/pgtype"
	"github.com/tsdb/tsdb/vec"
)

// The OIDs of types whose parameters need care.
const (
	textOID        = 25
	oidOID         = 26
	jsonOID        = 114
	unknownOID     = 705
	timestampTZOID = 1184
	numericOID     = 1700
	numericsOID    = 1231
	jsonbOID       = 3802
)

// anyDecimal stands for a numeric, each of whose values has digits of its own.
var anyDecimal = vec.DecimalOf(18, 3)

// Param reads the values of one parameter. Its zero value is one whose type the
// client has left open.
type Param struct {
	OID uint32
	// Type is NULL if the type is open.
	Type vec.Type

	inferred bool
	readers  [2]Reader // by format, once needed
}

// Declared returns a parameter whose type the client has given. One that tsdb
// lacks, such as json or time, is text.
func Declared(oid uint32) Param {
	t, known := pgtype.ByOID(oid)
	switch {
	case oid == 0, oid == unknownOID:
		return Param{}
	case oid == numericOID:
		return Param{OID: oid, Type: anyDecimal}
	case oid == numericsOID:
		return Param{OID: oid, Type: vec.ArrayOf(anyDecimal)}
	case !known, t.Native == vec.Null, pgtype.IsReg(t.Native):
		return Param{OID: oid, Type: vec.Varchar}
	}
	return Param{OID: oid, Type: t.Native}
}

// Inferred returns a parameter of the type that its use asks for. A timestamp is
// asked for with its time zone: or else drivers would send a local time's clock
// reading, and not its instant.
func Inferred(t vec.Type, ofOIDs bool) Param {
	p := Declared(Dialect{OIDs: ofOIDs, Zoned: true}.TypeOf(t).OID)
	p.inferred = true
	return p
}

// Value converts data, which is nil for NULL. It uses scratch, and reports whether
// it replaced invalid UTF-8.
func (p *Param) Value(data []byte, f Format, scratch *vec.Vector) (v vec.Value, repaired bool, err error) {
	switch {
	case data == nil && p.Type.IsText():
		return vec.Value{}, false, nil
	case data == nil:
		return vec.Value{Type: p.Type}, false, nil
	case f == Text && isTime(p.Type):
		v, err = p.time(plainTime(data))
		return v, false, err
	case f == Binary && p.OID == jsonbOID:
		data = bytes.TrimPrefix(data, []byte{1}) // its version
	}
	held := p.heldAs()
	if p.readers[f] == nil {
		if p.readers[f], err = p.reader(held, f); err != nil {
			return v, false, err
		}
	}
	if repaired = p.Type.IsText() && !utf8.Valid(data); repaired {
		data = bytes.ToValidUTF8(data, []byte("\ufffd"))
	}
	scratch.Reset(held)
	if err := p.readers[f](scratch, data); err != nil {
		return v, false, err
	}
	switch v = scratch.Value(0); p.OID {
	case numericOID:
		v, err = number(v.Text)
	case numericsOID:
		v, err = numbers(v)
	}
	return v, repaired, err
}

// time leaves the text of an inferred time as text, so that it means just what it
// would between quotes: with nine digits, or in the zone of a SAMPLE BY.
func (p *Param) time(text []byte) (vec.Value, error) {
	t := p.Type
	if t.IsTimestamp() || p.inferred {
		t = max(vec.Timestamp, fn.TimeTypeOf(string(text)))
	}
	parsed := vec.New(t)
	if err := fn.Parser(t)(parsed, text); err != nil {
		return vec.Value{}, err
	}
	if p.inferred {
		return vec.TextValue(string(text)), nil
	}
	return parsed.Value(0), nil
}

// heldAs returns the type that data is first read as.
func (p *Param) heldAs() vec.Type {
	switch p.OID {
	case numericOID:
		return vec.Varchar
	case numericsOID:
		return vec.ArrayOf(vec.Varchar)
	}
	return p.Type
}

func (p *Param) reader(held vec.Type, f Format) (Reader, error) {
	if f == Text {
		return textReader(held), nil
	}
	t, _ := pgtype.ByOID(p.OID)
	switch {
	case p.OID == numericOID:
		return numericReader(readBytes), nil
	case p.OID == numericsOID:
		return arrayReader(vec.Varchar, numericReader(readBytes)), nil
	case p.OID == oidOID:
		return oidReader(), nil
	case t.Element == oidOID:
		return arrayReader(vec.Long, oidReader()), nil
	case t.Native != held && p.OID != jsonOID && p.OID != jsonbOID:
		return nil, fmt.Errorf("the binary format of the type with OID %d is %w", p.OID, ast.ErrUnsupported)
	}
	return binaryReader(held), nil
}

func oidReader() Reader {
	t, _ := pgtype.ByOID(oidOID)
	return sized(t, func(dst *vec.Vector, data []byte) error { return appendInt(dst, int64(be.Uint32(data))) })
}

// number returns the narrowest DECIMAL that equals text, or else the nearest DOUBLE.
func number(text string) (vec.Value, error) {
	if exact, ok := fn.Exact(vec.Value{Type: vec.Double, Valid: true, Text: text}); ok {
		return exact, nil
	}
	return convert(vec.TextValue(text), vec.Double)
}

// numbers is [number] for an array of texts.
func numbers(texts vec.Value) (vec.Value, error) {
	elements, common := vec.New(vec.Varchar), vec.DecimalOf(1, 0)
	elements.AppendElements(vec.StringBytes(texts.Text))
	for i := range elements.Len() {
		if elements.IsNull(i) {
			continue
		}
		x, err := number(string(elements.Bytes(i)))
		if err != nil {
			return x, err
		}
		common, _ = fn.Common(common, x.Type)
	}
	return convert(texts, vec.ArrayOf(common))
}

func convert(x vec.Value, t vec.Type) (vec.Value, error) {
	cast, err := fn.Cast(x.Type, t, false)
	if err != nil {
		return x, err
	}
	return cast.Eval(x)
}

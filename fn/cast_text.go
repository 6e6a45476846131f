package fn

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/ascii"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

func (v conversion) bindParse(*call) (*Scalar, error) {
	parse := Parser(v.to)
	if v.roundsTimes() {
		parse = timeParser(v.to)
	} else if v.key {
		parse = KeyParser(v.to)
	}
	s := strict(v.to, func() kernel { return (&textReader{conversion: v, parse: parse}).read })
	s.CanFail = true
	return s, nil
}

// textReader is the kernel of a cast from text.
type textReader struct {
	conversion
	parse func(dst *vec.Vector, text []byte) error
	one   vec.Vector
}

func (r *textReader) read(out *vec.Vector, args []*vec.Vector) error {
	if r.to.InBytes() {
		return r.appendAll(out, args[0])
	}
	least, greatest := r.to.Range()
	isInteger, roundsTimes, tick := r.to.IsInteger(), r.roundsTimes(), r.to.TickNanos()
	for row := range args[0].Texts {
		text, done := textAt(args[0], row), false
		switch {
		case out.IsNull(row):
			continue
		case isInteger:
			x, ok := parseShortInt(text)
			out.Ints[row], done = x, ok && x >= least && x <= greatest
		case r.to == vec.Double:
			out.Floats[row], done = parseShortDecimal(text)
		case roundsTimes:
			out.Ints[row], done = calendar.ReadTime(text, tick)
		}
		if done {
			continue
		}
		if err := r.readAnyForm(out, row, text); err != nil {
			return &RowError{row, err}
		}
	}
	return nil
}

// roundsTimes reports whether the result is a time that drops what it cannot hold.
func (v conversion) roundsTimes() bool {
	return v.to.IsTimestamp() && !v.key || v.to == vec.Date && !v.storing
}

// readAnyForm sets a row of numbers. For TRY_CAST it first rules out what it can, as
// making an error costs more than all else.
func (r *textReader) readAnyForm(out *vec.Vector, row int, text []byte) error {
	if r.try && (r.to.IsNumeric() && !mayBeNumber(text) || r.roundsTimes()) {
		out.SetNull(row)
		return nil
	}
	r.one.Reset(r.to)
	switch err := r.parse(&r.one, text); {
	case err != nil && !r.try:
		return err
	case err != nil:
		out.SetNull(row)
	case r.to.IsFloat():
		out.Floats[row] = r.one.Floats[0]
	default:
		out.Ints[row] = r.one.Ints[0]
	}
	return nil
}

func (r *textReader) appendAll(out, texts *vec.Vector) error {
	out.Reset(r.to)
	for row := range texts.Texts {
		if texts.IsNull(row) {
			out.AppendNull()
		} else if err := r.parse(out, textAt(texts, row)); err != nil {
			if !r.try {
				return &RowError{row, err}
			}
			out.AppendNull()
		}
	}
	return nil
}

// printer returns the kernel that is [AppendText] for arguments of one type.
func printer(t vec.Type) kernel {
	switch {
	case t.IsInteger():
		return printInts
	case t == vec.Double:
		return builder(printDouble).fill
	case t == vec.UUID:
		return printUUIDs
	}
	return builder(printAny).fill
}

// printInts writes straight into the headers, if all the numbers fit there.
func printInts(out *vec.Vector, args []*vec.Vector) error {
	if least, greatest := asm.MinMaxInts(args[0].Ints, nil); least < 0 || greatest >= 1e12 {
		return builder(printInt).fill(out, args)
	}
	for row, x := range args[0].Ints {
		h := &out.Texts[row]
		h.Len = uint32(ascii.PutShort(shortText(h), uint64(x)))
	}
	return nil
}

func printInt(dst []byte, args []*vec.Vector, row int) []byte {
	return ascii.AppendInt(dst, args[0].Ints[row])
}

func printDouble(dst []byte, args []*vec.Vector, row int) []byte {
	return appendFloat(dst, args[0].Floats[row], 64)
}

func printAny(dst []byte, args []*vec.Vector, row int) []byte { return AppendText(dst, args[0], row) }

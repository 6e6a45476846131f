package vec

import (
	"math/bits"
)

// AppendInt adds a row to a vector with [IntLayout].
func (v *Vector) AppendInt(x int64) {
	v.Ints = append(v.Ints, x)
	v.markValid(len(v.Ints)-1, len(v.Ints))
}

// AppendFloat adds a row to a vector with [FloatLayout].
func (v *Vector) AppendFloat(x float64) {
	v.Floats = append(v.Floats, x)
	v.markValid(len(v.Floats)-1, len(v.Floats))
}

// AppendText adds a copy of text to a vector with [TextLayout].
func (v *Vector) AppendText(text []byte) {
	v.Flatten()
	v.appendText(text)
	v.markValid(len(v.Texts)-1, len(v.Texts))
}

func (v *Vector) appendText(text []byte) {
	v.Texts = append(v.Texts, Header{})
	v.store(&v.Texts[len(v.Texts)-1], text)
}

// AppendNull adds a NULL.
func (v *Vector) AppendNull() { v.AppendValue(Value{}) }

// AppendValue adds x, which is NULL or has v's layout.
func (v *Vector) AppendValue(x Value) {
	switch layout := v.Type.Layout(); {
	case layout == IntLayout:
		v.AppendInt(x.Int)
	case layout == FloatLayout:
		v.AppendFloat(x.Float)
	case !x.Valid && len(v.Codes) > 0:
		v.Codes = append(v.Codes, v.Codes[0])
		v.markValid(len(v.Codes)-1, len(v.Codes))
	default:
		v.AppendText(StringBytes(x.Text))
	}
	if !x.Valid {
		v.SetNull(v.Len() - 1)
	}
}

// markValid extends the validity mask, if there is one, over new rows.
func (v *Vector) markValid(lo, hi int) {
	if len(v.Valid) > 0 {
		v.extendValid(lo, hi)
	}
}

func (v *Vector) extendValid(lo, hi int) {
	for len(v.Valid) < MaskWords(hi) {
		v.Valid = append(v.Valid, 0)
	}
	v.Valid.SetRange(lo, hi)
}

// Append adds copies of src's rows lo to hi-1. Coded text stays coded for as
// long as all of v comes from one dictionary.
func (v *Vector) Append(src *Vector, lo, hi int) {
	if lo == hi {
		return
	}
	start := v.Len()
	switch layout := v.Type.Layout(); {
	case layout == IntLayout:
		v.Ints = append(Grown(v.Ints, hi-lo), src.Ints[lo:hi]...)
	case layout == FloatLayout:
		v.Floats = append(Grown(v.Floats, hi-lo), src.Floats[lo:hi]...)
	case v.takesCodesOf(src):
		v.Codes = append(Grown(v.Codes, hi-lo), src.Codes[lo:hi]...)
	case src.Dict != nil:
		v.Flatten()
		v.Texts = Grown(v.Texts, hi-lo)
		for _, code := range src.Codes[lo:hi] {
			v.appendText(src.Dict.At(code))
		}
	default:
		v.Flatten()
		v.Texts = append(Grown(v.Texts, hi-lo), src.Texts[lo:hi]...)
		v.adopt(v.Texts[start:], src.Heap)
	}
	v.markValid(start, v.Len())
	for src.MayHaveNulls() && lo < hi {
		n := min(hi-lo, 64-lo&63, 64-start&63) // within one word of each mask
		if nulls := ^src.Valid[lo>>6] >> (lo & 63) << (64 - n) >> (64 - n); nulls != 0 {
			v.SetNull(start + bits.TrailingZeros64(nulls)) // which makes the mask
			v.Valid[start>>6] &^= nulls << (start & 63)
		}
		lo, start = lo+n, start+n
	}
}

// AppendRows is [Vector.Append] for chosen rows.
func (v *Vector) AppendRows(src *Vector, rows []uint32) {
	if len(rows) == 0 {
		return
	}
	start := v.Len()
	switch layout := v.Type.Layout(); {
	case layout == IntLayout:
		v.Ints = appendRows(v.Ints, src.Ints, rows)
	case layout == FloatLayout:
		v.Floats = appendRows(v.Floats, src.Floats, rows)
	case v.takesCodesOf(src):
		v.Codes = appendRows(v.Codes, src.Codes, rows)
	case src.Dict != nil:
		v.Flatten()
		v.Texts = Grown(v.Texts, len(rows))
		for _, row := range rows {
			v.appendText(src.Dict.At(src.Codes[row]))
		}
	default:
		v.Flatten()
		v.Texts = appendRows(v.Texts, src.Texts, rows)
		v.adopt(v.Texts[start:], src.Heap)
	}
	v.markValid(start, v.Len())
	v.copyNulls(start, src, rows)
}

// Gather makes v the chosen rows of src. Unlike [Vector.AppendRows] it shares
// src's heap, so v is valid only until src changes.
func (v *Vector) Gather(src *Vector, rows []uint32) {
	v.Reset(src.Type)
	if len(src.Texts) == 0 {
		v.AppendRows(src, rows)
		return
	}
	v.Texts = appendRows(v.Texts, src.Texts, rows)
	v.ShareHeap(src.Heap)
	v.copyNulls(0, src, rows)
}

// takesCodesOf reports whether src's codes can be added to v as they are, and
// if so makes v coded.
func (v *Vector) takesCodesOf(src *Vector) bool {
	if src.Dict != nil && v.Len() == 0 {
		v.ResizeCoded(v.Type, src.Dict, 0)
	}
	return src.Dict != nil && v.Dict == src.Dict
}

func (v *Vector) copyNulls(start int, src *Vector, rows []uint32) {
	if !src.MayHaveNulls() || len(rows) == 0 {
		return
	}
	if len(v.Valid) == 0 {
		v.Valid = v.Valid.Filled(v.Len())
	}
	for valid := src.Valid; len(rows) > 0; {
		n, nulls := min(64-start&63, len(rows)), uint64(0) // within one word of v's mask
		for i := n - 1; i >= 0; i-- {
			nulls = nulls<<1 | (valid.Bit(int(rows[i])) ^ 1)
		}
		v.Valid[start>>6] &^= nulls << (start & 63)
		rows, start = rows[n:], start+n
	}
}

func appendRows[T any](dst, src []T, rows []uint32) []T {
	dst = Grown(dst, len(rows))
	LookUp(dst[len(dst):][:len(rows)], src, rows)
	return dst[:len(dst)+len(rows)]
}

// LookUp sets dst[i] to table[at[i]]. It reads places ahead of its stores, which
// they would otherwise wait for.
func LookUp[T any](dst, table []T, at []uint32) {
	dst = dst[:len(at)]
	i := 0
	for ; i+4 <= len(at); i += 4 {
		d, a := (*[4]T)(dst[i:i+4]), (*[4]uint32)(at[i:i+4])
		d[0], d[1], d[2], d[3] = table[a[0]], table[a[1]], table[a[2]], table[a[3]]
	}
	for ; i < len(at); i++ {
		dst[i] = table[at[i]]
	}
}

// Grown returns s with room for n more elements. It doubles, where append
// would grow a large slice by a quarter and so copy it five times over.
func Grown[T any](s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	return append(make([]T, 0, len(s)+max(n, len(s))), s...) // slices.Grow would touch the spare pages too
}

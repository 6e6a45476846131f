package fn

import (
	"slices"
	"unicode/utf8"

	"github.com/tsdb/tsdb/vec"
)

// translation maps characters to others, or to a negative number to drop them.
type translation struct {
	ascii [utf8.RuneSelf]rune
	other map[rune]rune
}

func compileTranslation(operands []string) (func() applier, error) {
	t, from, to := &translation{other: map[rune]rune{}}, []rune(operands[0]), []rune(operands[1])
	for r := range t.ascii {
		t.ascii[r] = rune(r)
	}
	for i, r := range slices.Backward(from) { // so that the first mention wins
		mapped := rune(-1)
		if i < len(to) {
			mapped = to[i]
		}
		if r < utf8.RuneSelf {
			t.ascii[r] = mapped
		} else {
			t.other[r] = mapped
		}
	}
	bytewise := len(t.other) == 0 && !slices.ContainsFunc(t.ascii[:], func(r rune) bool { return r < 0 || r >= utf8.RuneSelf })
	return func() applier {
		var built []byte
		byRows := eachSubject(func(out *vec.Vector, row int, s []byte) error {
			built = t.apply(built[:0], s)
			out.SetText(row, built)
			return checkBuilt(row, len(built), len(out.Heap))
		})
		return func(out, subject *vec.Vector, lo, hi int) error {
			if bytewise && hi-lo == out.Len() {
				return t.mapBytes(out, subject)
			}
			return byRows(out, subject, lo, hi)
		}
	}, nil
}

// mapBytes serves a translation of ASCII to ASCII that drops nothing.
func (t *translation) mapBytes(out, subject *vec.Vector) error {
	if err := joinInHeap(out, []*vec.Vector{subject}); err != nil {
		return err
	}
	text := out.Heap
	for i, c := range text {
		if c < utf8.RuneSelf {
			text[i] = byte(t.ascii[c])
		}
	}
	vec.CompleteHeaders(out.Texts, text, 0)
	return nil
}

func (t *translation) apply(dst, s []byte) []byte {
	for _, r := range vec.BytesString(s) {
		if r < utf8.RuneSelf {
			r = t.ascii[r]
		} else if mapped, ok := t.other[r]; ok {
			r = mapped
		}
		if r >= 0 {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

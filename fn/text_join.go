package fn

import "github.com/tsdb/tsdb/vec"

func bindConcat(*call) (*Scalar, error) {
	s := lenient(vec.Varchar, concatenate)
	s.Total = true
	return s, nil
}

func bindConcatSeparated(*call) (*Scalar, error) {
	return lenient(vec.Varchar, func(out *vec.Vector, args []*vec.Vector) error {
		out.AddNulls(args[0])
		return builder(concatSeparated).fill(out, args)
	}), nil
}

func concatSeparated(dst []byte, args []*vec.Vector, row int) []byte {
	var separator []byte
	limit := len(dst) + maxValueBytes
	for _, arg := range args[1:] {
		if !arg.IsNull(row) && len(dst) <= limit {
			dst, separator = append(append(dst, separator...), textAt(arg, row)...), textAt(args[0], row)
		}
	}
	return dst
}

// concatenate is the kernel that joins the arguments that are not NULL.
func concatenate(out *vec.Vector, args []*vec.Vector) error {
	err := joinInHeap(out, args)
	if err == nil {
		vec.CompleteHeaders(out.Texts, out.Heap, 0)
	}
	return err
}

// joinInHeap is [concatenate], but leaves out's headers with only their lengths, so
// that the text can still be changed in place.
func joinInHeap(out *vec.Vector, args []*vec.Vector) error {
	size, longest := 0, 0
	for _, arg := range args {
		total, most := addLengths(out, arg)
		size, longest = size+total, longest+most
	}
	if longest > maxValueBytes || size > maxBatchBytes {
		if err := checkJoined(out, args); err != nil {
			return err
		}
	}
	out.Heap = vec.Grown(out.Heap, size+vec.InlineBytes)[:size+vec.InlineBytes]
	if len(args) == 1 {
		copyTexts(out.Heap, out.Texts, args[0])
	} else {
		interleaveTexts(out.Heap, out.Texts, args)
	}
	out.Heap = out.Heap[:size]
	return nil
}

// addLengths adds src's lengths to those of out, where neither is NULL. It returns
// their sum and the greatest.
func addLengths(out, src *vec.Vector) (total, most int) {
	for word := range vec.MaskWords(len(out.Texts)) {
		valid := validWord(out, word) & validWord(src, word)
		dst := out.Texts[64*word : min(64*word+64, len(out.Texts))]
		headers := src.Texts[64*word:][:len(dst)]
		for i := range dst {
			length := headers[i].Len & -uint32(valid&1)
			dst[i].Len += length
			total, most, valid = total+int(length), max(most, int(length)), valid>>1
		}
	}
	return total, most
}

// checkJoined finds the first row, if any, at which [concatenate] would make too much.
func checkJoined(out *vec.Vector, args []*vec.Vector) error {
	total := 0
	for row := range out.Texts {
		size := 0
		for _, arg := range args {
			if !out.IsNull(row) && !arg.IsNull(row) {
				size += int(arg.Texts[row].Len)
			}
		}
		total += size
		if err := checkBuilt(row, size, total); err != nil {
			return err
		}
	}
	return nil
}

// shortText returns the bytes of a header that is not that of a long text: the text, and then zeros.
func shortText(h *vec.Header) *[vec.InlineBytes]byte {
	return (*[vec.InlineBytes]byte)(h.Bytes(nil)[:vec.InlineBytes])
}

// putShort writes all those bytes.
func putShort(dst []byte, h *vec.Header) { *(*[vec.InlineBytes]byte)(dst) = *shortText(h) }

// copyTexts writes src's texts side by side, but for the rows that are empty in wanted.
// Those that are neighbours in src's heap move together.
func copyTexts(dst []byte, wanted []vec.Header, src *vec.Vector) {
	var start, end uint64 // in that heap, of what is still to move
	for row := range wanted {
		h := &src.Texts[row]
		switch {
		case wanted[row].Len == 0:
			continue
		case h.Len > vec.InlineBytes && h.Rest == end:
			end += uint64(h.Len)
			continue
		case start < end:
			dst = dst[copy(dst, src.Heap[start:end]):]
		}
		if h.Len > vec.InlineBytes {
			start, end = h.Rest, h.Rest+uint64(h.Len)
		} else {
			putShort(dst, h)
			dst, start = dst[h.Len:], end
		}
	}
	copy(dst, src.Heap[start:end])
}

// interleaveTexts is [copyTexts] for each row of several vectors.
func interleaveTexts(dst []byte, wanted []vec.Header, args []*vec.Vector) {
	at := 0
	for row := range wanted {
		if row%vec.TouchedAtOnce == 0 {
			touchScattered(args, row)
		}
		if wanted[row].Len == 0 {
			continue
		}
		for _, arg := range args {
			switch h := &arg.Texts[row]; {
			case arg.IsNull(row):
			case h.Len <= vec.InlineBytes:
				putShort(dst[at:], h)
				at += int(h.Len)
			default:
				at += copy(dst[at:], h.Bytes(arg.Heap))
			}
		}
	}
}

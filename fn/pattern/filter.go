// Package pattern matches text against LIKE patterns and regular expressions,
// a vector at a time. It is not public API.
//
// A [Like], [Regexp] or [Replacement] is immutable and may be shared. A
// [Matcher] holds the scratch of a Regexp and belongs to one goroutine.
package pattern

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/branchless"
	"github.com/tsdb/tsdb/vec"
)

// maxSparseness is how many times longer than its values a stretch of heap may
// be, for one search through all of it to beat a search of each.
const maxSparseness = 4

// markContaining sets dst to 1 for the texts that contain needle, and to 0 for
// the others.
func markContaining(dst []int64, texts []vec.Header, heap, needle []byte) {
	end, together := stretch(texts)
	next := -1 // the first occurrence at or after the last place searched from
	for i := range texts {
		h := &texts[i]
		switch start := int(h.Rest); {
		case int(h.Len) < len(needle):
			dst[i] = 0
		case h.Len <= vec.InlineBytes || !together:
			dst[i] = bit(asm.Index(h.Bytes(heap), needle) >= 0)
		default:
			if next < start {
				if next = start + asm.Index(heap[start:end], needle); next < start {
					next = end
				}
			}
			// If the first occurrence runs past the value, so do all the others.
			dst[i] = bit(next+len(needle) <= start+int(h.Len))
		}
	}
}

// stretch returns where the long texts end in their heap, and whether they lie
// there in order and close together.
func stretch(texts []vec.Header) (end int, together bool) {
	for len(texts) > 0 && texts[0].Len <= vec.InlineBytes {
		texts = texts[1:]
	}
	if len(texts) == 0 {
		return 0, false
	}
	var used, disorder int
	for i := range texts {
		start, length := int(texts[i].Rest), int(texts[i].Len)
		if length <= vec.InlineBytes {
			start, length = end, 0
		}
		disorder |= start - end
		end, used = start+length, used+length
	}
	return end, disorder >= 0 && end-int(texts[0].Rest) <= maxSparseness*used
}

// confirm clears the marks of the texts that do not match.
func confirm(dst []int64, texts []vec.Header, heap []byte, match func([]byte) bool) {
	for i, marked := range dst {
		if marked != 0 {
			dst[i] = bit(match(texts[i].Bytes(heap)))
		}
	}
}

func bit(b bool) int64 { return int64(branchless.OneIf(b)) }

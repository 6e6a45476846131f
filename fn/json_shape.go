package fn

import (
	endian "encoding/binary"
	"math/bits"
	"strings"

	"github.com/parquet-go/jsonlite"

	"github.com/tsdb/tsdb/vec"
)

const (
	// keptShapes is how many kinds of document may take turns in a column and still be
	// known. A document of another kind is tried against them all.
	keptShapes = 6
	// learningCost is how many documents pay for learning a shape, so that a column
	// in which none repeats is hardly slower for it.
	learningCost = 16
	// maxShapeBytes bounds the documents whose shapes are kept.
	maxShapeBytes = 16 << 10
)

// jsonExtractor finds the value at one path in documents, for one goroutine. The
// documents of a column mostly differ only in their scalars, so it parses one of each
// shape, and for the others only checks that they fit.
type jsonExtractor struct {
	jsonFinder
	path   []jsonStep
	shapes []jsonShape
	spent  int // on learning, less the documents since
}

// extract returns what [jsonFinder.find] does.
func (x *jsonExtractor) extract(document string) string {
	x.spent = max(x.spent-1, 0)
	for i := range x.shapes {
		if value, fits := x.shapes[i].apply(document); fits {
			if i > 0 {
				x.shapes[i-1], x.shapes[i] = x.shapes[i], x.shapes[i-1]
			}
			return value
		}
	}
	if x.spent > keptShapes*learningCost || len(document) > maxShapeBytes {
		return x.find(document, x.path)
	}
	x.spent += learningCost
	document = strings.Clone(document) // the shape outlives the batch
	value := x.find(document, x.path)
	if value != "" || isValidJSON(document) {
		x.shapes = append(x.shapes[:min(len(x.shapes), keptShapes-1)], shapeOf(document, value))
	}
	return value
}

// jsonShape is a valid document with its scalars left out, and the place of a value
// in it. Any scalars make it a valid document again, with that value in that place.
type jsonShape struct {
	pieces     []string // before each scalar, and after the last
	start, end shapePlace
}

type shapePlace struct{ piece, offset int }

// shapeOf takes a valid document and a part of it, or "".
func shapeOf(document, value string) (s jsonShape) {
	start, end := 0, 0
	if value != "" {
		start = offsetIn(document, value)
		end = start + len(value)
	}
	from := 0
	addPiece := func(to int) {
		if from <= start && start <= to {
			s.start = shapePlace{len(s.pieces), start - from}
		}
		if from <= end && end <= to {
			s.end = shapePlace{len(s.pieces), end - from}
		}
		s.pieces = append(s.pieces, document[from:to])
	}
	tokens := jsonlite.Tokenize(document)
	for next := nextToken(tokens); next != ""; {
		token := next
		if next = nextToken(tokens); nesting(token) == 0 && token != "," && token != ":" && next != ":" {
			addPiece(offsetIn(document, token))
			from = offsetIn(document, token) + len(token)
		}
	}
	addPiece(len(document))
	return s
}

// apply returns the value in a document, if that has the shape.
func (s *jsonShape) apply(document string) (value string, fits bool) {
	var at, start, end int
	for i, piece := range s.pieces {
		if i > 0 {
			size := scalarSize(document[at:])
			if at += size; size == 0 {
				return "", false
			}
		}
		if !strings.HasPrefix(document[at:], piece) {
			return "", false
		}
		if i == s.start.piece {
			start = at + s.start.offset
		}
		if i == s.end.piece {
			end = at + s.end.offset
		}
		at += len(piece)
	}
	return document[start:end], at == len(document)
}

// scalarSize returns the size of the scalar that starts a text, or zero. It leaves an
// exponent unread, so that no piece can follow.
func scalarSize(text string) int {
	if text == "" {
		return 0
	}
	word := "null"
	switch text[0] {
	case '"':
		return stringSize(text)
	case 't':
		word = "true"
	case 'f':
		word = "false"
	case 'n':
	default:
		return numberSize(text)
	}
	return len(word) * int(bit(strings.HasPrefix(text, word)))
}

func stringSize(text string) int {
	at := 1
	for ; at+8 <= len(text); at += 8 {
		x := endian.LittleEndian.Uint64(vec.StringBytes(text[at:]))
		if special := (((x ^ '"'*eachByte) - eachByte) | ((x ^ '\\'*eachByte) - eachByte) | (x - ' '*eachByte)) &^ x & highBits; special != 0 {
			at += bits.TrailingZeros64(special) / 8
			break
		}
	}
	for ; at < len(text) && text[at] >= ' '; at++ {
		switch text[at] {
		case '"':
			return at + 1
		case '\\':
			token := nextToken(jsonlite.Tokenize(text))
			return len(token) * int(bit(jsonlite.Valid(token)))
		}
	}
	return 0
}

func numberSize(text string) int {
	skipDigits := func(at int) int {
		for at < len(text) && text[at]-'0' < 10 {
			at++
		}
		return at
	}
	start := int(bit(text[0] == '-'))
	end := skipDigits(start)
	if end == start || text[start] == '0' && end > start+1 {
		return 0
	}
	if end+1 < len(text) && text[end] == '.' && text[end+1]-'0' < 10 {
		return skipDigits(end + 1)
	}
	return end
}

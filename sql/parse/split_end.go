package parse

import "strings"

// endFinder finds the semicolon that ends a statement, several times faster than
// the lexer and in text that is still arriving: it goes on from where it stopped,
// even within a quote or a comment. It must agree with [scan] on where those end.
type endFinder struct {
	pos     int
	within  region
	depth   int // of /* comments */
	settled int // where the last quote or comment ended
}

// region is a kind of text in which a semicolon ends nothing. It is the byte that
// ends the region, if one alone does.
type region byte

const (
	noRegion     region = 0
	escapedText  region = 'E'
	blockComment region = '*'
	lineComment  region = '\n'
)

// find reports whether it has reached the semicolon, which is then at f.pos.
// Each call must be given at least the text of the one before.
func (f *endFinder) find(text string) bool {
	for f.pos < len(text) {
		if f.within == noRegion {
			for f.pos < len(text)-1 && !mayMatter(text[f.pos]) {
				f.pos++
			}
			if text[f.pos] == ';' {
				return true
			}
		}
		if f.pos == len(text)-1 {
			break // what this byte means may depend on the next
		}
		f.step(text)
	}
	return false
}

func mayMatter(c byte) bool { return c == ';' || c == '\'' || c == '"' || c == '-' || c == '/' }

// step passes at least one byte, of the two or more that are left.
func (f *endFinder) step(text string) {
	c, next := text[f.pos], text[f.pos+1]
	f.pos++
	switch f.within {
	case noRegion:
		f.enter(text, c, next)
	case blockComment:
		if c == '/' && next == '*' {
			f.pos, f.depth = f.pos+1, f.depth+1
		} else if c == '*' && next == '/' {
			if f.pos, f.depth = f.pos+1, f.depth-1; f.depth == 0 {
				f.leave()
			}
		}
	case escapedText:
		if c == '\\' || c == '\'' && next == '\'' {
			f.pos++
		} else if c == '\'' {
			f.leave()
		}
	default: // a doubled quote ends one region and starts another
		if c == byte(f.within) || f.within == lineComment && c == '\r' {
			f.leave()
		}
	}
}

// enter starts the region, if any, that the byte just passed opens.
func (f *endFinder) enter(text string, c, next byte) {
	switch {
	case c == '\'' && endsWithEscapePrefix(text[f.settled:f.pos-1]):
		f.within = escapedText
	case c == '\'' || c == '"':
		f.within = region(c)
	case c == '-' && next == '-':
		f.within = lineComment
	case c == '/' && next == '*':
		f.pos, f.within, f.depth = f.pos+1, blockComment, 1
	case c == '/' && next == '/': // one symbol
		f.pos++
	}
}

func (f *endFinder) leave() { f.within, f.settled = noRegion, f.pos }

// endsWithEscapePrefix reports whether the last token of some text without quotes
// or comments is the E of E'text'.
func endsWithEscapePrefix(text string) bool {
	if !strings.HasSuffix(text, "E") && !strings.HasSuffix(text, "e") {
		return false
	}
	for text = text[strings.LastIndexAny(text, " ,(")+1:]; len(text) > 1; {
		_, length := scan(text)
		text = text[length:]
	}
	return text != ""
}

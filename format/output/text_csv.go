package output

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tsdb/tsdb/vec"
)

// csv quotes a field only if it would otherwise be misread: as several, as NULL,
// or as padding.
type csv struct {
	Options
	outside specials
	inside  escaper
}

func csvDialect(o Options) *csv {
	d := &csv{Options: o, outside: specialsOf(o.Delimiter, o.Quote), inside: escaper{specials: specialsOf(o.Quote, o.Escape)}}
	d.inside.with[o.Quote], d.inside.with[o.Escape] = string([]byte{o.Escape, o.Quote}), string([]byte{o.Escape, o.Escape})
	return d
}

func (d *csv) appender(t vec.Type) appender {
	if isTame(t) && *d.Null == "" && d.Quote == '"' && strings.IndexByte(",;|\t", d.Delimiter) >= 0 {
		return plainAppender(t)
	}
	if *d.Null == "" {
		return textAppender(t, d.outside, "", d.appendField)
	}
	return through(t, d.appendField)
}

// isTame reports whether the text of a t never holds a usual separator, a quote,
// a backslash or a control character.
func isTame(t vec.Type) bool { return !t.IsText() && !t.IsArray() && t != vec.Binary }

func (d *csv) appendField(dst, text []byte) []byte {
	if d.needsQuotes(text) {
		return d.appendQuoted(dst, text)
	}
	return append(dst, text...)
}

func (d *csv) needsQuotes(text []byte) bool {
	if first, _ := utf8.DecodeRune(text); len(text) == 0 || unicode.IsSpace(first) || string(text) == *d.Null {
		return true
	}
	for i := d.outside.index(text); i < len(text); i += 1 + d.outside.index(text[i+1:]) {
		if c := text[i]; c == d.Delimiter || c == d.Quote || c == '\n' || c == '\r' {
			return true
		}
	}
	return false
}

func (d *csv) appendQuoted(dst, text []byte) []byte {
	return append(d.inside.append(append(dst, d.Quote), text), d.Quote)
}

// tsvEscapes are those of the dumps of PostgreSQL and ClickHouse.
var tsvEscapes = escaper{specialsOf('\\', '\\'), [128]string{'\\': `\\`, '\t': `\t`, '\n': `\n`, '\r': `\r`}}

func tsvAppender(t vec.Type) appender {
	if isTame(t) {
		return plainAppender(t)
	}
	return textAppender(t, tsvEscapes.specials, "", appendTSVText)
}

func appendTSVText(dst, text []byte) []byte {
	if bytes.HasPrefix(text, []byte{'"'}) { // or a reader might take it for quoting
		dst = append(dst, '\\')
	}
	return tsvEscapes.append(dst, text)
}

package parse

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// endless repeats a text for ever.
type endless struct {
	text string
	pos  int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.pos:])
	e.pos = (e.pos + n) % len(e.text)
	return n, nil
}

// hugeStatements are each a start, and a text to repeat after it.
var hugeStatements = map[string][2]string{
	"rows":    {"INSERT INTO t VALUES ", "(1, 'a;b'), "},
	"word":    {"SELECT ", "x"},
	"spaces":  {"SELECT 1", " "},
	"text":    {"SELECT '", ";''"},
	"escapes": {"SELECT E'", `;\'`},
	"comment": {"/*", "/*;*/"},
}

// Only the first maxBytes are ever looked at, so these take a fraction of a second.
// The bound leaves room for a busy machine, and none for quadratic time.
const refusalTime = 10 * time.Second

func TestHugeStatementsAreRefusedEarly(t *testing.T) {
	for name, huge := range hugeStatements {
		t.Run(name, func(t *testing.T) {
			sql := huge[0] + strings.Repeat(huge[1], maxBytes/len(huge[1])+1)
			start := time.Now()
			_, err := Parse(sql)
			require.ErrorIs(t, err, errTooLong)

			stream := io.MultiReader(strings.NewReader(huge[0]), &endless{text: strings.Repeat(huge[1], 1<<16)})
			_, err = NewSplitter(stream).Next()
			require.ErrorIs(t, err, errTooLong)
			assert.Less(t, time.Since(start), refusalTime)
		})
	}
}

// FuzzSplitter holds that the Splitter, fed a byte at a time, cuts where the lexer does.
func FuzzSplitter(f *testing.F) {
	for _, seed := range []string{
		`a;E'\';';date'\';1e'\';:e'\';::e'\'';';b`, "a--;\r;/*/;/*;*/;*/;//*;*/", `"a"";";'a'e'\';'; -`, "/**/;-- x", "e'a'';\\';';é",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		var want, got []string
		statement := ""
		for rest := sql; ; {
			kind, length := scan(rest)
			if kind == tokenEnd || rest[0] == ';' {
				if statement != "" {
					want, statement = append(want, statement), ""
				}
			} else if statement != "" || kind != tokenSpace {
				statement += rest[:length]
			}
			if rest = rest[length:]; kind == tokenEnd {
				break
			}
		}
		splitter := NewSplitter(iotest.OneByteReader(strings.NewReader(sql)))
		for text, err := splitter.Next(); err == nil; text, err = splitter.Next() {
			got = append(got, text)
		}
		require.Equal(t, want, got)
	})
}

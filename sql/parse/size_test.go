package parse

import (
	"io"
	"strings"
	"testing"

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

func TestHugeStatementsAreRefusedEarly(t *testing.T) {
	for name, huge := range hugeStatements {
		t.Run(name, func(t *testing.T) {
			sql := huge[0] + strings.Repeat(huge[1], maxBytes/len(huge[1])+1)
			_, err := Parse(sql)
			require.ErrorIs(t, err, errTooLong)

			stream := io.MultiReader(strings.NewReader(huge[0]), &endless{text: strings.Repeat(huge[1], 1<<16)})
			_, err = NewSplitter(stream).Next()
			require.ErrorIs(t, err, errTooLong)
		})
	}
}

// BenchmarkRefusal times the refusal of statements beyond the limits. The aim is
// under a second.
func BenchmarkRefusal(b *testing.B) {
	refuse := func(sql string) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				_, err := Parse(sql)
				require.Error(b, err)
			}
		}
	}
	b.Run("parentheses", refuse("SELECT "+strings.Repeat("(", 100_000)+"1"+strings.Repeat(")", 100_000)))
	for name, huge := range hugeStatements {
		b.Run(name, refuse(huge[0]+strings.Repeat(huge[1], 1<<30/len(huge[1]))))
	}
}

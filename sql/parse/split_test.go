package parse

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func splitAll(r io.Reader) (statements []string, err error) {
	for s := NewSplitter(r); ; {
		text, err := s.Next()
		if err != nil {
			return statements, err
		}
		statements = append(statements, text)
	}
}

func TestSplitter(t *testing.T) {
	for script, want := range map[string][]string{
		"":                                  nil,
		" ;; -- nothing;\n/* ; */":          nil,
		"a;b ;\n c":                         {"a", "b ", "c"},
		`a ';''' ";" E'\';'; b`:             {`a ';''' ";" E'\';'`, "b"},
		"-- ;\na /* /* ; */ ; */ -- ;\n; b": {"a /* /* ; */ ; */ -- ;\n", "b"},
		"a; 'never; closed":                 {"a", "'never; closed"},
		"\uFEFFé;":                          {"é"},
	} {
		whole, bytewise := strings.NewReader(script), iotest.OneByteReader(strings.NewReader(script))
		for _, r := range []io.Reader{whole, bytewise, iotest.DataErrReader(strings.NewReader(script))} {
			got, err := splitAll(r)
			assert.Equal(t, io.EOF, err)
			assert.Equal(t, want, got, script)
		}
	}
}

func TestSplitterDoesNotWaitForMore(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	go func() { _, _ = io.WriteString(w, "SELECT 1;") }()
	text, err := NewSplitter(r).Next()
	require.NoError(t, err)
	assert.Equal(t, "SELECT 1", text)
}

func TestSplitterDropsAStatementCutShortByAnError(t *testing.T) {
	got, err := splitAll(io.MultiReader(strings.NewReader("a; DROP TABLE t"), iotest.ErrReader(io.ErrClosedPipe)))
	assert.ErrorIs(t, err, io.ErrClosedPipe)
	assert.Equal(t, []string{"a"}, got)
}

// FuzzSplitter holds that the Splitter, fed a byte at a time, cuts where the lexer does.
func FuzzSplitter(f *testing.F) {
	for _, seed := range []string{
		`a;E'\';';date'\';1e'\';:e'\';::e'\'';';b`, "a--;\r;/*/;/*;*/;*/;//*;*/", `"a"";";'a'e'\';'; -`, "/**/;-- x", "e'a'';\\';';é",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		var want []string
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
		got, err := splitAll(iotest.OneByteReader(strings.NewReader(sql)))
		require.Equal(t, io.EOF, err)
		require.Equal(t, want, got)
	})
}

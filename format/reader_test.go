package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/format/output"
	"github.com/tsdb/tsdb/vec"
)

func TestOptions(t *testing.T) {
	for options, want := range map[string]string{
		"haeder=true":           `unknown option "haeder"; did you mean "header"?`,
		"zzzzzz=1":              "the options are all_varchar,",
		"sep=; delim=,":         "delim and sep are the same option",
		"header=maybe":          "option header: expected true or false",
		"delim=::":              "one ASCII character",
		"delim=| quote=|":       "delim must differ",
		"format=xml":            `unknown format "xml"`,
		"sample_size=0":         "or -1 for all rows",
		"skip=-1":               "0 or more",
		"decimal_separator=;":   "expected '.' or ','",
		"dateformat=%Q":         `unknown directive "%Q"`,
		"dateformat=dd/mm/yyyy": "lacks a year or a month",
	} {
		_, err := ParseOptions(named(options))
		assert.ErrorContains(t, err, want)
	}
}

func TestGlobs(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "3.csv", "A;b\n3;z\n")
	writeFile(t, dir, "0.csv", "")
	writeFile(t, dir, "1.csv", "a,b\n1,x\n")
	writeFile(t, dir, "2.csv", "b,a\ny,2.5\n")
	writeFile(t, dir, "4[x].csv", "a\n4\n")
	got, err := load(filepath.Join(dir, "*.csv"), "", nil)
	require.NoError(t, err)
	assert.Equal(t, "a:DOUBLE,b:VARCHAR\n1,x\n2.5,y\n3,z\n4,\n", got)

	got, err = load(filepath.Join(dir, "4[x].csv"), "", nil)
	require.NoError(t, err)
	assert.Equal(t, "a:LONG\n4\n", got)

	_, err = load(filepath.Join(dir, "*.tsv"), "", nil)
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = load(dir, "", nil)
	require.ErrorContains(t, err, "is a directory")
}

func TestCompression(t *testing.T) {
	var gz, zst bytes.Buffer
	zw, err := zstd.NewWriter(&zst)
	require.NoError(t, err)
	for _, w := range []io.WriteCloser{gzip.NewWriter(&gz), zw} {
		_, err := io.WriteString(w, "a\tb\n\\N\tx\n")
		require.NoError(t, err)
		require.NoError(t, w.Close())
	}
	const skippedFrame = "\x50\x2a\x4d\x18\x01\x00\x00\x00x"
	got, err := load(writeFile(t, t.TempDir(), "f.tsv.zst", skippedFrame+zst.String()), "", nil)
	require.NoError(t, err)
	assert.Equal(t, "a:VARCHAR,b:VARCHAR\n,x\n", got)
	for name, content := range map[string]string{"f.tsv.gz": gz.String(), "f.tsv.zst": zst.String()} {
		got, err := load(writeFile(t, t.TempDir(), name, content), "", nil)
		require.NoError(t, err)
		assert.Equal(t, "a:VARCHAR,b:VARCHAR\n,x\n", got)

		for n := 4; n < len(content); n++ {
			_, err = load(writeFile(t, t.TempDir(), name, content[:n]), "", targets("a:VARCHAR b:VARCHAR"))
			require.Error(t, err, "%s cut to %d bytes", name, n)
		}
	}
}

// TestChunksKeepRecordsWhole fills several chunks with the text that is
// hardest to cut, and decodes them in parallel.
func TestChunksKeepRecordsWhole(t *testing.T) {
	quote := func(pairs ...string) func(string) string {
		escape := strings.NewReplacer(pairs...)
		return func(text string) string {
			if !strings.ContainsAny(text, ",\n") && text[0] != '"' {
				return text
			}
			return `"` + escape.Replace(text) + `"`
		}
	}
	for _, dialect := range []struct {
		options, delimiter string
		write              func(string) string
	}{
		{"", ",", quote(`"`, `""`)},
		{`escape=\`, ",", quote(`"`, `\"`, `\`, `\\`)},
		{"format=tsv", "\t", strings.NewReplacer(`\`, `\\`, "\n", "\\\n", "\t", "\\\t").Replace},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		var file strings.Builder
		var want []string
		for file.Len() < 5<<20 {
			text := make([]byte, 1+random.IntN(12))
			for i := range text {
				text[i] = "\"\n\t,\\x"[random.IntN(6)]
			}
			if len(want) == 50000 {
				text = bytes.Repeat([]byte("long\n"), 300000)
			}
			fmt.Fprint(&file, len(want), dialect.delimiter, dialect.write(string(text)), "\n")
			want = append(want, string(text))
		}
		o, err := ParseOptions(named(dialect.options))
		require.NoError(t, err)
		into := targets("id:LONG text:VARCHAR")
		path := writeFile(t, t.TempDir(), "f.csv", file.String())
		s, err := OpenFor([]string{path}, o, into)
		require.NoError(t, err)
		require.Equal(t, want, readInParallel(t, s, len(want)))

		_, err = load(writeFile(t, t.TempDir(), "f.csv", file.String()+"bad"+dialect.delimiter+"x"), dialect.options, into)
		require.ErrorContains(t, err, fmt.Sprintf("line %d,", strings.Count(file.String(), "\n")+1))
	}
}

// A row of JSON or line protocol is compared with the last one before it is parsed.
func TestARowReadsAlikeAfterOneOfItsShape(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	into := targets("a:TEXT b:TEXT c:TEXT d:TEXT e:TEXT f:TEXT g:TEXT ts:TIMESTAMP_NS")
	for _, c := range []struct{ name, options, row, end, others string }{
		{"f.jsonl", "", `{"a":12.5,"b":"x\"y", "c" : -1,"d":[1,{}],"e":null,"f":"z"}`, "", `abz"\,:{}[] .-e1`},
		{"f.lp", "measurement=m", `m,a=x\ y b=1.5,c=22i,d="q",e=t,f=55t,g=11u`, " 1700000000000000000", `abz"\,= .-+eiutd1`},
	} {
		write := replacedFile(t, c.name)
		read := func(before, row string) string {
			got, err := loadAsWrite(write(t, before+"\n"+row+c.end+"\n"), c.options+" max_errors=9", into)
			require.NoError(t, err, row)
			return got
		}
		first := strings.SplitAfter(read("", c.row), "\n")[1]
		for range 300 {
			row := []byte(c.row)
			for range random.IntN(3) {
				row[1+random.IntN(len(row)-1)] = c.others[random.IntN(len(c.others))]
			}
			require.Equal(t, read("", string(row)), strings.Replace(read(c.row+c.end, string(row)), first, "", 1), "%s", row)
		}
	}
}

// readInParallel places each row's text by its number, and checks the positions.
func readInParallel(t *testing.T, s *Source, rows int) []string {
	texts, positions := make([]string, rows), make([]int64, rows)
	r := s.Read([]int{1, 0})
	var wg sync.WaitGroup
	for {
		c, err := r.Next()
		require.NoError(t, err)
		if c == nil {
			break
		}
		wg.Go(func() {
			d := r.NewDecoder()
			assert.NoError(t, d.Start(c))
			for b, err := d.Next(); assert.NoError(t, err) && b != nil; b, err = d.Next() {
				for i, id := range b.Cols[1].Ints {
					texts[id], positions[id] = string(b.Cols[0].Bytes(i)), b.Pos+int64(i)
				}
			}
		})
	}
	wg.Wait()
	assert.True(t, slices.IsSorted(positions))
	assert.InDelta(t, 1, r.Progress(), 0)
	require.NoError(t, r.Close())
	return texts
}

// hitsTargets returns the columns of ClickBench's table, as its text files have them.
func hitsTargets(t testing.TB) (*Source, []Target) {
	s, err := Open([]string{testData(t, "hits/hits_truncated_1.parquet")}, Options{})
	require.NoError(t, err)
	var into []Target
	for _, f := range s.Fields() {
		if f.Name == "EventDate" {
			f.Type = vec.Date
		} else if strings.HasSuffix(f.Name, "EventTime") {
			f.Type = vec.Timestamp
		}
		into = append(into, Target{Name: f.Name, Type: f.Type, NotNull: true})
	}
	return s, into
}

func fieldsOf(targets []Target) (fields []vec.Field) {
	for _, t := range targets {
		fields = append(fields, vec.Field{Name: t.Name, Type: t.Type})
	}
	return fields
}

func withoutHeader(csv string) string { return csv[strings.IndexByte(csv, '\n'):] }

func TestHitsFormsAgree(t *testing.T) {
	stored, into := hitsTargets(t)
	var want strings.Builder
	w := output.NewWriter(&want, output.CSV, fieldsOf(into))
	require.NoError(t, stored.eachBatch(allFields(stored), func(b *vec.Batch) error {
		for i, v := range b.Cols {
			if v.Type = into[i].Type; v.Type == vec.Timestamp {
				for row := range v.Ints {
					v.Ints[row] *= 1e6
				}
			}
		}
		return w.Write(b)
	}))
	require.NoError(t, w.Close())
	for _, name := range []string{"hits/reconstructed_1.csv.gz", "hits/reconstructed_1.tsv.gz"} {
		got, err := load(testData(t, name), "", into)
		require.NoError(t, err)
		assert.True(t, withoutHeader(want.String()) == withoutHeader(got), name)
	}
}

func FuzzCSV(f *testing.F) {
	f.Add("a,b\n1,\"x\"\"\n\"\n", false)
	f.Add("Title\r\n\r\na;b\r\n1.234,5;3/4/2024 1:02 PM\r\n", false)
	f.Add("a\tb\n\\N\t\"x\\\n\"\n", true)
	f.Add("sep=|\ra| b\r1| \"2\"", false)
	f.Add("A,", true)
	write := replacedFile(f, "f.csv")
	f.Fuzz(func(t *testing.T, content string, tsv bool) {
		_ = readEveryWay(t, write(t, content), map[bool]string{true: "format=tsv "}[tsv])
	})
}

// replacedFile returns a function that replaces a file's content. It never first
// empties the file, since some file systems then wait for the disk.
func replacedFile(f testing.TB, name string) func(t *testing.T, content string) (path string) {
	file, err := os.Create(filepath.Join(f.TempDir(), name))
	require.NoError(f, err)
	percent := debug.SetGCPercent(1000) // each collection empties the pool of chunks
	f.Cleanup(func() {
		debug.SetGCPercent(percent)
		assert.NoError(f, file.Close())
	})
	return func(t *testing.T, content string) string {
		_, err := file.WriteAt([]byte(content), 0)
		require.NoError(t, errors.Join(err, file.Truncate(int64(len(content)))))
		return file.Name()
	}
}

func fuzzFile(f *testing.F, name string, check func(t *testing.T, content string, inferring error)) {
	write := replacedFile(f, name)
	f.Fuzz(func(t *testing.T, content string) { check(t, content, readEveryWay(t, write(t, content), "")) })
}

// readEveryWay reads a file into new columns and into given ones, and returns the
// error of the former.
func readEveryWay(t *testing.T, path, options string) error {
	got, err := loadAsWrite(path, options+"sample_size=1", nil)
	require.True(t, utf8.ValidString(got))
	if err != nil {
		require.NotContains(t, err.Error(), "of the first rows", "a look at every row must settle the columns")
		require.NotContains(t, err.Error(), "inferred from the first rows")
	}
	_, _ = loadAsWrite(path, options+"max_errors=9 ignore_extra=true", targets("a:DOUBLE b:TEXT ts:TIMESTAMP c:INT[]"))
	return err
}

package output

import (
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

func writeResult(t *testing.T, f Format, fields []vec.Field, batches ...*vec.Batch) string {
	var out strings.Builder
	w := NewWriter(&out, f, fields)
	for _, b := range batches {
		require.NoError(t, w.Write(b))
	}
	require.NoError(t, w.Close())
	return out.String()
}

func TestWriters(t *testing.T) {
	fields := []vec.Field{{Name: "a,b", Type: vec.Varchar}, {Name: "x", Type: vec.Double}, {Name: "x", Type: vec.Date}}
	b := vec.NewBatch(vec.Varchar, vec.Double, vec.Date)
	for i, text := range []string{"日本", "", "\"\n\x1b"} {
		b.Cols[0].AppendText([]byte(text))
		b.Cols[1].AppendFloat([]float64{-12.5, math.NaN(), 1}[i])
		b.Cols[2].AppendInt(int64(i))
	}
	b.Rows = 3
	b.Cols[1].SetNull(2)
	objects := []string{
		`{"a,b":"日本","x":-12.5,"x_1":"1970-01-01"}`,
		`{"a,b":"","x":"NaN","x_1":"1970-01-02"}`,
		`{"a,b":"\"\n\u001b","x":null,"x_1":"1970-01-03"}`,
	}
	const sheetHeader = "\ufeff\"a,b\",\"x\",\"x\"\r\n"
	for f, want := range map[Format]struct{ full, empty string }{
		CSV:         {"\"a,b\",x,x\n日本,-12.5,1970-01-01\n\"\",NaN,1970-01-02\n\"\"\"\n\x1b\",,1970-01-03\n", "\"a,b\",x,x\n"},
		TSV:         {"a,b\tx\tx\n日本\t-12.5\t1970-01-01\n\tNaN\t1970-01-02\n\\\"\\n\x1b\t\\N\t1970-01-03\n", "a,b\tx\tx\n"},
		JSON:        {"[" + strings.Join(objects, ",\n") + "]\n", "[]\n"},
		JSONL:       {strings.Join(objects, "\n") + "\n", ""},
		Spreadsheet: {sheetHeader + "\"日本\",-12.5,1970-01-01\r\n\"\",\"NaN\",1970-01-02\r\n\"\"\"\n\x1b\",,1970-01-03\r\n", sheetHeader},
	} {
		assert.Equal(t, want.full, writeResult(t, f, fields, b))
		assert.Equal(t, want.empty, writeResult(t, f, fields))
	}
	assert.True(t, json.Valid([]byte(writeResult(t, JSON, fields, b, b))))
}

func TestWriterReportsFailure(t *testing.T) {
	b := vec.NewBatch(vec.Long)
	b.Rows = vec.BatchRows
	b.Cols[0].Fill(vec.IntValue(vec.Long, math.MaxInt64), b.Rows)
	reader, broken := io.Pipe()
	require.NoError(t, reader.Close())
	w := NewWriter(broken, CSV, []vec.Field{{Name: "n", Type: vec.Long}})
	require.ErrorIs(t, w.Write(b), io.ErrClosedPipe)
	require.ErrorIs(t, w.Close(), io.ErrClosedPipe)
}

func TestQuickValuesMatchTheirText(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	ints := []int64{0, math.MinInt64, math.MaxInt64, math.MaxInt64 - 1, -1, 0, 1, 60e6 - 1, 60e6, 60e9 - 1, 60e9}
	floats := []float64{0, math.Copysign(0, -1), 1e-6, 1e-7, 1e9, 999999999.999999, 0.1 + 0.2, 1e21, math.NaN(), math.Inf(-1)}
	for power := int64(1); power < 1e18; power *= 10 {
		ints = append(ints, power-1, power, -power)
	}
	for range 20_000 {
		x := int64(r.Uint64()) >> r.IntN(64)
		ints = append(ints, x, x+r.Int64N(1e8), x+r.Int64N(1e11))
		floats = append(floats, float64(x)/math.Pow10(r.IntN(12)), r.NormFloat64())
	}
	for _, v := range []*vec.Vector{
		{Type: vec.Long, Ints: ints}, {Type: vec.Timestamp, Ints: ints}, {Type: vec.TimestampNS, Ints: ints}, {Type: vec.Double, Floats: floats},
	} {
		quick := plainAppender(v.Type)
		for row := range v.Len() {
			if want, got := string(fn.AppendText([]byte(":"), v, row)), string(quick([]byte(":"), v, row)); got != want {
				require.Equal(t, want, got, v.Type)
			}
		}
	}
}

func TestSpecialsAreFoundAtEveryPlace(t *testing.T) {
	s := specialsOf(',', '"')
	for length := 1; length < 20; length++ {
		for place := range length {
			for c := range 256 {
				text := []byte(strings.Repeat("\x80-#\xa2\xac ", 4)[:length])
				text[place] = byte(c)
				want := length
				if c < ' ' || c == ',' || c == '"' {
					want = place
				}
				if got := s.index(text); got != want {
					require.Equal(t, want, got, "%q", text)
				}
			}
		}
	}
}

func TestTextIsCopiedOnlyIfItNeedsNoChange(t *testing.T) {
	csv := csvDialect(Options{Format: CSV}.complete())
	v := vec.New(vec.Varchar)
	v.AppendText(nil)
	for length := 1; length < 20; length++ {
		for place := range length {
			for _, c := range []string{"x", " ", ",", "\"", "\\", "\n", "\x00", "\u00a0"} {
				v.AppendText([]byte(strings.Repeat("a", place) + c + strings.Repeat("#", length-place-1)))
			}
		}
	}
	for _, c := range []struct{ quick, plain appender }{
		{csv.appender(vec.Varchar), through(vec.Varchar, csv.appendField)},
		{tsvAppender(vec.Varchar), through(vec.Varchar, appendTSVText)},
		{jsonAppender(vec.Varchar), through(vec.Varchar, appendJSONText)},
	} {
		for row := range v.Len() {
			room := append(make([]byte, 0, 20+row%9*4), ':')
			require.Equal(t, string(c.plain([]byte(":"), v, row)), string(c.quick(room, v, row)))
		}
	}
}

func TestSpreadsheetMakesNoFormulas(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": `"'=1+1"`, "+1": `"'+1"`, "-2+3": `"'-2+3"`, "@SUM(A1)": `"'@SUM(A1)"`, "＝1": `"'＝1"`,
		"\u00a0 =1": "\"'\u00a0 =1\"", "\x00\u200b=1": "\"'\x00\u200b=1\"", "\t=1": "\"'\t'=1\"", `"=1"`: `"'""=1"""`,
		"a;=1": `"a;'=1"`, "a\r\n=1": "\"a\r\n'=1\"", `a",=1`: `"a"",=1"`,
		"01234": `"'01234"`, "1E5": `"'1E5"`, "1234567890123456": `"'1234567890123456"`,
		"3/4": `"'3/4"`, "1.10": `"'1.10"`, "2:1": `"'2:1"`, "4-Mar": `"'4-Mar"`, "SEPT2": `"'SEPT2"`,
		"10.1.2.3": `"10.1.2.3"`, "mars2": `"mars2"`, "May": `"May"`,
		"a=b": `"a=b"`, "12": `"12"`, "it's": `"it's"`,
	} {
		b := vec.NewBatch(vec.Varchar)
		b.Cols[0].AppendText([]byte(text))
		b.Rows = 1
		got := writeResult(t, Spreadsheet, []vec.Field{{Name: text, Type: vec.Varchar}}, b)
		assert.Equal(t, "\ufeff"+want+"\r\n"+want+"\r\n", got)
	}
}

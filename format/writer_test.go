package format

import (
	"encoding/json"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

func writeResult(t *testing.T, style Style, fields []vec.Field, batches ...*vec.Batch) string {
	var out strings.Builder
	w := NewWriter(&out, style, fields)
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
	for name, want := range map[string]struct{ full, empty string }{
		"csv":   {"\"a,b\",x,x\n日本,-12.5,1970-01-01\n\"\",NaN,1970-01-02\n\"\"\"\n\x1b\",,1970-01-03\n", "\"a,b\",x,x\n"},
		"json":  {"[" + strings.Join(objects, ",\n") + "]\n", "[]\n"},
		"jsonl": {strings.Join(objects, "\n") + "\n", ""},
		"table": {`a,b       |     x | x
----------+-------+-----------
日本      | -12.5 | 1970-01-01
          |   NaN | 1970-01-02
"\n\u001b |  NULL | 1970-01-03
(3 rows)
`, "a,b | x | x\n----+---+--\n(0 rows)\n"},
	} {
		style, err := ParseStyle(name)
		require.NoError(t, err)
		assert.Equal(t, want.full, writeResult(t, style, fields, b))
		assert.Equal(t, want.empty, writeResult(t, style, fields))
	}
	assert.True(t, json.Valid([]byte(writeResult(t, JSON, fields, b, b))))
	_, err := ParseStyle("xml")
	require.EqualError(t, err, `unknown format "xml"; the formats are table, csv, json, jsonl`)
}

func TestLongTablesStreamAndReportFailure(t *testing.T) {
	b := vec.NewBatch(vec.Long)
	b.Rows = vec.BatchRows
	b.Cols[0].Fill(vec.IntValue(vec.Long, math.MaxInt64), b.Rows)
	reader, broken := io.Pipe()
	require.NoError(t, reader.Close())
	w := NewWriter(broken, Table, []vec.Field{{Name: "n", Type: vec.Long}})
	require.ErrorIs(t, w.Write(b), io.ErrClosedPipe)
	require.ErrorIs(t, w.Close(), io.ErrClosedPipe)
}

package format

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

func parquetOf[T any](t testing.TB, rows []T, options ...pq.WriterOption) string {
	var file bytes.Buffer
	require.NoError(t, pq.Write(&file, rows, options...))
	return file.String()
}

func TestParquetTypes(t *testing.T) {
	type row struct {
		Flag   bool
		Small  int8
		Days   uint16
		Big    uint32
		Single float32
		Bytes  []byte
		Day    int32 `parquet:",date"`
		Millis int64 `parquet:",timestamp(millisecond)"`
		Nanos  int64 `parquet:",timestamp(nanosecond)"`
		Legacy deprecated.Int96
		Maybe  *float64
	}
	content := parquetOf(t, []row{{true, -8, 65535, math.MaxUint32, 0.5, []byte("é"), -1, 1500, 1, deprecated.Int96{7, 0, 2440589}, nil}})
	got, err := load(writeFile(t, t.TempDir(), "unnamed", content), "", nil)
	require.NoError(t, err)
	assert.Equal(t, "Flag:BOOLEAN,Small:BYTE,Days:INT,Big:LONG,Single:FLOAT,Bytes:VARCHAR,Day:DATE,"+
		"Millis:TIMESTAMP,Nanos:TIMESTAMP_NS,Legacy:TIMESTAMP_NS,Maybe:DOUBLE\n"+
		"true,-8,65535,4294967295,0.5,é,1969-12-31,"+
		"1970-01-01T00:00:01.500000Z,1970-01-01T00:00:00.000000001Z,1970-01-02T00:00:00.000000007Z,\n", got)
}

type parquetRow struct {
	ID    int64
	Count *int32  `parquet:",dict"`
	Tag   *string `parquet:",dict"`
	Note  *string
}

func parquetRows(n int) (rows []parquetRow, text string) {
	random := rand.New(rand.NewPCG(3, 4))
	var out strings.Builder
	for i := range n {
		row := parquetRow{ID: int64(i)}
		if i/3000%3 == 1 || i%7 == 0 {
			fmt.Fprintf(&out, "%d,,,\n", i)
		} else {
			row.Count, row.Tag = new(random.Int32N(9)), new(fmt.Sprint("a rather long tag ", random.IntN(5)))
			row.Note = new(fmt.Sprint(random.Uint64() >> random.IntN(64)))
			fmt.Fprintf(&out, "%d,%d,%s,%s\n", i, *row.Count, *row.Tag, *row.Note)
		}
		rows = append(rows, row)
	}
	return rows, out.String()
}

func TestParquetPagesAndRowGroups(t *testing.T) {
	rows, want := parquetRows(20000)
	for _, options := range [][]pq.WriterOption{
		{pq.PageBufferSize(1000), pq.MaxRowsPerRowGroup(9000), pq.Compression(&pq.Lz4Raw)},
		{pq.DataPageVersion(1), pq.Compression(&pq.Snappy)},
	} {
		s, err := Open([]string{writeFile(t, t.TempDir(), "f.parquet", parquetOf(t, rows, options...))}, Options{})
		require.NoError(t, err)
		got, err := render(s, allFields(s))
		require.NoError(t, err)
		assert.True(t, got == "ID:LONG,Count:INT,Tag:VARCHAR,Note:VARCHAR\n"+want)
		require.NoError(t, s.eachBatch([]int{2}, func(b *vec.Batch) error {
			assert.NotNil(t, b.Cols[0].Dict, "text stays coded")
			return nil
		}))
	}
}

func TestParquetEncodings(t *testing.T) {
	type plain struct {
		A, B *int32
		C, D int64
		E    float32
		F    float64
		G    *string
		H    [3]byte
		I    *bool
	}
	type encoded struct {
		A *int32
		B *int32  `parquet:",dict"`
		C int64   `parquet:",delta"`
		D int64   `parquet:",dict"`
		E float32 `parquet:",split"`
		F float64 `parquet:",split"`
		G *string
		H [3]byte `parquet:",delta"`
		I *bool
	}
	random := rand.New(rand.NewPCG(5, 6))
	plains, others := make([]plain, 9000), make([]encoded, 9000)
	for i := range plains {
		x := int64(random.Uint64())
		plains[i] = plain{C: x, D: x % 9, E: float32(x), F: float64(x), H: [3]byte([]byte(fmt.Sprint(i + 100)))}
		if p := &plains[i]; i < 5000 || i%3 == 0 {
			p.A, p.B, p.G, p.I = new(int32(x)), new(int32(x%9)), new(strings.Repeat("é", i%100)), new(x < 0)
		}
		others[i] = encoded(plains[i])
	}
	want, err := load(writeFile(t, t.TempDir(), "f.parquet", parquetOf(t, plains, pq.DefaultEncoding(&pq.Plain))), "", nil)
	require.NoError(t, err)
	require.Contains(t, want, fmt.Sprintf("\n%d,%d,%d,%d,", *plains[7].A, *plains[7].B, plains[7].C, plains[7].D))
	for version, text := range map[int]encoding.Encoding{1: &pq.DeltaByteArray, 2: &pq.DeltaLengthByteArray} {
		content := parquetOf(t, others, pq.DataPageVersion(version), pq.PageBufferSize(20000),
			pq.DefaultEncodingFor(pq.Boolean, &pq.RLE), pq.DefaultEncodingFor(pq.Int32, &pq.DeltaBinaryPacked), pq.DefaultEncodingFor(pq.ByteArray, text))
		got, err := load(writeFile(t, t.TempDir(), "f.parquet", content), "", nil)
		require.NoError(t, err)
		assert.True(t, got == want, "version %d", version)
	}
}

func TestParquetLengthsCompleteNoCharacter(t *testing.T) {
	type row struct {
		Text string `parquet:",plain"`
	}
	content := parquetOf(t, []row{{"\xc3"}, {strings.Repeat("x", 0xa9)}})
	_, err := load(writeFile(t, t.TempDir(), "f.parquet", content), "", nil)
	require.ErrorContains(t, err, "not valid UTF-8")
}

func TestParquetExtremesAreTrustedOnlyWhereDefined(t *testing.T) {
	type row struct {
		Long     int64
		Day      int32 `parquet:",date"`
		Millis   int64 `parquet:",timestamp(millisecond)"`
		Unsigned uint32
		Price    int64 `parquet:",decimal(2:10)"`
		Double   float64
		Text     string
		Legacy   deprecated.Int96
		List     []int64
	}
	content := parquetOf(t, []row{{Long: -5, Day: -1, Millis: 2, List: []int64{1}}, {Long: 7, Day: 1, Millis: 3}})
	file, err := pq.OpenFile(strings.NewReader(content), int64(len(content)))
	require.NoError(t, err)
	bounds := func(change func(*format.FileMetaData)) map[string][2]int64 {
		change(file.Metadata())
		footer, err := thrift.Marshal(new(thrift.CompactProtocol), file.Metadata())
		require.NoError(t, err)
		footer = binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))
		s, err := Open([]string{writeFile(t, t.TempDir(), "f.parquet", content+string(footer)+"PAR1")}, Options{})
		require.NoError(t, err)
		c, err := s.Read(nil).Next()
		require.NoError(t, err)
		found := map[string][2]int64{}
		for i, f := range s.Fields() {
			if lo, hi, known := c.Bounds(i); known {
				found[f.Name] = [2]int64{lo, hi}
			}
		}
		return found
	}
	assert.Equal(t, map[string][2]int64{"Long": {-5, 7}, "Day": {-1, 1}, "Millis": {2000, 3000}}, bounds(func(*format.FileMetaData) {}))
	assert.Equal(t, map[string][2]int64{"Millis": {2000, 3000}}, bounds(func(m *format.FileMetaData) {
		m.ColumnOrders[0].Value = nil // as one that is yet to be defined reads
		day := &m.RowGroups[0].Columns[1].MetaData.Statistics
		day.MinValue, day.MaxValue = day.MaxValue, day.MinValue // as if compared without their signs
	}))
	// Polars 0.16 names no order, and records the greatest value of only the first page.
	assert.Empty(t, bounds(func(m *format.FileMetaData) { m.ColumnOrders = nil }))
}

func TestParquetRefusesOnlyColumnsThatAreRead(t *testing.T) {
	type row struct {
		Fine   int64
		List   [][]int32 `parquet:",list"`
		Price  int64     `parquet:",decimal(2:10)"`
		Binary []byte
		Huge   uint64
	}
	content := parquetOf(t, []row{{1, [][]int32{{2}}, 1e10, []byte("\xc3"), math.MaxUint64}, {Binary: []byte("\xa9")}})
	s, err := Open([]string{writeFile(t, t.TempDir(), "f.parquet", content)}, Options{})
	require.NoError(t, err)
	got, err := render(s, []int{0})
	require.NoError(t, err)
	assert.Equal(t, "Fine:LONG\n1\n0\n", got)
	for i, want := range []string{"nested type", `column "Price": the value 10000000000 is out of range for DECIMAL(10,2)`, "not valid UTF-8", "18446744073709551615 is out of range"} {
		_, err := render(s, []int{i + 1})
		assert.ErrorContains(t, err, want)
	}
}

func TestParquetListsAndDecimals(t *testing.T) {
	type row struct {
		Old   []int32
		Words []string `parquet:",list"`
		Price [9]byte  `parquet:",decimal(2:20)"`
		ID    [16]byte `parquet:",uuid"`
	}
	rows, want := make([]row, 9000), `Old:INT[],Words:VARCHAR[],"Price:DECIMAL(20,2)",ID:UUID`+"\n"
	var lines strings.Builder
	for i := range rows {
		rows[i] = row{Old: make([]int32, i%4), Words: []string{strconv.Itoa(i)}, Price: [9]byte{255, 255, 255, 255, 255, 255, 255, 255, 251}}
		old := []string{"[]", "[0]", `"[0,0]"`, `"[0,0,0]"`}[i%4]
		fmt.Fprintf(&lines, `%s,"[""%d""]",-0.05,00000000-0000-0000-0000-000000000000`+"\n", old, i)
	}
	got, err := load(writeFile(t, t.TempDir(), "f.parquet", parquetOf(t, rows)), "", nil)
	require.NoError(t, err)
	assert.Equal(t, want+lines.String(), got)
}

func TestParquetGlobAndCopy(t *testing.T) {
	type older struct{ A, B int32 }
	type newer struct {
		C string `parquet:",dict"`
		A *int64 `parquet:"a"`
	}
	dir := t.TempDir()
	first := writeFile(t, dir, "1.parquet", parquetOf(t, []older{{1, 2}, {3, 400}}))
	writeFile(t, dir, "2.parquet", parquetOf(t, []newer{{"5", nil}}))
	all := filepath.Join(dir, "*")

	got, err := load(all, "", nil)
	require.NoError(t, err)
	assert.Equal(t, "A:LONG,B:INT,C:VARCHAR\n1,2,\n3,400,\n,,5\n", got)
	got, err = load(all, "", targets("c:SYMBOL b:DOUBLE a:SHORT"))
	require.NoError(t, err)
	assert.Equal(t, "c:SYMBOL,b:DOUBLE,a:SHORT\n,2,1\n,400,3\n5,,\n", got)

	for into, want := range map[string]string{
		"a:LONG b:BYTE":        `1.parquet, row 2, column "b"`,
		"a:LONG b:TIMESTAMP":   "say epoch='s'",
		"a:LONG b:INT":         `2.parquet: unknown column "C"`,
		"a:LONG! b:INT c:TEXT": `2.parquet, row 1, column "a": the column cannot be NULL`,
	} {
		_, err := load(all, "", targets(into))
		assert.ErrorContains(t, err, want)
	}
	_, err = load(first, "header=true", nil)
	require.ErrorContains(t, err, "header is no option of the format parquet")
}

// No checksum covers the footer or the headers of pages, so some damage goes unnoticed.
func TestDamagedParquetNeverPanics(t *testing.T) {
	rows, _ := parquetRows(30)
	content := parquetOf(t, rows, pq.Compression(&pq.Lz4Raw))
	dir, refused := t.TempDir(), 0
	for at := 0; at < len(content); at += 3 {
		damaged := []byte(content)
		damaged[at] ^= 0x15
		if _, err := load(writeFile(t, dir, "f.parquet", string(damaged)), "", nil); err != nil {
			refused++
		}
	}
	assert.Greater(t, refused, len(content)/12)
}

func TestParquetTestingFiles(t *testing.T) {
	expected, err := filepath.Glob(testData(t, "parquet-testing/*_expect.csv"))
	require.NoError(t, err)
	require.NotEmpty(t, expected)
	rowsOf := func(text string) [][]string {
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		require.NoError(t, err)
		return rows[1:]
	}
	for _, path := range expected {
		want, err := os.ReadFile(path)
		require.NoError(t, err)
		got, err := load(strings.TrimSuffix(path, "_expect.csv")+".parquet", "", nil)
		require.NoError(t, err)
		assert.Equal(t, rowsOf(string(want)), rowsOf(got), path)
	}
}

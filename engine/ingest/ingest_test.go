package ingest

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/format/output"
	"github.com/tsdb/tsdb/vec"
)

type fixture struct {
	testing.TB
	*Writer
	options Options
}

func open(t testing.TB, o engine.Options) *fixture {
	e, err := engine.Open(t.TempDir(), o)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, e.Close()) })
	return &fixture{TB: t, Writer: NewWriter(e)}
}

func (f *fixture) try(lines string) error {
	_, err := f.Write(f.Context(), strings.NewReader(lines), f.options)
	return err
}

func (f *fixture) write(lines string) {
	f.Helper()
	require.NoError(f, f.try(lines))
}

// sql returns the rows of the last statement, as CSV without a header.
func (f *fixture) sql(text string) string {
	f.Helper()
	script, err := f.engine.Parse(f.Context(), text)
	require.NoError(f, err)
	cursor, err := f.engine.Query(f.Context(), script, engine.Request{})
	require.NoError(f, err)
	var out strings.Builder
	if len(cursor.Fields()) > 0 {
		w := output.NewWriterWith(&out, output.Options{Format: output.CSV, NoHeader: true}, cursor.Fields())
		require.NoError(f, cursor.Each(w.Write))
		require.NoError(f, w.Close())
	}
	return strings.TrimSpace(out.String())
}

func (f *fixture) columns(name string) string {
	f.Helper()
	t, err := f.engine.Table(name)
	require.NoError(f, err)
	var all []string
	for _, c := range t.Columns {
		all = append(all, c.Name+" "+c.Type.String())
	}
	return strings.Join(all, ", ")
}

func packed(values ...float64) (text string) {
	for _, x := range values {
		text += string(binary.LittleEndian.AppendUint64(nil, math.Float64bits(x)))
	}
	return text
}

func TestCreatesTablesAndColumns(t *testing.T) {
	f := open(t, engine.Options{})
	f.write("# a comment\n\ncpu,host=a f=1.5,i=2i,u=3u,b=t,s=\"x, \\\"y\\\"\",at=5t 1000000001\r\nmem free=1i 7t\nCPU,Host=b\\ c F=2 2000000000")
	assert.Equal(t, "host SYMBOL, f DOUBLE, i LONG, u LONG, b BOOLEAN, s VARCHAR, at TIMESTAMP, timestamp TIMESTAMP_NS", f.columns("cpu"))
	assert.Equal(t, `a,1.5,2,3,true,"x, ""y""",1970-01-01T00:00:00.000005Z,1970-01-01T00:00:01.000000001Z
b c,2,,,,,,1970-01-01T00:00:02.000000000Z`, f.sql("SELECT * FROM cpu"))

	f.write("mem,tag=only 8t\nmem,tag= n=1i,note=\"two\nlines\" 9t\nmem n=0.5,free=2i 10t")
	assert.Equal(t, "free LONG, timestamp TIMESTAMP, tag SYMBOL, n DOUBLE, note VARCHAR", f.columns("mem"))
	assert.Equal(t, "1,,,\n,only,,\n,\"\",1,\"two\nlines\"\n2,,0.5,", f.sql("SELECT free, tag, n, note FROM mem"))
}

func TestTimestamps(t *testing.T) {
	f := open(t, engine.Options{})
	f.sql("CREATE TABLE t (ts TIMESTAMP, v INT) TIMESTAMP(ts)")
	f.options.Precision = input.Unit(time.Second)
	f.write("t v=1i 1\nt v=2i 2000m\nt v=3i 3000000t\nt v=4i 4000000999n\nt v=5i,ts=5000m 99\nt v=-1i -1\nt v=6i")
	assert.Equal(t, "5", f.sql("SELECT count(*) FROM t WHERE ts = to_timestamp(v) AND v > 0"))
	assert.Equal(t, "-1", f.sql("SELECT v FROM t WHERE ts = '1969-12-31T23:59:59Z'"))
	assert.Equal(t, "6", f.sql("SELECT v FROM t WHERE ts BETWEEN now() - INTERVAL '1 hour' AND now()"))
	assert.ErrorContains(t, f.try("t v=1i 1709544600000000000"), "check the precision")
}

func TestBinaryValues(t *testing.T) {
	f := open(t, engine.Options{})
	newline := math.Float64frombits(0x3ff00a0a225c2c20) // whose bytes are all marks
	f.write("t d==\x10" + packed(newline) + ",a==\x0e\x0a\x01\x02\x00\x00\x00" + packed(1, math.NaN()) + ",m==\x17\x02\x02\xcf\xc7 1n\n" +
		"t d==\x10" + packed(math.NaN()) + ",a==\x0e\x0a\x01\x00\x00\x00\x00,m==\x17\x00\x10" + strings.Repeat("\xff", 16) + " 2n\n" +
		"t d=NaN,a==\x0e\x21,m==\x17\x00\x00,never==\x0e\x0a\x00 3n\n" +
		"t m=1.5e-2d,l==\x0e\x06\x01\x01\x00\x00\x00\x07\x00\x00\x00\x00\x00\x00\x00,wide=0.00001d 4n\n")
	assert.Equal(t, "d DOUBLE, a DOUBLE[], m DECIMAL(18,3), l LONG[], wide DECIMAL(38,5), timestamp TIMESTAMP_NS", f.columns("t"))
	assert.Equal(t, fmt.Sprint(newline, ",2,1,,-123.450,,\n,0,,,-1.000,,\n,,,,,,\n,,,,0.015,7,0.00001"), f.sql("SELECT d, len(a), a[1], a[2], m, l[1], wide FROM t"))
}

func TestConversions(t *testing.T) {
	f := open(t, engine.Options{})
	f.sql(`CREATE TABLE t (s SHORT, f FLOAT, d DOUBLE, m DECIMAL(6,2), u UUID, y SYMBOL, v VARCHAR, at TIMESTAMP, day DATE)`)
	f.write(`t,v=tag s=7i,f=0.5,d=3i,m="1.25",u="a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",y="y",at=5i,day=86400000i` + "\nt s=t,d=1.25d,m=0.1\nt d=f,m=2i")
	assert.Equal(t, "7,0.5,3,1.25,a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,y,tag,1970-01-01T00:00:00.000005Z,1970-01-02\n1,,1.25,0.10,,,,,\n,,0,2.00,,,,,", f.sql("SELECT * FROM t"))
}

func TestBadLineIsNamedAndNothingIsWritten(t *testing.T) {
	f := open(t, engine.Options{})
	f.sql(`CREATE TABLE t (ts TIMESTAMP, i INT, f DOUBLE, m DECIMAL(6,2), s VARCHAR, u UUID) TIMESTAMP(ts) DEDUP UPSERT KEYS(ts);
		CREATE TABLE strict (v LONG NOT NULL, w LONG); CREATE VIEW seen AS SELECT 1`)
	for bad, want := range map[string]string{
		"t i=":                            "expected a number",
		"t i=1x1i 1t":                     `"1x1" is not an integer`,
		"t i=3000000000i 1t":              `column "i" of table "t"`,
		"t i=9223372036854775808i 1t":     "out of range",
		"t i=1.5":                         "a DOUBLE cannot be stored as INT",
		`t f="1"`:                         "a VARCHAR cannot be stored as DOUBLE",
		"t s=1i":                          "a LONG cannot be stored as VARCHAR",
		"t m=0.125d":                      "has more places than DECIMAL(6,2)",
		"t m=12345d":                      `column "m"`,
		`t u="x"`:                         `column "u"`,
		"t s=\"\xff\"":                    "not valid UTF-8",
		"t f=1,F=2":                       `it has "f" twice`,
		"t f=1 1001":                      "never rounded",
		"t ts=5i":                         "a LONG cannot be stored as TIMESTAMP",
		"t a\x01=1":                       "control character",
		"t a==\x0e\x0a\x02":               "more than one dimension",
		"t a==\x63":                       "no type of binary value",
		"strict w=1i":                     "NOT NULL",
		"strict v=1i 5":                   "no designated timestamp",
		"seen v=1":                        "a view has that name",
		strings.Repeat("n", 256) + " v=1": "longer than 255 bytes",
	} {
		err := f.try("fresh v=1\nt added=1i 2t\nt i=1i 1t\n" + bad + "\nfresh v=2\n")
		var named *LineError
		require.ErrorAs(t, err, &named, bad)
		assert.Equal(t, 4, named.Line, bad)
		assert.ErrorContains(t, err, want, bad)
	}
	_, err := f.Write(t.Context(), io.MultiReader(strings.NewReader("fresh v=1\n"), iotest.ErrReader(io.ErrUnexpectedEOF)), Options{})
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Equal(t, "2,0", f.sql("SELECT count(*), (SELECT count(*) FROM t) FROM tables()"))
	assert.NotContains(t, f.columns("t"), "added")
	assert.Zero(t, f.engine.Stats().MemoryBytes)
}

func TestLimits(t *testing.T) {
	f := open(t, engine.Options{MemoryLimit: 40 << 20})
	f.options = Options{Tables: 2, Columns: 3}
	assert.ErrorContains(t, f.try("a v=1\nb v=1\nc v=1"), `line 3: table "c" cannot be created: the database has the limit of 2 tables`)
	assert.ErrorContains(t, f.try("a x=1\na y=1,z=1"), `line 2: column "z" cannot be added to table "a": it has the limit of 3 columns`)
	f.write("a x=1,y=1\nb v=1")
	f.write("a x=2")
	assert.ErrorContains(t, f.try("b v=1\nb s=\""+strings.Repeat("x", maxLineBytes)+"\""), "line 2: it is longer than the limit")
	assert.ErrorIs(t, f.try(strings.Repeat("b v=1\n", 2<<20)), ErrTooMany)
	assert.Zero(t, f.engine.Stats().MemoryBytes)
}

func TestWritersRaceToAlter(t *testing.T) {
	f := open(t, engine.Options{})
	f.options.Tables = 3
	var writers sync.WaitGroup
	for i := range 24 {
		writers.Go(func() {
			assert.NoError(t, f.try(fmt.Sprintf("t c%d=1i", i%8)))
			_ = f.try(fmt.Sprintf("own%d v=1", i)) // for which there is room twice
		})
	}
	writers.Wait()
	assert.Equal(t, "24,3,3,3", f.sql("SELECT count(*), sum(c0), sum(c7), (SELECT count(*) FROM tables()) FROM t"))
}

func TestRowsSurviveARace(t *testing.T) {
	f := open(t, engine.Options{})
	rows := NewRows(f.engine, Options{})
	defer rows.Close()
	require.NoError(t, rows.Read(strings.NewReader("t v=1i")))
	require.NoError(t, rows.Read(strings.NewReader("t v=12i")))
	for _, raced := range []bool{true, false} {
		tx, err := f.engine.Begin(t.Context())
		require.NoError(t, err)
		require.NoError(t, rows.AddTo(t.Context(), tx))
		f.sql("CREATE TABLE IF NOT EXISTS t (v DOUBLE)")
		err = tx.Commit(t.Context())
		assert.Equal(t, raced, lostRace(err), err)
	}
	assert.Equal(t, "1\n12", f.sql("SELECT v FROM t"))
}

// Lines of changing shapes cross many chunks, and one table is too large for a batch.
func TestManyIrregularLines(t *testing.T) {
	f := open(t, engine.Options{})
	random := rand.New(rand.NewPCG(1, 2))
	var lines strings.Builder
	want := [2][]string{}
	for i := range 60 {
		fmt.Fprintf(&lines, "t1 pad%d=t 0\n", i)
	}
	for i, shape := 1, 0; i <= 40_000; i++ {
		if random.IntN(20) == 0 {
			shape = random.IntN(16)
		}
		table, tag, x, n := random.IntN(2), strings.Repeat("é ", random.IntN(7))+"k", float64(random.Uint32())+0.5, random.Int64()>>random.IntN(64)
		row := []string{fmt.Sprint(i), tag, fmt.Sprintf("%.1f", x), fmt.Sprint(n)}
		line := fmt.Sprintf("t%d,k=%s i=%di", table, strings.ReplaceAll(tag, " ", `\ `), i)
		switch shape % 4 {
		case 0:
			row[2] = ""
		case 1:
			line += ",x=" + row[2]
		default:
			line += ",x==\x10" + packed(x)
		}
		if shape < 4 {
			row[3] = ""
		} else {
			line += ",n=" + row[3] + "i"
		}
		fmt.Fprintf(&lines, "%s %d\n", line, i)
		want[table] = append(want[table], strings.Join(row, ","))
	}
	f.options.Bytes = int64(lines.Len())
	f.write(lines.String())
	for table, rows := range want {
		assert.Equal(t, rows, strings.Split(f.sql(fmt.Sprintf("SELECT i, k, x, n FROM t%d WHERE i > 0", table)), "\n"))
	}
	var named *LineError
	require.ErrorAs(t, f.try(lines.String()+"t1 i=0.5"), &named)
	assert.Equal(t, 40_061, named.Line)
}

// dump describes all that rows hold, in an order that does not depend on shapes.
func dump(r *Rows) (values []string) {
	for _, m := range r.measurements {
		for _, c := range append([]*column{&m.time}, m.columns...) {
			for _, f := range c.fields {
				for i := range f.values.Len() {
					values = append(values, fmt.Sprint(m.name, c.name, f.form, f.rowOf(i), f.values.Value(i)))
				}
			}
		}
	}
	return values
}

// FuzzLines decodes any bytes twice: through a buffer so small that lines are cut,
// and whole with no shape ever followed. It then fits them to tables.
func FuzzLines(f *testing.F) {
	x := open(f, engine.Options{})
	x.sql("CREATE TABLE t (ts TIMESTAMP, i SHORT NOT NULL, f FLOAT, m DECIMAL(6,2), u UUID, d DATE, a FLOAT[]) TIMESTAMP(ts) DEDUP UPSERT KEYS(ts)")
	for _, seed := range []string{
		"t,k=a\\ b i=1i,f=1.5,m=2.5d,s=\"x\\\"\n\",b=t,d=0t 5000\n", "m,k=v 5n\r\n", "m v=1\n# c\n",
		"t i=1u,f==\x10" + packed(1) + ",a==\x0e\x0a\x01\x01\x00\x00\x00" + packed(2) + ",m==\x17\x01\x01\x05,n==\x0e\x21 1m\n",
	} {
		f.Add([]byte(seed+seed), uint8(9))
	}
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		usual, plain := NewRows(x.engine, Options{}), NewRows(x.engine, Options{})
		defer usual.Close()
		defer plain.Close()
		plain.Now, usual.scratch = usual.Now, &scratch{buffer: newBuffer(1 + int(size))}
		usual.parser.Wire = true
		err := usual.read(strings.NewReader(string(data)))
		require.Equal(t, readWithoutShapes(plain, data) == nil, err == nil, err)
		if err != nil {
			return
		}
		require.Equal(t, dump(plain), dump(usual))
		tx, err := x.engine.Begin(t.Context())
		require.NoError(t, err)
		defer func() { _ = tx.Rollback() }()
		if err := usual.AddTo(t.Context(), tx); err != nil {
			require.ErrorAs(t, err, new(*LineError))
		}
	})
}

func readWithoutShapes(r *Rows, data []byte) error {
	r.scratch = &scratch{data: append(newBuffer(len(data))[:0], data...)}
	r.parser.Wire = true
	for r.parser.Reset(r.data); !r.parser.Done(); {
		r.lines++
		isPoint, err := r.parser.Next()
		if isPoint {
			var m *measurement
			if m, err = r.learn(); err == nil {
				err = r.accept(m)
			}
		}
		if err != nil {
			return err
		}
	}
	return r.flushAll()
}

func TestMeasure(t *testing.T) {
	for text, want := range map[string][2]int{"0.00": {}, "-120.50": {3, 1}, "12345e-2": {3, 2}, "0.012e1": {0, 2}, "5E+3": {4, 0}, "100e-2": {1, 0}} {
		whole, places := measure(vec.StringBytes(text))
		assert.Equal(t, want, [2]int{whole, places}, text)
	}
}

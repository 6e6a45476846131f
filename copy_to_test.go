package tsdb_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

// exporter is a database, and the working directory that it exports to.
type exporter struct {
	*testing.T
	db  *tsdb.DB
	dir string
}

func newExporter(t *testing.T, options ...tsdb.Option) exporter {
	t.Chdir(t.TempDir())
	e := exporter{T: t, dir: t.TempDir()}
	var err error
	e.db, err = tsdb.Open(e.dir, append(options, tsdb.WithThreads(4))...)
	require.NoError(t, err)
	t.Cleanup(func() { e.db.Close() })
	return e
}

func (e exporter) run(sql string, args ...any) int64 {
	e.Helper()
	result, err := e.db.Exec(e.Context(), sql, args...)
	require.NoError(e, err, sql)
	return result.RowsAffected
}

func (e exporter) fail(sql, message string, args ...any) {
	e.Helper()
	_, err := e.db.Exec(e.Context(), sql, args...)
	assert.ErrorContains(e, err, message, sql)
}

// lines returns a query's rows in Go's syntax, which tells NULL from empty and -0 from 0.
func (e exporter) lines(sql string) (lines []string) {
	rows, err := e.db.Query(e.Context(), sql)
	require.NoError(e, err, sql)
	values, dest := make([]any, len(rows.Columns())), []any{}
	for i := range values {
		dest = append(dest, &values[i])
	}
	for rows.Next() {
		require.NoError(e, rows.Scan(dest...))
		lines = append(lines, fmt.Sprintf("%#v", values))
	}
	require.NoError(e, rows.Err(), sql)
	return lines
}

// files returns the contents of every file below the working directory, and
// checks that nothing hidden is left there.
func (e exporter) files() map[string]string {
	files := map[string]string{}
	require.NoError(e, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		require.NoError(e, err)
		assert.NotContains(e, path, ".tsdb-export")
		if entry.Type().IsRegular() {
			data, err := os.ReadFile(path)
			files[filepath.ToSlash(path)] = string(data)
			return err
		}
		return nil
	}))
	return files
}

// extremes has, for each type, values that a format might spoil.
var extremes = [][]string{
	{"BOOLEAN", "true", "false"},
	{"BYTE", "-128", "127"},
	{"SHORT", "-32768", "32767"},
	{"INT", "-2147483648", "2147483647"},
	{"LONG", "'-9223372036854775808'", "9223372036854775807", "0"},
	{"FLOAT", "'NaN'", "'-Infinity'", "'3.4028235e38'", "'1e-45'", "0.1", "'-0'"},
	{"DOUBLE", "'NaN'", "'Infinity'", "'-Infinity'", "1.7976931348623157e308", "5e-324", "'-0'", "0", "1.234", "0.30000000000000004"},
	{"DECIMAL(4,3)", "'-9.999'", "'1.234'", "0"},
	{"DECIMAL(18,2)", "'-9999999999999999.99'", "'0.01'"},
	{"DECIMAL(38,10)", "'-9999999999999999999999999999.9999999999'", "'9999999999999999999999999999.9999999999'", "'-0.0000000001'"},
	{"DATE", "'0001-01-01'", "'9999-12-31'", "'1969-12-31'", "make_date(-800000)", "make_date(3000000)"},
	{"TIMESTAMP", "'0001-01-01'", "'9999-12-31T23:59:59.999999'", "'1969-12-31T23:59:59.999999'", "epoch_us(9223372036854775807)", "epoch_us(-9223372036854775807)"},
	{"TIMESTAMP_NS", "epoch_ns(9223372036854775807)", "epoch_ns(-9223372036854775807)", "'2024-03-04T09:30:00.000000001'"},
	{"VARCHAR", "''", "' '", "' padded '", "'NULL'", "'null'", `'\N'`, `'C:\temp\new'`, `E'a\nb\r\nc\rd\te'`, `'"'`, `'"a","b"'`, "'a,b;c|d'", "'007'", "'=1+1'", "'日本語 😀'", "chr(1) || chr(27) || chr(65279)", "repeat('long ', 5000)"},
	{"SYMBOL", "''", "'a'", `'"quoted"'`},
	{"BINARY", "''", `'\x00ff0a0d222c5c09'`},
	{"UUID", "'00000000-0000-0000-0000-000000000000'", "'ffffffff-ffff-ffff-ffff-fffffffffffe'"},
	{"IPV4", "'0.0.0.0'", "'255.255.255.255'"},
	{"INTERVAL", "'1 month'", "'-1 year -2 days -00:00:00.000001'", "'0 seconds'"},
	{"DOUBLE[]", "'[]'", "'[null]'", "'[1.5,null,NaN,-Infinity]'"},
	{"VARCHAR[]", "'[]'", `['', NULL, 'null', E'a,"b"\n\\']`},
	{"BOOLEAN[]", "[true, NULL, false]"},
	{"TIMESTAMP[]", `'["2024-03-04T09:30:00.000001Z",null]'`},
	{"DECIMAL(38,1)[]", "'[-1.5,9999999999999999999999999999999999999.9]'"},
	{"INTERVAL[]", `'["1 month",null]'`},
	{"BINARY[]", `['\x00ff'::BINARY, ''::BINARY]`},
}

var roundTrips = map[string]string{
	"t.csv": "", "t.csv.gz": "", "t.tsv": "", "t.tsv.zst": "", "t.json": "", "t.json.gz": "", "t.jsonl": "", "t.ndjson.zst": "",
	"t.parquet": "", "none.parquet": "(compression none, row_group_size 3)", "gzip.parquet": "(compression gzip)",
	"zstd.parquet": "WITH FORMAT PARQUET COMPRESSION_CODEC ZSTD COMPRESSION_LEVEL 9", "lz4.parquet": "(codec lz4_raw)", "brotli.parquet": "(codec brotli)",
}

// assertRoundTrip exports t, whose columns are as defined, and loads it again.
func (e exporter) assertRoundTrip(columns, file string) {
	e.Run(file, func(t *testing.T) {
		e := exporter{t, e.db, e.dir}
		want := e.lines("t")
		assert.EqualValues(t, len(want), e.run("COPY t TO $1 "+roundTrips[file], file))
		e.run("DROP TABLE IF EXISTS back; CREATE TABLE back (" + columns + ")")
		e.run("COPY back FROM $1", file)
		got := e.lines("back")
		require.Len(t, got, len(want))
		for i := range want {
			require.Equal(t, want[i], got[i], "row %d", i)
		}
	})
}

func TestExportRoundTripsEveryType(t *testing.T) {
	e := newExporter(t)
	var columns, rows []string
	for i, values := range extremes {
		columns = append(columns, fmt.Sprintf("c%d %s", i, values[0]))
	}
	for row := range 60 { // enough for dictionaries; the first is all NULL
		var values []string
		for _, column := range extremes {
			value := "NULL"
			if i := row % len(column); i > 0 {
				value = column[i]
			}
			values = append(values, fmt.Sprintf("CAST(%s AS %s)", value, column[0]))
		}
		rows = append(rows, "("+strings.Join(values, ", ")+")")
	}
	definition := strings.Join(columns, ", ")
	e.run("CREATE TABLE t (" + definition + ")")
	for _, file := range []string{"t.csv", "t.tsv", "t.json", "t.jsonl", "t.parquet"} {
		e.assertRoundTrip(definition, file)
	}
	e.run("INSERT INTO t VALUES " + strings.Join(rows, ", "))
	for file := range roundTrips {
		e.assertRoundTrip(definition, file)
	}
}

func TestExportRoundTripsOneColumn(t *testing.T) {
	for _, values := range []string{"(NULL), (''), ('a'), (''), (NULL)", "('a;b'), ('c;d')", "('a b'), ('1,5'), (E'c\\td')"} {
		e := newExporter(t)
		e.run("CREATE TABLE t (s VARCHAR); INSERT INTO t VALUES " + values)
		for _, file := range []string{"t.csv", "t.tsv", "t.json", "t.parquet"} {
			e.assertRoundTrip("s VARCHAR", file)
		}
	}
}

func TestExportRoundTripsBlankText(t *testing.T) {
	e := newExporter(t)
	e.run("CREATE TABLE t (a VARCHAR NOT NULL); INSERT INTO t VALUES (''), ('x'), (' '), ('\u00a0')")
	for _, file := range []string{"t.csv", "t.tsv"} {
		e.run("COPY t TO $1", file)
		e.run("DROP TABLE IF EXISTS back; CREATE TABLE back (a VARCHAR NOT NULL)")
		e.run("COPY back FROM $1", file)
		assert.Equal(t, e.lines("SELECT * FROM t"), e.lines("SELECT * FROM back"), file)
	}
	const spaced = "VALUES (1, ' x'), (2, ' y')"
	e.run("COPY (" + spaced + ") TO 'spaced.csv' (HEADER false)")
	assert.Equal(t, e.lines(spaced), e.lines("SELECT * FROM 'spaced.csv'"))
}

func TestExportFollowsALinkToANewFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need privileges")
	}
	e := newExporter(t)
	require.NoError(t, os.Symlink("new.csv", "latest.csv"))
	e.run("COPY (SELECT 1 AS a) TO 'latest.csv'")
	assert.Equal(t, map[string]string{"new.csv": "a\n1\n"}, e.files())
}

func TestExportKeepsOrderInLittleMemory(t *testing.T) {
	e := newExporter(t, tsdb.WithMemoryLimit(32<<20))
	const query = `SELECT x, 's' || x % 7 AS few, 'some longer text ' || x % 9000 AS many, x % 3 = 0 AS b, nullif(x % 5, 0) / 4 AS d,
		CASE WHEN x % 11 > 0 THEN [x, NULL] END AS a FROM long_sequence(150000)`
	e.run("CREATE TABLE t AS " + query)
	for _, file := range []string{"t.csv.gz", "t.json", "t.parquet"} {
		e.run("COPY t TO $1", file)
		e.run("DROP TABLE IF EXISTS back; CREATE TABLE back AS SELECT * FROM t LIMIT 0")
		assert.EqualValues(t, 150000, e.run("COPY back FROM $1", file))
		assert.Empty(t, e.lines(`SELECT x FROM (SELECT *, row_number() OVER () AS n FROM back) WHERE (x = n AND few = 's' || x % 7 AND b = (x % 3 = 0)
			AND many = 'some longer text ' || x % 9000 AND d IS NOT DISTINCT FROM nullif(x % 5, 0) / 4
			AND a IS NOT DISTINCT FROM CASE WHEN x % 11 > 0 THEN [x, NULL] END) IS NOT TRUE LIMIT 3`), file)
	}
}

func TestExportOptions(t *testing.T) {
	e := newExporter(t)
	e.run(`CREATE TABLE t (ts TIMESTAMP, s VARCHAR, x DOUBLE, id LONG, ok BOOLEAN);
		INSERT INTO t VALUES ('2024-03-04T09:30:10', 'it''s \', -1.5, 1234567890123456, true), ('2024-03-04T00:00:00.25', 'NA', NULL, 7, NULL)`)
	for statement, want := range map[string]string{
		"COPY t (x, s) TO 'f'": "x,s\n-1.5,it's \\\n,NA\n",
		"COPY t (s, x) TO 'f' (HEADER false, NULL 'NA', SEP '.')":     "it's \\.\"-1.5\"\n\"NA\".NA\n",
		`COPY t (s) TO 'f' (QUOTE '''', ESCAPE '\', HEADER 0)`:        "'it\\'s \\\\'\nNA\n",
		"COPY t (x, id) TO 'f' WITH CSV HEADER DELIMITER '|'":         "x|id\n-1.5|1234567890123456\n|7\n",
		"COPY (t ORDER BY id LIMIT 0) TO 'f' (FORMAT json)":           "[]\n",
		"COPY (SELECT (SELECT 1) AS a) TO 'f' (FORMAT json, ARRAY 0)": "{\"a\":1}\n",
		"COPY t TO 'f' (FORMAT spreadsheet, DECIMAL_SEPARATOR ',', HEADER false)": "\ufeff" +
			"2024-03-04 09:30:10;\"it's \\\";-1,5;\"'1234567890123456\";TRUE\r\n2024-03-04 00:00:00,25;\"NA\";;7;\r\n",
	} {
		e.run(statement)
		assert.Equal(t, map[string]string{"f": want}, e.files(), statement)
	}
	for tail, message := range map[string]string{
		"'x' (HEDER)":                                  `did you mean "header"?`,
		"'x' (FORMAT xml)":                             `unknown format "xml"`,
		"'x.parquet' (DELIMITER ';')":                  "delimiter does not apply to the format parquet",
		"'x.csv' (COMPRESSION snappy)":                 "only for Parquet",
		"'x.csv.gz' (COMPRESSION_LEVEL 10)":            "1 to 9",
		"'x' (SEP ';', DELIM ',')":                     "the same option",
		"'x' (NULL 'a,b')":                             "nullstr cannot hold",
		"'x.xlsx'":                                     "FORMAT spreadsheet",
		"'x' (PARTITION_BY (nothing))":                 `unknown column "nothing"`,
		"'x' (PARTITION_BY s, PARTITION_BY x)":         "given twice",
		"'f' (PARTITION_BY s)":                         "is a file",
		"'.'":                                          "is a folder",
		"''":                                           "the path is empty",
		"'missing/x.csv'":                              "does not exist",
		"'.' (PARTITION_BY s)":                         "say OVERWRITE",
		"'.' (PARTITION_BY s, OVERWRITE)":              "is no part of an export",
		"'x' (FORMAT spreadsheet, DELIMITER '=')":      "the delimiter of a spreadsheet",
		"'x' (FORMAT parquet, ROW_GROUP_SIZE 'large')": "expected a whole number",
	} {
		e.fail("COPY t TO "+tail, message)
	}
	assert.Len(t, e.files(), 1)
}

func TestExportPartitions(t *testing.T) {
	e := newExporter(t)
	e.run(`CREATE TABLE t (ts TIMESTAMP, sym SYMBOL, n LONG) TIMESTAMP(ts) PARTITION BY DAY;
		INSERT INTO t VALUES ('2024-12-29T23:00', 'b', 1), ('2024-12-30T01:00', 'a', 2), ('2024-12-30T02:00', 'b', 3), ('2024-12-30T02:30', 'a', 4)`)
	for statement, want := range map[string]map[string]string{
		"(SELECT n FROM t) TO 'p' WITH PARTITION_BY DAY": {"day=2024-12-29": "1\n", "day=2024-12-30": "2\n3\n4\n"},
		"t (n) TO 'p/' WITH PARTITION BY WEEK":           {"week=2024-W52": "1\n", "week=2025-W01": "2\n3\n4\n"},
		"(SELECT sym, n, ts::DATE AS d FROM t ORDER BY n DESC) TO 'p' WITH PARTITION_BY (SYM, month)": {
			"sym=a/month=2024-12": "a,4,2024-12-30\na,2,2024-12-30\n", "sym=b/month=2024-12": "b,3,2024-12-30\nb,1,2024-12-29\n",
		},
		"(SELECT n % 2 AS day FROM t) TO 'p' WITH PARTITION_BY day":             {"day=0": "0\n0\n", "day=1": "1\n1\n"},
		"(SELECT DATE '1969-12-31' AS d) TO 'p' WITH PARTITION_BY (year, hour)": {"year=1969/hour=1969-12-31T00": "1969-12-31\n"},
		"(t WHERE n < 0) TO 'p' WITH PARTITION_BY hour":                         {},
	} {
		e.run("COPY " + statement + " HEADER false OVERWRITE true")
		files := map[string]string{}
		for folder, rows := range want {
			files["p/"+folder+"/data_0.csv"] = rows
		}
		assert.Equal(t, files, e.files(), statement)
	}

	require.NoError(t, os.RemoveAll("p"))
	e.run("CREATE TABLE many AS SELECT x % 50 AS k, x FROM long_sequence(200000); COPY many TO 'm' (FORMAT parquet, PARTITION_BY k, ROW_GROUP_SIZE 3000)")
	assert.Len(t, e.files(), 50)
	assert.Equal(t, e.lines("SELECT x FROM many WHERE k = 7"), e.lines("SELECT x FROM 'm/k=7/data_0.parquet'"))
	assert.Equal(t, e.lines("SELECT count(*), sum(x) FROM many"), e.lines("SELECT count(*), sum(x) FROM 'm/*/*.parquet'"))
}

func TestPartitionsStayInsideTheirFolder(t *testing.T) {
	e := newExporter(t)
	e.run(`COPY (SELECT s AS "../k" FROM (VALUES ('../../up'), ('/root'), ('..'), ('a\b:c'), (''), (NULL), ('NULL'), ('é %'),
		(repeat('é', 500) || 'a'), (repeat('é', 500) || 'b')) AS v(s)) TO 'p' (PARTITION_BY "../k")`)
	var values []string
	for path := range e.files() {
		require.Regexp(t, `^p/%2E\.%2Fk=[\w%.~-]{0,127}/data_0.csv$`, path)
		_, value, _ := strings.Cut(filepath.Dir(path), "=")
		values = append(values, value)
	}
	assert.Len(t, values, 10)
	assert.Subset(t, values, []string{"%2E.%2F..%2Fup", "%2Froot", "%2E%2E", "a%5Cb%3Ac", "", "__HIVE_DEFAULT_PARTITION__", "%4EULL", "%C3%A9%20%25"})
}

func TestFailedExportLeavesTheOldFiles(t *testing.T) {
	e := newExporter(t)
	targets := []string{"'old.csv'", "'old.parquet'", "'old' (PARTITION_BY day, OVERWRITE)"}
	const query = "COPY (SELECT to_timestamp(x) AS ts, (x + %d)::INT AS n FROM long_sequence(%d)) TO %s"
	for _, target := range targets {
		e.run(fmt.Sprintf(query, 0, 3, target))
	}
	before := e.files()
	for _, target := range append(targets, "'new.json'") {
		e.fail(fmt.Sprintf(query, 1<<31-300_000, 400_000, target), "out of range")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := e.db.Exec(ctx, "COPY (long_sequence(1000000000000)) TO 'old.csv'")
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Equal(t, before, e.files())
}

func TestExportSparesTheDatabase(t *testing.T) {
	e := newExporter(t)
	e.run("CREATE TABLE t AS SELECT 1 AS a")
	own := []string{filepath.Join(e.dir, "tsdb.manifest"), filepath.Join(e.dir, "TSDB.00000099.log"), filepath.Join(e.dir, "data", "new.col")}
	if runtime.GOOS != "windows" {
		require.NoError(t, os.Symlink(own[0], "manifest.csv"))
		require.NoError(t, os.Symlink(filepath.Join(e.dir, "data"), "link"))
		require.NoError(t, os.Symlink(own[2], "dangling.csv"))
		own = append(own, "manifest.csv", "dangling.csv", "link/x.csv", "link/../tsdb.lock")
	}
	for _, path := range own {
		e.fail("COPY t TO $1", "the database's own files", path)
	}
	e.fail("COPY t TO $1 (PARTITION_BY a, OVERWRITE)", "no part of an export", e.dir)
	e.run("COPY t TO $1", filepath.Join(e.dir, "beside.csv"))

	reader, err := tsdb.Open(e.dir, tsdb.ReadOnly())
	require.NoError(t, err)
	defer reader.Close()
	require.NoError(t, os.WriteFile("private.csv", nil, 0o600))
	old, err := os.Stat("private.csv")
	require.NoError(t, err)
	exporter{t, reader, e.dir}.run("COPY t TO 'private.csv'")
	assert.Equal(t, map[string]string{"private.csv": "a\n1\n"}, e.files())
	replaced, err := os.Stat("private.csv")
	require.NoError(t, err)
	assert.Equal(t, old.Mode(), replaced.Mode())
	assert.NoError(t, reader.Check(t.Context()))
}

func TestReadingFilesCountsAgainstTheMemoryLimit(t *testing.T) {
	const limit = 4 << 20 // of which one chunk of text is over a thread's share
	e := newExporter(t, tsdb.WithMemoryLimit(limit))
	for _, file := range []string{"f.csv", "f.parquet"} {
		e.run("COPY (SELECT x, x * x AS square FROM long_sequence(200000)) TO $1", file)
		before := e.db.Stats().MemoryBytes
		rows, err := e.db.Query(t.Context(), "SELECT * FROM '"+file+"'")
		require.NoError(t, err)
		require.True(t, rows.Next())
		assert.Greater(t, e.db.Stats().MemoryBytes, before+64<<10, file)
		require.NoError(t, rows.Close())
		assert.Equal(t, before, e.db.Stats().MemoryBytes, file)
		assert.Equal(t, 200000, one[int](t, e.db, "SELECT count(square) FROM '"+file+"'"))
	}
}

func TestParquetDictionariesOfEveryKind(t *testing.T) {
	e := newExporter(t)
	e.run(`CREATE TABLE t AS SELECT x, nullif(x % 7 - 3, 0) AS narrow, x % 9 * 1000000007 AS wide, x - x % 2 AS halves,
		CASE WHEN x % 2 = 0 THEN 9223372036854775807 ELSE -9223372036854775807 END AS ends,
		nullif('some longer text ' || (x - x % 2) % 10000, 'some longer text 8') AS pairs FROM long_sequence(20000)`)
	e.run("VACUUM t")
	e.run("COPY t TO 'f.parquet' (COMPRESSION zstd, ROW_GROUP_SIZE 9000)")
	assert.Equal(t, e.lines("SELECT * FROM t"), e.lines("SELECT * FROM 'f.parquet'"))
}

package main

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// importer runs commands on one database.
type importer struct {
	*testing.T
	dir string
}

func newImporter(t *testing.T) importer { return importer{t, filepath.Join(t.TempDir(), "db")} }

// load returns what an import says, after checking its status.
func (i importer) load(want int, stdin string, args ...string) string {
	i.Helper()
	got := command(stdin, append([]string{"import", i.dir}, args...)...)
	require.Equal(i, want, got.status, got.err)
	require.Empty(i, got.out)
	return got.err
}

func (i importer) query(sql string) string {
	i.Helper()
	got := command("", "sql", i.dir, "--format", "csv", sql)
	require.Equal(i, statusOK, got.status, got.err)
	return got.out
}

func TestImportSaysWhatItChose(t *testing.T) {
	i := newImporter(t)
	assert.Equal(t, `read csv 'standard input': fields between ';', header on line 3
created table t
  Day   TIMESTAMP  designated timestamp, PARTITION BY MONTH; day first
  zip   VARCHAR    text because of standard input, line 4, column "zip", value "01234"
  temp  DOUBLE     decimal comma
imported 3 rows into t
`, i.load(statusOK, "Weather report\r\n\r\nDay;zip;temp\r\n25/03/2024;01234;1,5\r\n04/03/2024;5;2\r\n05/03/2024;6;\r\n", "t"))
	assert.Equal(t, "imported 1 row into t\n", i.load(statusOK, `{"temp":3,"day":"2024-04-01"}`, "t", "-", "--timestamp", "day"))
	assert.Equal(t, "Day,zip,temp\n2024-03-04T00:00:00.000000Z,5,2\n2024-03-05T00:00:00.000000Z,6,\n"+
		"2024-03-25T00:00:00.000000Z,01234,1.5\n2024-04-01T00:00:00.000000Z,,3\n", i.query("SELECT * FROM t"))
}

func TestImportNamesTheFlagThatSettlesIt(t *testing.T) {
	for _, c := range []struct{ content, advice, flags, want string }{
		{"at\n03/04/2024\n", "say --dateformat '%d/%m/%Y' or", "--dateformat %d/%m/%Y", "2024-04-03T00:00:00.000000Z"},
		{"ts\n1700000000\n", "say --epoch s for seconds", "--epoch s", "2023-11-14T22:13:20.000000Z"},
		{"ts\n1700000000\n", "or say --timestamp none", "--timestamp none", "1700000000"},
		{"a;b\n1.234;x\n", "say --decimal-separator ',' or", "--decimal-separator ,", "1234,x"},
		{"id,2023\n1,5\n", "say --header=true or --header=false", "--header", "1,5"},
		{"a,b\nkg,m\n1,2\n3,4\n", "line 2: this line looks like units", "--max-errors 1", "1,2\n3,4"},
		{"a,b,c\nx,y,1\nx,z,2\nTotal,,3\n,,\n", "line 4: this last line looks like totals", "--max-errors 1", "x,y,1\nx,z,2"},
		{"a,b\n1,2\n\ufeffa,b\r\n3,4\n", "line 3: this line repeats the header", "--max-errors 9", "1,2\n3,4"},
		{`{"ok":true,"data":[{"a":1}]}`, "say --record-path data to", "--record-path data", "1"},
		{"m v=1 1700000000\n", "say --precision s for", "--precision s", "2023-11-14T22:13:20.000000Z,1"},
		{"a v=1 1m\nb v=2 2m\n", "say --measurement NAME", "--measurement b", "1970-01-01T00:00:00.002000Z,2"},
	} {
		i := newImporter(t)
		assert.Contains(t, i.load(statusFailed, c.content, "t"), c.advice)
		i.load(statusOK, c.content, append([]string{"t"}, strings.Fields(c.flags)...)...)
		_, rows, _ := strings.Cut(i.query("SELECT * FROM t"), "\n")
		assert.Equal(t, c.want+"\n", rows)
	}
}

func TestImportLooksAgainAtStandardInput(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte("made,done,n\n" + strings.Repeat("2024-03-04 09:30,2024-03-04 10:00,1\n", 50000) + ",2024-03-04 11:00,0.5\n"))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	i := newImporter(t)
	said := i.load(statusOK, packed.String(), "t")
	assert.Contains(t, said, "made  TIMESTAMP  has NULLs")
	assert.Contains(t, said, "done  TIMESTAMP  designated timestamp")
	assert.Equal(t, "n,s\n50001,50000.5\n", i.query("SELECT count(*) n, sum(n) s FROM t"))
}

func TestImportIsOneCommit(t *testing.T) {
	i, dir := newImporter(t), t.TempDir()
	for name, content := range map[string]string{"1.csv": "a,b\n1,2\n", "2.csv": "a,b\n3,4\n5\n"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	all := filepath.Join(dir, "*.csv")
	assert.Contains(t, i.load(statusFailed, "", "t", all, "--sample-size", "1"), "2.csv, line 3: expected 2 fields")
	assert.Equal(t, "n\n0\n", i.query("SELECT count(*) n FROM tables()"))
	said := i.load(statusOK, "", "t", all, "--max-errors", "1")
	assert.Contains(t, said, "skipped: "+filepath.Join(dir, "2.csv")+", line 3")
	assert.Contains(t, said, "imported 2 rows into t, and skipped 1")

	assert.Contains(t, i.load(statusUsage, "", filepath.Join(dir, "1.csv")), "the name of a table")
	assert.Contains(t, i.load(statusUsage, "", "t", all, "--epoch", "weeks"), `--epoch weeks: unknown unit "weeks"`)
	assert.Contains(t, i.load(statusFailed, "", "u", filepath.Join(dir, "1.csv"), "--partition-by", "day"), "say --timestamp COLUMN")
}

func TestCopyFromStandardInput(t *testing.T) {
	dir := t.TempDir()
	got := command("1\nx\n3\n", "sql", dir, "--format", "csv", "CREATE TABLE t (a INT); COPY t FROM STDIN (max_errors 5); SELECT sum(a) s FROM t")
	require.Equal(t, statusOK, got.status, got.err)
	assert.Regexp(t, "^skipped\n\"standard input, line 2, .*\ns\n4\n$", got.out)

	got = command("COPY t FROM STDIN;\n5\n", "sql", dir)
	assert.Equal(t, statusFailed, got.status)
	assert.Contains(t, got.err, "with the SQL as an argument")
}

// TestImportRealFiles imports every file, and checks those that come with their rows.
func TestImportRealFiles(t *testing.T) {
	root := os.Getenv("TSDB_TESTDATA")
	if root == "" {
		t.Skip("TSDB_TESTDATA is not set")
	}
	files, err := filepath.Glob(filepath.Join(root, "*", "*.[cpt][sa][vr]*"))
	require.NoError(t, err)
	spectrum, err := filepath.Glob(filepath.Join(root, "csv-spectrum", "*", "*"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	require.NotEmpty(t, spectrum)
	i, compared := newImporter(t), 0
	for _, file := range append(files, spectrum...) {
		table := filepath.Base(file) + "!"
		i.load(statusOK, "", table, file)
		if want, ok := expectedRows(t, file); ok {
			assert.Equal(t, want, readCSV(t, i.query(`SELECT * FROM "`+table+`"`)), file)
			compared++
		}
	}
	assert.Positive(t, compared)
}

func readCSV(t *testing.T, text string) [][]string {
	// The reader would make LF of the CRLF in a value.
	rows, err := csv.NewReader(strings.NewReader(strings.ReplaceAll(text, "\r", "␍"))).ReadAll()
	require.NoError(t, err)
	return rows[1:]
}

func expectedRows(t *testing.T, file string) (rows [][]string, ok bool) {
	stem := strings.TrimSuffix(file, filepath.Ext(file))
	if text, err := os.ReadFile(stem + "_expect.csv"); err == nil {
		return readCSV(t, string(text)), true
	}
	text, err := os.ReadFile(filepath.Join(filepath.Dir(file), "..", "json", filepath.Base(stem)+".json"))
	if err != nil {
		return nil, false
	}
	for tokens, isValue := json.NewDecoder(bytes.NewReader(text)), false; ; {
		token, err := tokens.Token()
		if err != nil {
			require.ErrorIs(t, err, io.EOF, file)
			return rows, true
		}
		if word, isWord := token.(string); token == json.Delim('{') {
			rows = append(rows, nil)
		} else if isWord && isValue {
			rows[len(rows)-1], isValue = append(rows[len(rows)-1], strings.ReplaceAll(word, "\r", "␍")), false
		} else {
			isValue = isWord
		}
	}
}

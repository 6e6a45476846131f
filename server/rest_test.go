package server_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/server"
)

func TestExec(t *testing.T) {
	s := start(t, server.Config{})
	for _, step := range [][3]string{
		{"CREATE TABLE t (v LONG, s SYMBOL, ts TIMESTAMP) TIMESTAMP(ts)", "", `{"ddl":"OK"}`},
		{"INSERT INTO t SELECT x, 's' || x, to_timestamp(x) FROM long_sequence(9000)", "", `{"dml":"OK","updated":9000}`},
		{"UPDATE t SET s = NULL WHERE v = 2", "", `{"dml":"OK","updated":1}`},
		{"t LIMIT 2;", "", `{"query":"t LIMIT 2;","columns":[{"name":"v","type":"LONG"},{"name":"s","type":"SYMBOL"},{"name":"ts","type":"TIMESTAMP"}],
			"timestamp":2,"dataset":[[1,"s1","1970-01-01T00:00:01.000000Z"],[2,null,"1970-01-01T00:00:02.000000Z"]],"count":2}`},
		{"SELECT v FROM t", "&nm=true&limit=4096,4097", `{"dataset":[[4096],[4097]],"count":4097}`},
		{"SELECT v FROM t", "&nm=true&limit=1&count=true&quoteLargeNum=true", `{"dataset":[["1"]],"count":9000}`},
		{"SELECT v FROM t WHERE v < 0", "&nm=true&explain=true", `{"dataset":[],"count":0,"explain":{"jitCompiled":false}}`},
		{"SELECT ARRAY[1.5::DOUBLE] a, 'NaN'::DOUBLE > 0 b", "", `{"query":"SELECT ARRAY[1.5::DOUBLE] a, 'NaN'::DOUBLE > 0 b","timestamp":-1,"dataset":[[[1.5],true]],"count":1,
			"columns":[{"name":"a","type":"ARRAY","dim":1,"elemType":"DOUBLE"},{"name":"b","type":"BOOLEAN"}]}`},
	} {
		assert.JSONEq(t, step[2], s.get(execPath(step[0])+step[1]).body, step[0])
	}
	s.get(execPath("SELECT 1")+"&timings=true").check(t, http.StatusOK, `"timings":{"authentication":0,"compiler":`)
	s.post("/exec", "query=SELECT+7&nm=true", header("Content-Type", "application/x-www-form-urlencoded")).check(t, http.StatusOK, `{"dataset":[[7]]`)
	assert.True(t, json.Valid([]byte(s.get(execPath("SELECT 'NaN'::DOUBLE, '-Infinity'::DOUBLE, INTERVAL '1 day', chr(1)")).body)))
}

func TestExecErrors(t *testing.T) {
	s := start(t, server.Config{})
	s.get(execPath("SELECT 'é',\n nope")).check(t, http.StatusBadRequest, `"position":13`)
	s.get("/exec").check(t, http.StatusBadRequest, "the query is empty")
	s.get(execPath("SELECT 1")+"&limit=x").check(t, http.StatusBadRequest, "the limit")
	s.get(execPath(endless), header("Statement-Timeout", "20")).check(t, http.StatusRequestTimeout, `"error"`)
	assert.Equal(t, http.StatusMethodNotAllowed, s.do(http.MethodHead, execPath("CREATE TABLE t (v INT)"), "").status)
	assert.Equal(t, "0", s.csv("SELECT count(*) FROM tables()"))
}

func TestResultsStream(t *testing.T) {
	s := start(t, server.Config{})
	response, err := s.client.Do(s.request(http.MethodPost, "/exp", infinite))
	require.NoError(t, err)
	lines := bufio.NewScanner(response.Body)
	for range 100_001 {
		require.True(t, lines.Scan())
	}
	assert.Equal(t, "100000", lines.Text())
	response.Body.Close()

	// An error after the first bytes must not look like the end.
	response, err = s.client.Do(s.request(http.MethodPost, "/exp", "SELECT x, (CASE WHEN x < 900000 THEN '1' ELSE 'bad' END)::INT FROM long_sequence(1000000)"))
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Contains(t, string(text[len(text)-200:]), `{"error":`)
}

func TestExport(t *testing.T) {
	dir := t.TempDir()
	s := start(t, server.Config{Files: dir})
	r := s.post("/exp?limit=2,3&filename=a%22b", "SELECT x, 'a,b' s FROM long_sequence(5)")
	assert.Equal(t, "x,s\n2,\"a,b\"\n3,\"a,b\"\n", r.body)
	assert.Equal(t, `attachment; filename="a\"b.csv"`, r.header.Get("Content-Disposition"))

	r = s.post("/exp?fmt=parquet&compression_codec=SNAPPY&row_group_size=5000", "SELECT x, 's' || x s FROM long_sequence(20000)")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "out.parquet"), []byte(r.body), 0o600))
	assert.Equal(t, "200010000,s20000", s.csv("SELECT sum(x), last(s) FROM read_parquet('out.parquet')"))
	s.post("/exp?fmt=xls", "SELECT 1").check(t, http.StatusBadRequest, "unknown format")
}

func TestImport(t *testing.T) {
	s := start(t, server.Config{})
	const weather = "ts,temp\n2010-01-01 - 00:51:00,34\n2010-02-01 - 01:36:00,35\n"
	const schema = `[{"name":"ts","type":"TIMESTAMP","pattern":"yyyy-MM-dd - HH:mm:ss"},{"name":"temp","type":"STRING"}]`
	r := s.upload("name=w&fmt=json&timestamp=ts&partitionBy=MONTH", "schema", schema, "data", weather)
	r.check(t, http.StatusOK, `{"status":"OK","location":"w","rowsRejected":0,"rowsImported":2,"partitionBy":"MONTH","timestamp":"ts"`)
	r.check(t, http.StatusOK, `{"name":"temp","type":"VARCHAR","errors":0`)
	assert.Equal(t, "2010-02-01T01:36:00.000000Z,35", s.csv("w LIMIT -1"))

	s.upload("", "data", zipped("a,b\n1,2\n")).check(t, http.StatusOK, "| Rows imported | 1")
	s.upload("", "data", "a,b\n3,4\nx,5\n").check(t, http.StatusBadRequest, "line 3")
	s.upload("atomicity=skipRow&fmt=json", "data", "a,b\n3,4\nx,5\n").check(t, http.StatusOK, `"rowsRejected":1,"rowsImported":1`)
	s.upload("overwrite=true", "data", "a,b\n1,\"open\n").check(t, http.StatusBadRequest, "never closed")
	assert.Equal(t, "1,2\n3,4", s.csv(`"file.csv"`))
	s.upload("overwrite=true", "data", "c,d\nx,9\n").check(t, http.StatusOK, "file.csv")
	assert.Equal(t, "x,9", s.csv(`"file.csv"`))

	s.upload("name=new&create=false&fmt=json", "data", "a\n1\n").check(t, http.StatusBadRequest, `does not exist`)
	s.post("/imp?name=new", "a\n1\n").check(t, http.StatusBadRequest, "multipart/form-data")
	body, contentType := form("data", "a,b\n"+strings.Repeat("1,2\n", 100))
	s.post("/imp?name=new", body[:len(body)-100], contentType).check(t, http.StatusBadRequest, "cut short")
	assert.Equal(t, "2", s.csv("SELECT count(*) FROM tables()"))
}

func TestOverwriteIsOneCommit(t *testing.T) {
	s := start(t, server.Config{})
	s.csv(withView + "; CREATE TABLE u AS SELECT 1 AS a")
	s.upload("overwrite=true&name=t", "data", "a\n2\n").check(t, http.StatusBadRequest, "drop the view first")
	s.upload("overwrite=true&name=m", "data", "a\n2\n").check(t, http.StatusBadRequest, `view "m" already exists`)
	assert.Equal(t, "t\nu", s.csv("SELECT table_name FROM tables() ORDER BY 1"), "a refusal leaves nothing behind")
	assert.Equal(t, "1,1", s.csv("SELECT v, total FROM t, m"))

	before := s.db.Stats().Commits
	s.upload("overwrite=true&name=u", "data", "b,c\nx,2\n").check(t, http.StatusOK, "")
	assert.Equal(t, before+1, s.db.Stats().Commits)
	assert.Equal(t, "x,2", s.csv("u"))
	s.upload("overwrite=true&name=new", "data", "b,c\nx,2\n").check(t, http.StatusOK, "")
}

func TestWrite(t *testing.T) {
	s := start(t, server.Config{})
	s.post("/write?db=any&precision=s", "m,k=a v=1 1").check(t, http.StatusNoContent, "")
	s.post("/api/v2/write?org=o&bucket=b&precision=ms", zipped("m,k=b v=2 2000\n"), isZipped).check(t, http.StatusNoContent, "")
	s.post("/write", "").check(t, http.StatusNoContent, "")

	r := s.post("/write", "m v=3\nother v=1\nm v=\"text\"")
	assert.Equal(t, http.StatusBadRequest, r.status)
	assert.JSONEq(t, `{"code":"invalid","line":3,"message":"nothing was written: line 3: column \"v\" of table \"m\": a VARCHAR cannot be stored as DOUBLE"}`, r.body)
	s.post("/write?precision=x", "m v=3").check(t, http.StatusBadRequest, "unknown unit")
	s.post("/write", "m v=3", isZipped).check(t, http.StatusBadRequest, "not gzip")
	packed := zipped(strings.Repeat("m v=3\n", 1000))
	s.post("/write", packed[:len(packed)-4], isZipped).check(t, http.StatusBadRequest, "cut short")
	s.post("/write", packed[:len(packed)-8]+"garbage!", isZipped).check(t, http.StatusBadRequest, "checksum")
	s.post("/write", "m v=3", header("Content-Encoding", "br")).check(t, http.StatusUnsupportedMediaType, "use gzip")
	assert.Equal(t, "a,1,1970-01-01T00:00:01.000000Z\nb,2,1970-01-01T00:00:02.000000Z", s.csv("m"))
	s.get("/metrics").check(t, http.StatusOK, "\ntsdb_http_line_rows_total 2\n")
}

func TestStatus(t *testing.T) {
	s, anyone := start(t, server.Config{}), header("Authorization", "")
	r := s.do(http.MethodHead, "/ping", "", anyone)
	assert.Equal(t, http.StatusNoContent, r.status)
	assert.NotEmpty(t, r.header.Get("X-Influxdb-Version"))
	s.get("/settings", anyone).check(t, http.StatusOK, `"line.proto.support.versions":[1,2,3]`)
	s.get("/health", anyone).check(t, http.StatusOK, `"status":"pass"`)
	s.get("/metrics", asReader).check(t, http.StatusOK, "# TYPE tsdb_queries_total counter")

	require.NoError(t, s.db.Close())
	s.get("/health", anyone).check(t, http.StatusServiceUnavailable, `"status":"fail"`)
	s.post("/write", "m v=1").check(t, http.StatusServiceUnavailable, "closed") // which clients send again
}

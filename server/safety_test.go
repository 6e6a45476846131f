package server_test

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/server"
)

// guarded lists a request for each path that needs a password.
var guarded = [][2]string{
	{"GET", execPath("CREATE TABLE t (v INT)")}, {"POST", "/exec"}, {"GET", "/exp?query=SELECT+1"}, {"POST", "/exp"},
	{"POST", "/imp"}, {"POST", "/write"}, {"POST", "/api/v2/write"}, {"GET", "/metrics"}, {"GET", "/subscribe"}, {"POST", "/subscribe"},
}

func (s *site) refusesAll(status int, changes ...change) {
	s.Helper()
	for _, r := range guarded {
		assert.Equal(s, status, s.do(r[0], r[1], "m v=1", changes...).status, r)
	}
	assert.Equal(s, "0", s.csv("SELECT count(*) FROM tables()"))
}

func TestPasswordIsAlwaysRequired(t *testing.T) {
	basic := func(name, password string) change { return func(r *http.Request) { r.SetBasicAuth(name, password) } }
	for _, wrong := range []change{
		header("Authorization", ""), header("Authorization", "Bearer "), header("Authorization", "Token wrong"),
		basic("admin", ""), basic("", ""), basic("admin", "quest"), basic("admin", readerPassword), basic("nobody", password),
	} {
		start(t, server.Config{}).refusesAll(http.StatusUnauthorized, wrong) // anew, or the test would be throttled
	}
	s := start(t, server.Config{})
	for _, right := range []string{"Bearer " + password, "Token " + password, "Token admin:" + password} {
		s.get(execPath("SELECT 1"), header("Authorization", right)).check(t, http.StatusOK, "dataset")
	}
	// After a Basic challenge or a cookie, a browser would sign in for any page.
	r := s.get("/exec", header("Authorization", ""))
	assert.NotContains(t, r.header.Get("WWW-Authenticate"), "Basic")
	assert.Empty(t, s.get(execPath("SELECT 1")).header.Get("Set-Cookie"))
}

// The wait is at least as long as the throttle makes it, however slow the machine.
func TestWrongPasswordsAreSlowedOnBothProtocols(t *testing.T) {
	s, began := start(t, server.Config{}), time.Now()
	for range 6 {
		s.get("/metrics", header("Authorization", "Token wrong")).check(t, http.StatusUnauthorized, "wrong")
		_, err := s.tryConnect("password=wrong")
		assert.Equal(t, "28P01", stateOf(err))
	}
	s.connect("")
	assert.GreaterOrEqual(t, time.Since(began), 3*time.Second/4, "ten are free, and the others come four a second")
	s.get("/metrics").check(t, http.StatusOK, "tsdb_http_unauthorized_total 6")
}

func TestOnlyTheLogSeesTheStackOfAPanic(t *testing.T) {
	var log bytes.Buffer
	s := start(t, server.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	require.NoError(t, s.db.RegisterFunc("fragile", func(int64) int64 { panic("oops") }))
	const sql = "SELECT fragile(x) FROM long_sequence(1)"
	_, err := s.connect(pgReader).Exec(t.Context(), sql)
	for _, message := range []string{fmt.Sprint(err), s.get(execPath(sql), asReader).body, s.post("/exp", sql, asReader).body} {
		assert.Contains(t, message, "panic: oops")
		assert.NotContains(t, message, ".go:")
	}
	require.NoError(t, s.Shutdown(t.Context()))
	assert.Contains(t, log.String(), "safety_test.go:")
}

func TestPasswordIsGenerated(t *testing.T) {
	s := start(t, server.Config{})
	first, err := server.New(s.db, server.Config{})
	require.NoError(t, err)
	second, err := server.New(s.db, server.Config{})
	require.NoError(t, err)
	assert.GreaterOrEqual(t, len(first.Password()), 26)
	assert.NotEqual(t, first.Password(), second.Password())
	for credentials, want := range map[[2]string]int{{"admin", first.Password()}: http.StatusOK, {"reader", ""}: http.StatusUnauthorized} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, execPath("SELECT 1"), nil)
		r.SetBasicAuth(credentials[0], credentials[1])
		first.Handler().ServeHTTP(w, r)
		assert.Equal(t, want, w.Code)
	}
}

func TestTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // of a certificate, and a client that trusts it
	lender.Close()
	s := start(t, server.Config{TLS: &tls.Config{Certificates: lender.TLS.Certificates}})
	s.get(execPath("SELECT 1")).check(t, http.StatusBadRequest, "HTTPS")
	s.url, s.client = "https://"+s.HTTPAddr(), lender.Client()
	assert.Equal(t, "1", s.csv("SELECT 1"))

	_, err := s.tryConnect("")
	assert.Equal(t, "28000", stateOf(err))
	for _, negotiation := range []string{"postgres", "direct"} {
		c := s.pgConfig("sslmode=verify-full sslnegotiation=" + negotiation)
		c.TLSConfig.RootCAs = s.client.Transport.(*http.Transport).TLSClientConfig.RootCAs
		conn, err := pgx.ConnectConfig(t.Context(), c)
		require.NoError(t, err, negotiation)
		assert.NoError(t, errors.Join(conn.Ping(t.Context()), conn.Close(t.Context())))
	}
}

func TestReaderCannotWrite(t *testing.T) {
	dir := t.TempDir()
	s := start(t, server.Config{Files: dir})
	s.csv(withView)
	w := s.wire(pgReader)
	for _, sql := range []string{
		"INSERT INTO t VALUES (2)", "UPDATE t SET v = 2", "DELETE FROM t", "DROP TABLE t", "TRUNCATE TABLE t", "ALTER TABLE t ADD COLUMN w INT",
		"CREATE TABLE u (v INT)", "CREATE VIEW u AS SELECT 1", "COPY t TO 'out.csv'", "VACUUM TABLE t", "RENAME TABLE t TO u",
		"ALTER TABLE t DROP COLUMN v", "CREATE TABLE u AS SELECT 1", "COPY t FROM STDIN", "COPY t FROM 'in.csv'",
		"CREATE MATERIALIZED VIEW n AS SELECT ts, max(v) FROM t SAMPLE BY 1d", "REFRESH MATERIALIZED VIEW m FULL", "DROP MATERIALIZED VIEW m",
		"ALTER MATERIALIZED VIEW m SET TTL 1 DAY", "ALTER TABLE t SET COLD STORAGE 'file://" + filepath.ToSlash(dir) + "/cold' AFTER 1 DAY", "ALTER TABLE t DROP COLD STORAGE",
		"ALTER TABLE t SET PUBLISHING 'file://" + filepath.ToSlash(dir) + "/published'", "PUBLISH TABLE t",
	} {
		s.post("/exec", sql, asReader).check(t, http.StatusForbidden, "may only read")
		s.post("/exp", "SELECT 1; "+sql, asReader).check(t, http.StatusForbidden, "may only read")
		w.play(sql + " => ERROR 42501; idle")
		w.exchange("ERROR 42501; idle", run(sql)...)
	}
	w.play(`
		SET SESSION AUTHORIZATION admin => ERROR 55P02; idle
		SET ROLE admin                  => ERROR 0A000; idle
		BEGIN READ WRITE; DELETE FROM t => BEGIN; ERROR 42501; failed
		ROLLBACK; COPY t TO STDOUT      => ROLLBACK; COPY 1; idle`)
	s.post("/write", "t v=2i", asReader).check(t, http.StatusForbidden, "may only read")
	body, contentType := form("data", "v\n2\n")
	s.post("/imp?name=t", body, contentType, asReader).check(t, http.StatusForbidden, "may only read")
	assert.Equal(t, "v,total\n1,1\n", s.post("/exp", "SELECT v, total FROM t, m", asReader).body)
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, files)
}

// usesOfPaths are the ways in which SQL names a file or a location.
var usesOfPaths = []string{
	"SELECT * FROM read_csv('%s')", "SELECT * FROM read_parquet('%s')", "SELECT * FROM read_json('%s')", "EXPLAIN SELECT * FROM read_csv(['%s'])",
	"COPY t FROM '%s'", "COPY t TO '%s'", "CREATE TABLE u AS SELECT * FROM read_csv('%s')", "CREATE VIEW u AS SELECT * FROM read_csv('%s')",
}

func TestSQLReachesOnlyTheNamedFolder(t *testing.T) {
	var visits atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	defer other.Close()
	outside := t.TempDir()
	inside, private := filepath.Join(outside, "files"), filepath.Join(outside, "private.csv")
	require.NoError(t, os.Mkdir(inside, 0o700))
	require.NoError(t, os.WriteFile(private, []byte("v\n41\n"), 0o600))
	paths := []string{private, "../private.csv", other.URL + "/data.csv"}
	if os.Symlink(private, filepath.Join(inside, "link.csv")) == nil {
		paths = append(paths, "link.csv")
	}
	closed, open := start(t, server.Config{}), start(t, server.Config{Files: inside})
	for _, s := range []*site{closed, open} {
		s.csv("CREATE TABLE t (v INT); INSERT INTO t VALUES (7)")
		w := s.wire("")
		for _, path := range paths {
			for _, sql := range usesOfPaths {
				sql = fmt.Sprintf(sql, path)
				s.post("/exec", sql).check(t, http.StatusForbidden, "permission denied")
				w.play(sql + " => ERROR 42501; idle")
			}
			w.exchange("ERROR 42501; idle", run("SELECT * FROM read_csv($1)", path)...)
			w.play("COPY (SELECT * FROM read_csv('" + path + "')) TO STDOUT => ERROR 42501; idle")
		}
		s.post("/exec", "COPY t FROM STDIN").check(t, http.StatusBadRequest, "standard input is only for")
	}
	closed.post("/exec", "COPY t TO 'out.csv'").check(t, http.StatusForbidden, "no folder")
	assert.Equal(t, "7", open.csv("COPY t TO 'out.csv'; SELECT * FROM read_csv('out.csv')"))
	text, err := os.ReadFile(private)
	require.NoError(t, err)
	assert.Equal(t, "v\n41\n", string(text))
	assert.Zero(t, visits.Load())
}

func TestSQLNamesNoLocationElsewhere(t *testing.T) {
	var opened atomic.Int64
	mock := tsdb.WithObjectStore("s3", func(*url.URL) (tsdb.ObjectStore, error) {
		opened.Add(1)
		return nil, errors.New("there is no such store")
	})
	outside := t.TempDir()
	for _, files := range []string{"", t.TempDir()} {
		s := start(t, server.Config{Files: files}, mock)
		s.csv(withView)
		w := s.wire("")
		for _, sql := range []string{
			"ALTER TABLE t SET COLD STORAGE 's3://bucket/t' AFTER 1 DAY", "ALTER TABLE t SET COLD STORAGE 'file://" + filepath.ToSlash(outside) + "' AFTER 1 DAY",
			"ALTER TABLE t SET PUBLISHING 's3://bucket/t'", "ALTER TABLE t SET PUBLISHING 'file://" + filepath.ToSlash(outside) + "'",
			"COPY t TO 's3://bucket/t.csv'", "SELECT * FROM read_parquet('s3://bucket/t.parquet')",
		} {
			s.post("/exec", sql).check(t, http.StatusForbidden, "permission denied")
			w.play(sql + " => ERROR 42501; idle")
		}
		s.post("/exec", "BACKUP TABLE t").check(t, http.StatusBadRequest, "not supported")
	}
	assert.Zero(t, opened.Load())
	files, err := os.ReadDir(outside)
	require.NoError(t, err)
	assert.Empty(t, files)
}

func TestOtherSitesCannotRunStatements(t *testing.T) {
	s := start(t, server.Config{})
	for _, from := range []change{
		header("Sec-Fetch-Site", "cross-site"), header("Sec-Fetch-Site", "same-site"), header("Sec-Fetch-Site", "none"),
		header("Origin", "http://other.example"), header("Origin", "null"), header("Referer", "http://localhost:1/page"),
	} {
		s.refusesAll(http.StatusForbidden, from) // though the password is right
	}
	r := s.get(execPath("SELECT 1"), header("Sec-Fetch-Site", "same-origin"), header("Origin", s.url))
	assert.Equal(t, http.StatusOK, r.status)
	assert.Equal(t, "DENY", r.header.Get("X-Frame-Options"))
	preflight := s.do(http.MethodOptions, "/exec", "", header("Origin", "http://other.example"), header("Access-Control-Request-Method", "GET"))
	assert.Empty(t, preflight.header.Get("Access-Control-Allow-Origin"))
}

func TestReboundNameIsRefused(t *testing.T) {
	s := start(t, server.Config{Hosts: []string{"db.example"}})
	host := func(name string) change { return func(r *http.Request) { r.Host = name } }
	s.refusesAll(http.StatusMisdirectedRequest, host("other.example:9000"), header("Sec-Fetch-Site", "same-origin"))
	s.get("/", host("localhost.other.example")).check(t, http.StatusMisdirectedRequest, "--host")
	for _, name := range []string{"localhost:9000", "[::1]:9000", "DB.example"} {
		s.get(execPath("SELECT 1"), host(name)).check(t, http.StatusOK, "dataset")
	}
}

func TestStoredTextStaysText(t *testing.T) {
	s := start(t, server.Config{})
	s.post("/write", `t \=x="=1+1",page="<script>\"" 1`).check(t, http.StatusNoContent, "")
	r := s.post("/exp?fmt=spreadsheet", `SELECT "=x" FROM t`)
	assert.NotRegexp(t, `(?m)^\x{feff}?"?=`, r.body)
	assert.Contains(t, r.body, "=1+1")
	assert.Contains(t, r.header.Get("Content-Disposition"), "attachment")

	r = s.post("/exec", "SELECT page FROM t")
	var answer struct{ Dataset [][]string }
	require.NoError(t, json.Unmarshal([]byte(r.body), &answer))
	assert.Equal(t, [][]string{{`<script>"`}}, answer.Dataset)
	assert.Equal(t, "application/json; charset=utf-8", r.header.Get("Content-Type"))
	assert.Equal(t, "nosniff", r.header.Get("X-Content-Type-Options"))
}

func TestBodyIsLimitedAfterDecompression(t *testing.T) {
	const limit = 6000
	s := start(t, server.Config{Limits: server.Limits{BodyBytes: limit, ImportBytes: limit}})
	lines, rows := strings.Repeat("m v=1\n", limit/6), "a,b\n"+strings.Repeat("1,2\n", limit/4)
	unknownLength := func(r *http.Request) { r.ContentLength, r.Body = -1, io.NopCloser(r.Body) }
	body, contentType := form("data", rows)
	for _, r := range []reply{
		s.post("/write", lines+"\n"), s.post("/write", lines+"\n", unknownLength), s.post("/write", zipped(lines+"\n"), isZipped),
		s.post("/exec", zipped("SELECT 1"+strings.Repeat(" ", limit)), isZipped),
		s.upload("", "data", rows), s.upload("", "data", zipped(rows)), s.post("/imp", zipped(body), isZipped, contentType),
	} {
		r.check(t, http.StatusRequestEntityTooLarge, "limit of 6000 bytes")
	}
	s.upload("", "data", zipped(zipped(rows))).check(t, http.StatusBadRequest, "compressed twice")
	assert.Equal(t, "0", s.csv("SELECT count(*) FROM tables()"))
	s.post("/write", zipped(lines), isZipped).check(t, http.StatusNoContent, "")
}

func TestTablesAndColumnsAreLimited(t *testing.T) {
	s := start(t, server.Config{})
	var tables, columns strings.Builder
	for i := range 1001 {
		fmt.Fprintf(&tables, "t%d v=1\n", i)
		fmt.Fprintf(&columns, "t c%d=1\n", i)
	}
	s.post("/write", tables.String()).check(t, http.StatusBadRequest, `limit of 1000 tables","line":1001`)
	s.post("/write", columns.String()).check(t, http.StatusBadRequest, `limit of 1000 columns","line":1000`)
	assert.Equal(t, "0", s.csv("SELECT count(*) FROM tables()"))
}

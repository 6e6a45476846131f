package server_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/server"
)

const (
	password, readerPassword = "secret", "peek"
	anyPort                  = "127.0.0.1:0"
)

const (
	endless  = "SELECT sum(x % 7) FROM long_sequence(10000000000000)" // never gives its row
	infinite = "SELECT x FROM long_sequence(10000000000000)"          // never runs out of rows
)

// withView makes a table t of one row, and a materialized view m of it.
const withView = `CREATE TABLE t (ts TIMESTAMP, v INT) TIMESTAMP(ts) PARTITION BY DAY; INSERT INTO t VALUES ('2024-03-04', 1);
	CREATE MATERIALIZED VIEW m AS SELECT ts, sum(v) AS total FROM t SAMPLE BY 1h`

// site is a running server, and a client of it.
type site struct {
	*testing.T
	*server.Server
	db     *tsdb.DB
	client *http.Client
	url    string
}

func start(t *testing.T, c server.Config, options ...tsdb.Option) *site {
	db, err := tsdb.Open(t.TempDir(), options...)
	require.NoError(t, err)
	return serve(t, db, c)
}

// serve takes over a database.
func serve(t *testing.T, db *tsdb.DB, c server.Config) *site {
	var err error
	c.HTTP, c.PG, c.Password, c.ReaderPassword = anyPort, anyPort, password, readerPassword
	s := &site{T: t, db: db, client: &http.Client{Transport: &http.Transport{}}}
	s.Server, err = server.New(db, c)
	require.NoError(t, err)
	require.NoError(t, s.Start())
	s.url = "http://" + s.HTTPAddr()
	t.Cleanup(func() {
		s.client.CloseIdleConnections()
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		assert.NoError(t, s.Shutdown(ctx))
		assert.NoError(t, db.Close())
	})
	return s
}

type reply struct {
	status int
	body   string
	header http.Header
}

// change adjusts a request, which starts out as the administrator's.
type change func(*http.Request)

func header(name, value string) change { return func(r *http.Request) { r.Header.Set(name, value) } }

func asReader(r *http.Request) { r.SetBasicAuth("reader", readerPassword) }

func (s *site) request(method, path, body string, changes ...change) *http.Request {
	r, err := http.NewRequestWithContext(s.Context(), method, s.url+path, strings.NewReader(body))
	require.NoError(s, err)
	r.SetBasicAuth("admin", password)
	for _, change := range changes {
		change(r)
	}
	return r
}

func (s *site) do(method, path, body string, changes ...change) reply {
	s.Helper()
	response, err := s.client.Do(s.request(method, path, body, changes...))
	require.NoError(s, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s, err)
	return reply{response.StatusCode, string(text), response.Header}
}

func (s *site) get(path string, changes ...change) reply {
	s.Helper()
	return s.do(http.MethodGet, path, "", changes...)
}

func (s *site) post(path, body string, changes ...change) reply {
	s.Helper()
	return s.do(http.MethodPost, path, body, changes...)
}

func execPath(sql string) string { return "/exec?query=" + url.QueryEscape(sql) }

// csv returns the rows of a statement that must succeed, without a header.
func (s *site) csv(sql string) string {
	s.Helper()
	r := s.post("/exp?nm=true", sql)
	require.Equal(s, http.StatusOK, r.status, r.body)
	return strings.TrimSpace(r.body)
}

// form returns a body for /imp, of parts given as name and content in turn.
func form(parts ...string) (body string, contentType change) {
	var text strings.Builder
	w := multipart.NewWriter(&text)
	for i := 0; i < len(parts); i += 2 {
		part, _ := w.CreateFormFile(parts[i], "file.csv")
		_, _ = io.WriteString(part, parts[i+1])
	}
	w.Close()
	return text.String(), header("Content-Type", w.FormDataContentType())
}

func (s *site) upload(params string, parts ...string) reply {
	s.Helper()
	body, contentType := form(parts...)
	return s.post("/imp?"+params, body, contentType)
}

func zipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	w.Close()
	return packed.String()
}

var isZipped = header("Content-Encoding", "gzip")

func (s *site) dial(address string) net.Conn {
	conn, err := net.Dial("tcp", address)
	require.NoError(s, err)
	s.Cleanup(func() { conn.Close() })
	require.NoError(s, conn.SetDeadline(time.Now().Add(5*time.Minute)))
	return conn
}

// begin sends a request's head, which promises a body of some length, and the start of that.
func (s *site) begin(target string, length int, more string) net.Conn {
	conn := s.dial(s.HTTPAddr())
	_, err := fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n%s", target, password, length, more)
	require.NoError(s, err)
	return conn
}

func (s *site) await(what string, condition func() bool) {
	s.Helper()
	require.Eventually(s, condition, 2*time.Minute, 2*time.Millisecond, what)
}

func (r reply) check(t testing.TB, status int, part string) {
	t.Helper()
	assert.Equal(t, status, r.status, r.body)
	assert.Contains(t, r.body, part)
}

package server_test

import (
	"bufio"
	"context"
	"io"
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

// events is an open stream of server-sent events.
type events struct {
	*testing.T
	*bufio.Reader
	id string
}

func subscribePath(sql string) string { return "/subscribe?query=" + url.QueryEscape(sql) }

func (s *site) subscribe(path string, changes ...change) *events {
	s.Helper()
	response, err := s.client.Do(s.request(http.MethodGet, path, "", changes...))
	require.NoError(s, err)
	s.Cleanup(func() { response.Body.Close() })
	require.Equal(s, http.StatusOK, response.StatusCode)
	require.Equal(s, "text/event-stream", response.Header.Get("Content-Type"))
	return &events{T: s.T, Reader: bufio.NewReader(response.Body)}
}

// expect checks the next event but for heartbeats.
func (e *events) expect(name, data string) {
	e.Helper()
	for fields := map[string]string{}; ; {
		line, err := e.ReadString('\n')
		require.NoError(e, err)
		if field, value, ok := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); ok {
			fields[field] = value
		} else if fields["event"] != "progress" {
			require.Equal(e, name+" "+data, fields["event"]+" "+fields["data"])
			e.id = fields["id"]
			return
		}
	}
}

func (s *site) run(sql string) {
	s.Helper()
	_, err := s.db.Exec(s.Context(), sql)
	require.NoError(s, err)
}

func TestSubscribe(t *testing.T) {
	const columns = `[{"name":"note","type":"VARCHAR"}]`
	s, path := start(t, server.Config{}), subscribePath("SELECT note FROM notes")
	s.run("CREATE TABLE notes (note VARCHAR); INSERT INTO notes VALUES ('a\r\n\nevent: error')")
	e := s.subscribe(path, asReader)
	e.expect("columns", columns)
	e.expect("changes", `{"added":[["a\r\n\nevent: error"]],"retracted":[],"last":true}`)
	e.expect("live", "{}")
	earlier := e.id
	s.run("UPDATE notes SET note = 'b'")
	e.expect("changes", `{"added":[["b"]],"retracted":[["a\r\n\nevent: error"]],"last":true}`)
	s.run("DELETE FROM notes")

	resumed := s.subscribe(path+"&from="+earlier, header("Last-Event-ID", e.id))
	resumed.expect("columns", columns)
	resumed.expect("changes", `{"added":[],"retracted":[["b"]],"last":true}`)
	resumed.expect("live", "{}")

	s.run("INSERT INTO notes VALUES ('c')")
	fresh := s.subscribe(path + "&history=false")
	fresh.expect("columns", columns)
	fresh.expect("live", "{}")
	s.run("ALTER TABLE notes ALTER COLUMN note TYPE SYMBOL")
	fresh.expect("error", `{"code":"schema","error":"`+tsdb.ErrSchemaChanged.Error()+`"}`)
}

func TestSubscribeRefusals(t *testing.T) {
	s, path := start(t, server.Config{Files: t.TempDir()}), subscribePath("SELECT n FROM t")
	s.run("CREATE TABLE t (n LONG); INSERT INTO t VALUES (1)")
	s.get(path, header("Authorization", "")).check(t, http.StatusUnauthorized, "password")
	s.get(path, header("Sec-Fetch-Site", "cross-site")).check(t, http.StatusForbidden, "console")
	s.do(http.MethodHead, path, "").check(t, http.StatusMethodNotAllowed, "")
	s.get(subscribePath("DELETE FROM t"), asReader).check(t, http.StatusBadRequest, "exactly one SELECT")
	s.get(subscribePath("DELETE FROM t; SELECT n FROM t"), asReader).check(t, http.StatusBadRequest, "exactly one SELECT")
	s.get(subscribePath("SELECT n FROM t, read_csv('a.csv')")).check(t, http.StatusBadRequest, "files")
	s.post("/subscribe", "SELECT m FROM t").check(t, http.StatusBadRequest, `"position":7`)
	s.post("/subscribe", strings.Repeat(" ", 2<<20)).check(t, http.StatusRequestEntityTooLarge, "")
	s.get(path+"&from=nowhere").check(t, http.StatusBadRequest, "position")
	s.get(path+"&history=some").check(t, http.StatusBadRequest, "true or false")
	assert.Equal(t, "1", s.csv("SELECT n FROM t"))
	assert.Zero(t, s.db.Stats().Subscriptions)
}

func TestSubscribeSaysThatAPositionIsGone(t *testing.T) {
	db, err := tsdb.OpenTemp(tsdb.WithChangeLogSize(1))
	require.NoError(t, err)
	s := serve(t, db, server.Config{})
	s.run("CREATE TABLE t (n LONG)")
	var at tsdb.Position
	ctx, cancel := context.WithCancel(t.Context())
	for _, err := range tsdb.Subscribe[int](ctx, db, "SELECT n FROM t", tsdb.OnProgress(func(p tsdb.Position) { at = p; cancel() })) {
		require.ErrorIs(t, err, context.Canceled)
	}
	s.run("INSERT INTO t VALUES (1); VACUUM TABLE t")
	s.get(subscribePath("SELECT n FROM t")+"&from="+at.String()).check(t, http.StatusGone, "no longer in the change log")
}

func TestSubscriberThatStopsReadingIsCutOff(t *testing.T) {
	s := start(t, server.Config{Limits: server.Limits{Stall: 200 * time.Millisecond}})
	s.run("CREATE TABLE t AS (SELECT x FROM long_sequence(100000))")
	quiet := s.subscribe(subscribePath("SELECT x FROM t WHERE x < 0"))
	s.subscribe(subscribePath("SELECT repeat('x', 1000) || x FROM t"))
	s.await("only the one with nothing to read stays", func() bool { return s.db.Stats().Subscriptions == 1 })
	s.run("INSERT INTO t VALUES (-1)")
	quiet.expect("columns", `[{"name":"x","type":"LONG"}]`)
	quiet.expect("live", "{}")
	quiet.expect("changes", `{"added":[[-1]],"retracted":[],"last":true}`)
}

func TestShutdownEndsSubscriptions(t *testing.T) {
	s := start(t, server.Config{})
	s.run("CREATE TABLE t (n LONG)")
	e := s.subscribe(subscribePath("SELECT n FROM t"))
	require.NoError(t, s.Shutdown(t.Context()))
	rest, err := io.ReadAll(e)
	require.NoError(t, err)
	assert.NotContains(t, string(rest), "error")
	assert.Zero(t, s.db.Stats().Subscriptions)
}

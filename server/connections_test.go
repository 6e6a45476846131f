package server_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/server"
)

func statusFrom(t *testing.T, conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	return response.StatusCode
}

// serving matches the stack of a goroutine that works for a client.
var serving = regexp.MustCompile(`httpapi|http\.\(\*conn\)|pgwire\.\(\*conn\)`)

// awaitQuiet waits until no request holds anything.
func (s *site) awaitQuiet() {
	s.Helper()
	s.client.CloseIdleConnections()
	stacks := make([]byte, 8<<20)
	s.await("requests are left", func() bool {
		stats, all := s.db.Stats(), string(stacks[:runtime.Stack(stacks, true)])
		return stats.OpenQueries == 0 && stats.MemoryBytes == 0 && !serving.MatchString(all)
	})
}

func TestFiveHundredConnections(t *testing.T) {
	const clients = 500
	s := start(t, server.Config{})
	conns := make([]net.Conn, clients)
	for i := range conns { // all are in the middle of a request at once
		conns[i] = s.begin("POST /write", len("m v=1i"), "\r\nm v=")
	}
	assert.Equal(t, "1", s.csv("SELECT 1"))
	var all sync.WaitGroup
	for _, conn := range conns {
		all.Go(func() {
			defer conn.Close()
			fmt.Fprint(conn, "1i")
			assert.Equal(t, http.StatusNoContent, statusFrom(t, conn))
		})
	}
	all.Wait()
	assert.Equal(t, "500", s.csv("SELECT sum(v) FROM m"))
	s.awaitQuiet()
}

func TestFiveHundredPGConnections(t *testing.T) {
	const clients = 500
	s := start(t, server.Config{})
	s.csv("CREATE TABLE m (v LONG)")
	wires := make([]wire, clients)
	for i := range wires { // all are in the middle of a transaction and of a result at once
		wires[i] = s.wire("")
		wires[i].play("BEGIN; INSERT INTO m VALUES (1); DECLARE c CURSOR FOR m => BEGIN; INSERT 0 1; DECLARE CURSOR; open")
	}
	assert.Equal(t, "0", s.csv("SELECT count(*) FROM m"))
	var all sync.WaitGroup
	for i, w := range wires {
		all.Go(func() {
			defer w.Conn.Close()
			if i%2 == 0 { // the others just leave
				w.play("FETCH c; COMMIT => 1; FETCH 1; COMMIT; idle")
			}
		})
	}
	all.Wait()
	s.awaitQuiet()
	assert.Equal(t, "250", s.csv("SELECT sum(v) FROM m"))
}

// startBadPGClients leaves a result unread, and a COPY, a message and a sign-in unfinished.
func (s *site) startBadPGClients() []net.Conn {
	reader := s.wire("")
	reader.send(&pgproto3.Query{String: infinite})
	_, err := reader.Frontend.Receive()
	require.NoError(s, err)
	copier := s.wire("")
	copier.play("CREATE TABLE lost (v INT); COPY lost FROM STDIN => CREATE TABLE; CopyInResponse")
	copier.send(&pgproto3.CopyData{Data: []byte("1\n")})
	mumbler, stranger := s.wire(""), s.dial(s.PGAddr())
	fmt.Fprint(mumbler.Conn, "Q\x01\x00\x00\x00SELECT")
	fmt.Fprintf(stranger, "%s", encode(s, greeting))
	return []net.Conn{reader.Conn, copier.Conn, mumbler.Conn, stranger}
}

// startBadClients leaves requests of each kind hanging, more of them than there are threads.
func (s *site) startBadClients() (conns []net.Conn) {
	upload := "Content-Type: multipart/form-data; boundary=b\r\n\r\n--b\r\nContent-Disposition: form-data; name=data\r\n\r\n" + strings.Repeat("1,2\n", 100)
	for range min(runtime.GOMAXPROCS(0), 8) + 1 {
		reader := s.begin("GET "+execPath(infinite), 0, "\r\n")
		assert.Equal(s, http.StatusOK, statusFrom(s.T, reader))
		conns = append(conns, reader, s.begin("POST /write", 1000, "\r\nlost v=1\n"), s.begin("POST /imp?name=lost", 100_000, upload), s.begin("GET /ping", 0, ""))
		conns = append(conns, s.startBadPGClients()...)
	}
	return conns
}

func TestSlowAndDroppedClients(t *testing.T) {
	s := start(t, server.Config{Limits: server.Limits{Stall: time.Hour}})
	waiting := s.wire("")
	waiting.send(&pgproto3.Query{String: endless})
	conns := append(s.startBadClients(), s.begin("GET "+execPath(endless), 0, "\r\n"), waiting.Conn)
	s.post("/write", "m v=1i").check(t, http.StatusNoContent, "")
	assert.Equal(t, "3000000", s.csv("ALTER TABLE m ADD COLUMN w INT; SELECT count(DISTINCT x) FROM long_sequence(3000000)"))
	assert.Positive(t, s.db.Stats().OpenQueries)
	for _, conn := range conns {
		conn.Close()
	}
	s.awaitQuiet()
	assert.Equal(t, "1", s.csv("SELECT count(*) FROM tables()"))
}

func TestStalledAndIdleClientsAreDropped(t *testing.T) {
	s := start(t, server.Config{Limits: server.Limits{Stall: time.Second, Idle: time.Second}})
	s.startBadClients()
	idle := s.begin("GET /ping", 0, "\r\n")
	text, err := io.ReadAll(idle)
	require.NoError(t, err)
	assert.Contains(t, string(text), "204")
	s.awaitQuiet() // though every client still has its connection open
}

func TestConnectionsAreLimited(t *testing.T) {
	s := start(t, server.Config{Limits: server.Limits{Connections: 2}})
	first, second := s.begin("GET /ping", 0, "\r\n"), s.begin("GET /ping", 0, "\r\n")
	assert.Equal(t, http.StatusNoContent, statusFrom(t, first))
	assert.Equal(t, http.StatusNoContent, statusFrom(t, second))
	_, err := s.dial(s.HTTPAddr()).Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF)
	first.Close()
	s.await("room for another", func() bool {
		response, err := s.client.Do(s.request(http.MethodGet, "/ping", ""))
		return err == nil && response.Body.Close() == nil
	})
}

func TestShutdownFinishesRequests(t *testing.T) {
	s := start(t, server.Config{})
	conn := s.begin("POST /write", len("m v=1i"), "Expect: 100-continue\r\n\r\n")
	require.Equal(t, http.StatusContinue, statusFrom(t, conn))
	idle := s.begin("GET /ping", 0, "\r\n")
	require.Equal(t, http.StatusNoContent, statusFrom(t, idle))
	ended := make(chan error)
	go func() { ended <- s.Shutdown(t.Context()) }()
	_, err := idle.Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF, "the shutdown has begun")
	fmt.Fprint(conn, "m v=1i")
	assert.Equal(t, http.StatusNoContent, statusFrom(t, conn))
	require.NoError(t, <-ended)
	assert.EqualValues(t, 1, s.db.Stats().RowsWritten)
}

func TestShutdownCancelsWhatOutlastsIt(t *testing.T) {
	s := start(t, server.Config{})
	s.startBadClients()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, s.Shutdown(ctx), context.DeadlineExceeded)
	s.awaitQuiet()
}

package pgwire

import (
	"bytes"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/server/internal/access"
)

// recording is a client that has sent all that it will, and keeps the answers.
type recording struct {
	net.Conn
	sent    io.Reader
	answers bytes.Buffer
}

func (r *recording) Read(p []byte) (int, error) { return r.sent.Read(p) }

func (r *recording) Write(p []byte) (int, error) {
	if r.answers.Len() > 1<<20 {
		return 0, io.ErrClosedPipe
	}
	return r.answers.Write(p)
}

func (*recording) Close() error                     { return nil }
func (*recording) RemoteAddr() net.Addr             { return new(net.TCPAddr) }
func (*recording) SetReadDeadline(time.Time) error  { return nil }
func (*recording) SetWriteDeadline(time.Time) error { return nil }

func fuzzServer(f *testing.F) *Server {
	s, err := New(Config{Policy: access.Policy{
		Users:  access.Users{{Name: "admin", Password: "secret", Rights: new(engine.Rights)}},
		Limits: access.Limits{Connections: 1, Idle: time.Minute, Stall: time.Minute, BodyBytes: 4096, ImportBytes: 4096},
		Logger: slog.New(slog.DiscardHandler), Throttle: access.NewThrottle(f.Context(), 0),
	}})
	require.NoError(f, err)
	return s
}

type messages = []pgproto3.FrontendMessage

func encode(f *testing.F, m pgproto3.FrontendMessage) []byte {
	data, err := m.Encode(nil)
	require.NoError(f, err)
	return data
}

// FuzzStartup sends any bytes as a stranger, who must never get in.
func FuzzStartup(f *testing.F) {
	s := fuzzServer(f)
	greeting := &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion32, Parameters: map[string]string{"user": "admin", "_pq_.x": "y"}}
	for _, seed := range []messages{
		{&pgproto3.GSSEncRequest{}, &pgproto3.SSLRequest{}, greeting},
		{&pgproto3.CancelRequest{ProcessID: 1, SecretKey: []byte("four")}},
		{greeting, &pgproto3.SASLInitialResponse{AuthMechanism: mechanism, Data: []byte("n,,n=,r=abc")}, &pgproto3.SASLResponse{Data: []byte("c=biws,r=abc,p=AAAA")}},
	} {
		var data []byte
		for _, m := range seed {
			data = append(data, encode(f, m)...)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		signedIn, _ := newConn(s, &recording{sent: bytes.NewReader(data)}).start()
		require.False(t, signedIn)
	})
}

// separator stands between the messages of [FuzzSession], which have no lengths:
// few mutations would leave those right.
const separator = "\xfe"

func sessionSeeds() []messages {
	query := func(sql string) *pgproto3.Query { return &pgproto3.Query{String: sql} }
	copyIn := func(options, data string) messages {
		return messages{query("COPY t (ts, s) FROM STDIN " + options), &pgproto3.CopyData{Data: []byte(data)}, &pgproto3.CopyDone{}}
	}
	return []messages{
		{query("BEGIN; SAVEPOINT a; INSERT INTO t (ts) VALUES (now()); ROLLBACK TO a; DECLARE c CURSOR FOR t; FETCH 1 c"), query("COMMIT AND CHAIN")},
		{query("SET statement_timeout = '1s'; SHOW ALL; DISCARD ALL"), query("COPY t TO STDOUT (FORMAT csv, HEADER); COPY t TO STDOUT BINARY")},
		copyIn("", "2024-03-04\ta\\n\\x41\\101\n2024-03-05\t\\N\n\\.\n"),
		copyIn(`(FORMAT csv, HEADER, ESCAPE '\')`, "ts,s\n2024-03-04,\"a\\\"\nb\"\r\n"),
		copyIn("BINARY", binarySignature+"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x0800000000\x00\x00\x00\x01a\xff\xff"),
		{query("COPY t FROM STDIN"), &pgproto3.CopyFail{Message: "no"}, &pgproto3.FunctionCall{}},
		{
			&pgproto3.Parse{Name: "s", Query: "SELECT * FROM t WHERE s <> $1 LIMIT $2", ParameterOIDs: []uint32{0, 23}}, &pgproto3.Describe{ObjectType: 'S', Name: "s"},
			&pgproto3.Bind{DestinationPortal: "p", PreparedStatement: "s", ParameterFormatCodes: []int16{0, 1}, Parameters: [][]byte{{'x'}, {0, 0, 0, 9}}, ResultFormatCodes: []int16{1}},
			&pgproto3.Describe{ObjectType: 'P', Name: "p"}, &pgproto3.Execute{Portal: "p", MaxRows: 1}, &pgproto3.Flush{}, &pgproto3.Execute{Portal: "p"},
			&pgproto3.Close{ObjectType: 'S', Name: "s"}, &pgproto3.Sync{},
		},
		{&pgproto3.Parse{Query: "UPDATE t SET d = $1, a = $2"}, &pgproto3.Bind{Parameters: [][]byte{[]byte("1.5"), []byte("{1,NULL}")}}, &pgproto3.Execute{}, &pgproto3.Sync{}},
	}
}

func frame(session string) (data []byte) {
	for m := range strings.SplitSeq(session, separator) {
		if m != "" {
			data = endMessage(append(beginMessage(data, m[0]), m[1:]...), len(data))
		}
	}
	return data
}

// FuzzSession sends any messages as a user. The answers must be well formed and
// tell of no bug, and nothing may be held afterwards.
func FuzzSession(f *testing.F) {
	for _, seed := range sessionSeeds() {
		var session string
		for _, m := range seed {
			data := encode(f, m)
			session += string(data[:1]) + string(data[5:]) + separator
		}
		f.Add(session)
	}
	s := fuzzServer(f)
	renew := func(t testing.TB) {
		var err error
		s.Engine, err = engine.OpenTemp(engine.Options{MemoryLimit: 64 << 20})
		require.NoError(t, err)
		converse(t, s, "Q"+`CREATE TABLE t (ts TIMESTAMP, s SYMBOL, d DECIMAL(9, 2), a DOUBLE[]) TIMESTAMP(ts);
			INSERT INTO t VALUES ('2024-03-04', 'a', 1.5, [1, 2]), ('2024-03-05', 'b', NULL, NULL)`+"\x00")
	}
	renew(f)
	f.Cleanup(func() { require.NoError(f, s.Engine.Close()) })
	f.Fuzz(func(t *testing.T, session string) {
		before := s.Engine.Stats().Commits
		converse(t, s, session)
		after := s.Engine.Stats()
		require.Zero(t, after.OpenQueries)
		if after.Commits != before {
			require.NoError(t, s.Engine.Close())
			renew(t)
		}
	})
}

// converse runs without the guard that a served connection has, so that a panic shows.
func converse(t testing.TB, s *Server, session string) {
	client := &recording{sent: bytes.NewReader(frame(session))}
	c := newConn(s, client)
	defer c.end(errGone)
	defer time.AfterFunc(time.Second, func() { c.end(errGone) }).Stop()
	c.user = s.Users[0]
	c.state.Store(working)
	require.NoError(t, c.settings.start(1, c.user, s.Users, nil))
	c.sayFarewell(c.converse())
	require.NoError(t, c.release())
	for answers := client.answers.Bytes(); len(answers) > 0; {
		length := 1 + int(be.Uint32(answers[1:]))
		m, err := pgproto3.NewFrontend(bytes.NewReader(answers[:length]), nil).Receive()
		require.NoError(t, err)
		if failure, ok := m.(*pgproto3.ErrorResponse); ok && !strings.Contains(session, "internal error") {
			require.NotEqual(t, internalError, failure.Code, failure.Message)
		}
		answers = answers[length:]
	}
}

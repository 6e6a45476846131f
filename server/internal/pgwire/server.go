// Package pgwire serves a database over PostgreSQL's wire protocol. It is not
// public API.
//
// Each connection has one goroutine, which reads a message, does what it says and
// adds the answer to a buffer. That is sent between a cursor's batches and never
// within one, so a client that stops reading holds its own query's memory, but no
// thread and no lock. Only two things reach a connection from outside: a cancel
// request (attend.go) and the server's shutdown.
//
// Messages are pgproto3's. Their framing is done here (stream.go), so that memory
// follows the bytes that arrive and not the length that they claim, and rows are
// written straight from vectors.
package pgwire

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/server/internal/access"
)

const (
	// maxSurplus is how many connections beyond the limit are heard out, so that they
	// can be told why they are refused, or can cancel a query. More are just closed.
	maxSurplus = 64
	// acceptPause is the wait after a failure to accept, such as for lack of descriptors.
	acceptPause = 50 * time.Millisecond
)

// Config says what to serve, and to whom.
type Config struct {
	Engine *engine.Engine
	access.Policy
	// TLS, if set, is required of every client.
	TLS *tls.Config
}

// Server is safe for concurrent use.
type Server struct {
	Config
	passwords *passwords
	closing   atomic.Bool
	serving   sync.WaitGroup

	mu        sync.Mutex
	listeners []net.Listener
	conns     map[uint32]*conn // by the number that a cancel request gives
	lastID    uint32
	surplus   int
}

// New returns a server that is not yet listening.
func New(c Config) (*Server, error) {
	if c.TLS = c.TLS.Clone(); c.TLS != nil {
		c.TLS.NextProtos = []string{"postgresql"}
	}
	passwords, err := newPasswords(c.Users)
	return &Server{Config: c, passwords: passwords, conns: map[uint32]*conn{}}, err
}

// Serve accepts connections until l is closed, and returns [net.ErrClosed].
func (s *Server) Serve(l net.Listener) error {
	s.mu.Lock()
	if s.listeners = append(s.listeners, l); s.closing.Load() {
		l.Close()
	}
	s.mu.Unlock()
	for {
		switch raw, err := l.Accept(); {
		case err == nil:
			s.admit(raw)
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			s.Logger.Warn("could not accept a connection", "address", l.Addr(), "error", err)
			time.Sleep(acceptPause)
		}
	}
}

func (s *Server) admit(raw net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	surplus := len(s.conns)-s.surplus >= s.Limits.Connections
	if s.closing.Load() || surplus && s.surplus == maxSurplus {
		raw.Close()
		return
	}
	c := newConn(s, raw)
	for c.id == 0 || s.conns[c.id] != nil {
		s.lastID = s.lastID%math.MaxInt32 + 1
		c.id = s.lastID
	}
	_, _ = rand.Read(c.secret[:]) // which never fails
	if s.conns[c.id], c.surplus = c, surplus; surplus {
		s.surplus++
	}
	s.serving.Go(c.serve)
}

// forget frees a connection's place.
func (s *Server) forget(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.conns, c.id); c.surplus {
		s.surplus--
	}
}

// cancel ends what a connection is doing, if the secret is the one that it was given.
func (s *Server) cancel(id uint32, secret []byte) {
	s.mu.Lock()
	c := s.conns[id]
	s.mu.Unlock()
	if c == nil {
		return
	}
	// A connection that has a job has signed in, and so its secret has its length.
	if j := c.running.Load(); j != nil && subtle.ConstantTimeCompare(secret, c.secret[:c.secretBytes]) == 1 {
		j.cancel(errCanceled)
	}
}

// Shutdown stops listening and dismisses the clients that are at rest. The others
// may finish their requests, and the transactions in which they have written or have
// a cursor. If ctx ends first, they are cut off and its error is returned.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.closing.Store(true)
	for _, l := range s.listeners {
		l.Close()
	}
	s.mu.Unlock()
	s.eachConn((*conn).dismissIfResting)
	var cut atomic.Bool
	defer context.AfterFunc(ctx, func() {
		s.eachConn(func(c *conn) {
			cut.Store(cut.Load() || c.state.Load() != dismissed)
			c.cutOff(errShutdown)
		})
	})()
	if s.serving.Wait(); cut.Load() {
		return ctx.Err()
	}
	return nil
}

func (s *Server) eachConn(visit func(*conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.conns {
		visit(c)
	}
}

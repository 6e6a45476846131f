// Package server gives a database the doors that QuestDB has: its REST API,
// InfluxDB's line protocol, a web console, and PostgreSQL's wire protocol.
//
//	s, err := server.New(db, server.Config{Password: os.Getenv("TSDB_PASSWORD")})
//	...
//	err = s.Start()
//	...
//	err = s.Shutdown(ctx) // and then db.Close()
//
// A service that has an HTTP server already can mount [Server.Handler] instead.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/engine/bridge"
	"github.com/tsdb/tsdb/server/internal/access"
	"github.com/tsdb/tsdb/server/internal/console"
	"github.com/tsdb/tsdb/server/internal/httpapi"
	"github.com/tsdb/tsdb/server/internal/pgwire"
)

// Server serves one database. It is safe for concurrent use.
type Server struct {
	config       Config
	handler      http.Handler
	beginClosing func()

	mu       sync.Mutex
	http, pg door
	used     bool // it has been started or shut down
	serving  sync.WaitGroup
}

// protocol serves connections until it is shut down.
type protocol interface {
	Serve(net.Listener) error
	// Shutdown lets requests finish, and when ctx ends breaks their connections.
	Shutdown(ctx context.Context) error
}

// door is a protocol at an address.
type door struct {
	protocol
	address  string
	listener net.Listener // nil unless it is open
}

// New returns a server that is not yet listening. It never closes db.
func New(db *tsdb.DB, c Config) (*Server, error) {
	e := bridge.Engine(db)
	if e == nil {
		return nil, fmt.Errorf("%w: it was never opened", tsdb.ErrClosed)
	}
	if err := c.complete(); err != nil {
		return nil, err
	}
	closing, beginClosing := context.WithCancel(context.Background())
	policy := access.Policy{Users: c.users(), Limits: access.Limits(c.Limits), Throttle: access.NewThrottle(closing, c.Limits.Stall), Logger: c.Logger}
	pg, err := pgwire.New(pgwire.Config{Engine: e, Policy: policy, TLS: c.TLS})
	if err != nil {
		beginClosing()
		return nil, err
	}
	s := &Server{config: c, beginClosing: beginClosing, handler: httpapi.New(httpapi.Config{
		Closing: closing, Engine: e, Policy: policy, Hosts: c.Hosts, Pages: console.Handler(),
		Metrics: func(w io.Writer) error { return db.Stats().WritePrometheus(w) },
	})}
	s.http = door{address: c.HTTP, protocol: newHTTPServer(s.handler, &c)}
	s.pg = door{address: c.PG, protocol: pg}
	return s, nil
}

// Password returns the password of [Config.User], which may have been generated.
func (s *Server) Password() string { return s.config.Password }

// Handler returns all that is served over HTTP, passwords and limits included.
// Addresses, TLS, the number of connections and their idle time are then the
// business of the caller's server.
func (s *Server) Handler() http.Handler { return s.handler }

func (s *Server) doors() []*door { return []*door{&s.http, &s.pg} }

// Start listens on the addresses, and serves in the background until
// [Server.Shutdown]. If it fails, nothing is listening.
func (s *Server) Start() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.used {
		return errors.New("a server starts only once")
	}
	var listeners [2]net.Listener
	for i, d := range s.doors() {
		if d.address == Off {
			continue
		}
		if listeners[i], err = s.listen(d.address); err != nil {
			return err
		}
		defer func() {
			if err != nil {
				listeners[i].Close()
			}
		}()
	}
	s.used = true
	for i, d := range s.doors() {
		if d.listener = listeners[i]; d.listener != nil {
			s.serving.Go(func() { s.serve(d) })
		}
	}
	return nil
}

func (s *Server) listen(address string) (net.Listener, error) {
	resolved, err := s.config.resolve(address)
	if err != nil {
		return nil, err
	}
	return net.Listen("tcp", resolved.String())
}

// resolve judges an address by what it resolves to, before it is opened.
func (c *Config) resolve(address string) (*net.TCPAddr, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err == nil && !resolved.IP.IsLoopback() && c.TLS == nil && !c.Insecure {
		return nil, fmt.Errorf("%s: %w", address, ErrExposed)
	}
	return resolved, err
}

// ErrExposed says that an address beyond loopback has neither [Config.TLS] nor
// [Config.Insecure].
var ErrExposed = errors.New("an address beyond loopback needs TLS, or else passwords would cross the network in the clear")

func (s *Server) serve(d *door) {
	if err := d.Serve(d.listener); err != nil && !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, net.ErrClosed) {
		s.config.Logger.Error("stopped accepting connections", "address", d.listener.Addr(), "error", err)
	}
}

// HTTPAddr returns the address at which HTTP is served, or "" if it is not.
func (s *Server) HTTPAddr() string { return s.addressOf(&s.http) }

// PGAddr is [Server.HTTPAddr] for PostgreSQL's protocol.
func (s *Server) PGAddr() string { return s.addressOf(&s.pg) }

func (s *Server) addressOf(d *door) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d.listener == nil {
		return ""
	}
	return d.listener.Addr().String()
}

// Shutdown stops listening, and waits for the requests under way. If ctx ends
// first, it cancels them and returns the context's error. Whatever was
// acknowledged is durable either way.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.used = true
	s.mu.Unlock()
	s.beginClosing()
	var closing sync.WaitGroup
	var errs [2]error
	for i, d := range s.doors() {
		if d.listener != nil {
			closing.Go(func() { errs[i] = d.Shutdown(ctx) })
		}
	}
	closing.Wait()
	s.serving.Wait()
	return errors.Join(errs[:]...)
}

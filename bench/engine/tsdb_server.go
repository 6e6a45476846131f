package engine

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

// ServeCommand is the sole argument with which [StartTSDB] starts its own program
// again. That must read an [Order], print the addresses of HTTP and of PostgreSQL's
// protocol, and serve there until its input ends.
const ServeCommand = "serve-tsdb"

// Order is what a serving process is told.
type Order struct {
	Dir, Password, Profile string
	Threads                int
}

// Server is tsdb on loopback, in a process of its own.
type Server struct {
	HTTP, PG, Password string

	process *exec.Cmd
	input   io.Closer
}

// StartTSDB serves the database in dir. Unless profile is empty, it names a file
// for the server's CPU profile.
func StartTSDB(dir string, threads int, profile string) (*Server, error) {
	cmd, err := Self(context.Background(), ServeCommand)
	if err != nil {
		return nil, err
	}
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &Server{Password: rand.Text(), process: cmd, input: in}
	if err = json.NewEncoder(in).Encode(Order{dir, s.Password, profile, threads}); err == nil {
		_, err = fmt.Fscanln(out, &s.HTTP, &s.PG)
	}
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// Stop waits for the server to close its database.
func (s *Server) Stop() error { return errors.Join(s.input.Close(), s.process.Wait()) }

// servedDriver is a server of its own, and one connection to it.
type servedDriver struct {
	wireClient
	server *Server
}

// OpenServed is [Kind.Open], but reaches tsdb as it does QuestDB: in another
// process, by PostgreSQL's protocol.
func (k Kind) OpenServed(dir string, threads int) (*DB, error) {
	if k != TSDB {
		return k.Open(dir, threads)
	}
	s, err := StartTSDB(dir, threads, "")
	if err != nil {
		return nil, err
	}
	d := &servedDriver{newWireClient(s.PG, s.Password), s}
	if err := d.dial(context.Background()); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return &DB{Driver: d, Kind: k}, nil
}

func (d *servedDriver) pid() int { return d.server.process.Process.Pid }

func (d *servedDriver) Close() error {
	return errors.Join(d.conn.Close(context.Background()), d.server.Stop())
}

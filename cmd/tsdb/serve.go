package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/internal/bytesize"
	"github.com/tsdb/tsdb/internal/process"
	"github.com/tsdb/tsdb/server"
)

const serveUsage = `tsdb serve DIR

Serves a database as QuestDB does: a web console, the REST API and line protocol
over HTTP, and PostgreSQL's wire protocol.

The user admin has the password in TSDB_PASSWORD; without it, one is generated and
shown once. With TSDB_READER_PASSWORD there is also a user reader, who may only query.

  --http ADDRESS          127.0.0.1:9000 by default, or off
  --pg ADDRESS            127.0.0.1:8812 by default, or off
  --tls-cert FILE, --tls-key FILE
                          require TLS, which addresses beyond loopback need
  --insecure              allow those addresses without it
  --host NAME             a name by which a proxy reaches loopback; may be repeated
  --user NAME, --reader NAME    other names for the two users
  --files DIR             the one folder whose files SQL may read and write
  --read-only, --memory-limit SIZE, --spill-dir DIR, --threads N,
  --cold-cache SIZE, --cold-cache-dir DIR, --cold-grace TIME   as for tsdb sql

Limits, with their defaults:
  --max-connections 1000  for each protocol
  --idle-timeout 5m       between requests
  --stall-timeout 30s     without progress in a request
  --max-body 128MiB       of a request, after decompression
  --max-import 4GiB       of an uploaded file, likewise
  --max-tables 1000, --max-columns 1000   beyond which line protocol creates none
  --grace 10s             for requests to finish after SIGTERM or Ctrl-C
`

// serving is what the command line of serve says.
type serving struct {
	server.Config
	database  database
	cert, key string
	grace     time.Duration
	kafka     kafkaFlags
}

func runServe(args []string, c console) (err error) {
	s := serving{grace: 10 * time.Second}
	switch args, err = parseFlags(s.flags(), args); {
	case errors.Is(err, flag.ErrHelp):
		_, err = io.WriteString(c.out, serveUsage+kafkaUsage)
		return err
	case err != nil:
		return err
	case len(args) != 1:
		return usagef("serve takes the directory of a database")
	case (s.cert == "") != (s.key == ""):
		return usagef("--tls-cert and --tls-key go together")
	case s.cert != "":
		pair, err := tls.LoadX509KeyPair(s.cert, s.key)
		if err != nil {
			return err
		}
		s.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	if err := s.kafka.prepare(s.Limits, s.database.isReadOnly(args[0])); err != nil {
		return err
	}
	s.Password, s.ReaderPassword = os.Getenv("TSDB_PASSWORD"), os.Getenv("TSDB_READER_PASSWORD")
	s.Logger = slog.New(slog.NewTextHandler(c.err, &slog.HandlerOptions{Level: slog.LevelWarn}))

	ctx, stop := interruptible()
	defer stop()
	return s.database.use(args[0], func(db *tsdb.DB) error {
		defer process.TuneForServing()()
		return s.serve(ctx, db, c)
	}, tsdb.WithLogger(s.Logger))
}

// serve serves until ctx ends, which is no error.
func (s *serving) serve(ctx context.Context, db *tsdb.DB, c console) error {
	srv, err := server.New(db, s.Config)
	if err != nil {
		return err
	}
	if err := srv.Start(); errors.Is(err, server.ErrExposed) {
		return usagef("%v: give --tls-cert and --tls-key, or --insecure", err)
	} else if err != nil {
		return err
	}
	defer s.kafka.start(ctx, db, s.Logger)()
	s.announce(srv, c.out)
	<-ctx.Done()
	ctx, cancel := context.WithTimeout(context.Background(), s.grace)
	defer cancel()
	if srv.Shutdown(ctx) != nil {
		fmt.Fprintf(c.err, "cancelled the requests that were still running after %s\n", s.grace)
	}
	return nil
}

func (s *serving) announce(srv *server.Server, w io.Writer) {
	user, scheme := cmp.Or(s.User, "admin"), "http"
	if s.TLS != nil {
		scheme = "https"
	}
	if address := srv.HTTPAddr(); address != "" {
		fmt.Fprintf(w, "http      %s://%s\n", scheme, address)
	}
	if address := srv.PGAddr(); address != "" {
		fmt.Fprintf(w, "postgres  postgres://%s@%s/qdb\n", user, address)
	}
	if fmt.Fprintf(w, "user      %s\n", user); s.Password == "" {
		fmt.Fprintf(w, "password  %s (for this run only: set TSDB_PASSWORD to choose one)\n", srv.Password())
	}
}

func (s *serving) flags() *flag.FlagSet {
	flags, l := new(flag.FlagSet), &s.Limits
	s.database.addTo(flags)
	s.kafka.addTo(flags)
	flags.BoolVar(&s.database.readOnly, "read-only", false, "")
	flags.BoolVar(&s.Insecure, "insecure", false, "")
	flags.Func("host", "", func(name string) error {
		s.Hosts = append(s.Hosts, name)
		return nil
	})
	addTextFlags(flags, map[string]*string{
		"http": &s.HTTP, "pg": &s.PG, "tls-cert": &s.cert, "tls-key": &s.key, "user": &s.User, "reader": &s.Reader, "files": &s.Files,
	})
	addFlags(flags, parseCount, map[string]*int{"max-connections": &l.Connections, "max-tables": &l.Tables, "max-columns": &l.Columns})
	addFlags(flags, bytesize.Parse, map[string]*int64{"max-body": &l.BodyBytes, "max-import": &l.ImportBytes})
	addFlags(flags, time.ParseDuration, map[string]*time.Duration{"idle-timeout": &l.Idle, "stall-timeout": &l.Stall, "grace": &s.grace})
	return flags
}

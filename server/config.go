package server

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/server/internal/access"
)

// Off is the address that leaves a protocol unserved.
const Off = "off"

// Config says where to serve, and whom. Its zero value is safe.
type Config struct {
	// HTTP and PG are the addresses of the two protocols, or [Off]. The defaults are
	// 127.0.0.1:9000 and 127.0.0.1:8812. Any beyond loopback needs TLS or Insecure.
	HTTP, PG string
	// TLS, if set, is required of every client.
	TLS *tls.Config
	// Insecure allows addresses beyond loopback without TLS. Data and passwords
	// then cross the network in the clear.
	Insecure bool
	// Hosts are the names, besides localhost, that a request may bear when it comes
	// to loopback without TLS, as from a reverse proxy.
	Hosts []string

	// User may do everything. The default is "admin".
	User string
	// Password is User's. If it is empty one is generated: see [Server.Password].
	Password string
	// Reader may only query. The default is "reader".
	Reader string
	// ReaderPassword is Reader's. If it is empty, there is no such user.
	ReaderPassword string
	// Files is the one folder in which SQL may read and write files. By default there is none.
	Files string

	Limits Limits
	// Logger is told of failed connections, and of panics. By default nothing is logged.
	Logger *slog.Logger
}

// Limits bound what clients may take. Zero selects a default.
type Limits struct {
	// Connections is how many each protocol keeps open. More are refused at once.
	// The default is 1,000.
	Connections int
	// Idle is how long a connection may wait between requests. The default is 5 minutes.
	Idle time.Duration
	// Stall is how long a client may take to sign in, and then how long it may neither
	// send nor read in the middle of a request. The default is 30 seconds.
	Stall time.Duration
	// BodyBytes bounds a request or message, and ImportBytes an uploaded file, both
	// after decompression. The defaults are 128 MiB and 4 GiB.
	BodyBytes, ImportBytes int64
	// Line protocol creates no table in a database that has Tables, and no column
	// in a table that has Columns. Both defaults are 1,000.
	Tables, Columns int
}

// complete fills in the defaults.
func (c *Config) complete() error {
	c.HTTP, c.PG = cmp.Or(c.HTTP, "127.0.0.1:9000"), cmp.Or(c.PG, "127.0.0.1:8812")
	c.User, c.Password, c.Reader = cmp.Or(c.User, "admin"), cmp.Or(c.Password, rand.Text()), cmp.Or(c.Reader, "reader")
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	switch {
	case strings.Contains(c.User+c.Reader, ":"):
		return errors.New("a user's name cannot have a colon, which ends it in HTTP")
	case c.ReaderPassword != "" && (c.Reader == c.User || c.ReaderPassword == c.Password):
		return errors.New("the read-only user needs a name and a password of its own")
	}
	return cmp.Or(c.Limits.complete(), c.resolveFiles())
}

func (l *Limits) complete() error {
	if min(l.Connections, l.Tables, l.Columns) < 0 || min(l.Idle, l.Stall) < 0 || min(l.BodyBytes, l.ImportBytes) < 0 {
		return fmt.Errorf("a limit cannot be negative: %+v", *l)
	}
	l.Connections, l.Tables, l.Columns = cmp.Or(l.Connections, 1000), cmp.Or(l.Tables, 1000), cmp.Or(l.Columns, 1000)
	l.Idle, l.Stall = cmp.Or(l.Idle, 5*time.Minute), cmp.Or(l.Stall, 30*time.Second)
	l.BodyBytes, l.ImportBytes = cmp.Or(l.BodyBytes, 128<<20), cmp.Or(l.ImportBytes, 4<<30)
	return nil
}

func (c *Config) resolveFiles() (err error) {
	if c.Files == "" {
		return nil
	}
	if info, err := os.Stat(c.Files); err != nil || !info.IsDir() {
		return fmt.Errorf("the folder for files: %w", cmp.Or(err, fmt.Errorf("%s is not a folder", c.Files)))
	}
	c.Files, err = filepath.Abs(c.Files)
	return err
}

func (c *Config) users() access.Users {
	users := access.Users{{Name: c.User, Password: c.Password, Rights: &engine.Rights{User: c.User, Files: c.Files}}}
	if c.ReaderPassword != "" {
		users = append(users, &access.User{Name: c.Reader, Password: c.ReaderPassword, Rights: &engine.Rights{User: c.Reader, ReadOnly: true, Files: c.Files}})
	}
	return users
}

// Package access says who may use a server, and how much of it. Every protocol
// goes by the same users and limits.
package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"log/slog"
	"strings"
	"time"

	"github.com/tsdb/tsdb/engine"
)

// Policy is what the protocols of one server share.
type Policy struct {
	Users    Users
	Limits   Limits
	Throttle *Throttle
	Logger   *slog.Logger
}

// Disclose returns what a client may see of an error's message. The stack of a
// panic, which shows the host's code and paths, goes only to the log.
func (p *Policy) Disclose(message string) string {
	shown, _, hasStack := strings.Cut(message, "\ngoroutine ")
	if hasStack {
		p.Logger.Error("a statement panicked", "error", message)
	}
	return shown
}

// User is someone who may sign in.
type User struct {
	Name, Password string
	// Rights go with each of the user's statements. They are never nil.
	Rights *engine.Rights
}

// Users have distinct names and distinct passwords, none of them empty.
type Users []*User

// Find returns the user with a name, or nil. It is for SCRAM, in which no
// password is sent.
func (us Users) Find(name string) (found *User) {
	for _, u := range us {
		if same(u.Name, name) {
			found = u
		}
	}
	return found
}

// Check returns the user with this name and password, or nil.
func (us Users) Check(name, password string) *User {
	if u := us.ByPassword(password); u == us.Find(name) {
		return u
	}
	return nil
}

// ByPassword returns the user with a password, or nil. It is for clients that
// send a token and no name.
func (us Users) ByPassword(password string) (found *User) {
	for _, u := range us {
		if same(u.Password, password) {
			found = u
		}
	}
	return found
}

// same compares digests, so that its time tells nothing of either text.
func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

// Limits bound what clients may take. All are positive.
type Limits struct {
	// Connections is how many each protocol keeps open. More are refused at once.
	Connections int
	// Idle is how long a connection may wait between requests.
	Idle time.Duration
	// Stall is how long a client may take to sign in, and then how long it may
	// neither send nor read in the middle of a request.
	Stall time.Duration
	// BodyBytes bounds a request or message, and ImportBytes an uploaded file,
	// both after decompression.
	BodyBytes, ImportBytes int64
	// Line protocol creates no table in a database that has Tables, and no column
	// in a table that has Columns.
	Tables, Columns int
}

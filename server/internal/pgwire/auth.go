package pgwire

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"github.com/tsdb/tsdb/server/internal/access"
)

const (
	mechanism = "SCRAM-SHA-256"
	// iterations is PostgreSQL's. The client pays for them at each connection.
	iterations = 4096
	saltBytes  = 16
)

// passwords holds what SCRAM checks each user's proof against.
type passwords struct {
	seed   string // of the salts
	byUser map[*access.User]scram.StoredCredentials
}

func newPasswords(users access.Users) (*passwords, error) {
	p := &passwords{seed: rand.Text(), byUser: map[*access.User]scram.StoredCredentials{}}
	for _, u := range users {
		client, err := scram.SHA256.NewClient("", u.Password, "")
		if err != nil { // clients too use a password as it is, if it cannot be normalized
			client, err = scram.SHA256.NewClientUnprepped("", u.Password, "")
		}
		if err == nil {
			p.byUser[u], err = client.GetStoredCredentialsWithError(p.factors(u.Name))
		}
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

// factors are the same at each attempt for any name, so they do not show who exists.
func (p *passwords) factors(name string) scram.KeyFactors {
	mac := hmac.New(sha256.New, []byte(p.seed))
	mac.Write([]byte(name))
	return scram.KeyFactors{Salt: string(mac.Sum(nil)[:saltBytes]), Iters: iterations}
}

// credentials returns a user's, or for nil some that no proof matches.
func (p *passwords) credentials(u *access.User, name string) scram.StoredCredentials {
	stored, ok := p.byUser[u]
	if stored.KeyFactors = p.factors(name); !ok {
		stored.StoredKey, stored.ServerKey = make([]byte, sha256.Size), make([]byte, sha256.Size)
	}
	return stored
}

// authenticate has the client prove that it knows the password of the user named.
func (c *conn) authenticate(name string) (*access.User, error) {
	user := c.server.Users.Find(name)
	// The name within SCRAM's own messages counts for nothing in this protocol.
	checker, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) {
		return c.server.passwords.credentials(user, name), nil
	})
	if err != nil {
		return nil, err
	}
	conversation := checker.NewConversation()
	var first pgproto3.SASLInitialResponse
	if err := c.ask(&pgproto3.AuthenticationSASL{AuthMechanisms: []string{mechanism}}, &first); err != nil {
		return nil, err
	}
	challenge, err := conversation.Step(string(first.Data))
	if err != nil || first.AuthMechanism != mechanism {
		return nil, failf(protocolViolation, "expected the first message of %s, without channel binding", mechanism)
	}
	var proof pgproto3.SASLResponse
	if err := c.ask(&pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}, &proof); err != nil {
		return nil, err
	}
	signature, err := conversation.Step(string(proof.Data))
	if err != nil || !conversation.Valid() {
		user = nil
	}
	switch admitted, err := c.server.Throttle.Admit(c.ctx, c.socket.RemoteAddr().String(), func() *access.User { return user }); {
	case err != nil:
		return nil, err
	case admitted == nil:
		return nil, failf(invalidPassword, "password authentication failed for user %.80q", name)
	}
	c.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	c.send(&pgproto3.AuthenticationOk{})
	return user, nil
}

func (c *conn) ask(question pgproto3.BackendMessage, answer pgproto3.FrontendMessage) error {
	c.send(question)
	if err := c.flush(); err != nil {
		return err
	}
	kind, body, err := c.receive(maxStartupBytes)
	switch {
	case err != nil:
		return err
	case kind != 'p':
		return failf(protocolViolation, "expected a password, not a message of type %q", kind)
	}
	return c.decode(answer, body)
}

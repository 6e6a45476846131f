package pgwire

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tsdb/tsdb/server/internal/access"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/system"
)

// Bounds on what a client may store in settings.
const (
	maxSettings     = 256
	maxSettingBytes = 4096
)

// The settings of one transaction. Each has a twin with the prefix, from which it starts.
const (
	isolationSetting = "transaction_isolation"
	readOnlySetting  = "transaction_read_only"
	defaultPrefix    = "default_"
)

// announced are the settings that a client is told of whenever they change.
var announced = []string{
	"application_name", "client_encoding", "DateStyle", "default_transaction_read_only", "in_hot_standby", "integer_datetimes", "IntervalStyle",
	"is_superuser", "server_encoding", "server_version", "session_authorization", "standard_conforming_strings", "TimeZone",
}

// values holds settings by their names in lower case. None changes once it is shared.
type values map[string]string

// with returns a copy of v in which a name has the value that it has in from, if any.
func (v values) with(name string, from values) values {
	changed := maps.Clone(v)
	if value, ok := from[name]; ok {
		changed[name] = value
	} else {
		delete(changed, name)
	}
	return changed
}

// settings are a connection's. Like its rows, they return to what they were if a
// transaction is rolled back.
type settings struct {
	initial   values
	committed values // as the transaction began
	lasting   values // as they will be if it commits
	current   values // with those that are local to it
	changed   bool   // within the transaction
	told      values // what the client was last told
	untold    bool
	// elsewhere says that the client offered a time zone other than UTC.
	elsewhere bool

	// These follow from current.
	session              *system.Session
	timeout              time.Duration
	readOnly, repeatable bool
}

// start takes the parameters of a startup message.
func (s *settings) start(id uint32, user *access.User, users access.Users, parameters map[string]string) error {
	s.session = &system.Session{User: user.Name, Database: cmp.Or(parameters["database"], user.Name), ReadOnly: user.Rights.ReadOnly, Process: int32(id)}
	for _, u := range users {
		s.session.Users = append(s.session.Users, u.Name)
	}
	s.told = values{}
	s.initial = values{"session_authorization": user.Name, "in_hot_standby": "off", "statement_timeout": "0", defaultPrefix + isolationSetting: readCommitted}
	for name, given := range startupSettings(parameters) {
		switch value, err := checkSetting(name, given); {
		case err == nil && len(s.initial) < maxSettings:
			s.initial[name] = value
		case err != nil && !offered[name]:
			return err
		case err != nil && name == "timezone":
			s.elsewhere = true
		}
	}
	s.committed, s.lasting = s.initial, s.initial
	s.use(s.initial)
	return nil
}

// offered are the settings that drivers send unasked, from their host's locale. One
// that cannot be had is no reason to refuse them, as they are told what holds instead.
var offered = map[string]bool{"timezone": true, "datestyle": true, "intervalstyle": true}

// startupSettings returns those among the parameters, and in "-c name=value" options.
func startupSettings(parameters map[string]string) values {
	found := values{}
	for word := range strings.FieldsSeq(strings.ReplaceAll(parameters["options"], `\ `, "\x00")) {
		if name, value, ok := strings.Cut(strings.TrimLeft(strings.TrimPrefix(word, "-c"), "-"), "="); ok {
			found[strings.ToLower(strings.ReplaceAll(name, "-", "_"))] = strings.ReplaceAll(value, "\x00", " ")
		}
	}
	for name, value := range parameters {
		if name != "user" && name != "database" && name != "options" && !strings.HasPrefix(name, "_pq_.") {
			found[strings.ToLower(name)] = value
		}
	}
	return found
}

func (s *settings) set(given ast.Setting, local bool) error {
	from := s.initial
	if !given.Default {
		value, err := checkSetting(given.Name, given.Value)
		if err != nil {
			return err
		}
		from = values{given.Name: value}
	}
	if _, known := s.current[given.Name]; !known && max(len(s.current), len(s.lasting)) >= maxSettings {
		return failf(limitExceeded, "a connection may have %d settings", maxSettings)
	}
	if s.changed = true; !local && given.Name != isolationSetting && given.Name != readOnlySetting {
		s.lasting = s.lasting.with(given.Name, from)
	}
	s.use(s.current.with(given.Name, from))
	return nil
}

// reset restores all but the modes of the transaction.
func (s *settings) reset() {
	s.changed, s.lasting = true, s.initial
	s.use(s.initial.with(isolationSetting, s.session.Settings).with(readOnlySetting, s.session.Settings))
}

// restore returns to a savepoint.
func (s *settings) restore(lasting, current values) {
	s.lasting = lasting
	s.use(current)
}

func (s *settings) endTransaction(commit bool) {
	if !s.changed {
		return
	}
	if commit {
		s.committed = s.lasting
	}
	s.changed, s.lasting = false, s.committed
	s.use(s.committed)
}

func (s *settings) use(current values) {
	session := *s.session // a cursor may still read the old one
	s.current, s.session, s.untold = current, &session, true
	session.Settings = maps.Clone(current)
	for _, name := range []string{isolationSetting, readOnlySetting} {
		session.Settings[name] = cmp.Or(current[name], s.committed[defaultPrefix+name], "off")
	}
	s.readOnly, s.repeatable = session.Settings[readOnlySetting] == "on", session.Settings[isolationSetting] == repeatableRead
	s.timeout, _ = parseTimeout(current["statement_timeout"])
}

// announce tells the client of the settings that have changed.
func (s *settings) announce(send func(pgproto3.BackendMessage)) {
	if !s.untold {
		return
	}
	s.untold = false
	for _, name := range announced {
		value, _ := s.session.Setting(name)
		if told, ok := s.told[name]; !ok || told != value {
			s.told[name] = value
			send(&pgproto3.ParameterStatus{Name: name, Value: wireText(value)})
		}
	}
}

package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/format"
	"github.com/tsdb/tsdb/vec"
)

// Format is how a message spells its rows.
type Format int

// The formats.
const (
	// JSON is an object for each row, alone, one after another or in an array.
	JSON Format = iota
	// Line is InfluxDB's line protocol, which creates the tables and columns that it names.
	Line
)

// Consumer says what to read, and where to store it.
type Consumer struct {
	Cluster
	Topic  string
	Format Format
	// Table takes the rows of JSON. The consumer waits until it exists.
	Table string
	// Options are those of read_json that say how values are spelled: epoch,
	// ignore_extra, nullstr, dateformat, timestampformat and decimal_separator. Line
	// protocol has only precision.
	Options map[string]string
	// MessageTime gives a row that lacks its designated timestamp the message's own.
	// Without it such a row of JSON is bad, and a line gets the present time.
	MessageTime bool

	// Name is that under which progress is stored, so a new one reads the topic
	// again. The default is Table.
	Name string
	// FromEnd has a new name pass over the messages that are already there.
	FromEnd bool
	// SkipLost notes a gap among the dead letters and reads on, instead of returning [ErrLost].
	SkipLost bool
	// DeadLetters is the table for bad messages. The default is kafka_dead_letters.
	DeadLetters string
	// Line protocol creates no table in a database that has MaxTables, and no column
	// in a table that has MaxColumns. Both default to 1,000.
	MaxTables, MaxColumns int
}

const defaultMaxNames = 1000

// Consume stores the committed messages of a topic, each exactly once: as rows or,
// if any part of it is bad, as a dead letter. It waits out brokers that are away
// and commits that fail, with a warning in the database's log. It returns when ctx
// ends or a person is needed, and the error is never nil.
func Consume(ctx context.Context, db *tsdb.DB, c Consumer) error {
	r, err := newConsumer(ctx, db, c)
	if err == nil {
		err = persist(ctx, r.engine, r.log, r.runSession)
	}
	return fmt.Errorf("consuming topic %q: %w", c.Topic, err)
}

// consumer is what lasts from one session to the next.
type consumer struct {
	Consumer
	db      *tsdb.DB
	engine  *engine.Engine
	log     *slog.Logger
	options format.Options
	// commitBytes of messages go into a commit. It shrinks while memory is short.
	commitBytes int
	// refused holds the places, by partition, that a broker has and would not read from.
	refused map[int32]place
}

func newConsumer(ctx context.Context, db *tsdb.DB, c Consumer) (*consumer, error) {
	e, err := engineOf(ctx, db)
	if err = cmp.Or(err, c.Validate()); err != nil {
		return nil, err
	}
	c.Name, c.DeadLetters = cmp.Or(c.Name, strings.ToLower(c.Table)), cmp.Or(c.DeadLetters, "kafka_dead_letters")
	c.MaxTables, c.MaxColumns = cmp.Or(c.MaxTables, defaultMaxNames), cmp.Or(c.MaxColumns, defaultMaxNames)
	options, err := c.parseOptions()
	return &consumer{
		Consumer: c, db: db, engine: e, log: e.Logger().With("topic", c.Topic),
		options: options, commitBytes: maxCommitBytes, refused: map[int32]place{},
	}, err
}

// Validate returns the error that [Consume] would for these settings, and connects to nothing.
func (c *Consumer) Validate() error {
	switch {
	case c.Topic == "":
		return errNoTopic
	case c.Format != JSON && c.Format != Line:
		return fmt.Errorf("there is no format %d", c.Format)
	case c.Format == JSON && c.Table == "":
		return errors.New("JSON needs a table")
	case c.Format == Line && c.Table != "":
		return errors.New("line protocol names its own tables")
	case c.MaxTables < 0 || c.MaxColumns < 0:
		return errors.New("a limit cannot be negative")
	}
	_, err := c.parseOptions()
	return cmp.Or(err, c.check())
}

func (c *Consumer) parseOptions() (format.Options, error) {
	named := map[string]vec.Value{}
	for name, value := range c.Options {
		named[name] = vec.TextValue(value)
	}
	o, err := format.ParseOptions(named)
	return o, cmp.Or(err, o.CheckForMessages([]format.Format{JSON: format.JSON, Line: format.Line}[c.Format]))
}

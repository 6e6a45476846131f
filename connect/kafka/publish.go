package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/engine/live"
	"github.com/tsdb/tsdb/internal/guard"
)

// Publisher says what to send, and where.
type Publisher struct {
	Cluster
	// Topic must exist. The publisher waits until it does.
	Topic string
	// Query is any that [tsdb.Subscribe] takes, and Args are its parameters.
	Query string
	Args  []any
	// Key names a column of the result, whose text is each message's key and so
	// chooses its partition. Without it, all go to partition 0, in order.
	Key string

	// Name is that under which Kafka keeps the position, so a new one starts again.
	// The default is Topic. With "tsdb-" before it, it is the transactional ID and the
	// group, and no other publisher to the cluster may have it.
	Name string
	// SkipHistory has a new name send only what changes from then on.
	SkipHistory bool
}

// RetractedHeader holds the row of a retraction, which has no value.
const RetractedHeader = "tsdb-retracted"

// Validate returns the error that [Publish] would for these settings, and connects to nothing.
func (p *Publisher) Validate() error {
	switch {
	case p.Topic == "":
		return errNoTopic
	case p.Query == "":
		return errors.New("the query is empty")
	}
	return p.check()
}

// Publish sends a query's history and then its changes to a topic, each exactly once
// for readers of committed messages. An added row is a JSON object. A retracted one
// is a tombstone with the object in [RetractedHeader], so that no reader takes it for
// another row. Publish returns as [Consume] does.
func Publish(ctx context.Context, db *tsdb.DB, p Publisher) error {
	e, err := engineOf(ctx, db)
	if err = cmp.Or(err, p.Validate()); err == nil {
		p.Name = cmp.Or(p.Name, p.Topic)
		err = persist(ctx, e, e.Logger().With("topic", p.Topic), (&publisher{p, e}).runSession)
	}
	return fmt.Errorf("publishing to topic %q: %w", p.Topic, err)
}

type publisher struct {
	Publisher
	engine *engine.Engine
}

const (
	// A transaction takes in what is waiting for at most gatherTime, which is how far
	// it delays readers. It ends within one of the database's commits only after
	// splitTime, well before Kafka would abort it.
	gatherTime = time.Second / 2
	splitTime  = transactionTimeout / 4
	// renewEvery keeps Kafka from forgetting a position that stands still.
	renewEvery = time.Hour
	// parcelsAhead are made while a transaction commits. More would only hold more memory.
	parcelsAhead = 16
)

func (p *publisher) runSession(ctx context.Context) error {
	out, err := p.openOutbox(ctx)
	if err != nil {
		return err
	}
	defer out.close()
	options, err := p.resume(ctx, out)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	parcels := make(chan parcel, parcelsAhead)
	var following sync.WaitGroup
	defer following.Wait()
	defer cancel()
	var failure error
	following.Go(func() {
		defer close(parcels) // so that what came before a failure is still sent
		failure = guard.Run(func() error { return p.follow(ctx, options, parcels) })
	})
	for first := range parcels {
		if err := p.send(ctx, out, first, parcels); err != nil {
			return err
		}
	}
	return p.judge(failure)
}

// send commits a parcel, and those that follow it closely.
func (p *publisher) send(ctx context.Context, out *outbox, last parcel, more <-chan parcel) error {
	if len(last.records) == 0 && last.position == out.position && time.Since(out.committed) < renewEvery {
		return nil
	}
	for began := time.Now(); ; {
		if err := out.add(ctx, last.records); err != nil {
			return err
		}
		if took := time.Since(began); took > splitTime || last.whole && (len(more) == 0 || took > gatherTime) {
			break
		}
		next, ok := <-more
		if !ok {
			break
		}
		last = next
	}
	isFirst := out.committed.IsZero()
	if err := out.commit(ctx, last.position); err != nil || !isFirst {
		return err
	}
	return p.remember(ctx, out.topic)
}

// source is that of a position in the database, which says only that Kafka has had one.
func (p *publisher) source(t topic) string {
	return fmt.Sprintf("kafka publisher %q %q %x", p.Name, t.name, t.id)
}

func (p *publisher) remember(ctx context.Context, t topic) error {
	tx, err := p.engine.Begin(ctx)
	if err == nil {
		err = cmp.Or(tx.SetPosition(p.source(t), 1), tx.Commit(ctx))
	}
	if errors.Is(err, tsdb.ErrStalePosition) {
		return nil
	}
	return err
}

// resume returns where to subscribe from.
func (p *publisher) resume(ctx context.Context, out *outbox) (o live.Options, err error) {
	if out.position != "" {
		if o.From, err = live.ParsePosition(out.position); err != nil {
			return o, p.needsNewName(err)
		}
		return o, nil
	}
	_, had, err := p.engine.Position(ctx, p.source(out.topic))
	if had {
		return o, p.needsNewName(fmt.Errorf("%w: Kafka no longer has the offset of the group %q", ErrLost, out.id))
	}
	o.SkipHistory = p.SkipHistory
	return o, err
}

// judge tells a subscription that may work later from one that never will.
func (p *publisher) judge(err error) error {
	switch {
	case isAny(err, tsdb.ErrNotFound, tsdb.ErrMemoryLimit, tsdb.ErrUnavailable):
		return err
	case isAny(err, tsdb.ErrPositionExpired, live.ErrWrongPosition):
		return p.needsNewName(err)
	}
	return final{err}
}

func (p *publisher) needsNewName(err error) error {
	return final{fmt.Errorf("%w; to start again, use another name than %q", err, p.Name)}
}

package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/engine/govalue"
	"github.com/tsdb/tsdb/engine/ingest"
	"github.com/tsdb/tsdb/table"
)

const (
	// maxCommitBytes of messages make a commit's own cost vanish. More would only
	// hold more memory.
	maxCommitBytes = 4 << 20
	// recordBytes is what a message counts for besides its value.
	recordBytes = 32
	// maxMessageBytes bounds a message, and what a dead letter keeps of one.
	maxMessageBytes = 16 << 20
)

var errLong = fmt.Errorf("it is longer than the limit of %d MiB, so only that much is kept", maxMessageBytes>>20)

// deadLetter is a row of the table for bad messages, or a note of lost ones.
type deadLetter struct {
	TS        time.Time
	Consumer  string `tsdb:"SYMBOL"`
	Topic     string `tsdb:"SYMBOL"`
	Partition *int32 `db:"message_partition"`
	Offset    *int64 `db:"message_offset"`
	Key       []byte `db:"message_key"`
	Value     []byte `db:"message"`
	Reason    string
}

func (c *consumer) createDeadLetters(ctx context.Context) error {
	err := tsdb.CreateTable[deadLetter](ctx, c.db, c.DeadLetters, "PARTITION BY MONTH")
	if _, missing := c.engine.Table(c.DeadLetters); err != nil && missing == nil {
		return final{fmt.Errorf("table %q cannot take dead letters: %w", c.DeadLetters, err)}
	}
	return err
}

// storeAll commits records, in as many parts as memory needs.
func (s *session) storeAll(ctx context.Context, records []*kgo.Record) error {
	for len(records) > 0 {
		n, bytes := 0, 0
		for ; n < len(records) && bytes < s.commitBytes; n++ {
			bytes += recordBytes + len(records[n].Value)
		}
		switch err := s.storePart(ctx, records[:n]); {
		case n > 1 && (errors.Is(err, tsdb.ErrMemoryLimit) || errors.Is(err, ingest.ErrTooMany)):
			s.commitBytes = max(min(s.commitBytes, bytes)/2, 1)
		case err != nil:
			return err
		default:
			records, s.commitBytes = records[n:], min(s.commitBytes+s.commitBytes/16+1, maxCommitBytes)
		}
	}
	return nil
}

func (s *session) storePart(ctx context.Context, records []*kgo.Record) error {
	places, messages := s.next(), make([]*kgo.Record, 0, len(records))
	var dead []deadLetter
	for _, r := range records {
		if !s.topic.has(r.Partition) || r.Offset < places[r.Partition].offset {
			return fmt.Errorf("partition %d went back to offset %d", r.Partition, r.Offset)
		}
		p := &places[r.Partition]
		p.offset, p.epoch = r.Offset+1, max(p.epoch, int64(r.LeaderEpoch))
		switch {
		case r.Attrs.IsControl() || len(r.Value) == 0:
		case len(r.Value) > maxMessageBytes:
			dead = append(dead, s.letterOf(r, errLong))
		default:
			messages = append(messages, r)
		}
	}
	return s.commit(ctx, messages, dead, places)
}

func (s *session) letterOf(r *kgo.Record, reason error) deadLetter {
	kept := func(b []byte) []byte { return b[:min(len(b), maxMessageBytes)] }
	return deadLetter{time.Now(), s.Name, s.Topic, &r.Partition, &r.Offset, kept(r.Key), kept(r.Value), reason.Error()}
}

// commit stores messages, dead letters and the places after them, all or none.
func (s *session) commit(ctx context.Context, messages []*kgo.Record, dead []deadLetter, places []place) error {
	tx, err := s.engine.Begin(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // which after Commit has nothing to do
	into := s.newSink(tx)
	defer into.close()
	if dead, err = s.sift(ctx, into, messages, dead); err == nil {
		err = into.flush(ctx)
	}
	if err != nil {
		return err
	}
	if err := s.finish(ctx, tx, dead, places); errors.Is(err, table.ErrStalePosition) {
		return final{fmt.Errorf("another consumer has the name %q", s.Name)}
	} else if err != nil {
		return err
	}
	if s.committed(places); len(dead) > 0 {
		s.log.Warn("kafka: wrote dead letters", "table", s.DeadLetters, "count", len(dead))
	}
	return nil
}

func (s *session) finish(ctx context.Context, tx *engine.Tx, dead []deadLetter, places []place) error {
	if len(dead) > 0 {
		if err := tx.Insert(ctx, s.DeadLetters, govalue.SliceOf(dead)); err != nil {
			return err
		}
	}
	err := tx.Do(ctx, func(tx *table.Tx) error {
		s.store(tx, places)
		return nil
	})
	if err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// sift adds the good messages to a sink, in order, and the bad to dead. Messages are read
// many at once, so it finds the bad by halving.
func (s *session) sift(ctx context.Context, into sink, messages []*kgo.Record, dead []deadLetter) ([]deadLetter, error) {
	if len(messages) == 0 {
		return dead, nil
	}
	err := into.add(ctx, messages)
	bad, ok := errors.AsType[badMessage](err)
	switch {
	case !ok:
		return dead, err
	case len(messages) == 1:
		return append(dead, s.letterOf(messages[0], bad)), nil
	}
	half := len(messages) / 2
	if dead, err = s.sift(ctx, into, messages[:half], dead); err != nil {
		return nil, err
	}
	return s.sift(ctx, into, messages[half:], dead)
}

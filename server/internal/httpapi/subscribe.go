package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/engine/live"
	"github.com/tsdb/tsdb/format/output"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// subscribe answers a query with server-sent events, until either side ends.
func (c *call) subscribe() {
	q := &query{stream: stream{call: c, header: map[string]string{
		"Content-Type":      "text/event-stream",
		"X-Accel-Buffering": "no", // or nginx would hold events back
	}}}
	ctx, cancel := context.WithCancel(c.r.Context())
	defer cancel()
	defer context.AfterFunc(c.Closing, cancel)()
	err := q.follow(ctx)
	switch {
	case q.started && (ctx.Err() != nil || errors.Is(err, table.ErrClosed)): // the client may resume elsewhere, or later
	case q.started:
		c.counts.failures.Add(1)
		q.held = fmt.Appendf(q.held[:0], "event: error\ndata: %s\n\n", marshal(map[string]string{"error": c.Disclose(err.Error()), "code": reasonOf(err)}))
		_ = q.flush() // nobody is left to tell
	case c.Closing.Err() != nil:
		q.fail(table.ErrClosed)
	default:
		q.fail(err)
	}
}

func reasonOf(err error) string {
	switch {
	case errors.Is(err, table.ErrPositionExpired):
		return "expired"
	case errors.Is(err, live.ErrSchemaChanged):
		return "schema"
	}
	return "failed"
}

// follow returns only with an error.
func (q *query) follow(ctx context.Context) error {
	options, err := q.readOptions()
	if err != nil {
		return err
	}
	sub, err := q.Engine.Subscribe(ctx, q.text(), engine.Request{Rights: q.user.Rights}, options)
	if err != nil {
		return err
	}
	defer sub.Close()
	q.held = fmt.Appendf(nil, "event: columns\ndata: %s\n\n", marshal(describe(sub.Fields())))
	for announced := false; ; {
		if err := q.flush(); err != nil {
			return err
		}
		changes, err := sub.Next()
		switch {
		case err != nil:
			return err
		case changes.Rows.Rows > 0:
			err = q.writeChanges(sub.Fields(), changes)
		case changes.CaughtUp && !announced:
			q.held, announced = append(q.held, "event: live\ndata: {}\n"...), true
		default:
			q.held = append(q.held, "event: progress\ndata: {}\n"...)
		}
		if err != nil {
			return err
		}
		q.held = fmt.Appendf(q.held, "id: %s\n\n", changes.End())
	}
}

// readOptions prefers the position in the header, since a client that reconnects
// by itself repeats its URL.
func (q *query) readOptions() (o live.Options, err error) {
	if err := q.readParams(); err != nil {
		return o, err
	}
	history, err := strconv.ParseBool(cmp.Or(q.params.Get("history"), "true"))
	if err != nil {
		return o, errors.New("history must be true or false")
	}
	o.SkipHistory = !history
	o.From, err = live.ParsePosition(cmp.Or(q.r.Header.Get("Last-Event-ID"), q.params.Get("from")))
	return o, err
}

// writeChanges starts an event. JSON escapes line breaks, so no value can end it.
func (q *query) writeChanges(fields []vec.Field, c *live.Changes) error {
	list := func(before string, lo, hi int) error {
		q.held = append(q.held, before...)
		w := output.NewDatasetWriter(q, fields, q.flag("quoteLargeNum"))
		return cmp.Or(writeRange(w, c.Rows, lo, hi), w.Close())
	}
	err := cmp.Or(list("event: changes\ndata: {\"added\":", c.Retracted, c.Rows.Rows), list(`,"retracted":`, 0, c.Retracted))
	q.held = fmt.Appendf(q.held, ",\"last\":%t}\n", c.Last)
	return err
}

// flush sends what is held, and lets the connection wait for the next event.
func (s *stream) flush() error {
	if err := s.send(0); err != nil {
		return err
	}
	defer s.control.SetWriteDeadline(time.Time{}) //nolint:errcheck // as in extendWrite
	return s.control.Flush()
}

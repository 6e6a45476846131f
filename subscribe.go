package tsdb

import (
	"context"
	"iter"
	"time"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/engine/govalue"
	"github.com/tsdb/tsdb/engine/live"
)

// Change is a row that enters a query's results, or leaves them.
type Change[T any] struct {
	Row T
	// Retracted says that one row equal to Row leaves. An update is a retraction
	// and then an addition.
	Retracted bool
	// Live is false for the rows of the history.
	Live bool
	// Last says that the changes so far add up to the query's results at some commit.
	Last bool
	// Position is where to resume once this change has been dealt with.
	Position Position
}

// Position is a place in a subscription. It is stored as text, and suits only the
// same query and arguments in the same database. The zero Position is the start.
type Position struct{ at live.Position }

// ParsePosition undoes [Position.String].
func ParsePosition(text string) (Position, error) {
	at, err := live.ParsePosition(text)
	return Position{at}, err
}

// String returns URL-safe text, which is empty for the zero Position.
func (p Position) String() string { return p.at.String() }

// MarshalText returns [Position.String].
func (p Position) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText is [ParsePosition].
func (p *Position) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePosition(string(text))
	return err
}

// SubscribeOption changes a subscription. It goes among the arguments of [Subscribe].
type SubscribeOption func(*subscribeSettings)

type subscribeSettings struct {
	live.Options
	progress func(Position)
}

// ResumeFrom starts with the change after a position, or fails with
// [ErrPositionExpired]. The zero Position changes nothing.
func ResumeFrom(p Position) SubscribeOption { return func(s *subscribeSettings) { s.From = p.at } }

// SkipHistory yields only what later commits change, which may retract rows that it
// never yielded. A position to resume from takes precedence.
func SkipHistory() SubscribeOption { return func(s *subscribeSettings) { s.SkipHistory = true } }

// OnProgress calls f, between changes and on the loop's goroutine, as soon as the
// subscription has caught up, and then every few seconds while it waits. A query
// that seldom has results should store these positions too, or its last one expires.
func OnProgress(f func(Position)) SubscribeOption {
	return func(s *subscribeSettings) { s.progress = f }
}

// WithChangeLogSize bounds the bytes of the files that are kept for subscribers to
// resume from. The default, which zero selects, is 1 GiB.
func WithChangeLogSize(bytes int64) Option { return func(s *settings) { s.ChangeLogBytes = bytes } }

// WithChangeLogAge bounds the age of those files. Nothing is kept for a table that has
// had no subscriber for that long. The default, which zero selects, is 24 hours.
func WithChangeLogAge(age time.Duration) Option { return func(s *settings) { s.ChangeLogAge = age } }

// Subscribe yields the rows of a query, and then what each commit adds to them and
// retracts, with no gap or repeat. T is as for [Select], and any [SubscribeOption]
// may stand among the arguments. It goes on until the loop is left, or until it
// yields an error, as it does when ctx ends or the database closes.
//
// The query may filter and project a table, ASOF JOIN and look up others, and
// aggregate with SAMPLE BY: into tumbling windows, hopping ones with EVERY, or
// sessions with SESSION. A window is yielded as it changes or, with LATENESS, once
// it has ended and again only to correct it.
//
// A slow loop holds up no writer. It falls behind, into the change log on disk, and
// if it falls out of that gets [ErrPositionExpired].
func Subscribe[T any](ctx context.Context, db *DB, query string, args ...any) iter.Seq2[Change[T], error] {
	return func(yield func(Change[T], error) bool) {
		if err := subscribe(ctx, db, query, args, yield); err != nil {
			yield(Change[T]{}, publicError(err))
		}
	}
}

func subscribe[T any](ctx context.Context, db *DB, query string, args []any, yield func(Change[T], error) bool) (err error) {
	if err := db.check(); err != nil {
		return err
	}
	var request engine.Request
	settings, args := splitOptions(args)
	if request.Positional, request.Named, err = govalue.Params(args, db.engine.CountRepaired); err != nil {
		return err
	}
	sub, err := db.engine.Subscribe(ctx, query, request, settings.Options)
	if err != nil {
		return err
	}
	defer sub.Close()
	batch := govalue.NewBatch(sub.Fields())
	batch.SetPlan(sub.Plan())
	reader, err := govalue.NewReader[T](batch)
	for err == nil {
		var c *live.Changes
		if c, err = sub.Next(); err != nil {
			break
		}
		if c.Rows.Rows == 0 && c.CaughtUp && settings.progress != nil {
			settings.progress(Position{c.End()})
		}
		err = batch.CopyFrom(c.Rows)
		for row := 0; row < batch.Rows && err == nil; {
			var values []T
			values, err = reader.Read(row, batch.Rows)
			for _, value := range values {
				if ctx.Err() != nil {
					return ctx.Err()
				}
				if !yield(Change[T]{value, row < c.Retracted, c.Live, c.Last && row == batch.Rows-1, Position{c.Position(row)}}, nil) {
					return nil
				}
				row++
			}
		}
	}
	return err
}

func splitOptions(args []any) (_ subscribeSettings, values []any) {
	var options []SubscribeOption
	for _, arg := range args {
		if option, ok := arg.(SubscribeOption); ok {
			options = append(options, option)
		} else {
			values = append(values, arg)
		}
	}
	return settingsOf(options), values
}

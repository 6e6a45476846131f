package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/cmd/tsdb/display"
	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/engine/bridge"
	"github.com/tsdb/tsdb/engine/live"
	"github.com/tsdb/tsdb/format/output"
	"github.com/tsdb/tsdb/vec"
)

// follower prints a subscription.
type follower struct {
	live.Options
	format    output.Format
	positions bool
}

// runSubscribe opens the database read-only, since it is another process that writes.
func runSubscribe(args []string, c console) error {
	f, d := &follower{format: output.CSV}, &database{readOnly: true}
	args, err := parseFlags(f.flags(d), args)
	if err != nil {
		return err
	}
	if len(args) != 2 {
		return usagef("subscribe takes the directory of a database, then a query in quotes")
	}
	ctx, stop := interruptible()
	defer stop()
	return d.use(args[0], func(db *tsdb.DB) error { return f.follow(ctx, bridge.Engine(db), args[1], c) })
}

func (f *follower) follow(ctx context.Context, e *engine.Engine, query string, c console) error {
	sub, err := e.Subscribe(ctx, query, engine.Request{}, f.Options)
	if err != nil {
		return err
	}
	defer sub.Close()
	if _, ok := terminal(c.out); ok {
		c.out = display.Escaping(c.out)
	}
	if err = f.print(c.out, sub); ctx.Err() != nil && !f.From.IsZero() {
		fmt.Fprintf(c.err, "to resume, add --from %s\n", f.From)
	}
	return err
}

func (f *follower) flags(d *database) *flag.FlagSet {
	flags := new(flag.FlagSet)
	flags.BoolVar(&f.SkipHistory, "skip-history", false, "")
	flags.BoolVar(&f.positions, "positions", false, "")
	flags.Func("from", "", func(text string) (err error) {
		f.From, err = live.ParsePosition(text)
		return err
	})
	flags.Func("format", "", func(name string) error {
		if f.format, _ = output.ParseFormat(name); !slices.Contains([]output.Format{output.CSV, output.TSV, output.JSONL}, f.format) {
			return errors.New("the formats of a stream are csv, tsv and jsonl")
		}
		return nil
	})
	d.addTo(flags)
	return flags
}

// print writes changes until there is an error, and keeps f.From just after them.
func (f *follower) print(out io.Writer, sub *live.Subscription) error {
	signs, positions := vec.New(vec.Varchar), vec.New(vec.Varchar)
	fields := append([]vec.Field{{Name: "_change", Type: vec.Varchar}}, sub.Fields()...)
	if f.positions {
		fields = append(fields, vec.Field{Name: "_position", Type: vec.Varchar})
	}
	w := output.NewWriter(out, f.format, fields)
	for {
		c, err := sub.Next()
		if err != nil {
			return err
		}
		signs.Reset(vec.Varchar)
		positions.Reset(vec.Varchar)
		for row := range c.Rows.Rows {
			sign := "add"
			if row < c.Retracted {
				sign = "retract"
			}
			if signs.AppendText(vec.StringBytes(sign)); f.positions {
				positions.AppendText([]byte(c.Position(row).String()))
			}
		}
		columns := slices.Concat([]*vec.Vector{signs}, c.Rows.Cols, []*vec.Vector{positions})
		if err := errors.Join(w.Write(&vec.Batch{Cols: columns[:len(fields)], Rows: c.Rows.Rows}), w.Flush()); err != nil {
			return err
		}
		f.From = c.End()
	}
}

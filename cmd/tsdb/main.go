// Tsdb runs SQL on a tsdb database. Run "tsdb help" for its commands.
//
// It exits with status 0 on success, 1 when the work fails, 2 when the
// command line is wrong, and 130 when it is interrupted.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"golang.org/x/term"

	"github.com/tsdb/tsdb/cmd/tsdb/display"
	"github.com/tsdb/tsdb/internal/suggest"
)

const usage = `tsdb is an embeddable time-series database.

Usage:
  tsdb demo             make a few million ticks and query them, showing results and times
  tsdb sql DIR [SQL]    run SQL; without it, a script on standard input, or a shell on a terminal
  tsdb import DIR TABLE FILE...
                        load files, and create the table from them if need be; see tsdb import --help
  tsdb subscribe DIR SQL
                        print a query's rows, and then each change to them, until interrupted
  tsdb serve DIR        serve HTTP and PostgreSQL's protocol; see tsdb serve --help
  tsdb check DIR        verify every checksum and invariant
  tsdb backup DIR DEST  copy a database, or bring an earlier copy up to date
  tsdb version          print the version

subscribe, check, backup and sql --read-only work while another process is writing.
For sql, serve and check, DIR may be cold storage, such as s3://bucket/prefix, which is
then read-only. S3 is reached as AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and the like say.

Flags of sql, before or after the arguments:
  --format FORMAT       table (the default), records, plot, csv, tsv, json, jsonl or spreadsheet
  --timer               print each statement's time on standard error
  --memory-limit SIZE   such as 512MB or 4GiB; the default is half the memory
  --spill-dir DIR       where statements beyond that limit put temporary files
  --threads N           the default is one for each CPU
  --read-only           refuse writes; DIR must exist
  --cold-cache SIZE     of cold storage, on the disk; the default is 1GiB
  --cold-cache-dir DIR  where that is kept; the default is the database's directory
  --cold-grace TIME     for which unused objects stay in cold storage; the default is 24h
  --change-log-size SIZE, --change-log-age DURATION
                        what is kept for subscribers to resume from; the defaults are 1GiB and 24h

Flags of subscribe, besides --memory-limit, --spill-dir and --threads:
  --format FORMAT       csv (the default), tsv or jsonl
  --skip-history        print only the changes
  --positions           add each change's position to it
  --from POSITION       resume after that change

Examples:
  tsdb import data trades trades.csv
  tsdb sql data --format csv "SELECT * FROM trades LIMIT 10"
  tsdb sql data < script.sql
`

// The exit statuses.
const (
	statusOK          = 0
	statusFailed      = 1
	statusUsage       = 2
	statusInterrupted = 130 // as shells report SIGINT
)

// console is the process's standard streams.
type console struct {
	in       io.Reader
	out, err io.Writer
}

func main() {
	os.Exit(run(os.Args[1:], console{os.Stdin, os.Stdout, os.Stderr}))
}

var commands = map[string]func(args []string, c console) error{
	"sql": runSQL, "import": runImport, "subscribe": runSubscribe, "serve": runServe,
	"check": runCheck, "backup": runBackup, "demo": runDemo, "version": runVersion,
	"help": func([]string, console) error { return flag.ErrHelp },
}

// commandFlags are the flags that stand for commands.
var commandFlags = map[string]string{"-h": "help", "-help": "help", "--help": "help", "-version": "version", "--version": "version"}

// run carries out a command line and returns the exit status.
func run(args []string, c console) int {
	if len(args) == 0 {
		fmt.Fprint(c.err, usage)
		return statusUsage
	}
	name := cmp.Or(commandFlags[args[0]], args[0])
	command, ok := commands[name]
	if !ok {
		return c.report(unknown("command", name, slices.Sorted(maps.Keys(commands))))
	}
	return c.report(command(args[1:], c))
}

// report tells the user how some work ended, and returns the status for it.
func (c console) report(err error) int {
	switch {
	case err == nil:
		return statusOK
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(c.out, usage)
		return statusOK
	case errors.As(err, new(usageError)):
		fmt.Fprintf(c.err, "error: %v\nRun 'tsdb help' for usage.\n", err)
		return statusUsage
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(c.err, "interrupted")
		return statusInterrupted
	}
	fmt.Fprintln(c.err, "error:", display.Escape(err.Error(), "\n\t")) // which may quote stored text
	return statusFailed
}

// usageError is a mistake in the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

func usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }

func unknown(what, name string, known []string) error {
	if closest, ok := suggest.Closest(name, known); ok {
		return usagef("unknown %s %q; did you mean %q?", what, name, closest)
	}
	return usagef("unknown %s %q", what, name)
}

// interruptible returns a context that Ctrl-C cancels. A second Ctrl-C kills
// the process, which may be stuck writing to a full pipe.
func interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// terminal returns the descriptor of a stream, if it is a terminal.
func terminal(stream any) (fd int, ok bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	fd = int(file.Fd())
	return fd, term.IsTerminal(fd)
}

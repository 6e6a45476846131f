package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/cmd/tsdb/display"
	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/engine/bridge"
	"github.com/tsdb/tsdb/exec"
	"github.com/tsdb/tsdb/format"
	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/sql/bind"
	"github.com/tsdb/tsdb/vec"
)

const importUsage = `tsdb import DIR TABLE FILE...

Loads CSV, TSV, Parquet, JSON, line protocol or a log, in one commit, and
creates the table from the files if need be. A FILE may be a glob, gzip or zstd,
or - for standard input. Flags are needed only for what cannot be inferred.

  --format FORMAT         csv, tsv, parquet, json, line (protocol) or text
  --timestamp COLUMN      a new table's designated timestamp, or none
  --partition-by PERIOD   hour, day, week, month, year or none
  --epoch UNIT            numbers are times, in s, ms, us, ns or d since 1970;
                          or by column, as in created=ms,day=d
  --dateformat FORMAT     such as %d/%m/%Y; also --timestampformat
  --decimal-separator C   . or ,
  --nullstr TEXT          what stands for NULL, such as NA
  --all-varchar           infer no types
  --ignore-extra          leave out the columns that the table lacks
  --max-errors N          skip up to N bad rows, and report each
  --memory-limit SIZE, --spill-dir DIR, --threads N   as for tsdb sql

CSV and TSV:    --delim C  --quote C  --escape C  --header[=false]  --skip LINES
JSON:           --record-path KEY.KEY   the array of rows, inside an object
Line protocol:  --precision UNIT  --measurement NAME
Parquet:        --binary-as-string=false
`

// importSwitches are the options whose flags need no value.
var importSwitches = []string{"header", "all_varchar", "ignore_extra", "binary_as_string"}

func runImport(args []string, c console) error {
	d := new(database)
	dir, load, err := parseImport(args, c, d)
	if errors.Is(err, flag.ErrHelp) {
		_, err = io.WriteString(c.out, importUsage)
		return err
	} else if err != nil {
		return err
	}
	return d.use(dir, func(db *tsdb.DB) error {
		done, err := importWithBar(bridge.Engine(db), load, c)
		if err == nil {
			describeImport(c.err, load, done)
		}
		return err
	})
}

func parseImport(args []string, c console, d *database) (dir string, load *bind.Import, err error) {
	load, named := &bind.Import{}, map[string]vec.Value{}
	if args, err = parseFlags(importFlags(load, named, d), args); err != nil {
		return "", nil, err
	}
	if _, isTerminal := terminal(c.in); len(args) == 2 && !isTerminal {
		args = append(args, format.Stdin)
	}
	if len(args) < 3 || looksLikeFile(args[1]) {
		return "", nil, usagef("import takes the directory of a database, the name of a table, and then files")
	}
	if load.Untimed = strings.EqualFold(named["timestamp"].Text, "none"); load.Untimed {
		delete(named, "timestamp")
	}
	if load.Options, err = format.ParseOptions(named); err != nil {
		return "", nil, usagef("%v", err)
	}
	load.Table, load.Patterns, load.Options.Door = args[1], args[2:], input.Command
	return args[0], load, nil
}

// looksLikeFile keeps a forgotten TABLE from naming a table after a file.
func looksLikeFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && strings.Contains(path, ".")
}

// importFlags has a flag for each option of COPY, which it puts in named.
func importFlags(load *bind.Import, named map[string]vec.Value, d *database) *flag.FlagSet {
	flags := new(flag.FlagSet)
	d.addTo(flags)
	flags.Func("partition-by", "", func(name string) error {
		period, ok := partition.ParsePeriod(name)
		if load.PartitionBy = &period; !ok {
			return errors.New("want hour, day, week, month, year or none")
		}
		return nil
	})
	for _, name := range format.OptionNames() {
		define := flags.Func
		if slices.Contains(importSwitches, name) {
			define = flags.BoolFunc
		}
		define(strings.ReplaceAll(name, "_", "-"), "", func(text string) error {
			named[name] = vec.TextValue(text)
			_, err := format.ParseOptions(map[string]vec.Value{name: named[name]})
			return errors.Unwrap(err) // without the option's name
		})
	}
	return flags
}

func importWithBar(e *engine.Engine, load *bind.Import, c console) (engine.Imported, error) {
	ctx, stop := interruptible()
	defer stop()
	request := engine.Request{Stdin: c.in}
	if _, ok := terminal(c.err); ok {
		request.Progress = new(exec.Progress)
		defer startBar(c.err, request.Progress.Fraction).stop()
	}
	return e.Import(ctx, load, request)
}

func describeImport(w io.Writer, load *bind.Import, done engine.Imported) {
	for _, reason := range done.Skipped {
		fmt.Fprintln(w, "skipped:", display.Escape(reason, ""))
	}
	if done.Design != nil {
		describeDesign(w, load, done.Design)
	}
	fmt.Fprintf(w, "imported %s into %s", display.Count(done.Rows, "row"), load.Table)
	if len(done.Skipped) > 0 {
		fmt.Fprintf(w, ", and skipped %d", len(done.Skipped))
	}
	fmt.Fprintln(w)
}

// describeDesign tells what was chosen for a new table.
func describeDesign(w io.Writer, load *bind.Import, d *format.Design) {
	fmt.Fprintf(w, "read %s\ncreated table %s\n", display.Escape(d.Dialect(), ""), load.Table)
	var lines strings.Builder
	columns := tabwriter.NewWriter(&lines, 0, 0, 2, ' ', 0)
	for i, f := range d.Fields() {
		var remarks []string
		if i == d.Time {
			remarks = append(remarks, "designated timestamp, PARTITION BY "+d.Period.String())
		}
		if d.Remarks[i] != "" {
			remarks = append(remarks, d.Remarks[i])
		}
		fmt.Fprintf(columns, "  %s\t%s\t%s\n", display.Escape(f.Name, ""), f.Type, display.Escape(strings.Join(remarks, "; "), ""))
	}
	_ = columns.Flush() // into memory
	for line := range strings.Lines(lines.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
	if d.Time < 0 && !load.Untimed {
		fmt.Fprintln(w, "it has no designated timestamp: --timestamp COLUMN chooses one")
	}
}

package wide

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/tsdb/tsdb/bench/engine"
)

// commandVariable is the environment variable that may name tsdb's program, which
// is otherwise built.
const commandVariable = "TSDB_COMMAND"

// command starts a process for each statement, which writes its rows to a file as CSV.
type command struct {
	// Driver is a DuckDB that reads that file back.
	engine.Driver
	output string
	run    func(ctx context.Context, sql string) error
}

func (r Race) openCommand(ctx context.Context, k engine.Kind, dir string) (*engine.DB, error) {
	c := &command{output: filepath.Join(dir, "answer.csv")}
	c.run = func(ctx context.Context, sql string) error {
		if isQuery(sql) {
			sql = "COPY (" + sql + ") TO " + engine.Literal(c.output)
		}
		return r.Exec(ctx, k, dir, sql)
	}
	if k == engine.TSDB {
		program, err := r.program(ctx)
		if err != nil {
			return nil, err
		}
		c.run = func(ctx context.Context, sql string) error {
			out, err := os.Create(c.output)
			if err != nil {
				return err
			}
			defer out.Close()
			cmd := exec.CommandContext(ctx, program, "sql", dir, "--threads", strconv.Itoa(r.Threads), "--format", "csv", sql)
			cmd.Stdout, cmd.Stderr = out, os.Stderr
			return cmd.Run()
		}
	}
	reader, err := engine.DuckDB.Open(filepath.Join(dir, "reader"), r.Threads)
	if err != nil {
		return nil, err
	}
	c.Driver = reader.Driver
	return &engine.DB{Driver: c, Kind: k}, nil
}

func (r Race) program(ctx context.Context) (string, error) {
	if path := os.Getenv(commandVariable); path != "" {
		return path, nil
	}
	path := filepath.Join(r.Dir, "tsdb.exe")
	build := exec.CommandContext(ctx, "go", "build", "-C", "..", "-o", path, "./cmd/tsdb")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("run this in bench/, or set %s: %w: %s", commandVariable, err, out)
	}
	return path, nil
}

func (c *command) Exec(ctx context.Context, sql string) error { return c.run(ctx, sql) }

func (c *command) Time(ctx context.Context, sql string) (time.Duration, error) {
	return timed(func() error { return c.run(ctx, sql) })
}

func (c *command) Query(ctx context.Context, sql string) (engine.Rows, int, error) {
	if err := c.run(ctx, sql); err != nil {
		return nil, 0, err
	}
	return c.Driver.Query(ctx, "FROM read_csv("+engine.Literal(c.output)+", header = true)")
}

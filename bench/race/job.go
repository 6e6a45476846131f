package race

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/tsdb/tsdb/bench/engine"
)

// JobCommand is the sole argument with which a race starts its own program again.
// The program must then call [ServeJob].
const JobCommand = "run-job"

// job is timed work for a process that holds one engine and nothing else, so that
// no engine pays for another's threads, garbage or memory.
type job struct {
	Engine  engine.Kind
	Dir     string
	Threads int
	Served  bool
	// Statements run first. Then each list of Queries runs until one of it fails.
	Statements []string
	Queries    [][]string
}

type receipt struct {
	// Elapsed runs from the first statement until the database is closed, as an
	// engine may finish its writing then.
	Elapsed    time.Duration
	PeakMemory int64
	Times      [][]time.Duration
	Failures   []string
	Error      string
}

func (j job) spawn(ctx context.Context) (r receipt, err error) {
	cmd, err := engine.Self(ctx, JobCommand)
	if err != nil {
		return r, err
	}
	request, err := json.Marshal(j)
	if err != nil {
		return r, err
	}
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), os.Stderr
	reply, err := cmd.Output()
	if err != nil {
		return r, fmt.Errorf("the process of %s: %w", j.Engine, err)
	}
	if err = json.Unmarshal(reply, &r); r.Error != "" {
		err = errors.New(r.Error)
	}
	return r, err
}

// ServeJob does the work that its parent process describes on in.
func ServeJob(ctx context.Context, in io.Reader, out io.Writer) error {
	var j job
	if err := json.NewDecoder(in).Decode(&j); err != nil {
		return err
	}
	var r receipt
	if err := j.run(ctx, &r); err != nil {
		r.Error = err.Error()
	}
	return json.NewEncoder(out).Encode(r)
}

func (j job) open() (*engine.DB, error) {
	if j.Served {
		return j.Engine.OpenServed(j.Dir, j.Threads)
	}
	return j.Engine.Open(j.Dir, j.Threads)
}

func (j job) run(ctx context.Context, r *receipt) (err error) {
	db, err := j.open()
	if err != nil {
		return err
	}
	peak, start := db.WatchMemory(), time.Now()
	defer func() {
		err = errors.Join(err, db.Close())
		r.Elapsed, r.PeakMemory = time.Since(start), peak()
	}()
	for _, sql := range j.Statements {
		if err := db.Exec(ctx, sql); err != nil {
			return err
		}
	}
	r.Times, r.Failures = make([][]time.Duration, len(j.Queries)), make([]string, len(j.Queries))
	for i, runs := range j.Queries {
		for _, sql := range runs {
			elapsed, err := db.Time(ctx, sql)
			if err != nil {
				r.Failures[i] = err.Error()
				break
			}
			r.Times[i] = append(r.Times[i], elapsed)
		}
	}
	return nil
}

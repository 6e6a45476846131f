package race

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/tsdb/tsdb/bench/engine"
)

// ColdCommand is the sole argument with which a race starts its own program
// again. The program must then call [ServeCold].
const ColdCommand = "cold-run"

type coldRun struct {
	Engine  engine.Kind
	Dir     string
	Threads int
	SQL     string
}

// timeCold needs the databases closed: mapped pages cannot be evicted.
func (r Race) timeCold(ctx context.Context, w Workload, t table, results []*result) {
	t.printHeader(coldTitle)
	for _, res := range results {
		res.cold = times{}
		for _, k := range r.Engines {
			if res.err == nil {
				res.cold[k], res.err = coldRun{k, r.dir(w, k), r.Threads, res.Runs[0].SQL(k)}.spawn(ctx)
			}
		}
		t.printLine(res, coldTimes)
	}
	t.printSummary(results, coldTimes)
}

func (c coldRun) spawn(ctx context.Context) (elapsed time.Duration, err error) {
	program, err := os.Executable()
	if err != nil {
		return 0, err
	}
	request, err := json.Marshal(c)
	if err != nil {
		return 0, err
	}
	if err := evict(c.Dir); err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, program, ColdCommand)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), os.Stderr
	reply, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("cold run of %s: %w", c.Engine, err)
	}
	err = json.Unmarshal(reply, &elapsed)
	return elapsed, err
}

// ServeCold times the one query that its parent process describes on in.
func ServeCold(ctx context.Context, in io.Reader, out io.Writer) error {
	var c coldRun
	if err := json.NewDecoder(in).Decode(&c); err != nil {
		return err
	}
	db, err := c.Engine.Open(c.Dir, c.Threads)
	if err != nil {
		return err
	}
	elapsed, err := db.Time(ctx, c.SQL)
	return errors.Join(err, db.Close(), json.NewEncoder(out).Encode(elapsed))
}

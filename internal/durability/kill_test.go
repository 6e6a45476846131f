//go:build unix

package durability

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

// Each writer numbers its commits, and what a commit does follows from its
// number. So the last number in the ledger says what all else must be.
const (
	writers = 4
	// Every so many commits also upsert into a second table, also delete all
	// but the last kept commits, or are large.
	upsertEvery = 4
	deleteEvery = 32
	largeEvery  = 101
	kept        = 64
)

const ledgerSchema = `
	CREATE TABLE IF NOT EXISTS ledger (ts TIMESTAMP, writer LONG, seq LONG, part LONG) TIMESTAMP(ts) PARTITION BY DAY;
	CREATE TABLE IF NOT EXISTS latest (ts TIMESTAMP, writer LONG, seq LONG) TIMESTAMP(ts) PARTITION BY DAY DEDUP UPSERT KEYS(ts, writer)`

type entry struct {
	TS                time.Time
	Writer, Seq, Part int
}

func partsOf(seq int) int {
	if seq%largeEvery == 0 {
		return []int{5_000, 300_000}[seq/largeEvery%5/4]
	}
	return 1 + seq%7
}

func commitNumber(db *tsdb.DB, writer, seq int) error {
	if seq%upsertEvery != 0 {
		entries := make([]entry, partsOf(seq))
		for i := range entries {
			entries[i] = entry{start.Add(time.Duration((seq+i)%72) * time.Hour), writer, seq, i + 1}
		}
		return tsdb.Insert(ctx, db, "ledger", entries)
	}
	script := fmt.Sprintf(`
		INSERT INTO ledger SELECT '2024-03-02'::TIMESTAMP, %[1]d, %[2]d, x FROM long_sequence(%[3]d);
		INSERT INTO latest VALUES ('2024-03-02', %[1]d, %[2]d)`, writer, seq, partsOf(seq))
	if seq%deleteEvery == 0 {
		script += fmt.Sprintf("; DELETE FROM ledger WHERE writer = %d AND seq <= %d", writer, seq-kept)
	}
	tx, err := db.Begin(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.Exec(ctx, script); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// writeUntilKilled prints each commit's writer and number once it has returned.
func writeUntilKilled(dir string) error {
	db, err := tsdb.Open(dir)
	if err != nil {
		return err
	}
	failed := make(chan error)
	for writer := range writers {
		go func() {
			var seq int
			err := db.QueryRow(ctx, "SELECT coalesce(max(seq), 0) FROM ledger WHERE writer = $1", writer).Scan(&seq)
			for err == nil || errors.Is(err, tsdb.ErrConflict) {
				if err = commitNumber(db, writer, seq+1); err == nil {
					seq++
					fmt.Println(writer, seq)
				}
			}
			failed <- err
		}()
	}
	for {
		select {
		case err := <-failed:
			return err
		case <-time.After(40 * time.Millisecond):
			if _, err := db.Exec(ctx, "VACUUM TABLE ledger"); err != nil {
				return err
			}
		}
	}
}

func TestKilledWhileWriting(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), newRandom(t)
	db := open(t, dir)
	_, err := db.Exec(ctx, ledgerSchema)
	require.NoError(t, errors.Join(err, db.Close()))

	var last [writers]int
	rounds := size(8, 200)
	for round := range rounds {
		// A round that waits for no commit often dies while recovering.
		commits, delay := random.IntN(4)*random.IntN(100), time.Duration(random.IntN(30_000))*time.Microsecond
		killAfter(t, dir, commits, delay, &last)
		// A reader leaves the recovery to the next child.
		db := open(t, dir, []tsdb.Option{nil, tsdb.ReadOnly()}[round%2])
		for writer := range writers {
			last[writer] = requireWhole(t, db, writer, last[writer])
		}
		require.NoError(t, db.Check(ctx), "round %d", round)
		require.NoError(t, db.Close())
	}
	require.NotZero(t, last)
	t.Logf("%d kills; the writers reached commits %v", rounds, last)
}

// killAfter runs a child until a while after it has acknowledged some commits.
func killAfter(t *testing.T, dir string, commits int, delay time.Duration, acknowledged *[writers]int) {
	var stderr bytes.Buffer
	cmd := child(t, "write", dir)
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	for lines, n := bufio.NewScanner(stdout), 0; ; n++ {
		if n == commits {
			time.AfterFunc(delay, func() { _ = cmd.Process.Kill() })
		}
		if !lines.Scan() {
			break
		}
		var writer, seq int
		_, err := fmt.Sscan(lines.Text(), &writer, &seq)
		require.NoError(t, err)
		acknowledged[writer] = seq
	}
	require.Error(t, cmd.Wait())
	require.Empty(t, stderr.String())
	require.Equal(t, syscall.SIGKILL, cmd.ProcessState.Sys().(syscall.WaitStatus).Signal())
}

// requireWhole checks that a writer's commits are there in full, up to at least
// the one acknowledged, and returns the number of the last.
func requireWhole(t *testing.T, db *tsdb.DB, writer, acknowledged int) (last int) {
	type commit struct{ Seq, Parts, Total int }
	found, err := collect[commit](db, "SELECT seq, count(*) AS parts, sum(part) AS total FROM ledger WHERE writer = $1 GROUP BY seq ORDER BY seq", writer)
	require.NoError(t, err)
	if len(found) > 0 {
		last = found[len(found)-1].Seq
	}
	require.GreaterOrEqual(t, last, acknowledged, "writer %d", writer)

	var want []commit
	for seq := max(0, last-last%deleteEvery-kept) + 1; seq <= last; seq++ {
		n := partsOf(seq)
		want = append(want, commit{seq, n, n * (n + 1) / 2})
	}
	require.Equal(t, want, found, "writer %d", writer)

	var wantLatest []int
	if last >= upsertEvery {
		wantLatest = []int{last - last%upsertEvery}
	}
	latest, err := collect[int](db, "SELECT seq FROM latest WHERE writer = $1", writer)
	require.NoError(t, err)
	require.Equal(t, wantLatest, latest, "writer %d", writer)
	return last
}

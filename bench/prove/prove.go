// Package prove compares tsdb with another database on generated queries.
//
// A run is a series of rounds. Each round draws tables, a history of writes that
// leads to them and settings for tsdb, and then draws queries from the [Peer]'s
// grammar. tsdb lives through the history; the peer is given only the rows that
// should be left. All of a round follows from the seed and its number, so rounds
// run in parallel and one can be replayed alone. A mismatch is shrunk, first the
// query and then the data, and printed as a script. It is not public API.
package prove

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"github.com/tsdb/tsdb/vec"
)

const (
	roundQueries = 100
	// queryTime is far more than a generated query needs, so that only a hang reaches it.
	queryTime = 5 * time.Minute
	// maxMismatches ends a run that has found enough to work on.
	maxMismatches = 20
)

// Peer is a database to compare with. Its methods are called concurrently.
type Peer interface {
	Name() string
	// HoldsType reports whether tables may have a column of the type.
	HoldsType(t vec.Type) bool
	// HoldsValue reports whether such a column may have the value, which may be NULL.
	HoldsValue(t vec.Type, v Value) bool
	// Open starts a session, which may keep files in dir.
	Open(ctx context.Context, dir string) (Session, error)
	// Script returns SQL that gives the peer a table's rows, for a person to run.
	Script(t *Table) string
	// Query draws a query with one right answer. It depends only on its arguments.
	Query(d *Dice, tables []*Table) Query
}

// Session is a connection to a peer, with tables of its own.
type Session interface {
	// Load replaces all the tables.
	Load(ctx context.Context, tables []*Table) error
	Answer(ctx context.Context, sql string) ([]Row, error)
	Close() error
}

// Doubter is a [Session] that has a second way to answer, such as without its
// optimizer. If only that way agrees with tsdb, the peer has contradicted itself:
// the query is counted as such, and neither as compared nor as a mismatch.
type Doubter interface {
	Reconsider(ctx context.Context, sql string) ([]Row, error)
}

// Proof describes a run.
type Proof struct {
	Peer Peer
	Seed uint64
	// Queries is how many both engines must answer.
	Queries int
	// Round, unless zero, is the only round to run.
	Round int
	// Sessions is how many rounds run at once.
	Sessions int
	// SmallTables leaves out the tables of many blocks, which are slow to load.
	SmallTables bool
	// Verbose also prints the queries that the peer fails.
	Verbose bool
	Dir     string
	Out     io.Writer
}

// Run prints each mismatch and then a report, and fails if there was a mismatch.
func (p Proof) Run(ctx context.Context) error {
	r := newReport(p)
	errs := make([]error, max(p.Sessions, 1))
	var running sync.WaitGroup
	for i := range errs {
		running.Go(func() {
			if errs[i] = p.work(ctx, r); errs[i] != nil {
				r.stopped.Store(true)
			}
		})
	}
	running.Wait()
	return errors.Join(errors.Join(errs...), r.finish())
}

func (p Proof) work(ctx context.Context, r *report) (err error) {
	dir, err := os.MkdirTemp(p.Dir, "prove")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	session, err := p.Peer.Open(ctx, dir)
	if err != nil {
		return err
	}
	both := &pair{dir: dir, peer: session}
	defer func() { err = errors.Join(err, both.close()) }()
	for round, ok := r.nextRound(); ok; round, ok = r.nextRound() {
		if err := p.runRound(ctx, both, round, r); err != nil {
			return fmt.Errorf("-seed %d -round %d: %w", p.Seed, round, err)
		}
	}
	return nil
}

func (p Proof) runRound(ctx context.Context, both *pair, round int, r *report) error {
	rng := rand.New(rand.NewPCG(p.Seed, uint64(round)))
	both.settings = drawSettings(rng)
	tables := drawTables(rng, p.Peer, !p.SmallTables && both.settings.suitLargeTables())
	if err := both.load(ctx, tables); err != nil {
		return err
	}
	for range roundQueries {
		dice := newDice(rng)
		q := p.Peer.Query(dice, tables)
		o := both.ask(ctx, q)
		r.count(q, o)
		if !o.isMismatch() {
			continue
		}
		found := finding{tables: tables, query: q, outcome: o}
		found.shrink(ctx, both, p.Peer, dice.record)
		if !r.printMismatch(round, both.settings, found) {
			break
		}
		if err := both.load(ctx, tables); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// pair is the two engines, with the same rows.
type pair struct {
	dir      string
	settings settings
	ours     *subject
	peer     Session
}

func (p *pair) load(ctx context.Context, tables []*Table) (err error) {
	if err := p.ours.close(); err != nil {
		return err
	}
	if p.ours, err = loadSubject(ctx, p.dir, p.settings, tables); err != nil {
		return err
	}
	return p.peer.Load(ctx, tables)
}

func (p *pair) ask(ctx context.Context, q Query) outcome {
	ours := timed(ctx, p.ours.answer, q.Ours())
	o := judge(q, ours, timed(ctx, p.peer.Answer, q.Theirs()))
	if doubter, ok := p.peer.(Doubter); ok && o.verdict == differed {
		if judge(q, ours, timed(ctx, doubter.Reconsider, q.Theirs())).verdict == agreed {
			o.verdict, o.detail = peerWavered, "the peer has two answers, and tsdb's is one of them"
		}
	}
	return o
}

func timed(ctx context.Context, answer func(context.Context, string) ([]Row, error), sql string) reply {
	ctx, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	rows, err := answer(ctx, sql)
	return reply{rows, err}
}

func (p *pair) close() error { return errors.Join(p.ours.close(), p.peer.Close()) }

package flow

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec/hash"
	"github.com/tsdb/tsdb/vec/spill"
)

// Env is what a statement runs in.
type Env struct {
	Scheduler *sched.Scheduler
	Memory    *memory.Account
	Snapshot  *table.Snapshot
	// Disk takes what does not fit in memory. Nil is the system's temporary directory.
	Disk *spill.Disk
	// Progress may be nil.
	Progress *Progress
	// ForceSpill has operators act as if nothing fitted in memory, for tests.
	ForceSpill bool
	// BatchRows, unless zero, cuts the batches between operators shorter, for tests.
	BatchRows int
}

// Query is what the operators of one statement, or of one scope of it, share.
type Query struct {
	Env
	*statement
	// Context ends when the query is cancelled or closed.
	Context context.Context
	Texts   hash.Texts

	parent   *Query // nil but for a scope
	cancel   context.CancelFunc
	mu       sync.Mutex
	cleanups []func()
	scopes   []*Query
	files    []*spill.File
}

// statement is what all the scopes of a query share.
type statement struct {
	// Explained says that operators' notes will be read. Analyze also makes them
	// count their rows and time.
	Explained, Analyze bool
	// Segments lists those that row ids refer to. It grows only while
	// operators are being opened.
	Segments []*partition.Segment

	open Opener

	loansMu sync.Mutex
	loans   []func() // each gives back what a [Shelf] has lent
}

// Opener opens a node in a query, or in a scope of it.
type Opener func(q *Query, n plan.Node, need Need) (*Source, error)

// NewQuery starts a query, which must be closed.
func NewQuery(ctx context.Context, env Env) *Query {
	q := &Query{Env: env, statement: new(statement)}
	q.Context, q.cancel = context.WithCancel(ctx)
	if q.Progress == nil {
		q.Progress = new(Progress)
	}
	if q.Disk == nil {
		q.Disk = &spill.Disk{Dir: os.TempDir()}
	}
	return q
}

// SetOpener says how [Query.Open] opens nodes.
func (q *Query) SetOpener(open Opener) { q.open = open }

// Open opens a node, for an operator that decides how its inputs are opened.
func (q *Query) Open(n plan.Node, need Need) (*Source, error) { return q.open(q, n, need) }

// Err returns why the query was cancelled, or nil.
func (q *Query) Err() error {
	if q.Context.Err() == nil {
		return nil
	}
	return context.Cause(q.Context)
}

// Op is one operator of a query. It is safe for concurrent use.
type Op struct {
	*Query
	*report // nil unless the query is explained
}

// report is what EXPLAIN shows of an operator.
type report struct {
	rows, nanos atomic.Int64

	notesMu sync.Mutex
	notes   []func() string
}

// NewOp adds an operator to the query.
func (q *Query) NewOp() *Op {
	if !q.Explained {
		return &Op{Query: q}
	}
	return &Op{q, new(report)}
}

// In returns the same operator, holding what it needs in a scope.
func (o *Op) In(scope *Query) *Op { return &Op{scope, o.report} }

// Note adds a line to the operator's part of EXPLAIN. The line is asked for
// when the query is over, and left out if empty.
func (o *Op) Note(line func() string) {
	if o.report == nil {
		return
	}
	o.notesMu.Lock()
	defer o.notesMu.Unlock()
	o.notes = append(o.notes, line)
}

// Notes returns the operator's lines for EXPLAIN.
func (o *Op) Notes() []string {
	var lines []string
	for _, note := range o.notes {
		if line := note(); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// Measured returns, under [Query.Analyze], the rows that the operator yielded
// and the time that all threads spent in it, its inputs apart.
func (o *Op) Measured() (rows int64, spent time.Duration) {
	return o.rows.Load(), time.Duration(o.nanos.Load())
}

// Progress tells how far a statement has come. It is safe for concurrent use.
type Progress struct {
	gauge atomic.Pointer[func() float64]
}

// Follow makes p report the fraction that gauge returns.
func (p *Progress) Follow(gauge func() float64) { p.gauge.Store(&gauge) }

// Fraction returns how much of its present input the statement has read, from 0 to 1.
func (p *Progress) Fraction() float64 {
	if gauge := p.gauge.Load(); gauge != nil {
		return min((*gauge)(), 1)
	}
	return 0
}

// Count makes p follow the reading of n morsels, and returns their counter.
func (p *Progress) Count(n int) *atomic.Int64 {
	started := new(atomic.Int64)
	p.Follow(func() float64 { return float64(started.Load()) / float64(max(n, 1)) })
	return started
}

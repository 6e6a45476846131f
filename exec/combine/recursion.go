package combine

import (
	"fmt"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// maxRounds stops a recursion that never ends. One that adds a row each round
// would take hours to meet the memory limit.
const maxRounds = 200_000

// recursion gathers the rounds of a [plan.Recursion].
type recursion struct {
	op        *flow.Op
	columns   []*plan.Column
	all, last *vec.Batch
	seen      *hash.Numbering // nil unless the rows are distinct
	size      memory.Gauge

	flat    vec.Batch
	scratch []vec.Vector
}

// Recursion runs rounds until one is empty or enough rows are there, and returns those.
func Recursion(op *flow.Op, node *plan.Recursion, need flow.Need) (*flow.Source, error) {
	r := &recursion{op: op, columns: node.Output, size: op.Memory.NewGauge(), scratch: make([]vec.Vector, len(node.Output))}
	r.all, r.last = flow.NewBatch(r.columns), flow.NewBatch(r.columns)
	if node.Distinct {
		r.seen = hash.NewNumbering(len(r.columns))
	}
	var c plan.Copier
	step := plan.UnionPart{Input: r.feed(c.Node(node.Step.Input), node.Name), Columns: c.Columns(node.Step.Columns)}
	for round, part := 0, node.Seed; round <= maxRounds; round, part = round+1, step {
		start := r.all.Rows
		if err := r.run(part); err != nil {
			return nil, err
		}
		if r.all.Rows == start || need.First > 0 && int64(r.all.Rows) >= need.First {
			op.Note(func() string { return fmt.Sprint("rounds: ", round) })
			return flow.Held(r.columns, r.all), nil
		}
		r.last.Reset()
		r.last.Append(r.all, start, r.all.Rows)
	}
	return nil, fmt.Errorf("a recursive query has not ended after %d rounds", maxRounds)
}

// feed has n read the last round wherever it asks for it.
func (r *recursion) feed(n plan.Node, name string) plan.Node {
	if p, ok := n.(*plan.Previous); ok && p.Name == name {
		return &plan.Values{Output: p.Output, Rows: r.last}
	}
	for _, input := range n.Inputs() {
		*input = r.feed(*input, name)
	}
	return n
}

// run adds one round's rows, and frees what its operators held.
func (r *recursion) run(part plan.UnionPart) error {
	op := r.op.In(r.op.NewScope())
	defer op.Close()
	src, err := op.Open(part.Input, flow.Need{})
	if err != nil {
		return err
	}
	rows := op.InOrder(new(flow.Worker), eval.Project(op, src, plan.Pass(part.Columns)), 0)
	defer rows.Close()
	if err := flow.Each(op, rows.Next, r.add); err != nil {
		return err
	}
	return op.Err()
}

func (r *recursion) add(b *vec.Batch) error {
	// The round's dictionaries end with it.
	r.flat.Cols, r.flat.Rows = r.flat.Cols[:0], b.Rows
	for i, v := range b.Cols {
		r.flat.Cols = append(r.flat.Cols, v.Flat(&r.scratch[i]))
	}
	if r.seen == nil {
		r.all.Append(&r.flat, 0, b.Rows)
		return r.size.Set(r.all.Size() + r.last.Size())
	}
	r.seen.Number(r.flat.Cols, b.Rows)
	r.all.AppendRows(&r.flat, r.seen.Fresh())
	return r.size.Set(r.all.Size() + r.last.Size() + r.seen.Size())
}

// Package join is the relational joins. It is not public API.
//
// A join holds all the rows of one side, the build side, and streams those of
// the other, the probe side, past them. One method serves every condition:
//
//  1. The keys are packed into one word, by which an [index] finds a bucket of
//     build rows. Without keys there is one bucket.
//  2. If buckets are large, a [band] narrows them by up to two inequalities.
//  3. The pairs that are left meet the conditions, a batch at a time.
//
// The build side is opened first, so that the scans of the probe side can be
// told which keys are worth reading. All that is built is read-only once the
// join is open, apart from the marks on matched build rows, which are atomic.
package join

import (
	"slices"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// join is what a join's cursors share.
type join struct {
	*plan.Join
	op      *flow.Op
	need    flow.Need
	columns []*plan.Column // of the output: those that are used
	conds   []plan.Expr

	probe, build side
	held         *vec.Batch // the build side's rows
	index        *index
	band         *band // may be nil
	marks        marks // of the build rows that matched, if that is asked

	scope *eval.Scope // the probe side's columns, then the build side's
}

// side is one input of a join.
type side struct {
	node plan.Node
	has  plan.Side
	keys []plan.Expr

	// Once it is open, its source has a column for each key.
	*flow.Source
	keyPlaces []int
}

// Open opens a join and its inputs.
func Open(op *flow.Op, node *plan.Join, need flow.Need) (*flow.Source, error) {
	j := newJoin(op, node, need)
	if err := j.hold(nil); err != nil {
		return nil, err
	}
	if j.HoldLeft && j.Kind.Pairs() && j.held.Rows > 0 {
		if err := j.turnAround(); err != nil {
			return nil, err
		}
	}
	if j.held.Rows == 0 && j.dropsUnmatchedProbes() {
		return flow.Held(j.columns, flow.NewBatch(j.columns)), nil
	}
	filters, err := j.prepare()
	if err != nil {
		return nil, err
	}
	if err := j.openProbe(filters); err != nil {
		return nil, err
	}
	j.codeTexts()
	j.scope = eval.NewScope(op, slices.Concat(j.probe.Columns, j.build.Columns))
	switch {
	case j.HoldLeft:
		return j.markedRows()
	case j.Kind.PadsLeft():
		return j.withUnmatched(), nil
	}
	src := &flow.Source{Columns: j.columns, Morsels: j.probe.Morsels, NewCursor: j.newCursor, Describe: j.describe, Sole: j.probe.SoleDictionary}
	if j.Kind.PadsRight() { // or else it may drop most rows
		src.Dictionaries = j.probe.DictionariesOf
	}
	return src, nil
}

func newJoin(op *flow.Op, node *plan.Join, need flow.Need) *join {
	j := &join{Join: node, op: op, need: need, conds: node.Conditions()}
	j.columns = slices.DeleteFunc(slices.Clone(node.Columns()), func(c *plan.Column) bool { return !need.Uses(c) })
	j.probe = side{node: node.Left, has: plan.SideOf(node.Left)}
	j.build = side{node: node.Right, has: plan.SideOf(node.Right)}
	for _, key := range node.Keys {
		j.probe.keys, j.build.keys = append(j.probe.keys, key.Left), append(j.build.keys, key.Right)
	}
	if node.HoldLeft {
		j.probe, j.build = j.build, j.probe
	}
	return j
}

// dropsUnmatchedProbes reports whether a probe row with no match has no effect.
func (j *join) dropsUnmatchedProbes() bool {
	return j.HoldLeft || j.Kind == plan.InnerJoin || j.Kind == plan.SemiJoin || j.Kind == plan.RightJoin
}

// keepsOrder reports whether the order of the rows is both promised and observed.
func (j *join) keepsOrder() bool { return j.Ordered && !j.need.AnyOrder }

// open opens a side, with its keys and just the columns that the join reads.
func (j *join) open(s *side, need flow.Need) error {
	used := slices.DeleteFunc(slices.Concat(j.columns, plan.ColumnsOf(j.conds...)), func(c *plan.Column) bool { return !s.has[c] })
	need.Only = append(append([]*plan.Column{}, used...), plan.ColumnsOf(s.keys...)...)
	need.Keys = append(need.Keys, j.inheritedFilters(s)...)
	need.AnyOrder = !j.keepsOrder() || s.node == j.Right && !j.Kind.Pairs()
	src, err := j.op.Open(s.node, need)
	if err != nil {
		return err
	}
	bindings := plan.Pass(slices.DeleteFunc(slices.Clone(src.Columns), func(c *plan.Column) bool { return !slices.Contains(used, c) }))
	for _, key := range s.keys {
		place := slices.IndexFunc(bindings, func(b plan.Binding) bool { return b.Expr == key })
		if place < 0 {
			place, bindings = len(bindings), append(bindings, plan.Define(key))
		}
		s.keyPlaces = append(s.keyPlaces, place)
	}
	s.Source = eval.Project(j.op, src, bindings)
	return nil
}

// hold reads the build side.
func (j *join) hold(filters []flow.KeyFilter) (err error) {
	if err := j.open(&j.build, flow.Need{Keys: filters}); err != nil {
		return err
	}
	if j.held, err = j.op.Collect(j.build.Source); err != nil {
		return err
	}
	if j.HoldLeft && !j.Kind.Pairs() || j.Kind.PadsLeft() {
		j.marks, err = allocate[uint64](j.op, vec.MaskWords(j.held.Rows))
	}
	return err
}

// turnAround makes the left rows, which are held, the probe side after all, so
// that pairs come in their order. They first say which right rows to hold.
func (j *join) turnAround() error {
	keys, err := j.readKeys()
	if err != nil {
		return err
	}
	filters := j.ownFilters(keys, nil)
	j.build.Source = flow.Held(j.build.Columns, j.held)
	j.Join, j.probe, j.build = new(*j.Join), j.build, j.probe
	j.HoldLeft = false
	return j.hold(filters)
}

// prepare indexes the build side, and returns what that tells of the probe side.
func (j *join) prepare() (filters []flow.KeyFilter, err error) {
	keys, err := j.readKeys()
	if err != nil {
		return nil, err
	}
	var numbers []uint32
	if j.index, numbers, err = newIndex(j.op, keys, j.held.Rows); err != nil {
		return nil, err
	}
	j.op.Note(j.method)
	bounds, err := j.readBounds()
	if err != nil {
		return nil, err
	}
	if j.dropsUnmatchedProbes() {
		filters = j.ownFilters(keys, bounds)
	}
	switch {
	case !j.Kind.Pairs() && !j.HoldLeft && len(j.conds) == 0 && j.index.exact:
		return filters, nil // the keys alone decide
	case len(bounds) > 0 && j.index.fanOut() >= minBandRows:
		j.band, err = newBand(j.op, j.index, numbers, bounds)
		return filters, err
	}
	return filters, j.index.fill(j.op, numbers, nil)
}

func (j *join) method() string {
	if j.band == nil {
		return "by " + j.index.String()
	}
	return "by " + j.index.String() + ", sorted for a range of " + j.band.sorted.build.String()
}

func (j *join) openProbe(filters []flow.KeyFilter) (err error) {
	need := flow.Need{Keys: filters}
	if !j.HoldLeft && !j.Kind.PadsLeft() && j.probe.has[j.need.CutoffColumn] {
		need.Cutoff, need.CutoffColumn = j.need.Cutoff, j.need.CutoffColumn
	}
	if j.probe.Source == nil {
		if err := j.open(&j.probe, need); err != nil {
			return err
		}
	}
	if !j.index.exact {
		j.conds = append(j.keyEqualities(), j.conds...)
	}
	if j.Kind.PadsLeft() && !plan.Repeatable(j.Left) {
		// withUnmatched may read them twice.
		if j.probe.Source, err = j.op.Spool(j.probe.Source); err != nil {
			return err
		}
	}
	return j.spreadProbe()
}

// keyEqualities returns conditions that tell apart keys with the same hash.
func (j *join) keyEqualities() []plan.Expr {
	var equalities []plan.Expr
	for i, key := range j.Keys {
		key.Left, key.Right = j.probe.Columns[j.probe.keyPlaces[i]], j.build.Columns[j.build.keyPlaces[i]]
		equalities = append(equalities, key.Equality())
	}
	return equalities
}

// describe returns what holds for a column of the output.
func (j *join) describe(c *plan.Column) flow.Facts {
	facts := flow.TypeFacts(c.Type)
	switch place := j.build.Index(c); {
	case j.probe.has[c]:
		facts = j.probe.Facts(c)
		facts.NotNull = facts.NotNull && !j.Kind.PadsLeft()
	case place >= 0 && len(j.held.Cols[place].Ints) > 0:
		v := j.held.Cols[place]
		facts.Min, facts.Max = extremes(v.Ints, v.Valid)
		fallthrough
	case place >= 0:
		facts.NotNull = !j.held.Cols[place].MayHaveNulls() && !j.Kind.PadsRight()
	}
	facts.Rows = j.mostRows()
	return facts
}

// mostRows bounds the rows of the output, or returns zero if it cannot.
func (j *join) mostRows() int64 {
	switch {
	case j.HoldLeft:
		return int64(j.held.Rows)
	case j.Kind.PadsLeft() || j.Kind.Pairs() && !j.index.unique() || len(j.probe.Columns) == 0:
		return 0
	}
	return j.probe.Facts(j.probe.Columns[0]).Rows
}

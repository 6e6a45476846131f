package bind

import (
	"slices"
	"strings"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// maxOffsets bounds the offsets of a horizon, each of which repeats every left row.
const maxOffsets = 10_000

// horizonJoin binds a chain of HORIZON JOINs, given its last. Each left row is
// repeated at each offset, and then joined ASOF its time plus that offset.
func (b *binder) horizonJoin(last *ast.Join) (*relation, error) {
	if last.Horizon == nil {
		return nil, b.src.Errorf(last, "the last HORIZON JOIN needs RANGE or LIST")
	}
	chain := []*ast.Join{last}
	for {
		before, ok := chain[0].Left.(*ast.Join)
		if !ok || before.Kind != ast.HorizonJoin || before.Horizon != nil {
			break
		}
		chain = slices.Insert(chain, 0, before)
	}
	rel, err := b.from(chain[0].Left)
	if err != nil {
		return nil, err
	}
	time, err := b.timeOf(rel, chain[0].Left, "the left side of a time-series join")
	if err != nil {
		return nil, err
	}
	horizon, err := b.horizon(rel, last.Horizon, time)
	if err != nil {
		return nil, err
	}
	left := &relation{fields: rel.fields}
	for _, written := range chain {
		rel.time = horizon.time
		if rel, err = b.seriesJoinTo(rel, left, written); err != nil {
			return nil, err
		}
	}
	both, err := b.combine(last, rel, horizon)
	if err != nil {
		return nil, err
	}
	for i := len(rel.fields); i < len(both.fields); i++ {
		both.fields[i].shadowed = len(rel.find(&ast.Column{Name: ast.Name{Text: both.fields[i].name}})) > 0
	}
	both.node, both.time = rel.node, time
	both.sort(plan.SortKey{Column: time})
	return both, nil
}

// horizon repeats rel's rows, and returns the fields that tell them apart.
func (b *binder) horizon(rel *relation, written *ast.Horizon, time *plan.Column) (*relation, error) {
	offsets, err := b.offsets(written, time.Type)
	if err != nil {
		return nil, err
	}
	array := vec.New(vec.ArrayOf(vec.Long))
	array.AppendArray(&vec.Vector{Type: vec.Long, Ints: offsets}, 0, len(offsets))
	offset := &plan.Column{Name: "offset", Type: vec.Long}
	rel.node = &plan.Unnest{Input: rel.node, Arrays: []plan.Binding{{Column: offset, Expr: &plan.Const{Value: array.Value(0)}}}}
	shifted := rel.compute(plan.MustApply("+", time, offset))
	alias := written.Alias.Text
	return &relation{time: shifted, fields: []field{{table: alias, name: "offset", column: offset}, {table: alias, name: "timestamp", column: shifted}}}, nil
}

// offsets returns a horizon's offsets, in the unit of a timestamp.
func (b *binder) offsets(h *ast.Horizon, time vec.Type) ([]int64, error) {
	written := h.List
	if written == nil {
		written = []ast.Stride{h.From, h.To, h.Step}
	}
	ticks, err := each(written, func(s ast.Stride) (int64, error) { return b.signedTicks(s, time) })
	if err != nil {
		return nil, err
	}
	if h.List == nil {
		from, to, step := ticks[0], ticks[1], ticks[2]
		if from > to || step <= 0 {
			return nil, b.src.Errorf(h, "RANGE needs a FROM no later than its TO, and a positive STEP")
		}
		ticks = ticks[:0]
		for i := range min(uint64(to-from)/uint64(step), maxOffsets) + 1 {
			ticks = append(ticks, from+int64(i)*step)
		}
	}
	if len(ticks) > maxOffsets {
		return nil, b.src.Errorf(h, "a horizon can have at most %d offsets", maxOffsets)
	}
	for i := 1; i < len(h.List); i++ {
		if ticks[i] <= ticks[i-1] {
			return nil, b.src.Errorf(h.List[i], "the offsets of LIST must increase")
		}
	}
	return ticks, nil
}

func (b *binder) signedTicks(s ast.Stride, time vec.Type) (int64, error) {
	text, err := b.strideText(s)
	if err != nil {
		return 0, err
	}
	text, negative := strings.CutPrefix(text, "-")
	if strings.HasPrefix(text, "0") && !strings.ContainsAny(text, "123456789") {
		return 0, nil
	}
	stride, err := calendar.ParseStride(text)
	if err != nil {
		return 0, b.place(s, err)
	}
	nanos, fixed := stride.Nanos()
	if !fixed || nanos%time.TickNanos() != 0 {
		return 0, b.src.Errorf(s, "an offset must be under 292 years, in weeks or a shorter unit, and no finer than %s, not %s", time, s.Text)
	}
	if negative {
		nanos = -nanos
	}
	return nanos / time.TickNanos(), nil
}

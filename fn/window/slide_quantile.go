package window

import (
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/vec"
)

// quantileSet keeps the values that are not NULL in order.
type quantileSet struct {
	agg.Quantile
	arg    *vec.Vector
	values orderedSet
	pair   vec.Vector // the two that make a result
}

// slidesAsQuantile reports whether f is one exact percentile of numbers or times.
func slidesAsQuantile(f *agg.Func) bool {
	_, ok := f.Quantile()
	return ok && len(f.Params) == 1 && !f.Params[0].InBytes()
}

func newQuantileSet(s *Sliding) set {
	q := &quantileSet{arg: s.args[0]}
	q.Quantile, _ = s.f.Quantile()
	q.pair.Resize(q.arg.Type, 2)
	return q
}

// size counts nodes as a third full.
func (q *quantileSet) size() int { return 24 * q.values.count }

func (*quantileSet) bloated() bool { return false }

func (q *quantileSet) follow(out *vec.Vector, steps []step, rows []uint32) error {
	for _, s := range steps {
		if s == report {
			q.report(out)
			continue
		}
		row := int(rows[0])
		switch rows = rows[1:]; {
		case q.arg.IsNull(row):
		case s == enter:
			q.values.insert(q.key(row))
		default:
			q.values.remove(q.key(row))
		}
	}
	return nil
}

func (q *quantileSet) key(row int) int64 {
	if len(q.arg.Floats) > 0 {
		return vec.FloatKey(q.arg.Floats[row])
	}
	return q.arg.Ints[row]
}

func (q *quantileSet) report(out *vec.Vector) {
	n := q.values.count
	if n == 0 {
		out.AppendNull()
		return
	}
	lo, hi := q.Ranks(n)
	for i, rank := range [...]int{lo, hi} {
		if key := q.values.at(rank); len(q.pair.Floats) > 0 {
			q.pair.Floats[i] = vec.KeyFloat(key)
		} else {
			q.pair.Ints[i] = key
		}
	}
	q.Append(out, &q.pair, 0, 1, n)
}

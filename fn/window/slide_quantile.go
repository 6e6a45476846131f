package window

import (
	"cmp"

	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/vec"
)

// quantileSet keeps the values that are not NULL in order, each as a key.
type quantileSet[K cmp.Ordered] struct {
	arg    *vec.Vector
	values orderedSet[K]
	key    func(row int) K
	value  func(to *vec.Vector, rank int) error
	result agg.ByRank
}

func newQuantileSet(s *Sliding) set {
	switch arg := s.args[0]; {
	case arg.Type.InBytes():
		return quantilesOf(s, func(row int) string { return vec.BytesString(arg.Bytes(row)) },
			func(to *vec.Vector, key string) { to.AppendText(vec.StringBytes(key)) })
	case arg.Type.IsFloat():
		return quantilesOf(s, func(row int) int64 { return vec.FloatKey(arg.Floats[row]) },
			func(to *vec.Vector, key int64) { to.AppendFloat(vec.KeyFloat(key)) })
	default:
		return quantilesOf(s, func(row int) int64 { return arg.Ints[row] }, (*vec.Vector).AppendInt)
	}
}

func quantilesOf[K cmp.Ordered](s *Sliding, key func(row int) K, appendKey func(to *vec.Vector, key K)) set {
	q := &quantileSet[K]{arg: s.args[0], key: key, result: s.f.NewByRank()}
	q.value = func(to *vec.Vector, rank int) error {
		appendKey(to, q.values.at(rank))
		return nil
	}
	return q
}

// size counts nodes as half full of strings.
func (q *quantileSet[K]) size() int { return 32 * q.values.count }

func (*quantileSet[K]) bloated() bool { return false }

func (q *quantileSet[K]) follow(out *vec.Vector, steps []step, rows []uint32) error {
	for _, s := range steps {
		if s == report {
			if err := q.report(out); err != nil {
				return err
			}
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

func (q *quantileSet[K]) report(out *vec.Vector) error {
	if q.values.count == 0 {
		out.AppendNull()
		return nil
	}
	return q.result(out, q.values.count, q.value)
}

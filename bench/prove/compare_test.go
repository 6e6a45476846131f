package prove

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestJudge(t *testing.T) {
	rows := func(values ...Value) (r reply) {
		for _, v := range values {
			r.rows = append(r.rows, Row{v})
		}
		return r
	}
	failure := reply{err: errors.New("overflow")}
	for name, c := range map[string]struct {
		query        Query
		ours, theirs reply
		want         verdict
	}{
		"another order":       {Query{}, rows("a", nil, 1.0, math.NaN()), rows(math.NaN(), 1.0, nil, "a"), agreed},
		"the wrong order":     {Query{Ordered: true}, rows("a", "b"), rows("b", "a"), differed},
		"other repeats":       {Query{}, rows("a", "a", "b"), rows("a", "b", "b"), differed},
		"a missing row":       {Query{Ordered: true}, rows("a"), rows("a", "b"), differed},
		"rounding":            {Query{}, rows(1.0), rows(1 + 1e-10), agreed},
		"more than rounding":  {Query{}, rows(1.0), rows(1 + 1e-8), differed},
		"nearly zero":         {Query{}, rows(0.0), rows(1e-300), differed},
		"a float for a count": {Query{}, rows(1.0), rows(int64(1)), differed},
		"text for NULL":       {Query{}, rows("NULL"), rows(nil), differed},
		"another element":     {Query{}, rows([]Value{1.0}), rows([]Value{2.0}), differed},
		"our failure":         {Query{}, failure, rows(), weFailed},
		"their failure":       {Query{}, rows(), failure, peerFailed},
		"a missing failure":   {Query{MustFailAlike: true}, rows(), failure, differed},
		"two failures":        {Query{}, failure, failure, bothFailed},
		"a panic":             {Query{}, reply{err: errors.New("internal error: nil map")}, failure, weFailed},
	} {
		assert.Equal(t, c.want, judge(c.query, c.ours, c.theirs).verdict, name)
	}
}

func TestDialectsNest(t *testing.T) {
	q := Query{Text: "a«b«c¦d»¦e«f¦g»»h«¦i»"}
	assert.Equal(t, "abch", q.Ours())
	assert.Equal(t, "aeghi", q.Theirs())
}

package bind

import (
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// listing builds a table that describes the catalog. Where QuestDB has the same
// column, it has QuestDB's name.
type listing struct{ plan.Values }

func newListing(columns ...vec.Field) *listing {
	l := &listing{plan.Values{Rows: new(vec.Batch)}}
	for _, c := range columns {
		l.Output = append(l.Output, &plan.Column{Name: c.Name, Type: c.Type})
		l.Rows.Cols = append(l.Rows.Cols, vec.New(c.Type))
	}
	return l
}

func (l *listing) add(row ...vec.Value) {
	for i, v := range row {
		l.Rows.Cols[i].AppendValue(v)
	}
	l.Rows.Rows++
}

func (l *listing) relation() *relation { return newRelation(&l.Values) }

func typed(name string, t vec.Type) vec.Field { return vec.Field{Name: name, Type: t} }

func long[T int | int64](n T) vec.Value { return vec.IntValue(vec.Long, int64(n)) }

func errorText(err error) vec.Value {
	if err == nil {
		return vec.Value{}
	}
	return vec.TextValue(err.Error())
}

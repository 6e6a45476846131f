package group

import (
	"cmp"
	"math"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

const (
	// maxRecodedTexts keeps the common dictionary, and an array of its groups, in cache.
	maxRecodedTexts = 16 << 10

	// A dictionary is brief if it serves fewer rows than this for each entry. Merging
	// its groups by their text then costs more than recoding its rows.
	briefRowsPerEntry = 32

	// briefDictionaries in a row show a table of small segments.
	briefDictionaries = 3
)

// unify brings the text among some keys into one dictionary for each, if they make so
// many groups in each segment that matching those by their text would count.
func unify(op *flow.Op, input *flow.Source, keys []plan.Expr) (*flow.Source, error) {
	var texts []*plan.Column
	for _, key := range keys {
		if c, ok := key.(*plan.Column); ok && c.Type.InBytes() && input.Dictionaries != nil && input.Morsels > 1 {
			texts = append(texts, c)
		}
	}
	if texts == nil {
		return input, nil
	}
	groups, segments := 1.0, 1
	extended, places := eval.Extend(op, input, keys)
	for _, place := range places {
		c := extended.Columns[place]
		if dicts := extended.DictionariesOf(c); cmp.Or(dicts...) != nil {
			groups, segments = groups*float64(cmp.Or(dicts...).Len()), max(segments, len(dicts))
		} else if facts := extended.Facts(c); c.Type.Layout() == vec.IntLayout {
			groups *= float64(facts.Max) - float64(facts.Min) + 1
		} else {
			groups = math.Inf(1)
		}
	}
	if segments == 1 || groups <= maxRecodedTexts || groups*float64(segments*briefRowsPerEntry) < float64(input.Facts(texts[0]).Rows) {
		return input, nil
	}
	return eval.Unify(op, input, texts...)
}

// recoder moves one key from the dictionaries of many small segments into a common
// one as they come, so that its groups stay in the direct array instead of being
// evicted for each.
type recoder struct {
	vec.Uniter
	from  vec.Dictionary // the last that was added
	codes []uint32       // of its entries
	out   vec.Vector

	last  vec.Dictionary
	rows  int // served by last
	brief int // dictionaries in a row
	grown int // entries of all the unions so far, which references keep
}

func (r *recoder) pays(v *vec.Vector) bool {
	if v.Dict == nil || !v.Dict.Sorted() || v.Dict.Len() > maxRecodedTexts {
		return false
	}
	if r.brief == briefDictionaries {
		return r.Union().Len() <= maxRecodedTexts && r.grown <= 16*maxRecodedTexts
	}
	if v.Dict != r.last {
		if r.brief++; r.last == nil || r.rows >= briefRowsPerEntry*r.last.Len() {
			r.brief = 0
		}
		r.last, r.rows = v.Dict, 0
	}
	r.rows += v.Len()
	return false
}

func (r *recoder) recode(v *vec.Vector) (*vec.Vector, error) {
	if v.Dict != r.from {
		r.from, r.codes = v.Dict, vec.Sized(r.codes, v.Dict.Len())
		if _, err := r.Add(r.codes, v.Dict); err != nil {
			return nil, err
		}
	}
	r.out.Recode(v, r.Union(), r.codes)
	return &r.out, nil
}

// recoders is a worker's recoder for each key.
type recoders struct {
	byField []recoder
	keys    vec.Batch
	size    int
}

// recode returns a batch with b's keys at their places, valid until the next call.
func (r *recoders) recode(l *layout, b *vec.Batch) (_ *vec.Batch, err error) {
	if len(l.texts) == 0 {
		return b, nil
	}
	r.byField = vec.Extended(r.byField, len(l.fields))
	r.keys.Cols, r.keys.Rows = append(r.keys.Cols[:0], b.Cols...), b.Rows
	for i, f := range l.fields {
		if field := &r.byField[i]; f.refers() && field.pays(b.Cols[f.place]) {
			before := field.Union()
			if r.keys.Cols[f.place], err = field.recode(b.Cols[f.place]); err != nil {
				return nil, err
			}
			if union := field.Union(); union != before {
				field.grown, r.size = field.grown+union.Len(), r.size+union.Size()
			}
		}
	}
	return &r.keys, nil
}

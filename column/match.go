package column

import (
	"fmt"
	"math"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Bound is one end of a range.
type Bound struct {
	Value vec.Value // NULL for no bound
	Open  bool      // the value itself is outside the range
}

// Test is a condition on one column. Its values have the column's layout, but
// may lie outside its type's range. NULL rows match only Test{Null: true}.
type Test struct {
	Lo, Hi Bound
	// In, if it is not nil, replaces the range. As in SQL, a NULL among its
	// values equals nothing, and lets no row match the negated test.
	In     []vec.Value
	Negate bool
	// Null asks for the NULL rows, or with Negate for the others.
	Null bool
}

// Verdict says how many rows match. None and All are certain; Some may prove
// to be any number.
type Verdict uint8

// The verdicts.
const (
	None Verdict = iota
	Some
	All
)

func (v Verdict) not() Verdict { return All - v }

// Matcher is a [Test] translated for one column.
type Matcher struct {
	r      *Reader
	nulls  bool // the test is IS NULL
	negate bool
	byRow  bool // ints has the numbers of rows, and not their values
	ints   intSet
	text   *textSet // instead of ints, for text with no dictionary
}

// Compile translates a test.
func (r *Reader) Compile(t Test) (*Matcher, error) {
	m := &Matcher{r: r, ints: emptySet}
	isNull := func(v vec.Value) bool { return !v.Valid }
	switch {
	case t.Null:
		m.nulls, m.negate = !t.Negate, t.Negate
		return m, nil
	case r.whole.allNull(), t.Negate && slices.ContainsFunc(t.In, isNull):
		return m, nil
	}
	if err := r.checkLayouts(t); err != nil {
		return nil, err
	}
	m.negate = t.Negate
	var err error
	switch {
	case r.dictionary != nil:
		m.ints, err = codeSet(r.stored().text, t)
		if inserted := r.inserted(); inserted != nil {
			m.ints = inserted.withCodes(m.ints, t)
		}
	case r.text != nil:
		m.text = newTextSet(t, r.stats)
	default:
		m.ints = numberSet(t)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (r *Reader) checkLayouts(t Test) error {
	for _, values := range [][]vec.Value{t.In, {t.Lo.Value, t.Hi.Value}} {
		for _, v := range values {
			if v.Valid && v.Type.Layout() != r.typ.Layout() {
				return fmt.Errorf("cannot compare a column of type %s with a value of type %s", r.typ, v.Type)
			}
		}
	}
	return nil
}

// numberKey is the inverse of keyValue.
func numberKey(v vec.Value) int64 {
	if v.Type.IsFloat() {
		return vec.FloatKey(v.Float)
	}
	return v.Int
}

func numberSet(t Test) intSet {
	if t.In != nil {
		keys := make([]int64, 0, len(t.In))
		for _, v := range t.In {
			if v.Valid {
				keys = append(keys, numberKey(v))
			}
		}
		return listSet(keys)
	}
	set := intSet{lo: math.MinInt64, hi: math.MaxInt64}
	if t.Lo.Value.Valid {
		if set.lo = numberKey(t.Lo.Value); t.Lo.Open {
			if set.lo == math.MaxInt64 {
				return emptySet
			}
			set.lo++
		}
	}
	if t.Hi.Value.Valid {
		if set.hi = numberKey(t.Hi.Value); t.Hi.Open {
			if set.hi == math.MinInt64 {
				return emptySet
			}
			set.hi--
		}
	}
	return set
}

// Verdict judges the whole column by its statistics and dictionary.
func (m *Matcher) Verdict() Verdict { return m.judge(&m.r.whole) }

// BlockVerdict judges a block by its statistics.
func (m *Matcher) BlockVerdict(block int) Verdict { return m.judge(&m.r.blocks[block]) }

func (m *Matcher) judge(b *block) Verdict {
	set := m.ints
	return m.judgeRows(b, m.judgeValues(b, &set))
}

// judgeValues judges the rows that are not NULL, and narrows set to them.
func (m *Matcher) judgeValues(b *block, set *intSet) (v Verdict) {
	switch {
	case b.allNull():
		return None
	case m.text != nil:
		v = m.text.verdict
	case m.byRow:
		v = set.narrow(int64(b.first), int64(b.first+b.rows-1))
	default:
		v = set.narrow(b.min, b.max)
	}
	if m.negate {
		return v.not()
	}
	return v
}

// judgeRows extends the verdict on a block's values to its NULLs.
func (m *Matcher) judgeRows(b *block, values Verdict) Verdict {
	switch {
	case b.nulls == 0:
		return values
	case m.nulls && b.allNull():
		return All
	case m.nulls || values == All:
		return Some
	}
	return values
}

// Match marks a block's matching rows, in as many words of dst as they take.
func (m *Matcher) Match(dst vec.Mask, block int, s *Scratch) error {
	b, set := &m.r.blocks[block], m.ints
	dst = dst[:vec.MaskWords(b.rows)]
	values := m.judgeValues(b, &set)
	switch m.judgeRows(b, values) {
	case None:
		clear(dst)
		return nil
	case All:
		dst.Filled(b.rows)
		return nil
	}
	p, err := m.r.load(block, s)
	if err != nil {
		return err
	}
	switch {
	case values != Some: // only validity is left to decide
		if copy(dst, p.valid()); m.nulls {
			asm.Not(dst, b.rows)
		}
		return nil
	case m.text != nil:
		err = m.text.match(dst, m.r.text, b.first, b.rows, s)
	case m.byRow:
		rows := s.rowInts(b.rows)
		asm.Widen(rows, zeroLanes[:], int64(b.first), 1, 1)
		plainLanes(rows).match(dst, &set, s)
	case m.r.typ.IsFloat():
		matchFloats(dst, p, &set, s)
	default:
		matchInts(dst, p, &set, s)
	}
	if m.negate {
		asm.Not(dst, b.rows)
	}
	asm.And(dst, p.valid())
	return err
}

func matchInts(dst vec.Mask, p payload, set *intSet, s *Scratch) {
	switch p.encoding {
	case encSparse, encMasked:
		matchExceptions(dst, p, set, s)
	case encRuns:
		matchRuns(dst, p, set, s)
	case encDictionary:
		matchDictionary(dst, p, set, s)
	default:
		p.rowLanes(s).match(dst, set, s)
	}
}

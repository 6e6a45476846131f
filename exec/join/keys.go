package join

import (
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// field is one key, as integers that are equal exactly when its values are.
type field struct {
	values   *vec.Vector // of the build side
	digits   []int64     // those values as integers
	min, max int64
	texts    *textTable // nil for numbers
	// matchesNull says that NULL is a value, and that the build side has it.
	matchesNull bool
}

// readKeys returns the build side's keys.
func (j *join) readKeys() ([]field, error) {
	fields := make([]field, len(j.Keys))
	for i, place := range j.build.keyPlaces {
		v, f := j.held.Cols[place], &fields[i]
		*f = field{values: v, digits: v.Ints, matchesNull: j.Keys[i].NullsMatch && v.MayHaveNulls()}
		if v.Type.Layout() != vec.IntLayout {
			if err := f.convert(j.op); err != nil {
				return nil, err
			}
		}
		f.min, f.max = extremes(f.digits, v.Valid)
	}
	return fields, nil
}

// convert makes the digits of floats or text.
func (f *field) convert(op *flow.Op) (err error) {
	if f.digits, err = allocate[int64](op, f.values.Len()); err != nil {
		return err
	}
	if f.values.Type.InBytes() {
		if f.texts, err = newTextTable(op, f.values); err != nil {
			return err
		}
	}
	return eachBatch(op, len(f.digits), func(*flow.Worker) func(lo, hi int) error {
		finder := textFinder{textTable: f.texts}
		return func(lo, hi int) error {
			if f.texts == nil {
				floatKeys(f.digits[lo:hi], f.values.Floats[lo:hi])
			} else {
				finder.number(f.digits[lo:hi], f.view(lo, hi), lo)
			}
			return nil
		}
	})
}

// view returns, without copying them, the values that [eachBatch] names.
func (f *field) view(lo, hi int) *vec.Vector {
	part := vec.NewBatch(f.values.Type)
	part.Slice(&vec.Batch{Cols: []*vec.Vector{f.values}}, lo, hi)
	return part.Cols[0]
}

func floatKeys(dst []int64, values []float64) {
	for i, x := range values {
		dst[i] = vec.FloatKey(x)
	}
}

// digitReader turns probe values into a field's integers, for one goroutine.
type digitReader struct {
	finder textFinder
	digits []int64
}

func (f *field) newReader() digitReader { return digitReader{finder: textFinder{textTable: f.texts}} }

// read returns v's digits, valid until v changes or the next call.
func (r *digitReader) read(v *vec.Vector) []int64 {
	if v.Type.Layout() == vec.IntLayout {
		return v.Ints
	}
	if r.digits = vec.Sized(r.digits, v.Len()); v.Type.InBytes() {
		r.finder.number(r.digits, v, lookOnly)
	} else {
		floatKeys(r.digits, v.Floats)
	}
	return r.digits
}

// packing makes one word, never the greatest, of each row's keys.
type packing struct {
	fields []field
	// exact says that the words are numbers below size, with a digit for each
	// field. Keys too wide for that are hashed, so unequal ones may share a word.
	exact bool
	size  uint64
}

func newPacking(fields []field) packing {
	p := packing{fields: fields, exact: true, size: 1}
	for _, f := range fields {
		var overflow uint64
		overflow, p.size = bits.Mul64(p.size, f.radix())
		p.exact = p.exact && overflow == 0 && f.radix() > uint64(f.max-f.min)
	}
	return p
}

// radix returns how many digits the field has, unless that overflows.
func (f *field) radix() uint64 {
	if f.matchesNull {
		return uint64(f.max-f.min) + 2
	}
	return uint64(f.max-f.min) + 1
}

// packer packs keys for one goroutine.
type packer struct {
	*packing
	words            []uint64
	possible, within vec.Mask
	rows             []uint32
	withNulls        []int64
}

// pack sets the words of n rows, given each field's digits and validity. It
// returns the rows that can match at all.
func (p *packer) pack(n int, column func(field int) ([]int64, vec.Mask)) []uint32 {
	p.words, p.possible = vec.Sized(p.words, n), p.possible.Filled(n)
	if len(p.fields) == 0 {
		clear(p.words)
	}
	for i := range p.fields {
		digits, valid := column(i)
		p.add(i, p.admit(&p.fields[i], digits, valid))
	}
	if asm.Count(p.possible) == n {
		return everyRow[:n]
	}
	p.rows = asm.Rows(p.rows[:0], p.possible)
	return p.rows
}

// admit rules out the rows whose digits the build side lacks. It returns the
// digits, with one past the greatest for a NULL that can match.
func (p *packer) admit(f *field, digits []int64, valid vec.Mask) []int64 {
	p.within = vec.Sized(p.within, len(p.possible))
	asm.Range(p.within, vec.View[uint64](digits), uint64(f.min), uint64(f.max))
	switch {
	case len(valid) > 0 && f.matchesNull:
		p.withNulls = append(p.withNulls[:0], digits...)
		digits = p.withNulls
		for row := range digits {
			if !valid.Get(row) {
				digits[row] = f.max + 1
				p.within.Set(row)
			}
		}
	case len(valid) > 0:
		asm.And(p.within, valid)
	}
	asm.And(p.possible, p.within)
	return digits
}

func (p *packer) add(field int, digits []int64) {
	words, least, radix := p.words[:len(digits)], p.fields[field].min, p.fields[field].radix()
	switch {
	case field == 0:
		for i, x := range digits {
			words[i] = uint64(x - least)
		}
	case p.exact:
		for i, x := range digits {
			words[i] = words[i]*radix + uint64(x-least)
		}
	default:
		for i, x := range digits {
			words[i] = hash.Mix(0, words[i]) + uint64(x)
		}
	}
	if !p.exact && field == len(p.fields)-1 {
		for i, word := range words {
			words[i] = min(word, 1<<64-2)
		}
	}
}

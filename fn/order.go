package fn

import (
	"bytes"
	"cmp"
	endian "encoding/binary"
	"math"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

// relation is a comparison: a test for equality or for order, perhaps with its
// operands swapped or its answer negated.
type relation struct{ ordered, swapped, negated bool }

var (
	equal    = relation{}
	notEqual = relation{negated: true}
	less     = relation{ordered: true}
	greater  = relation{ordered: true, swapped: true}
	atLeast  = relation{ordered: true, negated: true}
	atMost   = relation{ordered: true, swapped: true, negated: true}
)

// comparer compares vectors of aligned types exactly. The zero value is ready.
type comparer struct {
	mask    vec.Mask
	signs   []int64
	widened vec.Vector
}

// test returns the rows in which r holds between a and b, whether or not they
// are NULL. The caller may change the mask, which lasts until the next test.
func (c *comparer) test(r relation, a, b *vec.Vector) vec.Mask {
	if r.swapped {
		a, b = b, a
	}
	a, b = c.beside(a, b), c.beside(b, a)
	n := a.Len()
	c.mask = vec.Sized(c.mask, vec.MaskWords(n))
	floats := a.Type.IsFloat() && b.Type.IsFloat()
	ints := a.Type.Layout() == vec.IntLayout && a.Type.HeldLike(b.Type)
	switch {
	case ints && r.ordered:
		asm.LessInts(c.mask, a.Ints, b.Ints)
	case ints:
		asm.EqualInts(c.mask, a.Ints, b.Ints)
	case floats && r.ordered:
		asm.LessFloats(c.mask, a.Floats, b.Floats)
	case floats:
		asm.EqualFloats(c.mask, a.Floats, b.Floats)
	default:
		c.signs = vec.Sized(c.signs, n)
		order(c.signs, a, b, r.ordered)
		want := uint64(-bit(r.ordered))
		asm.Range(c.mask, vec.View[uint64](c.signs), want, want)
	}
	if r.negated {
		asm.Not(c.mask, n)
	}
	return c.mask
}

// beside returns integers that are compared with floats as floats, if they are
// all small enough for that to be exact. It returns any other vector as it is.
func (c *comparer) beside(v, other *vec.Vector) *vec.Vector {
	if !v.Type.IsInteger() || !other.Type.IsFloat() {
		return v
	}
	const exact = 1 << 53
	c.widened.Resize(vec.Double, len(v.Ints))
	floats, distances := c.widened.Floats[:len(v.Ints)], uint64(0)
	for i, x := range v.Ints {
		distances |= uint64(x + exact)
		floats[i] = float64(x)
	}
	if distances >= 2*exact {
		return v
	}
	return &c.widened
}

// order sets each sign to -1, 0 or 1 as a is below, equal to or above b. Unless
// ordered, it need only tell 0 from the others.
func order(signs []int64, a, b *vec.Vector, ordered bool) {
	switch {
	case a.Type.HeldLike(b.Type) && ordered:
		orderTexts(signs, a, b)
	case a.Type.HeldLike(b.Type):
		differentTexts(signs, a, b)
	case a.Type.IsExact() && b.Type.IsExact() && a.Type.Scale() <= b.Type.Scale():
		orderDecimals(signs, a, b)
	case b.Type == vec.Interval:
		orderElapsed(signs, a, b)
	case b.Type.IsFloat():
		for i, x := range a.Ints {
			signs[i] = orderIntFloat(x, b.Floats[i])
		}
	case !isTime(a.Type), a.Type.TickNanos() < b.Type.TickNanos():
		order(signs, b, a, ordered)
		negateInts(signs, signs)
	default:
		orderTimes(signs, a.Ints, b.Ints, a.Type.TickNanos()/b.Type.TickNanos())
	}
}

func orderIntFloat(x int64, y float64) int64 {
	rounded := float64(x)
	if rounded != y { // rounding keeps order, and NaN is above all
		return 2*bit(rounded > y) - 1
	}
	if y == -math.MinInt64 {
		return -1
	}
	return int64(cmp.Compare(x, int64(y)))
}

// orderTimes compares times of which the first is in units scale times as long.
func orderTimes(signs, coarse, fine []int64, scale int64) {
	for i, x := range coarse {
		scaled, fits := calendar.Compose(x, scale, 0)
		signs[i] = bit(scaled > fine[i]) - bit(scaled < fine[i])
		if !fits {
			signs[i] = sign(x)
		}
	}
}

// orderDecimals compares numbers of which the first has no greater scale.
func orderDecimals(signs []int64, a, b *vec.Vector) {
	factor := vec.Pow10(b.Type.Scale() - a.Type.Scale())
	for i := range signs {
		x := a.Decimal(i)
		scaled, fits := x.Mul(factor)
		if signs[i] = int64(scaled.Compare(b.Decimal(i))); !fits {
			signs[i] = int64(x.Sign())
		}
	}
}

// orderElapsed compares differences of timestamps with INTERVALs.
func orderElapsed(signs []int64, counts, intervals *vec.Vector) {
	perMicro := ticksPerMicro(counts.Type)
	for i, x := range counts.Ints {
		months, micros := intervals.Interval(i)
		length := vec.Product(months*vec.MonthMicros+micros, perMicro)
		signs[i] = cmp.Or(int64(vec.Int128Of(x).Compare(length)), -sign(months))
	}
}

func orderTexts(signs []int64, a, b *vec.Vector) {
	for i := range a.Texts {
		x, y := &a.Texts[i], &b.Texts[i]
		if p, q := endian.BigEndian.Uint32(x.Prefix[:]), endian.BigEndian.Uint32(y.Prefix[:]); p != q {
			signs[i] = 2*bit(p > q) - 1
		} else {
			signs[i] = int64(bytes.Compare(x.Bytes(a.Heap), y.Bytes(b.Heap)))
		}
	}
}

func differentTexts(signs []int64, a, b *vec.Vector) {
	left, right := vec.View[[2]uint64](a.Texts), vec.View[[2]uint64](b.Texts)
	for i := range left {
		x, y := &left[i], &right[i]
		signs[i] = bit((x[0]^y[0])|(x[1]^y[1]) != 0)
		if x[0] == y[0] && a.Texts[i].Len > vec.InlineBytes {
			signs[i] = bit(!bytes.Equal(a.Texts[i].Bytes(a.Heap), b.Texts[i].Bytes(b.Heap)))
		}
	}
}

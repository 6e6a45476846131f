package fn

import (
	"fmt"
	"math"
	"strings"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/internal/divide"
	"github.com/tsdb/tsdb/vec"
)

// Cast returns the conversion that CAST makes, or if try is set TRY_CAST, which
// gives NULL in place of an error.
func Cast(from, to vec.Type, try bool) (*Scalar, error) {
	return conversion{from: from, to: to, try: try}.resolve()
}

// Assign returns the conversion of a value that is being stored. Unlike [Cast]
// it refuses to drop a time of day, or to make a BOOLEAN of more than 0 and 1.
func Assign(from, to vec.Type) (*Scalar, error) {
	if err := assignable(from, to); err != nil {
		return nil, err
	}
	return conversion{from: from, to: to, storing: true}.resolve()
}

// assignable returns an error unless INSERT and COPY may convert a value unasked.
func assignable(from, to vec.Type) error {
	_, related := Common(from, to)
	switch {
	case from.IsArray() && to.IsArray():
		return assignable(from.Element(), to.Element())
	case from == vec.Binary && to == vec.UUID, from == vec.UUID && to == vec.Binary:
		return nil
	case related, from.IsText(), to.IsText(), from == vec.Bool && to.IsInteger(), from.IsInteger() && to == vec.Bool:
		return nil
	case from.IsNumber() && to == vec.Date:
		return fmt.Errorf("cannot store %s as DATE without knowing its unit: use make_date(days)", from)
	case from.IsNumber() && to.IsTimestamp():
		return fmt.Errorf("cannot store %s as %s without knowing its unit: use to_timestamp(seconds), epoch_ms(n), epoch_us(n) or epoch_ns(n)", from, to)
	}
	return fmt.Errorf("cannot store %s as %s", from, to)
}

// Toward returns the value to convert to a t in place of x. A DOUBLE that has
// kept its digits gives those to a DECIMAL, and forgets them for any other type.
// Raw bytes are text, except for a type that takes them as they are.
func Toward(x vec.Value, t vec.Type) vec.Value {
	switch {
	case x.Raw != nil && (t == vec.Binary || t == vec.UUID && len(x.Text) == uuidBytes):
		return vec.Value{Type: t, Valid: true, Text: x.Text}
	case x.Raw != nil:
		if x.Type == vec.Binary && x.Raw.OnRepair != nil {
			x.Raw.OnRepair()
		}
		return vec.TextValue(strings.ToValidUTF8(x.Text, "\ufffd"))
	case x.Type != vec.Double || x.Text == "":
		return x
	case t.IsDecimal():
		return vec.TextValue(x.Text)
	}
	return vec.FloatValue(vec.Double, x.Float)
}

// convert returns x as a t, unless it is NULL or does not convert.
func convert(x vec.Value, t vec.Type) (vec.Value, bool) {
	if x = Toward(x, t); x.Type == t {
		return x, x.Valid
	}
	cast, err := Cast(x.Type, t, false)
	if err != nil {
		return vec.Value{}, false
	}
	x, err = cast.Eval(x)
	return x, err == nil && x.Valid
}

type conversion struct {
	from, to          vec.Type
	try, storing, key bool
}

func (v conversion) resolve() (*Scalar, error) {
	bind := v.binder()
	if bind == nil {
		return nil, fmt.Errorf("cannot cast %s to %s", v.from, v.to)
	}
	c := &call{"cast", []Arg{{Type: v.from}}, []vec.Type{v.from}}
	s, err := c.bind(bind)
	if err == nil && v.try {
		s.Name, s.Total, s.CanFail = "try_cast", !s.CanFail, false
	}
	return s, err
}

// binder returns nil if there is no such conversion.
func (v conversion) binder() binder {
	from, to := v.from, v.to
	switch {
	case from == vec.Null:
		return whole(to, func(*vec.Vector, []*vec.Vector) error { return nil })
	case from.IsElapsed() && to.IsElapsed():
		return monotonic(to, rescale(1e3/ticksPerMicro(from), 1e3/ticksPerMicro(to)), v.explain)
	case from == to, from.IsInteger() && to.Plain() == vec.Long, from.IsText() && to.IsText(), from == vec.Float && to == vec.Double:
		return relabel(to)
	case to == vec.Null, from == vec.Bool && isTime(to), isTime(from) && to == vec.Bool:
		return nil
	case to.IsText():
		return whole(to, printer(from))
	case from.IsText():
		return v.bindParse
	case from.IsDecimal() || to.IsDecimal():
		return v.ofDecimal()
	case from.InBytes() || to.InBytes():
		return v.ofBytes()
	case from == vec.IPv4 && !to.IsInteger(), to == vec.IPv4 && !from.IsInteger():
		return nil
	case from.IsFloat():
		return v.fromFloat()
	}
	return v.fromInt()
}

// ofBytes converts from or to a type that is held in bytes.
func (v conversion) ofBytes() binder {
	switch from, to := v.from, v.to; {
	case from.IsArray() && to.IsArray():
		return v.ofArrays()
	case from == vec.Nanos && to == vec.Interval && v.storing:
		return checked(to, elapsedToInterval, func(_ *call, args []*vec.Vector, row int) error {
			return fmt.Errorf("%s nanoseconds is finer than an INTERVAL, which counts microseconds", quote(args[0], row))
		})
	case from.IsElapsed() && to == vec.Interval:
		return plain(to, elapsedToInterval)
	case from == vec.Interval && to.IsElapsed():
		return checked(to, byRow(intervalToElapsed), v.explain)
	case from == vec.UUID && to == vec.Binary, from == vec.Binary && to == vec.UUID:
		return checked(to, byRow(func(out *vec.Vector, args []*vec.Vector, row int) bool {
			out.SetText(row, textAt(args[0], row))
			return out.Texts[row].Len == uuidBytes
		}), v.explain)
	}
	return nil
}

// relabel converts values that are held as they will be.
func relabel(to vec.Type) binder {
	return whole(to, func(out *vec.Vector, args []*vec.Vector) error {
		share(out, args[0], to)
		return nil
	})
}

func (v conversion) fromFloat() binder {
	switch v.to {
	case vec.Bool:
		return plain(v.to, each(func(x float64) int64 { return bit(x != 0) }))
	case vec.Float:
		return checked(v.to, unary(narrowFloats), v.explain)
	}
	return checked(v.to, within(v.to, unary(roundToInts)), v.explain)
}

func (v conversion) fromInt() binder {
	switch {
	case v.to == vec.Bool && !v.storing:
		return plain(v.to, each(func(x int64) int64 { return bit(x != 0) }))
	case v.to == vec.Float:
		return plain(v.to, oneByOne(toFloat32s))
	case v.to == vec.Double:
		return plain(v.to, oneByOne(asm.IntsToFloats))
	case !isTime(v.from) || !isTime(v.to):
		return monotonic(v.to, unary(identity[int64]), v.explain)
	case v.to == vec.Date && v.storing:
		return checked(v.to, wholeUnits(ticksPerDay(v.from)), timeOfDay)
	case v.key && v.from.TickNanos() < v.to.TickNanos():
		return checked(v.to, wholeUnits(divide.By(v.to.TickNanos()/v.from.TickNanos())), roundedKey)
	}
	return monotonic(v.to, rescale(v.from.TickNanos(), v.to.TickNanos()), v.explain)
}

func (v conversion) explain(_ *call, args []*vec.Vector, row int) error {
	if v.try {
		return nil
	}
	return fmt.Errorf("%s is out of range for %s", quote(args[0], row), v.to)
}

func toFloat32s(dst []float64, src []int64) {
	for i, x := range src {
		dst[i] = float64(float32(x))
	}
}

func narrowFloats(dst, src []float64) bool {
	var overflowed int64
	for i, x := range src {
		dst[i] = float64(float32(x))
		overflowed |= bit(math.Abs(dst[i]) > math.MaxFloat64) & bit(dst[i] != x)
	}
	return overflowed == 0
}

func roundToInts(dst []int64, src []float64) bool {
	fits := int64(1)
	for i, x := range src {
		fits &= bit(x >= math.MinInt64) & bit(x < -math.MinInt64)
		dst[i] = int64(math.RoundToEven(x))
	}
	return fits != 0
}

// rescale converts counts of one number of nanoseconds to counts of another,
// rounding down.
func rescale(from, to int64) loop {
	if from < to {
		d := divide.By(to / from)
		return unary(func(dst, src []int64) bool {
			for i, x := range src {
				dst[i] = d.Floor(x)
			}
			return true
		})
	}
	scale := from / to
	least, greatest := math.MinInt64/scale, math.MaxInt64/scale
	return unary(func(dst, src []int64) bool {
		var outside int64
		for i, x := range src {
			outside |= bit(uint64(x-least) > uint64(greatest-least))
			dst[i] = x * scale
		}
		return outside == 0
	})
}

// timeOfDay gives a timestamp the refusal that its text would meet.
func timeOfDay(_ *call, args []*vec.Vector, row int) error {
	_, err := calendar.ParseDate(AppendText(nil, args[0], row))
	return err
}

package fn

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tsdb/tsdb/internal/divide"
	"github.com/tsdb/tsdb/vec"
)

// ErrRoundedKey is the refusal of [AssignKey] and [KeyParser].
var ErrRoundedKey = errors.New("a DEDUP key is never rounded")

// AssignKey is [Assign] for a DEDUP key. It refuses to round a timestamp, since
// rows that differ would then replace one another.
func AssignKey(from, to vec.Type) (*Scalar, error) {
	if err := assignable(from, to); err != nil {
		return nil, err
	}
	return conversion{from: from, to: to, storing: true, key: true}.resolve()
}

// KeyParser is [Parser] with the refusal of [AssignKey].
func KeyParser(t vec.Type) func(dst *vec.Vector, text []byte) error {
	parse := Parser(t)
	if !t.IsTimestamp() {
		return parse
	}
	return func(dst *vec.Vector, text []byte) error {
		if HoldsFraction(t, text) {
			return parse(dst, text)
		}
		if err := parse(vec.New(t), text); err != nil {
			return err
		}
		return errRoundedKey(t, text)
	}
}

// HoldsFraction reports whether a timestamp type keeps the whole fraction of a
// second in the text of a time.
func HoldsFraction(t vec.Type, text []byte) bool {
	places := 6
	if t == vec.TimestampNS {
		places = 9
	}
	point := max(bytes.IndexByte(text, '.'), bytes.IndexByte(text, ','))
	if point < 0 || point+places >= len(text) {
		return true
	}
	fraction := text[point+1:]
	_, rest := digits(0, fraction)
	return len(bytes.TrimRight(fraction[:len(fraction)-len(rest)], "0")) <= places
}

func errRoundedKey(t vec.Type, text []byte) error {
	if t == vec.TimestampNS {
		return fmt.Errorf("'%.80s' is finer than even TIMESTAMP_NS, and %w", text, ErrRoundedKey)
	}
	return fmt.Errorf("'%.80s' is finer than a microsecond, and %w: make the column TIMESTAMP_NS", text, ErrRoundedKey)
}

func roundedKey(_ *call, args []*vec.Vector, row int) error {
	return errRoundedKey(vec.Timestamp, AppendText(nil, args[0], row))
}

// wholeUnits converts timestamps that fall on a multiple of a unit to counts of it.
func wholeUnits(unit divide.Divisor) loop {
	return unary(func(dst, src []int64) bool {
		var rest int64
		for i, x := range src {
			dst[i] = unit.Floor(x)
			rest |= x - dst[i]*unit.Value()
		}
		return rest == 0
	})
}

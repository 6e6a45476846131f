package bind

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/tsdb/tsdb/fn/window"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

var (
	frameModes = [...]window.Mode{ast.Rows: window.ByRows, ast.Range: window.ByRange, ast.Groups: window.ByGroups}
	boundKinds = [...]window.BoundKind{
		ast.UnboundedPreceding: window.Unbounded, ast.Preceding: window.Preceding, ast.CurrentRow: window.Current,
		ast.Following: window.Following, ast.UnboundedFollowing: window.Unbounded,
	}
	exclusions = [...]window.Exclusion{
		ast.ExcludeNoOthers: window.ExcludeNothing, ast.ExcludeCurrentRow: window.ExcludeRow,
		ast.ExcludeGroup: window.ExcludeGroup, ast.ExcludeTies: window.ExcludeTies,
	}
)

// windowFrame binds a call's frame, and checks its sort keys against what reads them.
func (s scope) windowFrame(w *windowed, call *ast.Call, over *ast.Window) (err error) {
	if w.Func.UsesKey && (len(w.orderBy) == 0 || !isTime(w.orderBy[0].expr.ResultType())) {
		return s.src.Errorf(call, "an average that decays with time needs a window that is ordered by a timestamp")
	}
	var frame window.Frame
	if over.Frame != nil {
		frame, err = s.frame(over.Frame, w.orderBy)
	} else if len(w.orderBy) > 0 {
		frame = window.Frame{Mode: window.ByRange, End: window.Bound{Kind: window.Current}}
	}
	if frame.Start.Kind == window.Unbounded && frame.End.Kind == window.Unbounded {
		frame.Mode = window.ByRows
	}
	if w.Func.Framed {
		w.Frame = frame
	}
	return err
}

func isTime(t vec.Type) bool { return t.IsTimestamp() || t == vec.Date }

func (s scope) frame(written *ast.Frame, orderBy []clause) (frame window.Frame, err error) {
	frame = window.Frame{Mode: frameModes[written.Mode], Exclude: exclusions[written.Exclude]}
	frame.Start.Kind, frame.End.Kind = boundKinds[written.Start.Kind], boundKinds[written.End.Kind]
	key := vec.Null // stands for rows or groups
	switch start, end := written.Start.Kind, written.End.Kind; {
	case start > end || start == ast.UnboundedFollowing || end == ast.UnboundedPreceding:
		return frame, s.src.Errorf(written, "this frame ends before it starts")
	case frame.Mode == window.ByGroups && len(orderBy) == 0:
		return frame, s.src.Errorf(written, "GROUPS needs ORDER BY in its window")
	case !frame.UsesKey():
	case len(orderBy) != 1:
		return frame, s.src.Errorf(written, "RANGE with an offset needs exactly one key of ORDER BY in its window")
	default:
		if key = orderBy[0].expr.ResultType(); !isQuantity(key) && !isTime(key) {
			return frame, s.src.Errorf(orderBy[0].at, "RANGE with an offset needs a key that is a number, date or timestamp, not %s", key)
		}
	}
	if err := s.offset(&frame.Start, written.Start, key, frame.Start.Kind == window.Following); err != nil {
		return frame, err
	}
	return frame, s.offset(&frame.End, written.End, key, frame.End.Kind == window.Preceding)
}

// offset binds a bound's offset. One that falls between two values of the key
// is rounded so that the frame holds the same rows.
func (s scope) offset(bound *window.Bound, written ast.Bound, key vec.Type, roundUp bool) error {
	if written.Offset == nil {
		return nil
	}
	v, err := s.constant(written.Offset, "the offset of a frame")
	if err != nil {
		return err
	}
	months, units, err := distance(v, written.Unit, key)
	switch {
	case err != nil:
		return s.place(written, err)
	case months < 0 || units.Sign() < 0:
		return s.src.Errorf(written, "the offset of a frame cannot be negative")
	case key.IsFloat():
		bound.Float, _ = units.Float64()
	default:
		bound.Months, bound.Offset = months, wholeUnits(units, roundUp)
	}
	return nil
}

var errTwoUnits = errors.New("the offset is a length of time already, so it takes no unit")

// maxFrameMonths is further than any two dates are apart.
const maxFrameMonths = 12 * 20e6

// distance returns an offset as months, and units of the key's last digit or tick.
func distance(v vec.Value, unit string, key vec.Type) (months int64, units *big.Rat, err error) {
	if v.Valid && v.Type.IsText() && key != vec.Null {
		as := vec.Double
		if isTime(key) && unit == "" {
			as = vec.Interval
		}
		if v, err = assign(v, as); err != nil {
			return 0, nil, err
		}
	}
	units = exactNumber(v)
	switch length := v.Type == vec.Interval || unit != ""; {
	case !v.Valid:
		return 0, nil, errors.New("the offset of a frame cannot be NULL")
	case length && !isTime(key):
		return 0, nil, errors.New("a length of time can be the offset only of RANGE over a date or timestamp")
	case v.Type.IsElapsed() && unit != "":
		return 0, nil, errTwoUnits
	case v.Type.IsElapsed() && isTime(key):
		return 0, inTicks(units, v.Type.TickNanos(), key), nil
	case v.Type == vec.Interval && unit == "":
		months, micros := v.Interval()
		return min(months, maxFrameMonths), inTicks(big.NewRat(micros, 1), vec.Timestamp.TickNanos(), key), nil
	case units == nil:
		return 0, nil, fmt.Errorf("the offset of a frame must be a finite number, not %s", &plan.Const{Value: v})
	case key == vec.Null && !units.IsInt():
		return 0, nil, errors.New("the offset of ROWS or GROUPS must be a whole number")
	case length:
		return strideDistance(units, unit, key)
	}
	return 0, units.Mul(units, new(big.Rat).SetInt(vec.Pow10(key.Scale()).Big())), nil
}

func strideDistance(n *big.Rat, unit string, key vec.Type) (months int64, ticks *big.Rat, err error) {
	stride, err := calendar.ParseStride(unit)
	if err != nil {
		return 0, nil, err
	}
	if nanos, fixed := stride.Nanos(); fixed {
		return 0, inTicks(n, nanos, key), nil
	}
	if !n.Mul(n, big.NewRat(stride.Months(), 1)).IsInt() {
		return 0, nil, errors.New("an offset in months must be a whole number of them")
	}
	count, _ := n.Float64()
	return int64(max(min(count, maxFrameMonths), -1)), new(big.Rat), nil
}

// inTicks converts n lengths of some nanoseconds to ticks of a type.
func inTicks(n *big.Rat, nanos int64, t vec.Type) *big.Rat {
	return n.Mul(n, big.NewRat(nanos, t.TickNanos()))
}

// exactNumber returns a finite number as it would be written, or else nil.
func exactNumber(v vec.Value) *big.Rat {
	switch t := v.Type; {
	case !v.Valid:
	case t.IsInteger():
		return big.NewRat(v.Int, 1)
	case t.IsDecimal():
		return new(big.Rat).SetFrac(v.Decimal().Big(), vec.Pow10(t.Scale()).Big())
	case t.IsFloat():
		number, _ := new(big.Rat).SetString(strconv.FormatFloat(v.Float, 'g', -1, 64))
		return number
	}
	return nil
}

// wholeUnits rounds a number that is not negative, and cuts it to 128 bits.
func wholeUnits(units *big.Rat, roundUp bool) vec.Int128 {
	whole := new(big.Int).Quo(units.Num(), units.Denom())
	if roundUp && !units.IsInt() {
		whole.Add(whole, big.NewInt(1))
	}
	if whole.BitLen() > 127 {
		return vec.Int128{Hi: math.MaxInt64, Lo: math.MaxUint64}
	}
	low := new(big.Int).And(whole, new(big.Int).SetUint64(math.MaxUint64))
	return vec.Int128{Hi: whole.Rsh(whole, 64).Int64(), Lo: low.Uint64()}
}

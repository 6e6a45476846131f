package window

import (
	"fmt"
	"math"
	"strings"
	"sync/atomic"

	"github.com/tsdb/tsdb/vec"
)

// Smoothing says how quickly an exponential average forgets.
type Smoothing struct {
	// Alpha is the weight of each new row, unless Nanos is set.
	Alpha float64
	// Nanos is the time in which the weight of the past falls to 1/e.
	Nanos float64
}

var decayUnits = map[string]float64{
	"nanosecond": 1, "microsecond": 1e3, "millisecond": 1e6, "second": 1e9,
	"minute": 60e9, "hour": 3600e9, "day": 86_400e9, "week": 7 * 86_400e9,
}

// NewSmoothing reads a kind, which is alpha, period or a unit of time, and its amount.
func NewSmoothing(kind string, amount float64) (Smoothing, error) {
	kind = strings.ToLower(kind)
	unit := decayUnits[strings.TrimSuffix(kind, "s")]
	finite := amount <= math.MaxFloat64
	switch {
	case kind == "alpha" && amount > 0 && amount <= 1:
		return Smoothing{Alpha: amount}, nil
	case kind == "alpha":
		return Smoothing{}, fmt.Errorf("alpha must be above 0 and at most 1, not %v", amount)
	case kind == "period" && amount >= 1 && finite:
		return Smoothing{Alpha: 2 / (amount + 1)}, nil
	case kind == "period":
		return Smoothing{}, fmt.Errorf("the period must be at least 1, not %v", amount)
	case unit == 0:
		return Smoothing{}, fmt.Errorf("the kind of average must be 'alpha', 'period' or a unit of time such as 'minute', not '%s'", kind)
	case amount > 0 && finite:
		return Smoothing{Nanos: amount * unit}, nil
	}
	return Smoothing{}, fmt.Errorf("the time of decay must be positive, not %v", amount)
}

// Exponential returns the exponential moving average of a DOUBLE, which a second
// argument weighs. If it decays with time, that is the first sort key.
func Exponential(s Smoothing) *Func {
	f := &Func{Name: "ema", Params: []vec.Type{vec.Double, vec.Double}, Result: vec.Double, UsesKey: s.Nanos != 0, wholeArgs: 1, Settings: fmt.Sprint("alpha ", s.Alpha)}
	if f.UsesKey {
		f.Settings = fmt.Sprint("decay ", s.Nanos/1e9, "s")
	}
	f.prepare = func(_ *Func, c *Call, env Env) (Prepared, error) {
		checkpoints := make([]atomic.Pointer[average], c.count/checkpointRows+1)
		return func() Evaluator {
			return (&smoother{Smoothing: s, Call: c, env: env, checkpoints: checkpoints}).evaluate
		}, nil
	}
	return f
}

// checkpointRows is how far apart the averages are that evaluators share. One
// that jumps computes up to this many rows for nothing.
const checkpointRows = vec.BatchRows

// average is the state of an exponential average before some row.
type average struct {
	row         int
	started     bool
	sum, weight float64
	time        int64 // of the last row that counted
}

// smoother is an evaluator. Each result depends on the one before, so to start
// inside a partition it replays the rows from the last checkpoint.
type smoother struct {
	Smoothing
	*Call
	average
	env         Env
	checkpoints []atomic.Pointer[average]
}

func (m *smoother) evaluate(out *vec.Vector, lo, hi int) error {
	if err := m.seek(out, lo); err != nil {
		return err
	}
	m.advance(out, hi)
	return nil
}

func (m *smoother) seek(scratch *vec.Vector, row int) error {
	if first := m.partitions.previous(row); m.row < first || m.row > row {
		m.average = average{row: first}
	}
	for i := row / checkpointRows; i*checkpointRows > m.row; i-- {
		if known := m.checkpoints[i].Load(); known != nil {
			m.average = *known
		}
	}
	for m.row < row {
		if err := m.env.Err(); err != nil {
			return err
		}
		m.advance(scratch, min(row, m.row+vec.BatchRows))
	}
	return nil
}

// advance makes out the results of the rows up to hi-1.
func (m *smoother) advance(out *vec.Vector, hi int) {
	lo := m.row
	out.Resize(vec.Double, hi-lo)
	for s := range m.stretches(lo, hi) {
		m.started = m.started && s.lo != s.first
		for ; m.row < s.hi; m.row++ {
			if m.row%checkpointRows == 0 {
				m.checkpoints[m.row/checkpointRows].Store(new(m.average))
			}
			switch m.add(m.row); {
			case !m.started:
				out.SetNull(m.row - lo)
			case len(m.Args) == 1:
				out.Floats[m.row-lo] = m.sum
			default:
				out.Floats[m.row-lo] = m.sum / m.weight
			}
		}
	}
}

// add takes in a row, unless it lacks a value, a time or a positive weight.
func (m *smoother) add(row int) {
	values, weight, alpha := m.Args[0], 1.0, m.Alpha
	if len(m.Args) > 1 {
		at := m.Args[1].place(row)
		if weight = m.Args[1].Floats[at]; m.Args[1].IsNull(at) || weight <= 0 {
			return
		}
	}
	if values.IsNull(row) {
		return
	}
	if m.Nanos != 0 {
		times := m.order[0].Vector
		if times.IsNull(row) {
			return
		}
		now := times.Ints[row]
		elapsed := float64(uint64(max(now, m.time) - min(now, m.time)))
		alpha, m.time = -math.Expm1(-elapsed*float64(times.Type.TickNanos())/m.Nanos), now
	}
	switch value := values.Floats[row] * weight; {
	case !m.started || alpha == 1:
		m.started, m.sum, m.weight = true, value, weight
	case alpha > 0:
		// The conversions keep a fused multiply-add from making results differ by CPU.
		m.sum = float64(alpha*value) + float64((1-alpha)*m.sum)
		m.weight = float64(alpha*weight) + float64((1-alpha)*m.weight)
	}
}

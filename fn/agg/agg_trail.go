package agg

import (
	"math"
)

// earthRadius is the mean radius, in kilometres.
const earthRadius = 6371.0088

// sample is one row of a series: a value, or a latitude and a longitude.
type sample struct {
	time     int64
	value    float64
	eastward float64
}

// trail is consecutive samples: those at its ends, and a total over the steps
// from each to the next. Two trails are joined by one more step.
type trail struct {
	first, last sample
	count       float64
	steps       float64
	values      float64 // their sum
}

func (t *trail) ticks() float64 { return ticksBetween(t.first, t.last) }

func ticksBetween(from, to sample) float64 { return float64(uint64(to.time - from.time)) }

// walk is an accumulator of a trail, named for what its steps add up.
type walk uint8

const (
	resets     walk = iota // the values from which a counter dropped
	area                   // each value times how long it held
	kilometres             // along great circles
)

func (w walk) step(from, to sample) float64 {
	switch {
	case w == kilometres:
		return greatCircle(from, to)
	case w == area && to.time != from.time:
		return from.value * ticksBetween(from, to)
	case w == resets && to.value < from.value:
		return from.value
	}
	return 0
}

func greatCircle(from, to sample) float64 {
	const radian = math.Pi / 180
	north, east := math.Sin((to.value-from.value)*radian/2), math.Sin((to.eastward-from.eastward)*radian/2)
	haversine := north*north + math.Cos(from.value*radian)*math.Cos(to.value*radian)*east*east
	return 2 * earthRadius * math.Asin(math.Sqrt(min(max(haversine, 0), 1)))
}

func (walk) words() int { return wordsOf[trail]() }

func (w walk) add(to Groups, in input, lo int) {
	values, eastward, times := in.args[0].Floats[lo:], in.args[0].Floats[lo:], in.args[1].Ints
	if w == kilometres {
		eastward, times = in.args[1].Floats[lo:], in.args[2].Ints
	}
	for i, at := range to.Offsets {
		t, next := stateAt[trail](to.Words, at), sample{times[lo+i], values[i], eastward[i]}
		if t.count == 0 {
			t.first = next
		} else {
			t.steps += w.step(t.last, next)
		}
		t.last, t.count, t.values = next, t.count+1, t.values+next.value
	}
}

func (w walk) merge(to Groups, from []uint64, step int) {
	for i, at := range to.Offsets {
		switch t, later := stateAt[trail](to.Words, at), stateAt[trail](from[i*step:], 0); {
		case later.count == 0:
		case t.count == 0:
			*t = *later
		default:
			t.steps += w.step(t.last, later.first) + later.steps
			t.last, t.count, t.values = later.last, t.count+later.count, t.values+later.values
		}
	}
}

// define defines a function of a trail, whose last argument is the time.
func (w walk) define(result func(t *trail) (float64, bool)) definer {
	return func(f *Func) error {
		f.Holistic, f.Sequential, f.Ordered = true, true, true
		f.Order = []Key{{Arg: len(f.Params) - 1}}
		return statistic(w, result)(f)
	}
}

func defineRate(f *Func) error {
	nanos := float64(f.Params[1].TickNanos())
	return resets.define(func(t *trail) (float64, bool) {
		increase, _ := t.increase()
		return increase / (t.ticks() * nanos / 1e9), t.ticks() > 0
	})(f)
}

func (t *trail) delta() (float64, bool) { return t.last.value - t.first.value, t.count > 1 }
func (t *trail) increase() (float64, bool) {
	return t.last.value - t.first.value + t.steps, t.count > 1
}
func (t *trail) distance() (float64, bool) { return t.steps, t.count > 0 }

func (t *trail) timeWeighted() (float64, bool) {
	if t.ticks() == 0 {
		return t.values / t.count, t.count > 0
	}
	return t.steps / t.ticks(), true
}

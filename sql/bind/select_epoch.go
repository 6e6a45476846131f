package bind

import (
	"fmt"
	"math"
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// bucketEpochs restates the keys that find a time's bucket by arithmetic on its
// epoch, as Grafana's do, and returns what computes them from the new keys.
//
//	GROUP BY floor(epoch(ts) / 300) * 300 => GROUP BY timestamp_floor('300s', ts)
//
// The optimizer can then run the grouping as a SAMPLE BY. It is no rule of the
// optimizer, because it also makes the buckets exact, as PostgreSQL's are: a
// DOUBLE rounds the last nanoseconds of one into the next.
func bucketEpochs(a *plan.Aggregate) (restated []plan.Binding) {
	if a.Bucket != nil {
		return nil
	}
	for i, key := range a.Keys {
		steps, time, seconds := epochSteps(key.Expr)
		if steps == nil {
			continue
		}
		stride := &plan.Const{Value: vec.TextValue(fmt.Sprintf("%.0fT", seconds*1e3))}
		start, err := plan.Apply("timestamp_floor", stride, time)
		if err != nil {
			continue
		}
		bucket := plan.Define(start)
		a.Keys = slices.Clone(a.Keys)
		a.Keys[i] = bucket
		width := &plan.Const{Value: vec.FloatValue(vec.Double, seconds)}
		whole := plan.MustApply("round", plan.MustApply("/", plan.MustApply("epoch", bucket.Column), width))
		restated = append(restated, plan.Binding{Column: key.Column, Expr: plan.Replace(key.Expr, steps, whole)})
	}
	return restated
}

// epochSteps finds floor(epoch(time) / seconds) in a key that has another value
// for each of its own: itself, its product with the seconds, or that as a time.
func epochSteps(key plan.Expr) (steps *plan.Call, time plan.Expr, seconds float64) {
	const longest = 1e9
	scale := 0.0
	if call := callOf(key, "to_timestamp", 1); call != nil && callOf(call.Args[0], "*", 2) != nil {
		key = call.Args[0]
	}
	if product := callOf(key, "*", 2); product != nil {
		if key, scale = product.Args[0], positiveDouble(product.Args[1]); scale == 0 {
			return nil, nil, 0
		}
	}
	if steps = callOf(key, "floor", 1); steps == nil {
		return nil, nil, 0
	}
	quotient := callOf(steps.Args[0], "/", 2)
	if quotient == nil {
		return nil, nil, 0
	}
	time, seconds = plan.EpochOf(quotient.Args[0]), positiveDouble(quotient.Args[1])
	wholeMillis := seconds > 0 && seconds <= longest && math.Round(seconds*1e3)/1e3 == seconds
	if time == nil || !wholeMillis || scale != 0 && scale != seconds {
		return nil, nil, 0
	}
	return steps, time, seconds
}

func callOf(e plan.Expr, name string, arguments int) *plan.Call {
	if call, ok := e.(*plan.Call); ok && call.Func.Name == name && len(call.Args) == arguments {
		return call
	}
	return nil
}

// positiveDouble returns 0 for anything else.
func positiveDouble(e plan.Expr) float64 {
	if c, ok := e.(*plan.Const); ok && c.Value.Valid && c.Value.Type == vec.Double && c.Value.Float > 0 {
		return c.Value.Float
	}
	return 0
}

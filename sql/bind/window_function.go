package bind

import (
	"github.com/tsdb/tsdb/fn/window"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// windowFunction binds a call's function and arguments.
func (s scope) windowFunction(w *windowed, call *ast.Call) error {
	name := call.Name.Text
	if call.IgnoreNulls && (name == "first" || name == "last") {
		name += "_value"
	}
	exponential := name == "ema" || name == "avg" && len(call.Args) > 2
	var args []plan.Expr
	var err error
	switch {
	case !exponential && !window.Has(name):
		args, err = s.windowAggregate(w, call)
	case call.Distinct || call.Filter != nil || len(call.OrderBy) > 0:
		err = s.src.Errorf(call, "%s is not an aggregate here, so it takes no DISTINCT, FILTER or ORDER BY of its own", name)
	case exponential:
		w.Func, args, err = s.exponential(call)
	default:
		w.Func, args, err = s.windowOnly(call, name)
	}
	if err != nil {
		return err
	}
	if w.IgnoreNulls = call.IgnoreNulls; w.IgnoreNulls && !w.Func.Picks {
		return s.src.Errorf(call, "IGNORE NULLS is for lag, lead, first_value, last_value and nth_value, not %s", name)
	}
	if exponential || w.Func.Picks {
		w.source = args[0]
	}
	for i, arg := range args {
		if arg, err = plan.Convert(arg, w.Func.Params[i]); err != nil {
			return s.place(call, err)
		}
		w.args = append(w.args, clause{call, arg})
	}
	return nil
}

// windowAggregate gives w an aggregate for its function, and returns the arguments.
func (s scope) windowAggregate(w *windowed, call *ast.Call) ([]plan.Expr, error) {
	if name := call.Name.Text; !s.isAggregate(call) {
		return nil, s.src.Errorf(call.Name, "%s is neither a window function nor an aggregate, so it takes no OVER%s", name, hint(name, window.Names()))
	}
	m, err := s.measure(call)
	if err != nil {
		return nil, err
	}
	w.Func, w.source = window.Aggregate(m.Func, m.Distinct), m.Column
	return m.Args, nil
}

func (s scope) windowOnly(call *ast.Call, name string) (*window.Func, []plan.Expr, error) {
	args, err := each(call.Args, s.expr)
	if err != nil {
		return nil, nil, err
	}
	f, err := window.Resolve(name, plan.Describe(args))
	return f, args, s.place(call, err)
}

// exponential binds ema(x, period), and ema or avg of (x, kind, amount[, volume]).
func (s scope) exponential(call *ast.Call) (*window.Func, []plan.Expr, error) {
	written := call.Args
	if len(written) < 2 || len(written) > 4 {
		return nil, nil, s.src.Errorf(call, "an exponential average takes a value, a kind such as 'period', its amount, and perhaps a volume")
	}
	settings := min(len(written), 3)
	smoothing, err := s.smoothing(written[1:settings])
	if err != nil {
		return nil, nil, err
	}
	args, err := each(append(written[:1:1], written[settings:]...), func(arg ast.Expr) (plan.Expr, error) {
		e, err := s.expr(arg)
		if err == nil && !isQuantity(e.ResultType()) && e.ResultType() != vec.Null {
			err = s.src.Errorf(arg, "an exponential average takes numbers, not %s", e.ResultType())
		}
		return e, err
	})
	return window.Exponential(smoothing), args, err
}

// smoothing binds an amount, and before it perhaps its kind.
func (s scope) smoothing(written []ast.Expr) (_ window.Smoothing, err error) {
	kind, last := "period", written[len(written)-1]
	if len(written) > 1 {
		if kind, err = s.text(written[0], "the kind of an exponential average"); err != nil {
			return window.Smoothing{}, err
		}
	}
	const place = "the amount of an exponential average"
	v, err := s.constant(last, place)
	if err != nil {
		return window.Smoothing{}, err
	}
	number := exactNumber(v)
	if number == nil {
		return window.Smoothing{}, s.src.Errorf(last, "%s must be a finite number, not %s", place, &plan.Const{Value: v})
	}
	amount, _ := number.Float64()
	smoothing, err := window.NewSmoothing(kind, amount)
	return smoothing, s.place(written[0], err)
}

func isQuantity(t vec.Type) bool { return t.IsNumber() || t.IsDecimal() }

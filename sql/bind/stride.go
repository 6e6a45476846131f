package bind

import (
	"strconv"
	"strings"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// stride binds a length of time that must be positive.
func (b *binder) stride(s ast.Stride) (calendar.Stride, error) {
	text, err := b.strideText(s)
	if err != nil {
		return calendar.Stride{}, err
	}
	stride, err := calendar.ParseStride(text)
	return stride, b.place(s, err)
}

// strideText returns a stride with the value of its parameter written in.
func (b *binder) strideText(s ast.Stride) (string, error) {
	if s.Param == nil {
		return s.Text, nil
	}
	v, err := b.constant(s.Param, "a length of time")
	switch {
	case err != nil:
		return "", err
	case v.Valid && v.Type == vec.Nanos:
		v.Text = strconv.FormatInt(v.Int, 10) + "n"
	case !v.Valid || !v.Type.IsText():
		return "", b.src.Errorf(s, "a length of time must be text such as '15m', or a time.Duration")
	}
	if !strings.HasPrefix(s.Text, "-") {
		return v.Text, nil
	}
	if positive, negative := strings.CutPrefix(v.Text, "-"); negative {
		return positive, nil
	}
	return "-" + v.Text, nil
}

// asTicks makes a difference of times count in the unit of a timestamp type.
// Any other count is taken to do so already.
func asTicks(count plan.Expr, time vec.Type) plan.Expr {
	given := count.ResultType()
	if !given.IsElapsed() || given.TickNanos() == time.TickNanos() {
		return count
	}
	op := "*"
	if given == vec.Nanos {
		op = "/"
	}
	return plan.MustApply(op, count, plan.Long(vec.Micros.TickNanos()))
}

// Package answer decides whether an engine's answer to a query is right, given
// an oracle with the same data.
//
// SQL leaves freedom: the order of tied rows, and which of them survive a
// LIMIT. The checks allow exactly that freedom. Floats may differ by a relative
// 1e-9, and all else must be equal. Queries are immutable values. It is not
// public API.
package answer

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tsdb/tsdb/bench/engine"
)

const tolerance = 1e-9

// ErrMismatch is wrapped by every error that reports a wrong answer.
var ErrMismatch = errors.New("wrong answer")

func mismatch(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMismatch, fmt.Sprintf(format, args...))
}

// Same requires the same rows, in any order among those that tie on the columns sortedBy.
func Same(got, want []engine.Row, sortedBy []int) error {
	if len(want) == 0 {
		return identical(got, want)
	}
	return equivalent(got, want, want, len(want[0]), sortedBy)
}

// identical requires the same rows in the same order.
func identical(got, want []engine.Row) error {
	if len(got) != len(want) {
		return mismatch("%d rows, want %d", len(got), len(want))
	}
	for i := range got {
		if !slices.EqualFunc(got[i], want[i], equal) {
			return mismatch("row %d is %s, want %s", i+1, format(got[i]), format(want[i]))
		}
	}
	return nil
}

// equivalent requires got to be as good an answer as want: each of its rows is
// a different one of the candidates, and ties with want's row in that place on
// the columns keys. Rows of want and candidates may have extra columns, after
// the first width, for sort keys that the answer does not show.
func equivalent(got, want, candidates []engine.Row, width int, keys []int) error {
	if len(got) != len(want) {
		return mismatch("%d rows, want %d", len(got), len(want))
	}
	unused := map[string][]engine.Row{}
	for _, c := range candidates {
		id := exactPart(c[:width])
		unused[id] = append(unused[id], c)
	}
	for i, row := range got {
		id := exactPart(row)
		at := slices.IndexFunc(unused[id], func(c engine.Row) bool {
			return slices.EqualFunc(row, c[:width], equal) && tied(c, want[i], keys)
		})
		if at < 0 {
			return mismatch("row %d is %s, want %s or a row that ties with it", i+1, format(row), format(want[i]))
		}
		unused[id][at] = unused[id][0]
		unused[id] = unused[id][1:]
	}
	return nil
}

func tied(a, b engine.Row, keys []int) bool {
	return !slices.ContainsFunc(keys, func(k int) bool { return !equal(a[k], b[k]) })
}

// exactPart is the same for equal rows: it leaves out the floats.
func exactPart(row engine.Row) string {
	return format(slices.DeleteFunc(slices.Clone(row), isFloat))
}

func isFloat(value any) bool {
	_, ok := value.(float64)
	return ok
}

func equal(a, b any) bool {
	switch x := a.(type) {
	case float64:
		y, ok := b.(float64)
		return ok && Near(x, y)
	case time.Time:
		y, ok := b.(time.Time)
		return ok && x.Equal(y)
	}
	return reflect.DeepEqual(a, b) // for == panics on bytes and arrays
}

// Near reports whether two floats agree to within the tolerance.
func Near(x, y float64) bool {
	return x == y || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y)/max(math.Abs(x), math.Abs(y)) <= tolerance
}

func format(row engine.Row) string {
	texts := make([]string, len(row))
	for i, value := range row {
		texts[i] = engine.Literal(value)
		if isFloat(value) && !strings.ContainsAny(texts[i], ".eIN") {
			texts[i] += ".0" // or a wrong type would look like a right answer
		}
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

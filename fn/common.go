package fn

import (
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/vec"
)

// Common returns the type that holds the values of both a and b.
func Common(a, b vec.Type) (vec.Type, bool) {
	switch {
	case a == b, a == vec.Null, b == vec.Null, a.IsInteger() && b.IsInteger(), isTime(a) && isTime(b):
		return max(a, b), true // within a family, wider types come later
	case a.IsExact() && b.IsExact():
		return decimalHolding(max(wholeDigits(a), wholeDigits(b)), max(a.Scale(), b.Scale())), true
	case a.IsNumeric() && b.IsNumeric():
		return vec.Double, true
	case a == vec.Interval && b.IsElapsed(), a.IsElapsed() && b == vec.Interval:
		return vec.Interval, true
	case a.IsArray() && b.IsArray():
		if element, ok := Common(a.Element(), b.Element()); ok {
			return vec.ArrayOf(element), true
		}
	case a.IsText() && b.IsText():
		return vec.Varchar, true
	}
	return vec.Null, false
}

// align makes a call's parameters comparable: NULLs and constant text take
// their type from the other arguments. Those keep theirs, but for arrays,
// DECIMALs beside a float, and differences of timestamps in two units.
func (c *call) align() error {
	shared := vec.Null
	for _, arg := range c.Args {
		if isLiteralText(arg) {
			continue
		}
		t, ok := Common(shared, arg.Type)
		if !ok {
			return c.cannotMix(shared, arg.Type)
		}
		shared = t
	}
	if shared == vec.Null && slices.ContainsFunc(c.Args, isLiteralText) {
		shared = vec.Varchar
	}
	for i, arg := range c.Args {
		switch {
		case arg.Type == vec.Null, arg.Type.IsArray(), arg.Type.IsDecimal() && shared.IsFloat(), arg.Type.IsElapsed() && shared.IsElapsed():
			c.Params[i] = shared
		case isLiteralText(arg) && !shared.IsText():
			c.Params[i] = readBeside(shared, *arg.Const)
		case shared.IsDecimal():
			c.Params[i] = c.exactType(i)
		}
	}
	return nil
}

// readBeside returns the type that constant text stands for beside a t.
func readBeside(t vec.Type, text vec.Value) vec.Type {
	switch {
	case t.IsInteger():
		if _, ok := readsInterval(text.Text); ok && t.IsElapsed() {
			return vec.Interval
		}
		return vec.Long
	case t.IsDecimal():
		if own, ok := readsDecimal(text.Text); ok {
			return own
		}
	case isTime(t) && text.Valid:
		return timeTypeOf(text.Text, t)
	}
	return t
}

// unify gives all of a call's parameters one type, and returns it.
func (c *call) unify() (vec.Type, error) {
	if err := c.align(); err != nil {
		return vec.Null, err
	}
	shared := vec.Null
	for _, t := range c.Params {
		wider, ok := Common(shared, t)
		if !ok {
			return vec.Null, c.cannotMix(shared, t)
		}
		shared = wider
	}
	for i := range c.Params {
		c.Params[i] = shared
	}
	return shared, nil
}

func (c *call) cannotMix(a, b vec.Type) error {
	return fmt.Errorf("cannot use %s with %s in %s: cast one of them", a, b, c.title())
}

// title names a call in an error.
func (c *call) title() string {
	if isSymbol(c.Name) && c.Name != "||" || slices.Contains(wordOperators, c.Name) {
		return "a comparison"
	}
	return c.Name
}

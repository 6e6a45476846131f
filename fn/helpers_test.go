package fn

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

// value reads "TYPE:text", in which the text may be NULL. Without a type it is
// a bare NULL, a LONG, a DOUBLE or, in quotes, a VARCHAR.
func value(t testing.TB, spelled string) vec.Value {
	t.Helper()
	if spelled[0] == '\'' {
		return vec.TextValue(spelled[1 : len(spelled)-1])
	}
	name, text, typed := strings.Cut(spelled, ":")
	typ, named := vec.ParseType(name)
	if !named {
		typ = composedTypes[name]
	}
	switch {
	case spelled == "NULL", text == "NULL":
		return vec.Value{Type: typ}
	case !typed && strings.ContainsAny(spelled, ".eN"):
		typ, text = vec.Double, spelled
	case !typed:
		typ, text = vec.Long, spelled
	}
	v := vec.New(typ)
	require.NoError(t, Parser(typ)(v, []byte(text)))
	return v.Value(0)
}

var composedTypes = map[string]vec.Type{
	"NARROW": vec.DecimalOf(18, 2), "WIDE": vec.DecimalOf(38, 10), "MICROS": vec.Micros, "NANOS": vec.Nanos,
	"LONG[]": vec.ArrayOf(vec.Long), "DOUBLE[]": vec.ArrayOf(vec.Double), "VARCHAR[]": vec.ArrayOf(vec.Varchar),
}

// show spells a value with its type, or an error.
func show(x vec.Value, err error) string {
	switch {
	case err != nil:
		return "error: " + err.Error()
	case !x.Valid:
		return x.Type.String() + ":NULL"
	}
	return x.Type.String() + ":" + string(AppendText(nil, single(x), 0))
}

// resolve takes as constants the values whose bits are set in constants.
func resolve(name string, values []vec.Value, constants int) (*Scalar, error) {
	args := make([]Arg, len(values))
	for i := range values {
		args[i].Type = values[i].Type
		if constants>>i&1 != 0 {
			args[i].Const = &values[i]
		}
	}
	return Resolve(name, args)
}

// castArgs converts values as the binder would.
func castArgs(s *Scalar, values []vec.Value) ([]vec.Value, error) {
	converted := make([]vec.Value, len(values))
	for i, x := range values {
		cast, err := Cast(x.Type, s.Params[i], false)
		if err != nil {
			return nil, err
		}
		if converted[i], err = cast.Eval(x); err != nil {
			return nil, err
		}
	}
	return converted, nil
}

func evaluate(name string, values []vec.Value, constants int) (vec.Value, error) {
	s, err := resolve(name, values, constants)
	if err != nil {
		return vec.Value{}, err
	}
	if values, err = castArgs(s, values); err != nil {
		return vec.Value{}, err
	}
	return s.Eval(values...)
}

const allConstant, noneConstant = -1, 0

package fn

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

func TestCast(t *testing.T) {
	const same = ""
	for _, c := range []struct {
		from           string
		to             vec.Type
		cast, assigned string
	}{
		{"2.5", vec.Int, "INT:2", same},
		{"-3.5", vec.Long, "LONG:-4", same},
		{"127.5", vec.Byte, "error: 127.5 is out of range for BYTE", same},
		{"9223372036854775808.0", vec.Long, "error: out of range", same},
		{"NaN", vec.Long, "error: out of range", same},
		{"1e39", vec.Float, "error: out of range", same},
		{"-32769", vec.Short, "error: out of range", same},
		{"16777217", vec.Float, "FLOAT:16777216", same},
		{"2", vec.Bool, "BOOLEAN:true", "error: out of range"},
		{"' +12 '", vec.Short, "SHORT:12", same},
		{"'1.5'", vec.Long, "error: '1.5' is not a valid LONG", same},
		{"'9223372036854775808'", vec.Long, "error: out of range", same},
		{"'-'", vec.Double, "error: not a valid DOUBLE", same},
		{"'Off'", vec.Bool, "BOOLEAN:false", same},
		{"1e-7", vec.Symbol, "SYMBOL:1e-07", same},
		{"NULL", vec.Varchar, "VARCHAR:NULL", same},
		{"1", vec.Timestamp, "TIMESTAMP:1970-01-01T00:00:00.000001Z", "error: epoch_ms"},
		{"TIMESTAMP_NS:1969-12-31T23:59:59.9999999", vec.Timestamp, "TIMESTAMP:1969-12-31T23:59:59.999999Z", same},
		{"DATE:2300", vec.TimestampNS, "error: out of range", same},
		{"TIMESTAMP:1969-12-31", vec.Date, "DATE:1969-12-31", same},
		{"TIMESTAMP:1969-12-31T12", vec.Date, "DATE:1969-12-31", "error: use TIMESTAMP"},
		{"'1969-12-31T12'", vec.Date, "DATE:1969-12-31", "error: use TIMESTAMP"},
		{"BOOL:true", vec.Date, "error: cannot cast BOOLEAN to DATE", "error: cannot store"},
	} {
		x := value(t, c.from)
		apply := func(s *Scalar, err error) string {
			if err != nil {
				return show(x, err)
			}
			return show(s.Eval(x))
		}
		if c.assigned == same {
			c.assigned = c.cast
		}
		assertResult(t, c.cast, apply(Cast(x.Type, c.to, false)), c.from)
		assertResult(t, c.assigned, apply(Assign(x.Type, c.to)), c.from)
	}
}

func TestCastNamesTheRow(t *testing.T) {
	args, out := []*vec.Vector{{Type: vec.Long, Ints: []int64{1, 300, 2, 400}}}, new(vec.Vector)
	args[0].SetNull(1)

	cast, err := Cast(vec.Long, vec.Byte, false)
	require.NoError(t, err)
	var failed *RowError
	require.ErrorAs(t, cast.New()(out, args, 4), &failed)
	assert.Equal(t, 3, failed.Row)

	try, err := Cast(vec.Long, vec.Byte, true)
	require.NoError(t, err)
	require.NoError(t, try.New()(out, args, 4))
	assert.Equal(t, vec.Mask{0b0101}, out.Valid)
}

package fn

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

// randomInt favours the neighbours of powers of two.
func randomInt(r *rand.Rand) int64 {
	if r.IntN(2) == 0 {
		return int64(r.Uint64()) >> r.IntN(64)
	}
	return (int64(1)<<r.IntN(64) + r.Int64N(3) - 1) * (1 - 2*r.Int64N(2))
}

func TestArithmeticAgreesWithBig(t *testing.T) {
	operators := map[string]func(z, a, b *big.Int) *big.Int{
		"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem,
	}
	for name, operator := range operators {
		r := rand.New(rand.NewPCG(3, 3))
		for range 5000 {
			a, b := randomInt(r), randomInt(r)
			got, err := evaluate(name, []vec.Value{vec.IntValue(vec.Long, a), vec.IntValue(vec.Long, b)}, r.Int())
			if b == 0 && (name == "/" || name == "%") {
				require.Equal(t, "LONG:NULL", show(got, err))
			} else if want := operator(new(big.Int), big.NewInt(a), big.NewInt(b)); want.IsInt64() {
				require.Equal(t, "LONG:"+want.String(), show(got, err), "%d %s %d", a, name, b)
			} else {
				require.ErrorContains(t, err, "overflow", "%d %s %d", a, name, b)
			}
		}
	}
}

func TestMixedComparisonsAgreeWithBig(t *testing.T) {
	exact := func(x vec.Value) *big.Float {
		if x.Type.IsFloat() {
			return big.NewFloat(x.Float)
		}
		return new(big.Float).SetInt(new(big.Int).Mul(big.NewInt(x.Int), big.NewInt(x.Type.TickNanos())))
	}
	r := rand.New(rand.NewPCG(4, 4))
	for range 2000 {
		x, near := randomInt(r), r.Int64N(3)-1
		pair := [][]vec.Value{
			{vec.IntValue(vec.Long, x), vec.FloatValue(vec.Double, float64(x)+float64(near)/2)},
			{vec.IntValue(vec.Timestamp, x), vec.IntValue(vec.TimestampNS, x*1000+near)},
			{vec.IntValue(vec.Date, x>>32), vec.IntValue(vec.Timestamp, x>>32*86_400e6+near)},
		}[r.IntN(3)]
		r.Shuffle(2, func(i, j int) { pair[i], pair[j] = pair[j], pair[i] })
		order := exact(pair[0]).Cmp(exact(pair[1]))
		for name, want := range map[string]bool{
			"=": order == 0, "in": order == 0, "<>": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0,
		} {
			require.Equal(t, show(vec.BoolValue(want), nil), show(evaluate(name, pair, 2)), "%s %v", name, pair)
		}
	}
}

func TestLongInList(t *testing.T) {
	args := []Arg{{Type: vec.Long}}
	for i := range int64(1000) {
		args = append(args, Arg{vec.Long, new(vec.IntValue(vec.Long, 3*i))})
	}
	s, err := Resolve("in", args)
	require.NoError(t, err)
	subject, out := &vec.Vector{Type: vec.Long, Ints: []int64{0, 1, 2997, 3000}}, new(vec.Vector)
	require.NoError(t, s.New()(out, []*vec.Vector{subject}, 4))
	require.Equal(t, []int64{1, 0, 1, 0}, out.Ints)
}

func TestDatePartsAgreeWithTime(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for range 2000 {
		x := randomInt(r)
		at := time.UnixMicro(x).UTC()
		isoYear, week := at.ISOWeek()
		for field, want := range map[string]int{
			"year": at.Year(), "quarter": int(at.Month()+2) / 3, "month": int(at.Month()), "day": at.Day(), "doy": at.YearDay(),
			"isoyear": isoYear, "week": week, "dow": int(at.Weekday()), "hour": at.Hour(), "minute": at.Minute(),
			"second": at.Second(), "microsecond": at.Second()*1e6 + at.Nanosecond()/1e3,
		} {
			got, err := evaluate("date_part", []vec.Value{vec.TextValue(field), vec.IntValue(vec.Timestamp, x)}, 1)
			require.Equal(t, "INT:"+strconv.Itoa(want), show(got, err), "%s of %v", field, at)
		}
	}
}

func TestNumbersSurviveText(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	for range 10_000 {
		n := randomInt(r)
		for _, x := range []vec.Value{
			vec.IntValue(vec.Long, n),
			vec.FloatValue(vec.Double, float64(n)/math.Pow10(r.IntN(12))),
			vec.FloatValue(vec.Double, math.Float64frombits(r.Uint64()&^(1<<52))),
			vec.FloatValue(vec.Float, float64(float32(n)/7)),
		} {
			require.Equal(t, x, value(t, show(x, nil)))
		}
	}
}

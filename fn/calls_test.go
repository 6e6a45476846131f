package fn

import (
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

func assertResult(t *testing.T, want, got, context string) {
	t.Helper()
	if message, fails := strings.CutPrefix(want, "error: "); fails && strings.HasPrefix(got, "error: ") {
		assert.Contains(t, got, message, context)
	} else {
		assert.Equal(t, want, got, context)
	}
}

func TestCalls(t *testing.T) {
	script, err := os.ReadFile("testdata/calls.txt")
	require.NoError(t, err)
	for line := range strings.Lines(string(script)) {
		if line = strings.TrimRight(line, "\r\n"); line == "" || line[0] == '#' {
			continue
		}
		call, want, ok := strings.Cut(line, " => ")
		require.True(t, ok, "no answer: %s", line)
		call, onlyConstant := strings.CutPrefix(call, "const ")
		words := strings.Split(call, "\t")
		var values []vec.Value
		for _, word := range words[1:] {
			values = append(values, value(t, word))
		}
		assertResult(t, want, show(evaluate(words[0], values, allConstant)), line)
		if !onlyConstant {
			assertResult(t, want, show(evaluate(words[0], values, noneConstant)), line)
		}
	}
}

func TestFlags(t *testing.T) {
	for _, c := range []struct {
		call                   string // the first argument is a column, and any others constants
		strict, total, canFail bool
	}{
		{"+ INT:0 89", true, true, false},
		{"+ 0 1", true, true, true},
		{"* INT:0 1000", true, true, false},
		{"/ 0 -2", true, true, false},
		{"/ 0 -1", true, true, true},
		{"/ 0.0 0", true, false, false},
		{"make_date SHORT:0", true, true, false},
		{"< DATE:2024 TIMESTAMP_NS:2024", true, true, false},
		{"between 0 1 2", true, true, false},
		{"in 0 1 NULL", false, true, false},
		{"like 'a' 'a%'", true, true, false},
		{"substring 'a' 1 2", true, true, false},
		{"nullif 0 1", false, false, false},
	} {
		words := strings.Fields(c.call)
		var values []vec.Value
		for _, word := range words[1:] {
			values = append(values, value(t, word))
		}
		s, err := resolve(words[0], values, ^1)
		require.NoError(t, err)
		assert.Equal(t, []bool{c.strict, c.total, c.canFail}, []bool{s.Strict, s.Total, s.CanFail}, c.call)
	}
}

// samples returns awkward values of every type, by type.
func samples(t *testing.T) map[vec.Type][]vec.Value {
	byType := map[vec.Type][]vec.Value{vec.Null: {{}}}
	for name, texts := range map[string]string{
		"BOOL":         "true false",
		"BYTE":         "-128 0 127",
		"INT":          "-2147483648 -1 0 1 2 2147483647",
		"LONG":         "-9223372036854775808 -19 -1 0 1 3 12 9007199254740993 9223372036854775807",
		"FLOAT":        "0.1 1 -3e38",
		"DOUBLE":       "NaN -Infinity -0 0 0.5 1 -2.5 9007199254740992 9223372036854775808 1e300",
		"DATE":         "1970 1969-12-31 2024-02-29 -5877641-06-23 5881580-07-11",
		"TIMESTAMP":    "1970 2024-02-29 1969-12-31T23:59:59.5 294247-01-10T04:00:54.775807",
		"TIMESTAMP_NS": "1970 2024-02-29T00:00:00.000000001 1677-09-21T00:12:43.145224192",
		"VARCHAR":      ` a g % _\ ( (a*)é \1 12 1.5 2024-02-29 month minute 1h a.text,beyond,the-header aaé,a.text,beyond,the-header`,
		"SYMBOL":       "a a.text,beyond,the-header",
		"NARROW":       "0 -0.5 9999999999999999.99",
		"WIDE":         "0 2.5 -9999999999999999999999999999.9999999999",
		"MICROS":       "0 -7 9223372036854775807",
		"NANOS":        "1 -1000",
		"INTERVAL":     "0s -1mon 290000y 9223372036854775807us",
		"UUID":         "ffeebc999c0b4ef8bb6d6bb9bd380a11",
		"IPV4":         "0.0.0.0 255.255.255.255",
		"BINARY":       `\x \x00ff`,
		"LONG[]":       "[] [null] [9223372036854775807,1]",
		"DOUBLE[]":     "[] [NaN,null] [1,-2]",
		"VARCHAR[]":    `[] [a,null,""]`,
	} {
		for text := range strings.SplitSeq(texts+" NULL", " ") {
			x := value(t, name+":"+text)
			byType[x.Type] = append(byType[x.Type], x)
		}
	}
	return byType
}

// TestEveryFunction calls each function with whatever it accepts, and holds it
// to its flags and to its own answers for single rows.
func TestEveryFunction(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow, and starts no goroutine")
	}
	r, byType := rand.New(rand.NewPCG(1, 1)), samples(t)
	var all []vec.Value
	for _, typ := range slices.Sorted(maps.Keys(byType)) {
		all = append(all, byType[typ]...)
	}
	for _, name := range slices.Sorted(maps.Keys(registry)) {
		resolved := 0
		for try := 0; resolved < 60 && (try < 5000 || resolved == 0 && try < 500_000); try++ {
			values, constants := make([]vec.Value, r.IntN(7)), r.Int()
			for i := range values {
				values[i] = all[r.IntN(len(all))]
			}
			if s, err := resolve(name, values, constants); err == nil {
				resolved++
				checkBatch(t, r, s, randomRows(r, s, values, constants, byType))
			}
		}
		assert.Positive(t, resolved, name)
	}
}

func TestEveryCast(t *testing.T) {
	r, byType := rand.New(rand.NewPCG(2, 2)), samples(t)
	types := slices.Sorted(maps.Keys(byType))
	for _, from := range types {
		for _, to := range types[1:] {
			for _, try := range []bool{false, true} {
				if s, err := Cast(from, to, try); err == nil {
					checkBatch(t, r, s, randomRows(r, s, []vec.Value{{Type: from}}, noneConstant, byType))
				}
			}
		}
	}
}

// randomRows returns arguments for s that differ from values where those are
// not constants.
func randomRows(r *rand.Rand, s *Scalar, values []vec.Value, constants int, byType map[vec.Type][]vec.Value) (rows [][]vec.Value) {
	for range 70 {
		for i, x := range values {
			if others := byType[x.Type]; constants>>i&1 == 0 {
				values[i] = others[r.IntN(len(others))]
			}
		}
		if row, err := castArgs(s, values); err == nil {
			rows = append(rows, row)
		}
	}
	return rows
}

func checkBatch(t *testing.T, r *rand.Rand, s *Scalar, rows [][]vec.Value) {
	t.Helper()
	batch := vec.NewBatch(s.Params...)
	var want []string
	for _, row := range rows {
		x, err := s.Eval(row...)
		hasNull := slices.ContainsFunc(row, func(x vec.Value) bool { return !x.Valid })
		if err != nil && (!s.CanFail || s.Strict && hasNull) || err == nil && (s.Strict && hasNull && x.Valid || s.Total && !hasNull && !x.Valid) {
			require.Fail(t, "untrue flags", "%+v of %v is %s", s, row, show(x, err))
		}
		for i, arg := range row {
			batch.Cols[i].AppendValue(arg)
		}
		if err != nil { // a NULL on top of the culprit must hide it
			batch.Cols[r.IntN(len(row))].SetNull(batch.Rows)
			x = vec.Value{Type: s.Result}
		}
		want = append(want, show(x, nil))
		batch.Rows++
	}
	if batch.Rows == 0 || s.Volatile {
		return
	}
	body, out := s.New(), new(vec.Vector)
	for range 2 { // the second time with used scratch
		require.NoError(t, body(out, batch.Cols, batch.Rows), s.Name)
		got := make([]string, out.Len())
		for i := range got {
			got[i] = show(out.Value(i), nil)
		}
		require.Equal(t, want, got, "%+v", s)
	}
}

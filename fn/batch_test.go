package fn

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

// These tests hold the ways that take a batch at once to plain ones.

// applying returns what computes a function for batches of its first argument, as text.
func applying(t *testing.T, name string, first vec.Type, constants ...string) func(*vec.Vector) []string {
	values := []vec.Value{{Type: first}}
	for _, spelled := range constants {
		values = append(values, value(t, spelled))
	}
	s, err := resolve(name, values, ^1)
	require.NoError(t, err)
	values, err = castArgs(s, values)
	require.NoError(t, err)
	return running(t, s, values[1:])
}

func running(t *testing.T, s *Scalar, constants []vec.Value) func(*vec.Vector) []string {
	body, out := s.New(), new(vec.Vector)
	return func(v *vec.Vector) (texts []string) {
		args := []*vec.Vector{v}
		for _, x := range constants {
			args = append(args, new(vec.Vector))
			args[len(args)-1].Fill(x, v.Len())
		}
		require.NoError(t, body(out, args, v.Len()))
		for row := range v.Len() {
			x := out.Value(row)
			if texts = append(texts, "NULL"); x.Valid {
				texts[row] = Text(x)
			}
			if x.Valid && x.Type.InBytes() {
				require.Equal(t, vec.MakeHeader([]byte(x.Text), int(out.Texts[row].Rest)), out.Texts[row])
			}
		}
		return texts
	}
}

// disturb makes some rows NULL, over their values, and takes some out of the heap's order.
func disturb(r *rand.Rand, v *vec.Vector) *vec.Vector {
	for range r.IntN(2) * 4 {
		i, j := r.IntN(len(v.Texts)), r.IntN(len(v.Texts))
		v.Texts[i] = v.Texts[j]
		v.SetNull(r.IntN(len(v.Texts)))
	}
	return v
}

func checkRows(t *testing.T, call string, v *vec.Vector, got []string, want func(row int) any) {
	t.Helper()
	for row := range got {
		expected := "NULL"
		if !v.IsNull(row) {
			expected = fmt.Sprint(want(row))
		}
		if got[row] != expected {
			require.Equal(t, expected, got[row], "%s of %s", call, show(v.Value(row), nil))
		}
	}
}

func TestTextFunctionsAgreeWithStrings(t *testing.T) {
	chars := func(s string, from, to int) string {
		all := []rune(s)
		return string(all[min(max(from, 0), len(all)):min(max(to, 0), len(all))])
	}
	length := utf8.RuneCountInString
	for call, want := range map[string]func(s string) any{
		"lower":               func(s string) any { return strings.ToLower(s) },
		"upper":               func(s string) any { return strings.ToUpper(s) },
		"length":              func(s string) any { return length(s) },
		"|| 'x'":              func(s string) any { return s + "x" },
		"left 9":              func(s string) any { return chars(s, 0, 9) },
		"left -3":             func(s string) any { return chars(s, 0, length(s)-3) },
		"right 8":             func(s string) any { return chars(s, length(s)-8, length(s)) },
		"right 3":             func(s string) any { return chars(s, length(s)-3, length(s)) },
		"substring 4 13":      func(s string) any { return chars(s, 3, 16) },
		"trim 'a.'":           func(s string) any { return strings.Trim(s, "a.") },
		"rtrim 'aé'":          func(s string) any { return strings.TrimRight(s, "aé") },
		"lpad 14 '0'":         func(s string) any { return strings.Repeat("0", max(14-length(s), 0)) + chars(s, 0, 14) },
		"split_part '.' 4":    func(s string) any { return append(strings.Split(s, "."), "", "", "")[3] },
		"rpad 5":              func(s string) any { return chars(s+"     ", 0, 5) },
		"hex":                 func(s string) any { return fmt.Sprintf("%x", s) },
		"replace 'a.' '--'":   func(s string) any { return strings.ReplaceAll(s, "a.", "--") },
		"split_part '.' 2":    func(s string) any { return append(strings.Split(s, "."), "")[1] },
		"translate 'aZ' 'Z-'": func(s string) any { return strings.NewReplacer("a", "Z", "Z", "-").Replace(s) },
		"string_split '.'":    func(s string) any { return `["` + strings.ReplaceAll(s, ".", `","`) + `"]` },
		"md5":                 func(s string) any { return fmt.Sprintf("%x", md5.Sum([]byte(s))) },
		"sha1":                func(s string) any { return fmt.Sprintf("%x", sha1.Sum([]byte(s))) },
		"sha256":              func(s string) any { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) },
		"reverse": func(s string) any {
			all := []rune(s)
			slices.Reverse(all)
			return string(all)
		},
	} {
		r, words := rand.New(rand.NewPCG(8, 8)), strings.Fields(call)
		apply := applying(t, words[0], vec.Varchar, words[1:]...)
		for round := range 40 {
			alphabet, v := []rune("aaZ.@[`{\x00éЖ語ḁ😀İɐ")[:[]int{8, 9, 14, 16}[round%4]], vec.New(vec.Varchar)
			for range 130 {
				text := make([]rune, r.IntN(2<<r.IntN(7)))
				for i := range text {
					text[i] = alphabet[r.IntN(len(alphabet))]
				}
				v.AppendText([]byte(string(text)))
			}
			checkRows(t, call, v, apply(disturb(r, v)), func(row int) any { return want(string(v.Bytes(row))) })
		}
	}
}

func TestEveryCharacterChangesCase(t *testing.T) {
	for _, lc := range []*letterCase{lowerCase, upperCase} {
		var text, want []byte
		for r := rune(utf8.RuneSelf); r <= unicode.MaxRune; r++ {
			if utf8.RuneLen(lc.to(r)) == utf8.RuneLen(r) {
				text, want = utf8.AppendRune(text, r), utf8.AppendRune(want, lc.to(r))
			} else {
				require.False(t, lc.mapBeyondASCII([]byte(string(r))), "%c", r)
			}
		}
		require.True(t, lc.mapBeyondASCII(text))
		require.True(t, slices.Equal(want, text))
	}
}

func TestNumberListsAgreeWithOtherArrays(t *testing.T) {
	for _, element := range []vec.Type{vec.Long, vec.Double} {
		for _, call := range []string{
			"length", "array_contains 2", "array_contains NULL", "array_position -1", "array_position NULL", "array_sum", "array_avg",
			"array_min", "array_max", "array_sort", "array_sort BOOL:true",
		} {
			if call == "array_avg" && element == vec.Long {
				continue
			}
			r, words := rand.New(rand.NewPCG(9, 9)), strings.Fields(call)
			apply := applying(t, words[0], vec.ArrayOf(element), words[1:]...)
			for round := range 20 {
				v := vec.New(vec.ArrayOf(element))
				for range 70 {
					elements := vec.New(element)
					for range r.IntN(2 << r.IntN(5)) {
						x := r.Int64N(9) - 4
						odd := []float64{float64(x), float64(x) / 3, math.NaN(), math.Inf(-1)}[r.IntN(1+round%4)]
						elements.AppendValue(vec.Value{Type: element, Valid: true, Int: x, Float: odd})
					}
					v.AppendArray(elements, 0, elements.Len())
				}
				require.True(t, new(numberLists).load(disturb(r, v)))
				got := apply(v)
				nulls := new(vec.Vector)
				nulls.Fill(vec.Value{Type: element}, numberBytes) // as long as one number
				v.AppendArray(nulls, 0, nulls.Len())
				require.False(t, new(numberLists).load(v))
				require.Equal(t, apply(v)[:len(got)], got, call)
			}
		}
	}
}

func TestElementsAmongNulls(t *testing.T) {
	r, v := rand.New(rand.NewPCG(15, 15)), vec.New(vec.ArrayOf(vec.Double))
	var lists [][]string
	for range 2000 {
		list, nulls := make([]string, r.IntN(14)), r.IntN(2)*r.IntN(10)
		for i := range list {
			if list[i] = strconv.Itoa(r.IntN(9) - 4); r.IntN(10) < nulls {
				list[i] = "NULL"
			}
		}
		require.NoError(t, Parser(v.Type)(v, []byte("["+strings.Join(list, ",")+"]")))
		lists = append(lists, list)
	}
	v.SetNull(7)
	for _, position := range []int{1, 2, 10, 0, -1, -3, math.MinInt64, math.MaxInt64, math.MaxInt64 / 4} {
		checkRows(t, strconv.Itoa(position), v, applying(t, "array_extract", v.Type, strconv.Itoa(position))(v), func(row int) any {
			switch list := lists[row]; {
			case position > 0 && position <= len(list):
				return list[position-1]
			case position < 0 && position >= -len(list):
				return list[len(list)+position]
			}
			return "NULL"
		})
	}
}

func TestDaysOutOfOrder(t *testing.T) {
	for call, want := range map[string]func(time.Time) any{
		"year":      func(at time.Time) any { return at.Year() },
		"dayofyear": func(at time.Time) any { return at.YearDay() },
		"hour":      func(at time.Time) any { return at.Hour() },
		"- INTERVAL:7mon1h": func(at time.Time) any {
			first := at.AddDate(0, -7, 1-at.Day())
			moved := first.AddDate(0, 0, min(at.Day(), first.AddDate(0, 1, -1).Day())-1).Add(-time.Hour)
			return Text(vec.IntValue(vec.Timestamp, moved.UnixMicro()))
		},
	} {
		r, words := rand.New(rand.NewPCG(10, 10)), strings.Fields(call)
		apply := applying(t, words[0], vec.Timestamp, words[1:]...)
		for _, days := range []int64{0, 400, 400, 400, 900, 900, 900, 300, 1e5, 800} {
			v := vec.New(vec.Timestamp)
			for range 1000 {
				v.AppendInt(r.Int64N(1+days*microsInDay) - days*microsInDay/2)
			}
			checkRows(t, call, v, apply(v), func(row int) any { return want(time.UnixMicro(v.Ints[row]).UTC()) })
		}
	}
}

func TestMonthsOutOfOrder(t *testing.T) {
	r, times := rand.New(rand.NewPCG(16, 16)), vec.New(vec.Timestamp)
	for range 3000 {
		times.AppendInt(r.Int64N(2000*microsInDay) - 1000*microsInDay)
	}
	for _, unit := range []string{"month", "quarter", "year"} {
		s, err := resolve("date_trunc", []vec.Value{vec.TextValue(unit), {Type: vec.Timestamp}}, 1)
		require.NoError(t, err)
		body, out := s.New(), new(vec.Vector)
		for _, first := range []int64{0, 1, math.MinInt64} {
			times.Ints[0] = first
			require.NoError(t, body(out, []*vec.Vector{nil, times}, times.Len()))
			for row, at := range times.Ints {
				start, _ := s.Grid.Bucket(at)
				require.Equal(t, start, out.Ints[row])
			}
		}
	}
}

func TestNarrowDecimalsRoundAsWideOnes(t *testing.T) {
	r, narrow, wide := rand.New(rand.NewPCG(11, 11)), vec.New(vec.DecimalOf(18, 3)), vec.New(vec.DecimalOf(30, 3))
	for range 2000 {
		x := vec.Int128Of([]int64{randomInt(r) % 1e18, 1e18 - 1, 50 * (r.Int64N(200) - 100), r.Int64N(100) - 50}[r.IntN(4)])
		narrow.AppendDecimal(x)
		wide.AppendDecimal(x)
	}
	for _, name := range []string{"floor", "ceil", "round", "trunc", "round_up", "round_half_even"} {
		for _, places := range [][]string{nil, {"1"}, {"2"}} {
			require.Equal(t, applying(t, name, wide.Type, places...)(wide), applying(t, name, narrow.Type, places...)(narrow), "%s %v", name, places)
		}
	}
}

func TestWideDecimalsAgreeWithBig(t *testing.T) {
	types := []vec.Type{vec.DecimalOf(38, 0), vec.DecimalOf(38, 10), vec.DecimalOf(18, 2), vec.DecimalOf(38, 19)}
	draw := func(r *rand.Rand, t vec.Type) (vec.Value, *big.Rat) {
		_, x := vec.Product(randomInt(r), randomInt(r)).QuoRem(vec.Pow10(1 + r.IntN(t.Precision())))
		return vec.DecimalValue(t, x), new(big.Rat).SetFrac(x.Big(), vec.Pow10(t.Scale()).Big())
	}
	for name, operator := range map[string]func(z, a, b *big.Rat) *big.Rat{"+": (*big.Rat).Add, "-": (*big.Rat).Sub, "*": (*big.Rat).Mul} {
		r := rand.New(rand.NewPCG(12, 12))
		for range 3000 {
			a, exactA := draw(r, types[r.IntN(2)])
			b, exactB := draw(r, types[r.IntN(len(types))])
			s, err := resolve(name, []vec.Value{a, b}, noneConstant)
			require.NoError(t, err)
			want := operator(new(big.Rat), exactA, exactB).FloatString(s.Result.Scale())
			got, err := s.Eval(a, b)
			if len(strings.TrimLeft(strings.ReplaceAll(want, ".", ""), "-0")) > vec.MaxDigits {
				require.ErrorContains(t, err, "overflow")
			} else {
				require.Equal(t, s.Result.String()+":"+want, show(got, err), "%s %s %s", Text(a), name, Text(b))
			}
		}
	}
}

func TestGCDAgreesWithBig(t *testing.T) {
	r := rand.New(rand.NewPCG(13, 13))
	for range 20_000 {
		a, b := randomInt(r), randomInt(r)
		want := new(big.Int).GCD(nil, nil, big.NewInt(a), big.NewInt(b))
		got, fits := gcd(a, b)
		require.True(t, fits == want.IsInt64() && (!fits || got == want.Int64()), "gcd(%d, %d)", a, b)
	}
}

func TestTryCastAgreesWithStrconv(t *testing.T) {
	r, v := rand.New(rand.NewPCG(14, 14)), vec.New(vec.Varchar)
	for range 4000 {
		text := []rune(strconv.FormatInt(randomInt(r), 10))
		if odd := []rune("-+./: \u2003é"); r.IntN(2) == 0 {
			text[r.IntN(2)*r.IntN(len(text))] = odd[r.IntN(len(odd))]
		}
		v.AppendText([]byte(string(text)))
	}
	for to, parse := range map[vec.Type]func(string) (vec.Value, error){
		vec.Long: func(s string) (vec.Value, error) {
			x, err := strconv.ParseInt(s, 10, 64)
			return vec.IntValue(vec.Long, x), err
		},
		vec.Int: func(s string) (vec.Value, error) {
			x, err := strconv.ParseInt(s, 10, 32)
			return vec.IntValue(vec.Int, x), err
		},
		vec.Double: func(s string) (vec.Value, error) {
			x, err := strconv.ParseFloat(s, 64)
			return vec.FloatValue(vec.Double, x), err
		},
	} {
		cast, err := Cast(vec.Varchar, to, true)
		require.NoError(t, err)
		checkRows(t, to.String(), v, running(t, cast, nil)(v), func(row int) any {
			if x, err := parse(strings.TrimSpace(string(v.Bytes(row)))); err == nil {
				return Text(x)
			}
			return "NULL"
		})
	}
}

package pattern

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func randomText(r *rand.Rand, most int, alphabet ...string) string {
	var text strings.Builder
	for range r.IntN(most + 1) {
		text.WriteString(pick(r, alphabet...))
	}
	return text.String()
}

// randomTexts returns texts that are neighbours in their heap, in order or not.
func randomTexts(r *rand.Rand, alphabet ...string) *vec.Vector {
	v := vec.New(vec.Varchar)
	for range 30 {
		v.AppendText([]byte(randomText(r, 2<<r.IntN(5), alphabet...)))
	}
	if r.IntN(4) == 0 {
		slices.Reverse(v.Texts)
	}
	return v
}

func checkFilter(t *testing.T, filter func([]int64, []vec.Header, []byte), oracle *regexp.Regexp, v *vec.Vector) {
	t.Helper()
	got := slices.Repeat([]int64{7}, v.Len())
	filter(got, v.Texts, v.Heap)
	for i := range got {
		if want := bit(oracle.Match(v.Bytes(i))); got[i] != want {
			require.Equal(t, want, got[i], "%v on %q", oracle, v.Bytes(i))
		}
	}
}

func TestLikeAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	translate := strings.NewReplacer(`\%`, "%", "%", ".*", "_", ".")
	for range 5000 {
		text := pick(r, "", "%") + randomText(r, 7, "a", "a", "b", "é", "\x00", "%", "_", `\%`) + pick(r, "", "%")
		like, err := CompileLike(text, `\`, false)
		require.NoError(t, err)
		oracle := regexp.MustCompile("(?s)^" + translate.Replace(text) + "$")
		checkFilter(t, like.Filter, oracle, randomTexts(r, "a", "a", "a", "b", "b", "é", "%", "\x00"))
	}
}

func TestAffixesOfEveryLength(t *testing.T) {
	const text = "abcdefghijklmnopqrstuvwxyz0123456789"
	v := vec.New(vec.Varchar)
	for i := range len(text) {
		v.AppendText([]byte(text[:i] + "-" + text[i+1:]))
		v.AppendText([]byte(text[:i/2] + text[len(text)-i/3:]))
	}
	for head := range 16 {
		for tail := range 12 {
			prefix, suffix := text[:head], text[len(text)-tail:]
			checkFilter(t, newLike(exactly(prefix), exactly(suffix)).Filter, regexp.MustCompile("^"+prefix+".*"+suffix+"$"), v)
		}
	}
}

func TestMatchDoesNotStraddleValues(t *testing.T) {
	v := vec.New(vec.Varchar)
	for _, text := range []string{"a long text of goo", "gle, also a long one", "google", "ends with the google", "and this one has none"} {
		v.AppendText([]byte(text))
	}
	got := make([]int64, v.Len())
	Containing("google").Filter(got, v.Texts, v.Heap)
	assert.Equal(t, []int64{0, 0, 1, 1, 0}, got)
}

func randomExpr(r *rand.Rand, depth int) string {
	var expr strings.Builder
	for range 1 + r.IntN(3) {
		switch n := r.IntN(10); {
		case n < 3 && depth > 0:
			expr.WriteString(pick(r, "(", "(", "(?:", "(?i:", "(?s:", "(?m:") + randomExpr(r, depth-1))
			if r.IntN(3) == 0 {
				expr.WriteString("|" + pick(r, "", randomExpr(r, depth-1)))
			}
			expr.WriteString(")" + pick(r, "", "", "", "?", "?", "??", "*"))
		case n == 3:
			expr.WriteString(pick(r, "^", "$", `\b`, `\B`))
		default:
			expr.WriteString(pick(r, "a", "b", "ab", "k", "/", "é", ".", "[^/]", "[ab]", "[^é]", `\w`, `\pL`, `\n`, `\x{fffd}`))
			expr.WriteString(pick(r, "", "", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{2,}", "{0}"))
		}
	}
	return expr.String()
}

func TestRegexpAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 4000 {
		expr := randomExpr(r, 2)
		re, err := CompileRegexp(expr)
		require.NoError(t, err)
		m, v := re.NewMatcher(), randomTexts(r, "a", "a", "b", "b", "A", "K", "\u212a", "/", "é", "\n", "\xc3", "\xa9")
		checkFilter(t, m.Filter, re.general, v)
		for i := range v.Len() {
			text := v.Bytes(i)
			if want, got := re.general.FindSubmatchIndex(text), m.findFirst(text); !slices.Equal(want, got) {
				require.Equal(t, want, got, "%s on %q", expr, text)
			}
			if want, got := slices.Concat(re.general.FindAllSubmatchIndex(text, -1)...), must(m.findAll(text)); !slices.Equal(want, got) {
				require.Equal(t, want, got, "all of %s on %q", expr, text)
			}
		}
	}
}

func TestSkippingToARangeOfBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, expr := range []string{"[0-9]+", `[\x00-/]`, `[:-\x7f]`, `[\x00-\x7f]`, "[09]"} {
		re, err := CompileRegexp(expr)
		require.NoError(t, err)
		for range 500 {
			text := []byte(strings.Repeat("\xb5", r.IntN(30)))
			for range min(len(text), r.IntN(3)) {
				text[r.IntN(len(text))] = "\x00/09:\x7f\x80\xff"[r.IntN(8)]
			}
			require.Equal(t, re.general.FindIndex(text), re.NewMatcher().findFirst(text), "%s on %q", expr, text)
		}
	}
}

func TestTextsThatStartAlike(t *testing.T) {
	r, remembered := rand.New(rand.NewPCG(3, 3)), 0
	alphabet := []string{"a", "a", "b", "/", "é", "\n", "\xc3", "\xa9"}
	for range 6000 {
		expr := "^" + randomExpr(r, 2) + pick(r, "", ".*$", "(.*)b", "(?:a.*|ab)$")
		m, text := must(CompileRegexp(expr)).NewMatcher(), ""
		for range 30 {
			text = text[:r.IntN(len(text)+1)] + randomText(r, 6, alphabet...)
			if want, got := m.re.general.FindStringSubmatchIndex(text), m.findFirst([]byte(text)); !slices.Equal(want, got) {
				require.Equal(t, want, got, "%s on %q", expr, text)
			}
			remembered += int(bit(m.opening.state == known))
		}
	}
	assert.Greater(t, remembered, 5000)
}

func TestHostPatternRunsAsProgram(t *testing.T) {
	re, err := CompileRegexp(`^https?://(?:www\.)?([^/]+)/.*$`)
	require.NoError(t, err)
	host, err := re.CompileReplacement(`\1`, false, 100)
	require.NoError(t, err)
	m := re.NewMatcher()
	for text, want := range map[string]string{
		"https://www.example.org/a/b": "example.org",
		"http://www./":                "www.",
		"http://example.org":          "http://example.org",
		"http://example.org/a\nb":     "http://example.org/a\nb",
	} {
		got, at, err := m.Replace([]byte(text), host)
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
		assert.Equal(t, strings.Index(text, want), at)
		assert.Positive(t, m.fuel)
	}
}

func TestBacktrackingIsBounded(t *testing.T) {
	re, err := CompileRegexp(strings.Repeat("a*", 20) + "[bc]")
	require.NoError(t, err)
	text := strings.Repeat("a", 5000)
	assert.Equal(t, []int{5001, 5002}, re.NewMatcher().findFirst([]byte(text+"-b")))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestAutomatonAgreesWithRegexp(t *testing.T) {
	r, decided := rand.New(rand.NewPCG(4, 4)), 0
	for range 1500 {
		m := must(CompileRegexp(randomExpr(r, 2))).NewMatcher()
		a := m.re.automaton()
		if a == nil {
			continue
		}
		v := randomTexts(r, []string{"a", "a", "b", "b", "A", "K", "/", "\n", "\u212a", "é"}[:8+2*r.IntN(2)]...)
		for i := range v.Len() {
			if s := a.run(initial, v.Bytes(i)); s != unsure {
				require.Equal(t, m.re.general.Match(v.Bytes(i)), a.accepts[s], "%v on %q", m.re.general, v.Bytes(i))
				decided++
			}
		}
		m.tried = automatonCost
		checkFilter(t, m.Filter, m.re.general, v)
		for i := range v.Len() {
			require.True(t, slices.Equal(m.re.general.FindSubmatchIndex(v.Bytes(i)), m.findFirst(v.Bytes(i))), "%v on %q", m.re.general, v.Bytes(i))
		}
	}
	assert.Greater(t, decided, 30_000)
	assert.Nil(t, must(CompileRegexp(`a[ab]{12}c`)).automaton())
}

func TestNeedlesAndPieces(t *testing.T) {
	re := must(CompileRegexp(`worker \d+7, (timeout|refused)`))
	assert.Equal(t, []string{"7, timeout", "7, refused"}, re.needles)
	assert.Equal(t, []string{"worker ", "7, "}, re.Pieces())
}

package asm

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Vet misses these. A kernel that moves SP or BP turns a fault in a mapping
// into a crash, and avo takes BP or an AVX-512 register when it runs short.
func TestAMD64AssemblyAvoidsTraps(t *testing.T) {
	data, err := os.ReadFile("kernels_amd64.s")
	require.NoError(t, err)
	text := regexp.MustCompile(`(?m)^(DATA|GLOBL).*`).ReplaceAllString(string(data), "")
	for trap, pattern := range map[string]string{
		"SP or BP":             `\b(SP|BP)B?\b|\b(PUSH|POP)[QW]\b|\bCALL\b`,
		"a stack frame":        `TEXT.*\$[1-9]`,
		"SSE among AVX":        `(?m)^\t[^V\s]\w* .*\bX\d+\b`,
		"a gather's two roles": gatherClashes(),
	} {
		assert.Empty(t, regexp.MustCompile(pattern).FindAllString(text, 3), trap)
	}
	needsAVX512 := regexp.MustCompile(`AVX512[A-Z]|\b(Z\d+|K[0-7]|[XY](1[6-9]|[23]\d))\b`)
	for _, kernel := range strings.Split(text, "\n// func ")[1:] {
		name, _, _ := strings.Cut(kernel, "(")
		assert.Equal(t, strings.HasSuffix(name, "AVX512"), needsAVX512.MatchString(kernel), name)
	}
	assert.Equal(t, strings.Count(text, "\tRET\n"), strings.Count(text, "\tVZEROUPPER\n\tRET\n"))
}

// After a fault in a mapping, the runtime unwinds by SP, FP (R29) and LR (R30), and
// finds the goroutine in g (R28). R18 is the platform's, and R27 the assembler's.
func TestARM64AssemblyAvoidsTraps(t *testing.T) {
	data, err := os.ReadFile("kernels_arm64.s")
	require.NoError(t, err)
	text := regexp.MustCompile(`//.*`).ReplaceAllString(string(data), "")
	for trap, pattern := range map[string]string{
		"a reserved register": `\b(R?SP|LR|g|R18\w*|R2[7-9]|R3[01])\b`,
		"a call":              `\b(BL|CALL)\b`,
		"a stack frame":       `TEXT.*\$[1-9]`,
	} {
		assert.Empty(t, regexp.MustCompile(pattern).FindAllString(text, 3), trap)
	}
	// An instruction given as a number shows no register to the patterns above, so it
	// must be of the vector group, and not of its class that copies general registers.
	words := regexp.MustCompile(`WORD\s+\$(\S+)`).FindAllStringSubmatch(text, -1)
	require.NotEmpty(t, words)
	for _, word := range words {
		bits, err := strconv.ParseUint(word[1], 0, 32)
		require.NoError(t, err)
		assert.True(t, bits&0x9e000000 == 0x0e000000 && bits&0x9fe08400 != 0x0e000400, "%s may touch a general register", word[0])
	}
}

// gatherClashes matches a gather that names a register twice, which is illegal.
func gatherClashes() string {
	var clashes []string
	for n := range 16 {
		clashes = append(clashes, fmt.Sprintf(`GATHER.*\bY%[1]d\b.*\bY%[1]d\b`, n))
	}
	return strings.Join(clashes, "|")
}

func marked(f func(dst []uint64)) uint64 {
	dst := []uint64{math.MaxUint64}
	f(dst)
	return dst[0]
}

func TestComparisons(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	floats := []float64{-1, math.Copysign(0, -1), inf, nan}
	assert.EqualValues(t, 0b0111, marked(func(dst []uint64) { Range(dst, []uint8{255, 0, 1, 2}, 255, 1) }))
	assert.EqualValues(t, 0b1010, marked(func(dst []uint64) { In(dst, []uint16{1, 2, 3, 4}, []uint16{4, 2}) }))
	assert.EqualValues(t, 0b0110, marked(func(dst []uint64) { RangeFloat(dst, floats, 0, inf) }))
	assert.EqualValues(t, 0b1110, marked(func(dst []uint64) { RangeFloat(dst, floats, 0, nan) }))
	assert.EqualValues(t, 0b1000, marked(func(dst []uint64) { RangeFloat(dst, floats, nan, nan) }))
	assert.EqualValues(t, 0b0000, marked(func(dst []uint64) { RangeFloat(dst, floats, nan, inf) }))
	assert.EqualValues(t, 0b1010, marked(func(dst []uint64) { EqualFloats(dst, floats, []float64{1, 0, nan, nan}) }))
	assert.EqualValues(t, 0b0101, marked(func(dst []uint64) { LessFloats(dst, floats, []float64{1, 0, nan, nan}) }))
	assert.EqualValues(t, 0b001, marked(func(dst []uint64) { Lookup(dst, []uint32{2, 3, 66}, []uint64{4}) }))
}

func TestMasks(t *testing.T) {
	assert.Equal(t, []uint32{0, 2, 127}, Rows([]uint32{9}, []uint64{5, 1 << 63}))
	assert.EqualValues(t, 0, marked(func(dst []uint64) { Not(dst, 3) }))
	assert.EqualValues(t, 0, marked(func(dst []uint64) { AndNot(dst, nil) }))
	assert.EqualValues(t, uint64(math.MaxUint64), marked(func(dst []uint64) { And(dst, nil) }))
	flags := make([]int64, 3)
	Expand(flags, []uint64{0b110})
	assert.Equal(t, []int64{0, 1, 1}, flags)
	Expand(flags, nil)
	assert.Equal(t, []int64{1, 1, 1}, flags)
}

func TestReductions(t *testing.T) {
	hi, lo := SumInts(slices.Repeat([]int64{math.MinInt64}, 131), nil)
	assert.Equal(t, []any{int64(-66), uint64(1 << 63)}, []any{hi, lo})
	hi, lo = SumInts([]int64{math.MaxInt64, -5, math.MaxInt64, 3}, []uint64{0b1101})
	assert.Equal(t, []any{int64(1), uint64(1)}, []any{hi, lo})

	least, greatest := MinMaxFloats([]float64{math.NaN(), 2, 1}, []uint64{0b011})
	assert.Equal(t, 2.0, least)
	assert.True(t, math.IsNaN(greatest))
	least, _ = MinMaxFloats(slices.Repeat([]float64{math.NaN()}, 64), nil)
	assert.True(t, math.IsNaN(least))
}

func TestDecimalsDivideExactly(t *testing.T) {
	rng, ints, got := rand.New(rand.NewPCG(1, 1)), make([]int64, 1<<17), make([]float64, 1<<17)
	for exponent := range 16 {
		for i := range ints {
			ints[i] = (rng.Int64N(2*DecimalLimit-1) - DecimalLimit + 1) >> rng.IntN(52)
		}
		Decimals(got, ints, math.Pow10(exponent))
		for i, x := range ints {
			if want := float64(x) / math.Pow10(exponent); math.Float64bits(got[i]) != math.Float64bits(want) {
				t.Fatalf("%d / 1e%d: got %v, want %v", x, exponent, got[i], want)
			}
		}
	}
}

func TestLevelIsCapped(t *testing.T) {
	if levelCap == "portable" {
		assert.Equal(t, "portable", Level())
		assert.Equal(t, "cpu: portable, with TSDB_CPU=portable", Cap())
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestLevelIsCapped$")
	child.Env = append(os.Environ(), "TSDB_CPU=Portable")
	output, err := child.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestCapOfAnotherArchitecture(t *testing.T) {
	amd64, arm64 := []cpuLevel{avx2, avx512}, []cpuLevel{neon}
	for limit, want := range map[string][2]cpuLevel{
		"": {avx512, neon}, "sse": {avx512, neon}, "avx2": {avx2, neon}, "neon": {portable, neon}, "portable": {portable, portable},
	} {
		assert.Equal(t, want, [2]cpuLevel{highestLevel(amd64, limit), highestLevel(arm64, limit)}, limit)
	}
}

func TestIndex(t *testing.T) {
	haystack := []byte(strings.Repeat("goggle ", 100) + "google" + strings.Repeat(".", 100))
	assert.Equal(t, 700, Index(haystack, []byte("google")))
	assert.Equal(t, 630, Index(haystack, haystack[630:710]))
	assert.Equal(t, -1, Index(haystack, []byte("giggle")))
}

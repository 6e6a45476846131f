package symbols

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/asm"
)

// roundTrip returns the size of texts by a table learnt from sample.
func roundTrip(t *testing.T, sample, texts [][]byte) (size int) {
	var e Encoder
	e.Learn(sample)
	table, ok := Open(e.Table())
	require.True(t, ok)
	e.Reset()
	for _, text := range texts {
		e.Add(text)
	}
	e.Encode()
	for _, text := range texts {
		pairs, got := e.Append(nil), make([]byte, len(text)+asm.PairRoom)
		require.Equal(t, string(text), string(got[:table.Decode(got, pairs)]))
		size += len(pairs)
	}
	return size
}

func TestAnyBytesSurvive(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, alphabet := range []string{"\x00\x01\xff", "\x00a", "\xff", "ab\xfe\xff", "abcdefghij0123456789"} {
		texts := make([][]byte, 2000)
		for i := range texts {
			for range rng.IntN(40) {
				texts[i] = append(texts[i], alphabet[rng.IntN(len(alphabet))])
			}
		}
		roundTrip(t, texts[:1000], texts)
		roundTrip(t, nil, texts)
	}
}

// Zeros after a byte must not be taken for part of that byte's own symbol, nor
// zeros alone for an unused one.
func TestZerosMatchNothingElse(t *testing.T) {
	for length := 2; length <= asm.LongestSymbol; length++ {
		assert.Less(t, asm.SymbolCode(0, length), padding)
		for b := range 256 {
			assert.NotEqual(t, b, asm.SymbolCode(uint64(b), length))
		}
	}
}

func TestCommonWordsShrink(t *testing.T) {
	var texts [][]byte
	for i := range 3000 {
		texts = append(texts, fmt.Appendf(nil, "Прогноз погоды на %d дней - https://example.org/weather?city=%d", i%30, i))
	}
	assert.Less(t, roundTrip(t, texts[:1000], texts), len(bytes.Join(texts, nil))*3/10)
}

func TestOpenRefusesLongSymbols(t *testing.T) {
	var e Encoder
	e.Learn(nil)
	_, ok := Open(e.Table()[8:])
	assert.False(t, ok)
	e.table.Lengths[300] = 9
	_, ok = Open(e.Table())
	assert.False(t, ok)
}

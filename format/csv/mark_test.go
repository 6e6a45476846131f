package csv

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tsdb/tsdb/asm"
)

func TestMarkBlocksAgreesWithKernel(t *testing.T) {
	data, special := make([]byte, 64<<10), [4]byte{',', '\n', '"', '\\'}
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	got, want := make([]uint64, len(data)/64), make([]uint64, len(data)/64)
	markBlocks(got, data, special)
	asm.In(want, data, special[:])
	assert.Equal(t, want, got)
}

package hash

import (
	"github.com/cespare/xxhash/v2"

	"github.com/tsdb/tsdb/vec"
)

// Values sets hashes[i] to a hash of row i of cols that depends only on its
// values, however they are held, and on the seed.
func Values(hashes []uint64, cols []*vec.Vector, seed uint64) {
	for row := range hashes {
		hashes[row] = seed + 1
	}
	for _, v := range cols {
		for row := range hashes {
			hashes[row] = scramble(hashes[row]*0x9E3779B97F4A7C15 + valueBits(v, row))
		}
	}
}

func valueBits(v *vec.Vector, row int) uint64 {
	switch {
	case v.IsNull(row):
		return 0
	case len(v.Ints) > 0:
		return uint64(v.Ints[row])
	case len(v.Floats) > 0:
		return uint64(vec.FloatKey(v.Floats[row]))
	}
	return xxhash.Sum64(v.Bytes(row))
}

// scramble makes each bit of x change half the bits of the result.
func scramble(x uint64) uint64 {
	x = (x ^ x>>32) * 0xD6E8FEB86659FD93
	x = (x ^ x>>32) * 0xD6E8FEB86659FD93
	return x ^ x>>32
}

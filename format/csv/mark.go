package csv

import (
	"encoding/binary"

	"github.com/tsdb/tsdb/asm"
)

// mark sets the bits of the bytes that are special.
func mark(dst []uint64, data []byte, special [4]byte) {
	blocks := 0
	if asm.Level() == "portable" {
		blocks = len(data) / 64
		markBlocks(dst[:blocks], data, special)
	}
	asm.In(dst[blocks:], data[64*blocks:], special[:])
}

// markBlocks compares eight bytes at a time, where the general portable kernel
// takes one and would be half the cost of reading a file.
func markBlocks(dst []uint64, data []byte, special [4]byte) {
	const (
		ones   = 0x0101010101010101
		low    = 0x7f * ones
		gather = 0x0102040810204080 // moves each byte's lowest bit into the top byte
	)
	nonzero := func(x uint64) uint64 { return (x&low + low) | x } // in each byte's top bit
	a, b, c, d := ones*uint64(special[0]), ones*uint64(special[1]), ones*uint64(special[2]), ones*uint64(special[3])
	for i := range dst {
		block := (*[64]byte)(data[64*i:])
		var word uint64
		for at := 0; at <= 56; at += 8 {
			x := binary.LittleEndian.Uint64(block[at:])
			plain := nonzero(x^a) & nonzero(x^b) & nonzero(x^c) & nonzero(x^d)
			word |= (^plain >> 7 & ones) * gather >> 56 << at
		}
		dst[i] = word
	}
}

package agg

import (
	"sync"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// spans calls each with every maximal range of rows lo to hi-1 that has no NULL.
func spans(v *vec.Vector, lo, hi int, each func(lo, hi int)) {
	if !v.MayHaveNulls() {
		each(lo, hi)
		return
	}
	for lo = v.Valid.Next(lo, hi, true); lo < hi; {
		end := v.Valid.Next(lo, hi, false)
		each(lo, end)
		lo = v.Valid.Next(end, hi, true)
	}
}

// masks is [spans] for a kernel that takes a mask, which is empty if all of its
// rows count. Some row always does.
func masks(v *vec.Vector, lo, hi int, each func(lo, hi int, mask vec.Mask)) {
	aligned := hi
	if v.MayHaveNulls() {
		aligned = min((lo+63)&^63, hi)
	}
	spans(v, lo, aligned, func(lo, hi int) { each(lo, hi, nil) })
	if aligned < hi && v.Valid.Next(aligned, hi, true) < hi {
		each(aligned, hi, v.Valid[aligned>>6:vec.MaskWords(hi)])
	}
}

// present is room for the rows of a batch that are not NULL.
type present struct {
	offsets [vec.BatchRows]uint32
	values  [vec.BatchRows]int64
}

var presents = sync.Pool{New: func() any { return new(present) }}

// eachPresent passes on the offsets and the [numberBits] of v's rows that are not NULL,
// side by side. Scattered NULLs would leave [spans] too short for a kernel.
func eachPresent(offsets []uint32, v *vec.Vector, each func(offsets []uint32, values []int64)) {
	values := numberBits(v)[:len(offsets)]
	if !v.MayHaveNulls() {
		each(offsets, values)
		return
	}
	room := presents.Get().(*present)
	defer presents.Put(room)
	for lo := 0; lo < len(offsets); lo += vec.BatchRows {
		hi := min(lo+vec.BatchRows, len(offsets))
		valid := v.Valid[lo>>6 : vec.MaskWords(hi)]
		if n := asm.Count(valid); n > 0 {
			asm.Compress(room.offsets[:n], offsets[lo:hi], valid)
			asm.Compress(room.values[:n], values[lo:hi], valid)
			each(room.offsets[:n], room.values[:n])
		}
	}
}

package column

import (
	"math"
	"math/bits"

	"github.com/twmb/murmur3"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// ZoneRows is how many rows share a Bloom filter. With fewer, values that
// repeat would be stored more often; with more, a look-up would read more.
const ZoneRows = 16 * vec.BatchRows

// A column's Bloom filters are all of one size, and are interleaved so that a
// look-up reads one place: word b of zone z is word b*zones+z of the section.
//
// A value's hash is the 64-bit MurmurHash3 of its text, or of its 8 bytes as an
// integer, with no seed. The upper half, scaled to a filter's length, picks the
// word. Each of the five lowest groups of 6 bits picks a bit of that word.
func filterPlace(hash uint64, words int) (word int, mask uint64) {
	return int(hash >> 32 * uint64(words) >> 32), 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63) | 1<<(hash>>24&63)
}

// hashInt is [murmur3.Sum64] of an integer's bytes. Written out for their one
// length, it takes a quarter of the time, which a load would notice.
func hashInt(x int64) uint64 {
	h := (bits.RotateLeft64(uint64(x)*0x87c37b91114253d5, 31)*0x4cf5ad432745937f ^ 8) + 8
	return avalanche(h) + avalanche(h+8)
}

func avalanche(h uint64) uint64 {
	h = (h ^ h>>33) * 0xff51afd7ed558ccd
	h = (h ^ h>>33) * 0xc4ceb9fe1a85ec53
	return h ^ h>>33
}

func zoneCount(rows int) int { return (rows + ZoneRows - 1) / ZoneRows }

const (
	// A filter has from minFilterBits for each value, which passes about 2% of
	// absent ones, to maxFilterBits, which passes under 0.1%.
	minFilterBits, maxFilterBits = 10, 32
	// A filter takes the inverse of usualFilterShare of its column's bytes if it
	// can, and is left out if it would take more than that of maxFilterShare.
	usualFilterShare, maxFilterShare = 32, 5
	// maxFilterText is the greatest mean length of text that is looked up whole.
	maxFilterText = 64
	// maxProbes bounds the values looked up. More would rule out next to nothing.
	maxProbes = 256
)

// Zones marks the zones of [ZoneRows] rows that may hold one of values, which
// have the column's layout. It returns nil if the column has no filters.
func (r *Reader) Zones(values []vec.Value) (vec.Mask, error) {
	x := &r.indexes.filter
	if !x.exists() || len(values) > maxProbes {
		return nil, nil
	}
	zones := zoneCount(r.stats.Rows)
	possible := vec.Mask(nil).Cleared(zones)
	for _, v := range values {
		hash := hashInt(v.Int)
		if r.typ.InBytes() {
			hash = murmur3.StringSum64(v.Text)
		}
		word, mask := filterPlace(hash, x.length/8/zones)
		words, err := x.read(&r.file, 8*word*zones, 8*zones)
		if err != nil {
			return nil, err
		}
		r.overlay.correctZones(possible, v)
		for zone := range zones {
			if le.Uint64(words[8*zone:])&mask == mask {
				possible.Set(zone)
			}
		}
	}
	return possible, nil
}

// filterWriter builds Bloom filters.
type filterWriter struct {
	hashes []uint64 // of one zone's values, with few repeats
	recent []int64  // the last value to fall in each slot
	fresh  []int64
	seen   vec.Mask
	zone   []uint64
	words  []uint64
}

// writeInts adds filters for n integers within a span, if they pay. The
// column's blocks are all that has been written.
func (w *filterWriter) writeInts(out *output, n int, rows intRows, span uint64) {
	if out.offset() < n {
		return // the column is little slower to scan than a filter is to read
	}
	hashZone := func(lo, hi int) { w.hashInts(lo, hi, rows) }
	if values := w.typicalValues(n, hashZone); uint64(values) < span/4 { // or most zones have any value
		w.write(out, n, values, hashZone)
	}
}

// writeTexts adds filters for flat text, if it is short enough to be a key.
func (w *filterWriter) writeTexts(out *output, v *vec.Vector) {
	if v.FlatSize() > v.Len()*(16+maxFilterText) {
		return
	}
	hashZone := func(lo, hi int) {
		w.hashes = w.hashes[:0]
		for row := lo; row < hi; row++ {
			if !v.IsNull(row) {
				w.hashes = append(w.hashes, murmur3.Sum64(v.Bytes(row)))
			}
		}
	}
	w.write(out, v.Len(), w.typicalValues(v.Len(), hashZone), hashZone)
}

// hashInts hashes rows lo to hi-1, but for those that repeat a recent value.
func (w *filterWriter) hashInts(lo, hi int, rows intRows) {
	const recentBits = 12
	w.hashes, w.recent, w.fresh = w.hashes[:0], vec.Sized(w.recent, 1<<recentBits), vec.Sized(w.fresh, vec.BatchRows)
	recent, fresh := (*[1 << recentBits]int64)(w.recent), w.fresh
	clear(recent[:])
	recent[0] = 1 // only zero could be taken for seen, and this is its slot
	eachBlock(lo, hi, func(lo, hi int) bool {
		n := 0
		for _, x := range rows(lo, hi) {
			slot := &recent[spread(x)>>(64-recentBits)]
			if fresh[n] = x; *slot != x {
				n++
			}
			*slot = x
		}
		for i, x := range fresh[:n] {
			fresh[i] = int64(hashInt(x))
		}
		w.hashes = append(w.hashes, vec.View[uint64](fresh[:n])...)
		return true
	})
}

func middleZone(rows int) int { return (zoneCount(rows) - 1) / 2 }

// typicalValues estimates the distinct values of the middle zone, by how many
// bits their hashes leave clear.
func (w *filterWriter) typicalValues(rows int, hashZone func(lo, hi int)) int {
	const size = 2 * ZoneRows
	lo := middleZone(rows) * ZoneRows
	hashZone(lo, min(lo+ZoneRows, rows))
	w.seen = w.seen.Cleared(size)
	for _, hash := range w.hashes {
		w.seen.Set(int(hash % size))
	}
	return int(-size*math.Log(1-float64(asm.Count(w.seen))/size)) + 1
}

// write adds filters sized for so many values each, unless they would be too large.
// It starts with the hashes that typicalValues has left.
func (w *filterWriter) write(out *output, rows, values int, hashZone func(lo, hi int)) {
	zones := zoneCount(rows)
	zoneBits := 8 * out.offset() / rows * min(rows, ZoneRows)
	size := min(max(zoneBits/usualFilterShare, minFilterBits*values), maxFilterBits*values)
	if size > zoneBits/maxFilterShare {
		return
	}
	w.zone = vec.Sized(w.zone, vec.MaskWords(size))
	w.words = vec.Sized(w.words, zones*len(w.zone))
	for step := range zones {
		zone := (middleZone(rows) + step) % zones
		if step > 0 {
			hashZone(zone*ZoneRows, min((zone+1)*ZoneRows, rows))
		}
		clear(w.zone)
		for _, hash := range w.hashes {
			word, mask := filterPlace(hash, len(w.zone))
			w.zone[word] |= mask
		}
		for i, word := range w.zone {
			w.words[i*zones+zone] = word
		}
	}
	section := out.startPaged(tagFilter)
	section.add(vec.View[byte](w.words))
	section.finish()
}

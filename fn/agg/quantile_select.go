package agg

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

const (
	// heldKeys is the most values that are copied to be partitioned. More are
	// quicker to narrow down by counting, which also takes no memory.
	heldKeys = 16 << 10
	// digitBits makes the counts of one pass fit the L1 cache.
	digitBits = 12
)

// band is the values from low to high, as integers or their [vec.FloatKey].
type band struct {
	low, high    int64
	below, count int // how many values are lower, and how many are in it
}

// selector is a ranker of numbers. It leaves them where they are, and reads
// them again until it knows a band that has the rank and few other values.
type selector struct {
	*Computer
	v    *vec.Vector
	r    Range
	all  band
	near band

	held    []int64 // the values of near, unless they are all equal
	settled int     // none of held before this place is above one after it
	floats  []int64
}

func (s *selector) start(v *vec.Vector, r Range) (int, error) {
	s.v, s.r = v, r
	if r.Hi-r.Lo <= heldKeys {
		s.near = band{low: math.MinInt64, high: math.MaxInt64}
		s.held, s.settled = s.held[:0], 0
		err := s.read(func(keys []int64) { s.held = append(s.held, keys...) })
		s.near.count = len(s.held)
		return len(s.held), err
	}
	s.all, s.near = band{low: math.MaxInt64, high: math.MinInt64}, band{}
	err := s.read(func(keys []int64) {
		low, high := asm.MinMaxInts(keys, nil)
		s.all = band{low: min(s.all.low, low), high: max(s.all.high, high), count: s.all.count + len(keys)}
	})
	return s.all.count, err
}

// read passes every value to each, some at a time.
func (s *selector) read(each func(keys []int64)) error {
	return s.steps(s.r, func(lo, hi int) error {
		spans(s.v, lo, hi, func(lo, hi int) {
			if !s.v.Type.IsFloat() {
				each(s.v.Ints[lo:hi])
				return
			}
			keys := vec.Sized(s.floats, hi-lo)
			for i, x := range s.v.Floats[lo:hi] {
				keys[i] = vec.FloatKey(x)
			}
			s.floats = keys
			each(keys)
		})
		return nil
	})
}

func (s *selector) append(out *vec.Vector, rank int) error {
	if rank < s.near.below || rank >= s.near.below+s.near.count {
		if err := s.approach(rank); err != nil {
			return err
		}
	}
	key := s.near.low
	if key != s.near.high {
		place, from := rank-s.near.below, 0
		if place >= s.settled {
			from = s.settled
		}
		key, s.settled = settle(s.held[from:], place-from), place+1
	}
	if out.Type.IsFloat() {
		out.AppendFloat(vec.KeyFloat(key))
	} else {
		out.AppendInt(key)
	}
	return nil
}

// approach makes s.near a band that has a rank.
func (s *selector) approach(rank int) error {
	for s.near = s.all; s.near.count > heldKeys && s.near.low < s.near.high; {
		if err := s.narrow(rank); err != nil {
			return err
		}
	}
	s.held, s.settled = s.held[:0], 0
	low, width := s.near.low, uint64(s.near.high-s.near.low)
	if width == 0 {
		return nil
	}
	return s.read(func(keys []int64) {
		for _, key := range keys {
			if uint64(key-low) <= width {
				s.held = append(s.held, key)
			}
		}
	})
}

// narrow cuts s.near into equal parts, and makes it the one that has a rank.
func (s *selector) narrow(rank int) error {
	var counts [1 << digitBits]int
	low, width := s.near.low, uint64(s.near.high-s.near.low)
	shift := uint(max(bits.Len64(width)-digitBits, 0))
	err := s.read(func(keys []int64) {
		for _, key := range keys {
			if distance := uint64(key - low); distance <= width {
				counts[distance>>(shift&63)%(1<<digitBits)]++
			}
		}
	})
	if err != nil {
		return err
	}
	part, below := uint64(0), s.near.below
	for ; below+counts[part] <= rank; part++ {
		below += counts[part]
	}
	s.near = band{low + int64(part<<shift), low + int64(min((part+1)<<shift-1, width)), below, counts[part]}
	return nil
}

// settle puts at a place the key that sorting would, with none greater before
// it and none less after it, and returns it.
func settle(keys []int64, place int) int64 {
	// Pivots that keep failing must not take quadratic time.
	for tries := 2 * bits.Len(uint(len(keys))); len(keys) > 8 && tries > 0; tries-- {
		a, b, c := keys[0], keys[len(keys)/2], keys[len(keys)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		if place == 0 {
			pivot = slices.Min(keys)
		}
		switch less := moveForward(keys, math.MinInt64, pivot); {
		case place < less:
			keys = keys[:less]
		case less > 0:
			keys, place = keys[less:], place-less
		default:
			equal := moveForward(keys, pivot, pivot+1)
			if place < equal {
				return pivot
			}
			keys, place = keys[equal:], place-equal
		}
	}
	slices.Sort(keys)
	return keys[place]
}

// moveForward puts first, without a branch, the keys that are at least low and
// below end, which may have wrapped around. It returns their number.
func moveForward(keys []int64, low, end int64) (n int) {
	for i, key := range keys {
		keys[i], keys[n] = keys[n], key
		_, within := bits.Sub64(uint64(key-low), uint64(end-low), 0)
		n += int(within)
	}
	return n
}

//go:build (amd64 || arm64) && !purego && unix

package asm

import (
	"math"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// trial makes one kernel call's arguments, each touching a page that faults.
type trial struct {
	*rand.Rand
	n       int
	atEnd   bool // the guard page follows, rather than precedes
	regions [][]byte
}

const regionBytes = 64 << 10

func guardedRegions(t *testing.T) (regions [][]byte) {
	page := os.Getpagesize()
	for range 8 {
		all, err := unix.Mmap(-1, 0, regionBytes+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, unix.Munmap(all)) })
		region := all[page : page+regionBytes]
		require.NoError(t, unix.Mprotect(region, unix.PROT_READ|unix.PROT_WRITE))
		regions = append(regions, region)
	}
	return regions
}

func guarded[T any](c *trial, n int, value func() T) []T {
	region := c.regions[0]
	c.regions = c.regions[1:]
	all := unsafe.Slice((*T)(unsafe.Pointer(&region[0])), regionBytes/sizeOf[T]())
	s := all[:n:n]
	if c.atEnd {
		s = all[len(all)-n:]
	}
	for i := range s {
		s[i] = value()
	}
	return s
}

// word is often small or extreme at some width, so that rows collide.
func (c *trial) word() uint64 {
	if c.IntN(2) == 0 {
		return c.Uint64()
	}
	return uint64(1)<<[]int{0, 7, 15, 31, 63, 64}[c.IntN(6)] + c.Uint64N(3) - 1
}

func (c *trial) float() float64 {
	signalling := math.Float64frombits(0x7ff0000000000001) // a NaN that some instructions treat apart
	special := []float64{math.Inf(-1), math.Copysign(0, -1), 0, math.Inf(1), math.NaN(), -math.NaN(), signalling}
	if c.n%2 == 0 && c.IntN(4) == 0 {
		return special[c.IntN(len(special))]
	}
	return float64(c.IntN(40)-20) / 4 // sums are exact in any order
}

func rows[T Lane | int64](c *trial) []T { return guarded(c, c.n, func() T { return T(c.word()) }) }

func floats[F float32 | float64](c *trial) []F {
	return guarded(c, c.n, func() F { return F(c.float()) })
}

func (c *trial) headers() []Header {
	return guarded(c, c.n, func() Header { return Header{c.word(), c.word()} })
}

// bits returns a mask of any density.
func (c *trial) bits() []uint64 {
	mask, share := guarded(c, (c.n+63)/64, func() uint64 { return 0 }), c.Float64()*c.Float64()*1.5
	for i := range c.n {
		mask[i/64] |= bit(c.Float64() < share) << (i % 64)
	}
	return mask
}

func (c *trial) mask() []uint64 {
	if c.IntN(3) == 0 {
		return nil
	}
	return c.bits()
}

// marks returns what f writes over a mask of noise.
func (c *trial) marks(f func(dst []uint64)) any {
	dst := guarded(c, (c.n+63)/64, c.Uint64)
	f(dst)
	return append([]uint64{}, dst...)
}

func writes[T any](dst []T, f func([]T)) any {
	f(dst)
	return append([]T{}, dst...)
}

func pair[A, B any](a A, b B) any { return []any{a, b} }

// sqlBits gives floats that SQL finds equal the same bits.
func sqlBits(x float64) uint64 {
	if isNaN(x) {
		return math.MaxUint64
	}
	return math.Float64bits(x + 0)
}

func tryLanes[T Lane](c *trial) any {
	src, values := rows[T](c), guarded(c, c.IntN(10), func() T { return T(c.word()) })
	return pair(c.marks(func(dst []uint64) { Range(dst, src, T(c.word()), T(c.word())) }),
		c.marks(func(dst []uint64) { In(dst, src, values) }))
}

func tryReduce[T Narrow](c *trial) any {
	src, mask := rows[T](c), c.mask()
	return pair(SumLanes(src, mask), pair(MinMaxLanes(src, mask)))
}

func tryWiden[D Wide, T Narrow](c *trial) any {
	src, base := rows[T](c), D(c.word())
	return pair(writes(rows[D](c), func(dst []D) { Widen(dst, src, base, 1, 0) }),
		writes(rows[D](c), func(dst []D) { Widen(dst, src, base, D(c.word()), D(c.word())) }))
}

func tryWidenBits[D Wide](c *trial) any {
	return writes(rows[D](c), func(dst []D) { WidenBits(dst, c.bits(), D(c.word()), D(c.word())) })
}

func tryRangeFloat[F float32 | float64](c *trial) any {
	return c.marks(func(dst []uint64) { RangeFloat(dst, floats[F](c), F(c.float()), F(c.float())) })
}

func tryVectors[T any](f func(dst []uint64, a, b []T), input func(*trial) []T) func(*trial) any {
	return func(c *trial) any { return c.marks(func(dst []uint64) { f(dst, input(c), input(c)) }) }
}

func tryArithmetic(f func(dst, a, b []int64) bool) func(*trial) any {
	return func(c *trial) any {
		shift := []int{0, 1, 31, 32, 40}[c.IntN(5)]
		operand := func() []int64 { return guarded(c, c.n, func() int64 { return int64(c.word()) >> shift }) }
		dst, a, b := operand(), operand(), operand()
		fits := f(dst, a, b)
		return pair(fits, append([]int64{}, dst...))
	}
}

func tryWords(f func(dst, src []uint64)) func(*trial) any {
	return func(c *trial) any { return writes(rows[uint64](c), func(dst []uint64) { f(dst, rows[uint64](c)) }) }
}

func tryHeaders(f func(dst []uint64, src []Header, lo, hi uint32)) func(*trial) any {
	return func(c *trial) any {
		return c.marks(func(dst []uint64) { f(dst, c.headers(), uint32(c.word()), uint32(c.word())) })
	}
}

func tryFloatOutput(c *trial, f func(dst []float64)) any {
	dst, out := floats[float64](c), []uint64{}
	f(dst)
	for _, x := range dst {
		out = append(out, math.Float64bits(x))
	}
	return out
}

func tryEachFloat(f func(dst, src []float64)) func(*trial) any {
	return func(c *trial) any { return tryFloatOutput(c, func(dst []float64) { f(dst, floats[float64](c)) }) }
}

func tryProbe(c *trial) any {
	keyWords := 1 + c.IntN(5)
	given := keyWords + c.IntN(3)
	t := Table{KeyWords: keyWords, Stride: given + c.IntN(2)}
	t.Slots, t.Records = guarded(c, 512, zero[uint32]), guarded(c, c.n*t.Stride, zero[uint64])[:0]
	keys, found := guarded(c, c.n*given, func() uint64 { return c.Uint64N(3) << (c.IntN(2) * 63) }), guarded(c, c.n, c.Uint32)
	t.Probe(found[:c.n/2], keys, given)
	var peeked any
	if len(t.Records) > 0 {
		peeked = writes(found[c.n/2:], func(found []uint32) { t.Peek(found, keys[c.n/2*given:], given) })
	}
	t.Probe(found[c.n/2:], keys[c.n/2*given:], given)
	return []any{peeked, append([]uint32{}, found...), append([]uint32{}, t.Slots...), append([]uint64{}, t.Records...)}
}

func tryScatter(c *trial) any {
	hashWords, width, bins := c.IntN(2), 1+c.IntN(7), make([][]uint64, 1<<c.IntN(3))
	for i := range bins {
		bins[i] = guarded(c, c.IntN(1000), c.Uint64)[:0]
	}
	out := []any{Scatter(bins, guarded(c, c.n, c.Uint64), guarded(c, c.n*width, c.Uint64), width, hashWords, width)}
	for _, bin := range bins {
		out = append(out, append([]uint64{}, bin...))
	}
	return out
}

func tryRehash(c *trial) any {
	return writes(guarded(c, c.n, c.Uint32), func(dst []uint32) { Rehash(dst, rows[uint64](c), 1, 1+c.IntN(32)) })
}

func tryDigest(f func(dst []byte, messages [][]byte), size int) func(*trial) any {
	return func(c *trial) any {
		text, messages := guarded(c, longestInLane+1, func() byte { return byte(c.Uint32()) }), make([][]byte, c.n/4)
		for i := range messages {
			messages[i] = text[len(text)-[]int{c.IntN(200), c.IntN(200), c.n, len(text) - c.IntN(2)}[c.IntN(4)]:]
		}
		return writes(guarded(c, size*len(messages), zero[byte]), func(dst []byte) { f(dst, messages) })
	}
}

var trials = map[string]func(*trial) any{
	"repeats": tryRepeats, "tally": tryTally, "remember": tryRemember, "deal": tryDeal,
	"digits u32": tryDigits[uint32], "digits u64": tryDigits[uint64],
	"probe": tryProbe, "rehash": tryRehash, "scatter": tryScatter, "symbols": trySymbols,
	"unpack u16": tryUnpackNarrow, "unpack u32": tryUnpack[uint32](25), "unpack i64": tryUnpack[int64](MaxPackedBits),
	"translate u32": tryTranslate[uint32], "translate i64": tryTranslate[int64],
	"compress u32": tryCompress[uint32], "compress i64": tryCompress[int64], "extract": tryExtract,
	"lanes u8": tryLanes[uint8], "lanes u16": tryLanes[uint16], "lanes u32": tryLanes[uint32], "lanes u64": tryLanes[uint64],
	"reduce u8": tryReduce[uint8], "reduce u16": tryReduce[uint16], "reduce u32": tryReduce[uint32],
	"widen u8": tryWiden[int64, uint8], "widen u16": tryWiden[int64, uint16], "widen u32": tryWiden[int64, uint32],
	"codes u8": tryWiden[uint32, uint8], "codes u16": tryWiden[uint32, uint16], "codes u32": tryWiden[uint32, uint32],
	"widen bits": tryWidenBits[int64], "codes bits": tryWidenBits[uint32],
	"range f32": tryRangeFloat[float32], "range f64": tryRangeFloat[float64],
	"equal ints": tryVectors(EqualInts, rows[int64]), "less ints": tryVectors(LessInts, rows[int64]),
	"equal floats": tryVectors(EqualFloats, floats[float64]), "less floats": tryVectors(LessFloats, floats[float64]),
	"and": tryWords(And), "or": tryWords(Or), "and not": tryWords(AndNot),
	"lengths": tryHeaders(RangeLengths), "prefixes": tryHeaders(RangePrefixes),
	"not":   func(c *trial) any { return c.marks(func(dst []uint64) { Not(dst, c.n) }) },
	"count": func(c *trial) any { return Count(rows[uint64](c)) },
	"rows": func(c *trial) any {
		mask := c.bits()
		return append([]uint32{}, Rows(guarded(c, Count(mask), c.Uint32), mask)...)
	},
	"lookup": func(c *trial) any {
		codes := guarded(c, c.n, func() uint32 { return c.Uint32() >> c.IntN(32) })
		return c.marks(func(dst []uint64) { Lookup(dst, codes, guarded(c, c.IntN(9), c.Uint64)) })
	},
	"lookup ints": func(c *trial) any {
		base := int64(c.word())
		src := guarded(c, c.n, func() int64 { return base + int64(c.Uint64())>>(c.IntN(12)*5+8) })
		return c.marks(func(dst []uint64) { LookupInts(dst, src, base, guarded(c, c.IntN(9), c.Uint64)) })
	},
	"add":      tryArithmetic(AddInts),
	"subtract": tryArithmetic(SubtractInts),
	"multiply": tryArithmetic(MultiplyInts),
	"widen floats": func(c *trial) any {
		return tryFloatOutput(c, func(dst []float64) { WidenFloats(dst, floats[float32](c)) })
	},
	"decimals": func(c *trial) any {
		src := guarded(c, c.n, func() int64 { return int64(c.word()) % DecimalLimit })
		return tryFloatOutput(c, func(dst []float64) { Decimals(dst, src, math.Pow10(c.IntN(16))) })
	},
	"reduce ints": func(c *trial) any {
		src, mask := rows[int64](c), c.mask()
		return pair(pair(SumInts(src, mask)), pair(MinMaxInts(src, mask)))
	},
	"reduce floats": func(c *trial) any {
		src, mask := floats[float64](c), c.mask()
		lo, hi := MinMaxFloats(src, mask)
		return []uint64{sqlBits(SumFloats(src, mask)), sqlBits(lo), sqlBits(hi)}
	},
	"moments": func(c *trial) any {
		quarters := func() float64 { return float64(c.IntN(4000)-2000) / 4 } // whose sums are exact in any order
		a, b := guarded(c, c.n, quarters), guarded(c, c.n, quarters)
		return []float64{SumDistances(a, quarters()), SumProducts(a, b, Mean{quarters(), quarters()}, Mean{quarters(), quarters()})}
	},
	"equal headers": func(c *trial) any {
		want, care := Header{c.word(), c.word()}, Header{c.word(), c.word()}
		return c.marks(func(dst []uint64) { EqualHeaders(dst, c.headers(), want, care) })
	},
	"index": func(c *trial) any {
		letter := func() byte { return "ab\xd0"[c.IntN(3)] }
		haystack := guarded(c, c.n, letter)
		part := haystack[c.IntN(c.n+1):]
		return pair(Index(haystack, guarded(c, c.IntN(8), letter)), Index(haystack, part[:min(len(part), 60+c.IntN(6))]))
	},
	"flip case": func(c *trial) any {
		limit := 128 << c.IntN(2)
		dst, src := rows[uint8](c), guarded(c, c.n, func() byte { return byte(c.IntN(limit)) })
		ascii := FlipCase(dst, src, "aA"[c.IntN(2)])
		return pair(ascii, string(dst))
	},
	"divide floats": func(c *trial) any {
		return tryFloatOutput(c, func(dst []float64) { DivideFloats(dst, floats[float64](c), guarded(c, c.n, c.NormFloat64)) })
	},
	"hex": func(c *trial) any {
		return writes(guarded(c, 2*c.n, zero[byte]), func(dst []byte) { Hex(dst, guarded(c, c.n, func() byte { return byte(c.Uint32()) })) })
	},
	"wide decimals": func(c *trial) any {
		edges := []int64{0, -1, -shortHigh, shortHigh - 1, shortHigh, -shortHigh - 1, 1 << 32, math.MinInt64}
		numbers := guarded(c, c.n, func() Int128 { return Int128{uint64(edges[c.IntN(4)]), c.word()} })
		headers, other := c.headers(), c.IntN(2*c.n+1)
		if other < c.n {
			numbers[other][0] = uint64(edges[c.IntN(len(edges))])
		}
		fit := PackDecimals(headers, numbers)
		if other = c.IntN(2*c.n + 1); other < c.n {
			headers[other][0] ^= 1 << c.IntN(32)
		}
		short := UnpackDecimals(numbers, headers)
		return []any{fit, short, append([]Header{}, headers...), append([]Int128{}, numbers...)}
	},
	"sqrt": tryEachFloat(SquareRoots), "floor": tryEachFloat(FloorFloats), "ceil": tryEachFloat(CeilFloats),
	"md5": tryDigest(MD5, 16), "sha256": tryDigest(SHA256, 32),
	"prefetch": func(c *trial) any {
		return writes(guarded(c, c.n, func() uintptr { return uintptr(c.word()) }), Prefetch)
	},
}

// levelsToTry returns the CPU's levels, and lets the test change the one in use.
func levelsToTry(t *testing.T) []cpuLevel {
	levels, before := supportedLevels(), level
	if len(levels) == 0 {
		t.Skip("this CPU runs no assembly")
	}
	t.Cleanup(func() { level = before })
	return levels
}

func recovered(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestFaultInAKernelIsRecovered(t *testing.T) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	region := unsafe.Pointer(&guardedRegions(t)[0][0])
	const n = regionBytes + 64 // the last rows are in the guard page
	for _, level = range levelsToTry(t) {
		for name, kernel := range map[string]func(){
			"range":  func() { Range(make([]uint64, n/64), unsafe.Slice((*byte)(region), n), 1, 2) },
			"sum":    func() { SumFloats(unsafe.Slice((*float64)(region), regionBytes/8+64), nil) },
			"index":  func() { Index(unsafe.Slice((*byte)(region), n), []byte("needle")) },
			"unpack": func() { Unpack(make([]uint32, n), unsafe.Slice((*byte)(region), n+PackedSlack), 8, 0, 0) },
		} {
			require.Implements(t, (*interface{ Addr() uintptr })(nil), recovered(kernel), "%s with %s", name, Level())
		}
	}
}

func TestKernelsEqualTheirTwins(t *testing.T) {
	levels := levelsToTry(t)
	regions := guardedRegions(t)
	for name, try := range trials {
		for n := range 330 {
			for side, atEnd := range []bool{false, true} {
				run := func(l cpuLevel) any {
					level = l
					return try(&trial{rand.New(rand.NewPCG(uint64(n), uint64(side))), n, atEnd, regions})
				}
				want := run(portable)
				for _, l := range levels {
					require.Equal(t, want, run(l), "%s on %d rows, with %s", name, n, levelNames[l])
				}
			}
		}
	}
}

// packed returns noise that serves as so many bits for each row.
func (c *trial) packed(bits int) []byte {
	return guarded(c, (c.n*bits+7)/8+PackedSlack, func() byte { return byte(c.Uint32()) })
}

func tryUnpack[D Wide](maxBits int) func(*trial) any {
	return func(c *trial) any {
		bits := 1 + c.IntN(maxBits)
		return writes(rows[D](c), func(dst []D) { Unpack(dst, c.packed(bits), bits, D(c.word()), D(c.word())) })
	}
}

func tryUnpackNarrow(c *trial) any {
	bits := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12}[c.IntN(11)]
	return writes(rows[uint16](c), func(dst []uint16) { UnpackNarrow(dst, c.packed(bits), bits) })
}

func tryTranslate[D Wide](c *trial) any {
	bits := 1 + c.IntN(12)
	table := guarded(c, 1<<bits, func() D { return D(c.Uint64()) })
	return writes(rows[D](c), func(dst []D) { Translate(dst, table, c.packed(bits), bits, c.packed(c.IntN(3))) })
}

func tryCompress[D Wide](c *trial) any {
	mask := c.bits()
	return writes(guarded(c, Count(mask), func() D { return 0 }), func(dst []D) { Compress(dst, rows[D](c), mask) })
}

func tryExtract(c *trial) any {
	return append([]uint64{}, Extract(guarded(c, (c.n+63)/64, c.Uint64), c.bits(), c.bits())...)
}

func tryDecodeTexts(c *trial, table *Symbols) any {
	size := 0
	pieces := guarded(c, c.IntN(6), func() Piece {
		p := Piece{Shared: uint32(c.IntN(size/6 + 1)), PairBytes: 3 * uint32(c.IntN(3)*c.IntN(70))}
		size += int(p.PairBytes)
		return p
	})
	dst := guarded(c, 3*c.n, func() byte { return 0 })
	written := table.DecodeTexts(dst, guarded(c, size, func() byte { return byte(c.IntN(2)) }), pieces)
	if written < 0 {
		return nil
	}
	return pair(string(dst[:written]), append([]Piece{}, pieces...))
}

func trySymbols(c *trial) any {
	table := ViewSymbols(guarded(c, SymbolsSize/8, func() uint64 { return 0 }))
	for b := range 256 {
		table.Bytes[b], table.Lengths[b] = uint64(b), 1
	}
	for range 100 {
		length := 2 + c.IntN(LongestSymbol-1)
		symbol := c.Uint64() & 0x0101010101010101 >> (64 - 8*length)
		if code := SymbolCode(symbol, length); code > 256 {
			table.Bytes[code], table.Lengths[code] = symbol, uint8(length)
		}
	}
	text, codes := guarded(c, c.n+7, func() byte { return byte(c.IntN(2)) }), rows[uint16](c)
	for range c.IntN(c.n/8 + 1) {
		text[c.IntN(c.n)] = EndOfText
	}
	text[c.n] = EndOfText
	codes = codes[:table.Encode(codes, text, c.n)]
	dst := rows[uint8](c)
	dst = dst[:table.Decode(dst, guarded(c, c.IntN(c.n+1), func() byte { return byte(c.word()) }))]
	return []any{append([]uint16{}, codes...), string(dst), tryDecodeTexts(c, table)}
}

package main

// kernel is a function. In its signature, ptr is unsafe.Pointer.
type kernel struct {
	name, signature string
	body            func()
}

const (
	elementarySignature = "(dst, a, b ptr, n int) (sum uint64)"
	encodeSignature     = "(dst, src, stretches, table ptr) (steps int)"
	digestSignature     = "(lanes, words, steps ptr, n int)"
)

// twoLevels lists the kernels that AVX-512 makes faster. Each gets both variants.
var twoLevels = []kernel{
	{"range", "(dst, src ptr, n, size int, lo, span uint64)", rangeLanes},
	{"orEqual", "(dst, src ptr, n, size int, a, b, c, d uint64)", orEqual},
	{"rangeFloat", "(dst, src ptr, n, size int, lo, hi, keepNaN uint64)", rangeFloat},
	{"equalInts", "(dst, a, b ptr, n int)", compareVectors(qwords.equal.of)},
	{"lessInts", "(dst, a, b ptr, n int)", compareVectors(lessInts)},
	{"equalFloats", "(dst, a, b ptr, n int)", compareVectors(equalFloats)},
	{"lessFloats", "(dst, a, b ptr, n int)", compareVectors(lessFloats)},

	{"addInts", "(dst, a, b ptr, n int) (flags uint64)", combineInts(sums)},
	{"subtractInts", "(dst, a, b ptr, n int) (flags uint64)", combineInts(differences)},
	{"multiplyNarrow", "(dst, a, b ptr, n int) (flags uint64)", combineInts(narrowProducts)},
	{"addFloats", "(dst, a, b ptr, n int)", combineFloats(ctx.VADDPD)},
	{"subtractFloats", "(dst, a, b ptr, n int)", combineFloats(ctx.VSUBPD)},
	{"multiplyFloats", "(dst, a, b ptr, n int)", combineFloats(ctx.VMULPD)},

	{"divideFloats", "(dst, a, b ptr, n int)", combineFloats(ctx.VDIVPD)},
	{"sqrt", "(dst, src ptr, n int)", squareRoots},
	{"floor", "(dst, src ptr, n int)", roundFloats(downward)},
	{"ceil", "(dst, src ptr, n int)", roundFloats(upward)},
	{"hash", "(dst, src ptr, n, size int, keep, seed, shift uint64)", hashLanes},
	{"addDigits", "(dst, src ptr, n, size int, keep, least, weight uint64)", addDigits},

	{"rows", "(dst, src ptr, n int, table ptr)", maskRows},
	{"compress", "(dst, src, mask ptr, n, size int, table ptr)", compress},

	{"offset", "(dst, src ptr, n, dstSize, size int, base uint64)", widenOffset},
	{"line", "(dst, src ptr, n, dstSize, size int, base, scale, slope uint64)", widenLine},
	{"widenBits", "(dst, src ptr, n, dstSize int, base, scale uint64)", widenBits},
	{"unpack", "(dst, src ptr, n, size int, plan ptr, base, slope uint64)", unpack},
	{"widenFloats", "(dst, src ptr, n int)", widenFloats},
	{"decimals", "(dst, src ptr, n int, divisor uint64)", decimals},

	{"sumLanes", "(src, mask ptr, n, size int) (sum uint64)", sumLanes},
	{"sumInts", "(src, mask ptr, n int) (sum, upper uint64)", sumInts},
	{"sumFloats", "(src, mask ptr, n int) (sum uint64)", sumFloats},
	{"sumDistances", "(src ptr, n int, origin uint64) (sum uint64)", sumDistances},
	{"sumProducts", "(a, b ptr, n int, aOrigin, aOffset, bOrigin, bOffset uint64) (sum uint64)", sumProducts},
	{"minMaxLanes", "(src, mask ptr, n, size int) (lo, hi uint64)", minMaxLanes},
	{"minMaxInts", "(src, mask ptr, n int) (lo, hi uint64)", minMaxInts},
	{"minMaxFloats", "(src, mask ptr, n int) (lo, hi, nans uint64)", minMaxFloats},

	{"index", "(src ptr, n int, needle ptr, length int) (at int)", index},
	{"flipCase", "(dst, src ptr, n int, lo, span uint64) (seen uint64)", flipCase},
	{"md5", digestSignature, md5Blocks},
	{"sha256", digestSignature, sha256Blocks},
	{"cbrt", elementarySignature, ofOne(cubeRoot)},
	{"exp", elementarySignature, ofOne(exponential)},
	{"log", elementarySignature, ofOne(logarithm)},
	{"log2", elementarySignature, ofOne(logarithmTo(log2E))},
	{"log10", elementarySignature, ofOne(logarithmTo(log10E))},
	{"pow", elementarySignature, elementary(power)},
	{"sin", elementarySignature, ofOne(sine)},
	{"cos", elementarySignature, ofOne(cosine)},
	{"asin", elementarySignature, ofOne(arcSine)},
	{"acos", elementarySignature, ofOne(arcCosine)},
	{"atan", elementarySignature, ofOne(arcTangent)},
	{"atan2", elementarySignature, elementary(arcTangent2)},
	{"tanh", elementarySignature, ofOne(hyperbolicTangent)},
}

// oneLevel lists those that it does not: most wait for memory, or work a row at
// a time.
var oneLevel = []kernel{
	{"lookup", "(dst, src ptr, n int, set ptr, dwords uint64)", lookup},
	{"lookupInts", "(dst, src ptr, n int, set ptr, words, base uint64)", lookupInts},

	{"hex", "(dst, src ptr, n int)", hexDigits},
	{"unpackDecimals", "(dst, src ptr, n int) (flags uint64)", unpackDecimals},
	{"packDecimals", "(dst, src ptr, n int) (flags uint64)", packDecimals},
	{"absFloats", "(dst, src ptr, n int)", absFloats},
	{"intsToFloats", "(dst, src ptr, n int)", intsToFloats},

	{"countAt", "(words, offsets, values ptr, n int)", countAt},
	{"addAt", "(words, offsets, values ptr, n int)", addAt},
	{"addFloatsAt", "(words, offsets, values ptr, n int)", addFloatsAt},
	{"raiseAt", "(words, offsets, values ptr, n int, flip uint64)", raiseAt},
	{"outrankAt", "(words, offsets, values ptr, n int, rank, step uint64)", outrankAt},
	{"addEach", "(words, values ptr, n int)", addEach},
	{"raiseEach", "(words, values ptr, n int, flip uint64)", raiseEach},

	{"probe", "(found, keys ptr, n, step int, slots ptr, slotBits, slotMask, offsetMask uint64, records ptr, end, stride, keyWords int) (newEnd, misled int)", probe},
	{"rehash", "(found, keys ptr, n, step int, factor, shift uint64)", rehash},
	{"scatter", "(bins ptr, mask int, hashes, records ptr, n, stride, width, hashBytes, recordBytes int) (done int)", scatter},
	{"peek", "(found, keys ptr, n, step int, slots ptr, shift, offsetMask uint64, records ptr, keyWords int)", peek},
	{"repeats", "(found, records ptr, n, first, stride, keyWords int, slots ptr, slotMask, shift uint64)", repeats},
	{"tally", "(counts, classes ptr, n, size int)", tally},
	{"remember", "(changed, cache, words, hashes ptr, n int, shift uint64)", remember},
	{"deal", "(bins, hashes ptr, n int) (done int)", deal},

	{"and", "(dst, src ptr, n int)", combineMasks(and)},
	{"or", "(dst, src ptr, n int)", combineMasks(or)},
	{"andNot", "(dst, src ptr, n int)", combineMasks(andNot)},
	{"not", "(dst ptr, n int)", notMask},
	{"count", "(src ptr, n int) (count int)", countMask},
	{"fewRows", "(dst, src ptr, n int)", fewRows},
	{"extract", "(dst, src, mask ptr, n int) (count int)", extract},

	{"translate", "(dst, table, src ptr, n, size, bits int, next ptr, step int)", translate},

	{"equalHeaders", "(dst, src ptr, n int, want0, want1, care0, care1 uint64)", equalHeaders},
	{"rangeLengths", "(dst, src ptr, n int, lo, span uint64)", rangeHeaders(lengths)},
	{"rangePrefixes", "(dst, src ptr, n int, lo, span uint64)", rangeHeaders(prefixKeys)},
	{"encodeSymbols", encodeSignature, encodeSymbols(1)},
	{"encodeFour", encodeSignature, encodeSymbols(4)},
	{"decodeSymbols", "(dst ptr, room int, src ptr, n int, table ptr) (written int)", decodeSymbols},
	{"decodeTexts", "(dst ptr, room int, src, pieces ptr, n int, table ptr) (written int)", decodeTexts},
	{"prefetch", "(src ptr, n int)", prefetch},
}

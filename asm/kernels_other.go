package asm

import "unsafe"

func rangeAVX2(dst, src unsafe.Pointer, n, size int, lo, span uint64)     { panic("asm: no AVX2") }
func orEqualAVX2(dst, src unsafe.Pointer, n, size int, a, b, c, d uint64) { panic("asm: no AVX2") }
func rangeFloatAVX2(dst, src unsafe.Pointer, n, size int, lo, hi, keepNaN uint64) {
	panic("asm: no AVX2")
}
func lookupAVX2(dst, src unsafe.Pointer, n int, set unsafe.Pointer, dwords uint64) {
	panic("asm: no AVX2")
}
func equalIntsAVX2(dst, a, b unsafe.Pointer, n int)                         { panic("asm: no AVX2") }
func lessIntsAVX2(dst, a, b unsafe.Pointer, n int)                          { panic("asm: no AVX2") }
func equalFloatsAVX2(dst, a, b unsafe.Pointer, n int)                       { panic("asm: no AVX2") }
func lessFloatsAVX2(dst, a, b unsafe.Pointer, n int)                        { panic("asm: no AVX2") }
func andAVX2(dst, src unsafe.Pointer, n int)                                { panic("asm: no AVX2") }
func orAVX2(dst, src unsafe.Pointer, n int)                                 { panic("asm: no AVX2") }
func andNotAVX2(dst, src unsafe.Pointer, n int)                             { panic("asm: no AVX2") }
func notAVX2(dst unsafe.Pointer, n int)                                     { panic("asm: no AVX2") }
func countAVX2(src unsafe.Pointer, n int) int                               { panic("asm: no AVX2") }
func rowsAVX2(dst, src unsafe.Pointer, n int, table unsafe.Pointer)         { panic("asm: no AVX2") }
func offsetAVX2(dst, src unsafe.Pointer, n, dstSize, size int, base uint64) { panic("asm: no AVX2") }
func lineAVX2(dst, src unsafe.Pointer, n, dstSize, size int, base, scale, slope uint64) {
	panic("asm: no AVX2")
}
func widenBitsAVX2(dst, src unsafe.Pointer, n, dstSize int, base, scale uint64) {
	panic("asm: no AVX2")
}
func widenFloatsAVX2(dst, src unsafe.Pointer, n int)                         { panic("asm: no AVX2") }
func decimalsAVX2(dst, src unsafe.Pointer, n int, divisor uint64)            { panic("asm: no AVX2") }
func sumLanesAVX2(src, mask unsafe.Pointer, n, size int) uint64              { panic("asm: no AVX2") }
func sumIntsAVX2(src, mask unsafe.Pointer, n int) (a, b uint64)              { panic("asm: no AVX2") }
func sumFloatsAVX2(src, mask unsafe.Pointer, n int) uint64                   { panic("asm: no AVX2") }
func minMaxLanesAVX2(src, mask unsafe.Pointer, n, size int) (lo, hi uint64)  { panic("asm: no AVX2") }
func minMaxIntsAVX2(src, mask unsafe.Pointer, n int) (lo, hi uint64)         { panic("asm: no AVX2") }
func minMaxFloatsAVX2(src, mask unsafe.Pointer, n int) (lo, hi, nans uint64) { panic("asm: no AVX2") }
func equalHeadersAVX2(dst, src unsafe.Pointer, n int, want0, want1, care0, care1 uint64) {
	panic("asm: no AVX2")
}
func rangeLengthsAVX2(dst, src unsafe.Pointer, n int, lo, span uint64)  { panic("asm: no AVX2") }
func rangePrefixesAVX2(dst, src unsafe.Pointer, n int, lo, span uint64) { panic("asm: no AVX2") }
func indexAVX2(src unsafe.Pointer, n int, needle unsafe.Pointer, length int) int {
	panic("asm: no AVX2")
}
func prefetchAVX2(src unsafe.Pointer, n int) { panic("asm: no AVX2") }

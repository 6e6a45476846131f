//go:build !purego

package asm

import "github.com/klauspost/cpuid/v2"

// useAVX2 is a variable so that tests can compare the levels.
var useAVX2 = levelCap != "portable" && cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.BMI1, cpuid.BMI2, cpuid.POPCNT)

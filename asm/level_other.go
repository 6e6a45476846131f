//go:build !amd64 || purego

package asm

const useAVX2 = false

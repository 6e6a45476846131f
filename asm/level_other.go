package asm

const useAVX2 = false

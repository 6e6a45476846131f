package main

import (
	"os"
	"testing"
)

// TestMain keeps the example's database out of the source tree.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "tsdb-candles-")
	check(err)
	defer os.RemoveAll(dir)
	check(os.Chdir(dir))
	m.Run()
}

func Example() {
	main()
	// Output:
	// 09:30 101.5 102
	// 09:31 102 102
	// 09:32 99.75 99.75
}

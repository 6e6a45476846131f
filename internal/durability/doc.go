// Package durability tests the public API with real files and real processes:
// kills, damaged files, the size on disk, and the system's limits. It has only
// tests, which need Unix, and is not public API.
//
// The defaults take a few seconds. The full size is
//
//	go test ./internal/durability -full -v
//
// and -seed chooses other kills and other damage.
package durability

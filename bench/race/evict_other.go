//go:build !linux

package race

const coldTitle = "Cold: a new process, but the page cache kept"

// evict does nothing: only Linux lets any user drop a file from the page cache.
func evict(string) error { return nil }

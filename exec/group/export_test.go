package group

import "testing"

// CollideHashes makes all text share two hashes until the test ends.
func CollideHashes(t *testing.T) {
	usual := textHashMask
	t.Cleanup(func() { textHashMask = usual })
	textHashMask = 1
}

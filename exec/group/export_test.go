package group

import "testing"

// CollideHashes makes all text of one length hash alike until the test ends.
func CollideHashes(t *testing.T) {
	usual := hashText
	t.Cleanup(func() { hashText = usual })
	hashText = func(text []byte) uint64 { return uint64(len(text)) }
}

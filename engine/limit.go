package engine

import (
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// assumedMemory stands in for the size of a machine that does not report one.
const assumedMemory = 4 << 30

// defaultMemoryLimit is half the memory of the machine or container. The other
// half is for the host program, and for the page cache that serves the scans.
var defaultMemoryLimit = sync.OnceValue(func() int64 {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = assumedMemory
	}
	if container, err := memlimit.FromCgroup(); err == nil && container > 0 {
		total = min(total, container)
	}
	return int64(min(total/2, math.MaxInt))
})

package partition

const (
	// maxLoadBytes is the most memory that a load takes. It is enough for
	// segments of full size.
	maxLoadBytes = 1 << 30
	// A stage is no smaller than minStageBytes while another can be done
	// without, because small runs make for many small reads.
	minStageBytes = 16 << 20
	maxStageBytes = 64 << 20
	// The inverse of keptShare of a load's memory spares a modest one its temporary
	// files. More would only be held to the end by a load that needs them anyway.
	keptShare = 16
	// minKeptBytes is the least that is worth keeping, as memory comes in huge pages.
	minKeptBytes = 4 << 20
)

// budget divides a load's memory. Stages and builders are never alive at once.
type budget struct {
	keptBytes   int // for runs that stay in memory
	stages      int
	stageBytes  int // of rows in each stage, whose buffers may hold twice that
	windowBytes int // see [runColumn]
	buildBytes  int // for all builders together
	spanBytes   int // for one builder
}

// newBudget takes half of a memory limit, and leaves the rest to the query
// that supplies the rows.
func newBudget(limit int64, threads int) budget {
	share := int(max(min(limit/2, maxLoadBytes), 1<<20))
	b := budget{stages: max(1, min(threads, share/2/minStageBytes))}
	if share/keptShare >= minKeptBytes {
		b.keptBytes = share / keptShare
	}
	b.stageBytes = min(share/2/b.stages, maxStageBytes)
	b.windowBytes = b.stageBytes / 2048
	b.buildBytes = share - b.keptBytes
	// Large segments are worth more than a third builder.
	b.spanBytes = b.buildBytes / min(threads, 2)
	return b
}

package group

import (
	"cmp"

	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

const (
	// tableWords bounds a worker's table, so that it stays in the L2 cache.
	tableWords = 24 << 10

	// bypassBatches is how many batches skip a table that did not reduce its
	// rows, before it is tried again.
	bypassBatches = 64
)

// partial is one worker's first phase. Its groups need not be distinct: equal
// keys may be in the direct array, the table and the shards, several times.
type partial struct {
	*grouping
	texts *hash.Keeper
	size  memory.Gauge

	only   []uint64 // the state, when there are no keys
	direct direct
	table  hash.Table
	shards shards

	tableRows int // added since the table was last empty
	bypass    int // batches that will still skip it

	staged  []uint64 // records on their way into the table or the shards
	offsets []uint32
	places  []uint32 // of a whole batch of staged records
}

func (g *grouping) newPartial() *partial {
	keyWords, texts := g.layout.words(), g.op.Texts.NewKeeper(g.op.Memory)
	return &partial{
		grouping: g, texts: texts, size: g.op.Memory.NewGauge(),
		direct: newDirect(g),
		table:  hash.Table{KeyWords: keyWords, Stride: max(keyWords+g.state.Words(), 1)},
		shards: newShards(g, texts),
	}
}

// onlyGroup returns the state of a grouping without keys.
func (p *partial) onlyGroup() agg.Groups {
	if p.only == nil {
		p.only = make([]uint64, p.state.Words())
	}
	return agg.Groups{Words: p.only, Texts: p.texts}
}

// addRows adds a batch of the input, from a segment expected to yield so many.
func (p *partial) addRows(b *vec.Batch, expected int) error {
	if p.layout.words() == 0 {
		return p.addKeys(nil, 0, mainFeed, b)
	}
	if !p.direct.fits(b) {
		if err := p.evictDirect(); err != nil {
			return err
		}
		p.direct.bind(b, expected)
	}
	if p.direct.bound {
		p.offsets = p.direct.find(p.offsets, b)
		p.state.Update(agg.Groups{Words: p.direct.states, Offsets: p.offsets, Texts: p.texts}, mainFeed, b)
		return p.checkMemory()
	}
	if p.bypass > 0 {
		p.stage(b.Rows * p.table.Stride)
		p.layout.encode(p.staged, p.table.Stride, b, p.texts)
		return p.scatter(mainFeed, b)
	}
	p.staged = vec.Sized(p.staged, b.Rows*p.table.KeyWords)
	p.layout.encode(p.staged, p.table.KeyWords, b, p.texts)
	return p.addToTable(p.staged, p.table.KeyWords, mainFeed, b)
}

// addKeys adds rows whose keys are already packed, at every step'th word.
func (p *partial) addKeys(keys []uint64, step, feed int, b *vec.Batch) error {
	width, stride := p.table.KeyWords, p.table.Stride
	switch {
	case width == 0:
		p.state.UpdateRun(p.onlyGroup(), feed, b, 0, b.Rows)
		return p.checkMemory()
	case p.bypass == 0:
		return p.addToTable(keys, step, feed, b)
	}
	p.stage(b.Rows * stride)
	for w := range width {
		for row := range b.Rows {
			p.staged[row*stride+w] = keys[row*step+w]
		}
	}
	return p.scatter(feed, b)
}

func (p *partial) stage(words int) {
	p.staged = vec.Sized(p.staged, words)
	clear(p.staged)
}

func (p *partial) addToTable(keys []uint64, step, feed int, b *vec.Batch) error {
	p.note("hash table")
	p.offsets = vec.Sized(p.offsets, b.Rows)
	p.table.Find(p.offsets, keys, step)
	p.state.Update(agg.Groups{Words: p.table.Records[p.table.KeyWords:], Offsets: p.offsets, Texts: p.texts}, feed, b)
	p.tableRows += b.Rows
	if len(p.table.Records) >= tableWords && p.table.Len() >= 2*vec.BatchRows {
		// A probe costs about half of what a record costs to scatter and merge.
		if 2*p.table.Len() > p.tableRows {
			p.bypass = bypassBatches
		}
		if err := p.evictTable(); err != nil {
			return err
		}
	}
	return p.checkMemory()
}

// scatter makes each row, whose key is staged, a record of its own.
func (p *partial) scatter(feed int, b *vec.Batch) error {
	p.note("scatter")
	p.bypass--
	if p.places == nil {
		p.places = strided(nil, 0, vec.BatchRows, p.table.Stride)
	}
	p.state.Update(agg.Groups{Words: p.staged[p.table.KeyWords:], Offsets: p.places[:b.Rows], Texts: p.texts}, feed, b)
	return cmp.Or(p.shards.add(p.staged, false), p.checkMemory())
}

// strided returns the offsets of n records from the one at first, reusing buf.
func strided(buf []uint32, first, n, stride int) []uint32 {
	buf = vec.Sized(buf, n)
	for i := range buf {
		buf[i] = uint32(first + i*stride)
	}
	return buf
}

func (p *partial) checkMemory() error {
	return cmp.Or(p.texts.Err(), p.state.Sketches.Err(), p.size.Set(p.table.Size()+8*cap(p.direct.states)+8*cap(p.staged)))
}

func (p *partial) evictTable() error {
	err := p.shards.add(p.table.Records, false)
	p.table.Reset(p.table.Len())
	p.tableRows = 0
	return err
}

func (p *partial) evictDirect() error {
	for p.direct.bound {
		p.stage(min(max(p.direct.held(), 1), vec.BatchRows) * p.table.Stride)
		if err := p.shards.add(p.direct.drain(p.staged, p.texts), len(p.layout.fields) == 1); err != nil {
			return err
		}
	}
	return nil
}

func (p *partial) evictAll() error {
	if p.layout.words() == 0 {
		return nil
	}
	return cmp.Or(p.evictDirect(), p.evictTable())
}

// held returns about how many records p has.
func (p *partial) held() int { return p.shards.count + p.table.Len() + p.direct.held() }

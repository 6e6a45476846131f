package group

import (
	"cmp"
	"slices"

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
	coders recoders
	direct direct
	recent recent
	table  hash.Table
	shards shards

	tableRows int // added since the table was last empty
	bypass    int // batches that will still skip it

	keys    *vec.Batch // those of a set, unpacked
	staged  []uint64   // records on their way into the table or the shards
	offsets []uint32
	places  []uint32 // of a whole batch of staged records
}

func (g *grouping) newPartial() *partial {
	keyWords, texts := g.layout.words(), g.op.Texts.NewKeeper(g.op.Memory)
	p := &partial{
		grouping: g, texts: texts, size: g.op.Memory.NewGauge(),
		direct: newDirect(g),
		table:  hash.Table{KeyWords: keyWords, Stride: max(keyWords+g.state.Words(), 1)},
		shards: newShards(g, texts),
	}
	if g.state.Words() == 0 {
		p.bypass = 2 // so few keys are quicker to merge than to remember
	}
	return p
}

// onlyGroup returns the state of a grouping without keys.
func (p *partial) onlyGroup() agg.Groups {
	if p.only == nil {
		p.only = make([]uint64, p.state.Words())
	}
	return agg.Groups{Words: p.only, Texts: p.texts}
}

// add adds a feed's rows, whose keys are at their places in another batch, or in
// the same. About so many rows are expected with these dictionaries.
func (p *partial) add(keys *vec.Batch, feed int, b *vec.Batch, expected int) error {
	if p.layout.words() == 0 {
		p.state.UpdateRun(p.onlyGroup(), feed, b, 0, b.Rows)
		return p.checkMemory()
	}
	keys, err := p.coders.recode(p.layout, keys)
	if err != nil {
		return err
	}
	if !p.direct.fits(keys) {
		if err := p.evictDirect(); err != nil {
			return err
		}
		p.direct.bind(keys, expected)
	}
	if p.direct.bound {
		p.offsets = p.direct.find(p.offsets, keys)
		p.state.Update(agg.Groups{Words: p.direct.states, Offsets: p.offsets, Texts: p.texts}, feed, b)
		return p.checkMemory()
	}
	if p.state.Words() == 0 && p.bypass == 0 {
		if fresh := p.recent.keepFresh(p.layout, keys, p.texts); fresh != nil {
			return p.addFresh(fresh, keys.Rows)
		}
	}
	step := p.stageKeys(b.Rows)
	p.layout.encode(p.staged, step, keys, p.texts)
	return p.addStaged(feed, b)
}

// addPacked is add for keys that are in records, at offsets.
func (p *partial) addPacked(records []uint64, offsets []uint32, feed int, b *vec.Batch, expected int) error {
	if slices.ContainsFunc(p.layout.fields, func(f field) bool { return f.refers() || f.spelled > 0 }) {
		step := p.stageKeys(b.Rows)
		copyWords(p.staged, step, records, offsets, p.table.KeyWords)
		return p.addStaged(feed, b)
	}
	if p.keys == nil {
		p.keys = p.layout.newKeys()
	}
	for _, f := range p.layout.fields {
		f.decode(p.keys.Cols[f.place], records, offsets, nil)
	}
	p.keys.Rows = b.Rows
	return p.add(p.keys, feed, b, expected)
}

// addFresh adds the keys that are left of so many rows, to groups without state.
func (p *partial) addFresh(keys *vec.Batch, rows int) error {
	p.note("recent keys")
	if keys.Rows == 0 {
		return nil
	}
	if 16*keys.Rows > 15*rows {
		p.bypass = bypassBatches
	}
	p.staged = vec.Sized(p.staged, keys.Rows*p.table.Stride)
	p.layout.encode(p.staged, p.table.Stride, keys, p.texts)
	return cmp.Or(p.shards.add(p.staged, false), p.checkMemory())
}

// stageKeys makes room for the keys of so many rows, at every step'th word.
func (p *partial) stageKeys(rows int) (step int) {
	if p.bypass > 0 {
		p.stage(rows * p.table.Stride)
		return p.table.Stride
	}
	p.staged = vec.Sized(p.staged, rows*p.table.KeyWords)
	return p.table.KeyWords
}

func (p *partial) addStaged(feed int, b *vec.Batch) error {
	if p.bypass > 0 {
		return p.scatter(feed, b)
	}
	return p.addToTable(feed, b)
}

func (p *partial) stage(words int) {
	p.staged = vec.Sized(p.staged, words)
	clear(p.staged)
}

func (p *partial) addToTable(feed int, b *vec.Batch) error {
	p.note("hash table")
	p.offsets = vec.Sized(p.offsets, b.Rows)
	p.table.Find(p.offsets, p.staged, p.table.KeyWords)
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
	return cmp.Or(p.texts.Err(), p.state.Sketches.Err(), p.size.Set(p.table.Size()+p.coders.size+p.recent.size()+8*p.direct.size+8*cap(p.staged)))
}

func (p *partial) evictTable() error {
	err := p.shards.add(p.table.Records, false)
	p.table.Reset(p.table.Len())
	p.tableRows = 0
	return err
}

func (p *partial) evictDirect() error {
	for p.direct.bound {
		p.staged = p.direct.drain(p.staged, p.texts)
		if err := p.shards.add(p.staged, len(p.layout.fields) == 1 && len(p.direct.turns) == 0); err != nil {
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

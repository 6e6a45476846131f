package record

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/vec"
)

// maxKeyBytes bounds the names that a file can make a scanner remember.
const maxKeyBytes = 1024

var errLongKey = fmt.Errorf("a name is longer than the limit of %d bytes", maxKeyBytes)

// Columns are the targets that files are matched to.
type Columns struct {
	*input.Names
	// Growing says that the targets are being inferred, so a new name adds one.
	Growing bool

	mu sync.Mutex
	// ranks order the targets as the files do, whichever goroutine met them first.
	ranks []int64
}

// Declared reports whether the targets are a table's, and not the files' own.
func (c *Columns) Declared() bool { return !c.Growing && !c.Sampled }

// Adopt adds a target of unknown type for each name that finds none.
func (c *Columns) Adopt(names []string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return c.Find(name) != input.Absent }) {
		if _, err := c.add(name, 0); err != nil {
			return err
		}
	}
	return nil
}

func (c *Columns) add(name string, rank int64) (int, error) {
	if c.Len() == input.MaxColumns {
		return 0, input.ErrTooWide
	}
	c.Add(input.Target{Name: name, Type: vec.Null})
	c.ranks = append(c.ranks, rank)
	return c.Len() - 1, nil
}

// snapshot returns the targets so far.
func (c *Columns) snapshot() []input.Target {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.Targets()
}

// inFileOrder returns the indexes of the targets, by their ranks.
func (c *Columns) inFileOrder() []int {
	order := make([]int, c.Len())
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(c.ranks[a], c.ranks[b]) })
	return order
}

// twinSuffix sets a key apart from one that differs only in letter case.
const twinSuffix = "_1"

// resolve returns the target of a key, or [input.Absent] if it is ignored.
func (c *Columns) resolve(key string, rank int64) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key = cmp.Or(key, "column0")
	i := c.FindExact(key)
	if twin := c.FindExact(key + twinSuffix); i != input.Absent && twin != input.Absent &&
		c.Targets()[i].Name != key && c.Targets()[twin].Name == key+twinSuffix {
		i = twin
	}
	if i == input.Absent && c.Declared() {
		i = c.Find(key)
	}
	switch {
	case c.Growing && i == input.Absent:
		return c.add(key, rank)
	case c.Growing:
		c.ranks[i] = min(c.ranks[i], rank)
	case i == input.Absent && !c.IgnoresExtra:
		return 0, c.Unknown(key)
	}
	return i, nil
}

// Row puts a record's values in the order of the targets, by their keys. It
// belongs to one goroutine.
type Row struct {
	columns *Columns
	known   map[string]*binding
	// recent holds the last record's keys, which the next most likely repeats.
	recent []*binding
	rank   int64
	width  int

	cells        []Cell
	first, count int // where the record starts in cells, and the keys it has had
}

type binding struct {
	key    string
	target int
}

func newRow(columns *Columns) *Row {
	return &Row{columns: columns, known: map[string]*binding{}, width: len(columns.snapshot())}
}

// Begin starts a record, to be appended to cells.
func (r *Row) Begin(cells []Cell) {
	r.cells, r.first, r.count = vec.Extended(cells, len(cells)+max(r.width, 1)), len(cells), 0
}

// End returns the cells, with those of the record.
func (r *Row) End() []Cell { return r.cells }

// Put gives the record a value.
func (r *Row) Put(key []byte, c Cell) (err error) {
	if r.count == len(r.recent) || r.recent[r.count].key != string(key) {
		if err := r.look(key); err != nil {
			return err
		}
	}
	b := r.recent[r.count]
	r.count++
	if b.target == input.Absent {
		return nil
	}
	if r.cells[r.first+b.target].Kind != 0 {
		if err := r.separate(b); err != nil {
			return err
		}
	}
	r.cells[r.first+b.target] = c
	return nil
}

// Repeat is [Row.Put] for the key that was last put at the record's next place. All
// the keys before it must be the same as then.
func (r *Row) Repeat(c Cell) {
	if target := r.recent[r.count].target; target != input.Absent {
		r.cells[r.first+target] = c
	}
	r.count++
}

// look makes key the recent one at the record's next place.
func (r *Row) look(key []byte) error {
	b := r.known[string(key)]
	switch {
	case r.count > input.MaxColumns:
		return input.ErrTooWide
	case len(key) > maxKeyBytes:
		return errLongKey
	case b == nil:
		b = &binding{key: string(key)}
		if err := r.bind(b, b.key); err != nil {
			return err
		}
		if len(r.known) < 2*input.MaxColumns {
			r.known[b.key] = b
		}
	}
	r.recent = vec.Extended(r.recent, max(len(r.recent), r.count+1))
	r.recent[r.count] = b
	return nil
}

func (r *Row) bind(b *binding, name string) error {
	r.rank++
	target, err := r.columns.resolve(name, r.rank)
	if err != nil {
		return err
	}
	b.target, r.width = target, max(r.width, target+1)
	r.cells = vec.Extended(r.cells, max(len(r.cells), r.first+r.width))
	return nil
}

// separate finds a target of its own for a key whose target has a value already.
func (r *Row) separate(b *binding) error {
	twice := fmt.Errorf("column %s appears twice", input.Quote(b.key))
	switch {
	case slices.Contains(r.recent[:r.count-1], b), r.columns.snapshot()[b.target].Name == b.key:
		return twice
	case !r.columns.Growing:
		return input.Misfit(twice)
	}
	if err := r.bind(b, b.key+twinSuffix); err != nil || r.cells[r.first+b.target].Kind == 0 {
		return err
	}
	return twice
}

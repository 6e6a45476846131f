package group

import (
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/vec"
)

const (
	// readCost and searchCost are how many entries cost as much to group as one
	// costs to read by itself, and as one text costs to find in a dictionary.
	readCost, searchCost = 8, 64

	// maxTexts bounds those that are held, and the work between two looks at
	// whether to stop.
	maxTexts = 1 << 15

	// rowsPerEntry is the most for which entries, and not rows, are what grouping
	// spends its time on.
	rowsPerEntry = 64
)

// byEntry classes rows by one text, in the sorted dictionaries of their segments.
// Only the entries that have many rows are read, and only the few texts that may
// then reach the floor are looked for in all the dictionaries.
type byEntry struct {
	place   int
	dicts   []vec.Dictionary
	rows    []uint64 // by dictionary
	entries int
	found   map[string]*text
}

// text is a value that has been looked for in all the dictionaries.
type text struct {
	rows  uint32
	codes []int // by dictionary, or -1
}

func (k *byEntry) newSorter() classSorter {
	return func(b *vec.Batch) (vec.Dictionary, []uint32, vec.Mask) {
		if v := b.Cols[k.place]; v.Dict != nil && v.Dict.Sorted() {
			return v.Dict, v.Codes, v.Valid
		}
		return nil, nil, nil
	}
}

func (k *byEntry) count(c *census) error {
	if !slices.ContainsFunc(slices.Collect(maps.Keys(c.counts)), func(d vec.Dictionary) bool { return d.Len()*rowsPerEntry > flow.MorselRows }) {
		return errNoLeaders
	}
	err := c.read(1)
	for dict, counts := range c.counts {
		k.dicts, k.rows, k.entries = append(k.dicts, dict), append(k.rows, asm.SumLanes(counts, nil)), k.entries+len(counts)
	}
	return err
}

// lead totals the leaders of the dictionary that has the most rows.
func (k *byEntry) lead(c *census) (uint32, error) {
	dict, excess := k.dicts[slices.Index(k.rows, slices.Max(k.rows))], map[string]uint32{}
	if err := k.addExcess(c, excess, dict, max(nthLargest(c.counts[dict], 2*c.wanted), 1)-1); err != nil {
		return 0, err
	}
	err := k.find(c, excess)
	var totals []uint32
	for _, t := range k.found {
		totals = append(totals, t.rows)
	}
	return nthLargest(totals, c.wanted), err
}

// choose shares half of the floor among the dictionaries, by their rows. A text
// reaches the floor only if its rows beyond those shares make up the other half.
func (k *byEntry) choose(c *census, floor uint32) (map[vec.Dictionary]vec.Mask, error) {
	excess, rest := map[string]uint32{}, floor
	for i, dict := range k.dicts {
		share := uint32(uint64(floor/2) * k.rows[i] / uint64(c.rows))
		if err := k.addExcess(c, excess, dict, share); err != nil {
			return nil, err
		}
		rest -= share
	}
	maps.DeleteFunc(excess, func(_ string, rows uint32) bool { return rows < rest })
	if err := k.find(c, excess); err != nil {
		return nil, err
	}
	chosen := map[vec.Dictionary]vec.Mask{}
	for i, dict := range k.dicts {
		chosen[dict] = vec.Mask(nil).Cleared(dict.Len())
		for _, t := range k.found {
			if t.rows >= floor && t.codes[i] >= 0 {
				chosen[dict].Set(t.codes[i])
			}
		}
	}
	return chosen, nil
}

// addExcess adds up, by text, the rows that a dictionary's entries have beyond share.
func (k *byEntry) addExcess(c *census, excess map[string]uint32, dict vec.Dictionary, share uint32) error {
	counts := c.counts[dict]
	codes := asm.Rows(nil, atLeast(nil, counts, share+1))
	if len(excess)+len(codes) > min(k.entries/readCost, maxTexts) {
		return errNoLeaders
	}
	for _, code := range codes {
		excess[vec.BytesString(dict.At(code))] += counts[code] - share
	}
	return c.op.Err()
}

// find adds some texts to k.found.
func (k *byEntry) find(c *census, wanted map[string]uint32) error {
	maps.DeleteFunc(wanted, func(value string, _ uint32) bool { return k.found[value] != nil })
	if len(wanted)*len(k.dicts)*searchCost > k.entries {
		return errNoLeaders
	}
	values := slices.Sorted(maps.Keys(wanted))
	for _, value := range values {
		k.found[value] = &text{codes: slices.Repeat([]int{-1}, len(k.dicts))}
	}
	err := c.op.Parallel(sched.InOrder(len(k.dicts)), func(*flow.Worker) func(int) error {
		return func(i int) error { return k.search(c, i, values) }
	})
	for _, value := range values {
		t := k.found[value]
		for i, code := range t.codes {
			if code >= 0 {
				t.rows += c.counts[k.dicts[i]][code]
			}
		}
	}
	return err
}

// search finds the codes of some ascending values in dictionary i.
func (k *byEntry) search(c *census, i int, values []string) error {
	dict, first := k.dicts[i], 0
	for _, value := range values {
		skipped, found := sort.Find(dict.Len()-first, func(at int) int {
			return strings.Compare(value, vec.BytesString(dict.At(uint32(first+at))))
		})
		if first += skipped; found {
			k.found[value].codes[i] = first
		}
		if err := c.op.Err(); err != nil {
			return err
		}
	}
	return nil
}

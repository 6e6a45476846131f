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
	totals, _, err := k.total(c, excess)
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
	totals, codes, err := k.total(c, excess)
	if err != nil {
		return nil, err
	}
	chosen := map[vec.Dictionary]vec.Mask{}
	for i, dict := range k.dicts {
		chosen[dict] = vec.Mask(nil).Cleared(dict.Len())
		for text, code := range codes[i] {
			if code >= 0 && totals[text] >= floor {
				chosen[dict].Set(code)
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

// total returns the rows that have each of some texts, and by dictionary each
// one's code, or -1.
func (k *byEntry) total(c *census, wanted map[string]uint32) (totals []uint32, codes [][]int, err error) {
	if len(wanted)*len(k.dicts)*searchCost > k.entries {
		return nil, nil, errNoLeaders
	}
	texts := slices.Sorted(maps.Keys(wanted))
	totals, codes = make([]uint32, len(texts)), make([][]int, len(k.dicts))
	err = c.op.Parallel(sched.InOrder(len(k.dicts)), func(*flow.Worker) func(int) error {
		return func(i int) error {
			codes[i] = findTexts(k.dicts[i], texts)
			return nil
		}
	})
	for i, dict := range k.dicts {
		for text, code := range codes[i] {
			if code >= 0 {
				totals[text] += c.counts[dict][code]
			}
		}
	}
	return totals, codes, err
}

// findTexts returns the code of each of some ascending texts, or -1.
func findTexts(dict vec.Dictionary, texts []string) (codes []int) {
	first := 0
	for _, text := range texts {
		skipped, found := sort.Find(dict.Len()-first, func(i int) int { return strings.Compare(text, vec.BytesString(dict.At(uint32(first+i)))) })
		if first += skipped; found {
			codes = append(codes, first)
		} else {
			codes = append(codes, -1)
		}
	}
	return codes
}

package group

import (
	"maps"
	"slices"
	"sort"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/vec"
)

const (
	// searchCost is how many entries cost as much to group as one text costs to
	// find in a dictionary.
	searchCost = 32

	// rowsPerEntry is the most for which entries, and not rows, are what grouping
	// spends its time on.
	rowsPerEntry = 64
)

// byEntry classes rows by one text, in the sorted dictionaries of their segments.
// A text that has some share of all rows has at least that share in one of them,
// so only the few entries that do are read, and looked for in the others.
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
	dict := k.dicts[slices.Index(k.rows, slices.Max(k.rows))]
	leaders := asm.Rows(nil, atLeast(nil, c.counts[dict], nthLargest(c.counts[dict], 2*c.wanted)))
	totals, _, err := k.total(c, map[vec.Dictionary][]uint32{dict: leaders})
	return nthLargest(totals, c.wanted), err
}

func (k *byEntry) choose(c *census, floor uint32) (map[vec.Dictionary]vec.Mask, error) {
	candidates, chosen := map[vec.Dictionary][]uint32{}, map[vec.Dictionary]vec.Mask{}
	for i, dict := range k.dicts {
		share := (uint64(floor)*k.rows[i] + uint64(c.rows) - 1) / uint64(c.rows)
		chosen[dict] = atLeast(nil, c.counts[dict], uint32(share))
		candidates[dict] = asm.Rows(nil, chosen[dict])
	}
	totals, codes, err := k.total(c, candidates)
	if err != nil {
		return nil, err
	}
	for i, dict := range k.dicts {
		clear(chosen[dict])
		for text, code := range codes[i] {
			if code >= 0 && totals[text] >= floor {
				chosen[dict].Set(code)
			}
		}
	}
	return chosen, nil
}

// total returns the rows that have each different text of some entries, and by
// dictionary its code, or -1.
func (k *byEntry) total(c *census, entries map[vec.Dictionary][]uint32) (totals []uint32, codes [][]int, err error) {
	texts, err := k.read(c, entries)
	if err != nil {
		return nil, nil, err
	}
	totals, codes = make([]uint32, len(texts)), make([][]int, len(k.dicts))
	err = c.op.Parallel(sched.InOrder(len(k.dicts)), func(*flow.Worker) func(int) error {
		return func(i int) (err error) {
			codes[i], err = findTexts(k.dicts[i], texts)
			return err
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

// read returns the different texts of some entries in order, unless they are too
// many to look for.
func (k *byEntry) read(c *census, entries map[vec.Dictionary][]uint32) ([]string, error) {
	const maxTexts = 4096 // a dictionary is searched for them between two looks at the context
	var entry vec.Vector
	texts, size := map[string]bool{}, c.op.Memory.NewGauge()
	defer size.Release()
	most, bytes := min(k.entries/(searchCost*len(k.dicts)), maxTexts), 0
	for dict, codes := range entries {
		for _, code := range codes {
			if err := dict.Slice(&entry, int(code), int(code)+1); err != nil {
				return nil, err
			}
			if text := entry.Bytes(0); !texts[string(text)] {
				texts[string(text)], bytes = true, bytes+len(text)
			}
			if len(texts) > most || size.Set(bytes) != nil {
				return nil, errNoLeaders
			}
		}
	}
	return slices.Sorted(maps.Keys(texts)), nil
}

// findTexts returns the code of each of some ascending texts, or -1.
func findTexts(dict vec.Dictionary, texts []string) (codes []int, err error) {
	var entry vec.Vector
	first := 0
	for _, text := range texts {
		found := -1
		first += sort.Search(dict.Len()-first, func(i int) bool {
			if err == nil {
				err = dict.Slice(&entry, first+i, first+i+1)
			}
			if err == nil && string(entry.Bytes(0)) == text {
				found = first + i
			}
			return err != nil || string(entry.Bytes(0)) >= text
		})
		codes = append(codes, found)
	}
	return codes, err
}

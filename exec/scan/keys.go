package scan

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// addKeyFilters makes what joins have found out part of the scan: bounds on time
// prune partitions, lists and other bounds run on the stored bytes, and sieves
// on decoded keys, before any other column is read.
func (s *tableScan) addKeyFilters() {
	for _, f := range s.need.Keys {
		place, ok := s.storedPlace(f.Column)
		if !ok {
			continue
		}
		t := column.Test{In: f.Values}
		if f.Values == nil {
			t.Lo.Value, t.Hi.Value = f.Min, f.Max
		}
		if f.Values != nil || f.Min.Valid || f.Max.Valid {
			s.tests = append(s.tests, newTest(keyText(f), place, t))
		}
		if place == s.time {
			s.narrowTime(f.Min, f.Max)
		}
		if f.NewSieve != nil {
			s.sieves = append(s.sieves, &sieve{KeyFilter: f, place: place})
		}
	}
}

func (s *tableScan) narrowTime(lo, hi vec.Value) {
	s.Scan = new(*s.Scan) // the plan's own stays as it is
	if lo.Valid {
		s.MinTime = max(s.MinTime, lo.Int)
	}
	if hi.Valid {
		s.MaxTime = min(s.MaxTime, hi.Int)
	}
}

// keyText describes a filter's list or bounds.
type keyText flow.KeyFilter

func (f keyText) String() string {
	text := f.Column.Name
	if f.Values != nil {
		return fmt.Sprintf("%s among a join's %d keys", text, len(f.Values))
	}
	if f.Min.Valid {
		text += " from " + (&plan.Const{Value: f.Min}).String()
	}
	if f.Max.Valid {
		text += " through " + (&plan.Const{Value: f.Max}).String()
	}
	return text + ", for a join"
}

// sieve is a filter's test of decoded keys.
type sieve struct {
	flow.KeyFilter
	place        int
	tested, kept atomic.Int64
}

func (s *sieve) String() string {
	return fmt.Sprintf("%s in %s of a join's keys: kept %d of %d rows tested", s.Column, s.Method, s.kept.Load(), s.tested.Load())
}

const (
	// idleShare is the share of rows kept from which a sieve costs more than it saves.
	idleShare = 0.8
	// idleBlocks is how long such a sieve then rests, before it is tried again.
	idleBlocks = 32
)

// sifter is a sieve in one cursor.
type sifter struct {
	*sieve
	test    flow.Sieve
	share   float64 // of the last rows tested, those that it kept
	resting int
}

// sift runs the sieves on the rows left of a block, the most selective first.
func (c *cursor) sift() error {
	slices.SortFunc(c.sifters, func(a, b sifter) int { return cmp.Compare(a.share, b.share) })
	for i := 0; i < len(c.sifters) && c.values.Rows > 0; i++ {
		s, before := &c.sifters[i], c.values.Rows
		if s.resting > 0 {
			s.resting--
			continue
		}
		if err := c.read(s.place); err != nil {
			return err
		}
		c.passed = s.test(c.passed, c.values.Cols[s.place])
		c.keepPassed()
		// A few rows say little, so the share moves by how many there were.
		weight := min(float64(before)/256, 1)
		if s.share += weight * (float64(c.values.Rows)/float64(before) - s.share); s.share > idleShare {
			s.resting = idleBlocks
		}
		if c.op.Analyze {
			s.tested.Add(int64(before))
			s.kept.Add(int64(c.values.Rows))
		}
	}
	return nil
}

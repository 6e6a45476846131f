package window

import (
	"fmt"
	"strings"

	"github.com/tsdb/tsdb/vec"
)

// Frame says which rows around the present one a function takes in. The zero
// Frame is the whole partition.
type Frame struct {
	Mode       Mode
	Start, End Bound
	Exclude    Exclusion
}

// Mode says in what a frame's offsets are counted.
type Mode uint8

// The modes.
const (
	ByRows Mode = iota
	ByRange
	ByGroups
)

// Bound is one end of a frame.
type Bound struct {
	Kind BoundKind
	// Offset counts rows, groups, or units of the sort key: its last digit, or its tick.
	Offset vec.Int128
	// Float replaces Offset for a key that is a float. Months come before it for a time.
	Float  float64
	Months int64
}

// BoundKind is a kind of [Bound].
type BoundKind uint8

// The kinds of bound.
const (
	Unbounded BoundKind = iota
	Preceding
	Current
	Following
)

// Exclusion is what is taken out of a frame.
type Exclusion uint8

// The exclusions.
const (
	ExcludeNothing Exclusion = iota
	ExcludeRow
	ExcludeGroup
	ExcludeTies
)

func (b Bound) hasOffset() bool { return b.Kind == Preceding || b.Kind == Following }

// steps returns the signed offset, cut to more rows than there can be.
func (b Bound) steps() int {
	steps := maxSteps
	if b.Offset.IsInt64() {
		steps = clampSteps(b.Offset.Int64())
	}
	if b.Kind == Preceding {
		return -steps
	}
	return steps
}

// maxSteps is more rows than there can be, but safe to add to a row number.
const maxSteps = 1 << 40

func clampSteps(n int64) int { return int(min(max(n, -maxSteps), maxSteps)) }

// UsesKey reports whether the frame reads the values of the sort key.
func (f Frame) UsesKey() bool { return f.Mode == ByRange && (f.Start.hasOffset() || f.End.hasOffset()) }

// UsesPeers reports whether the frame depends on which rows tie.
func (f Frame) UsesPeers() bool {
	return f.Exclude >= ExcludeGroup || f.Mode != ByRows && (f.Start.Kind != Unbounded || f.End.Kind != Unbounded)
}

// LooksAhead reports whether the frame can hold rows after the present one's peers.
func (f Frame) LooksAhead() bool { return f.End.Kind == Unbounded || f.End.Kind == Following }

func (f Frame) String() string {
	return fmt.Sprintf("%s BETWEEN %s AND %s%s", [...]string{"ROWS", "RANGE", "GROUPS"}[f.Mode],
		f.Start.text("PRECEDING"), f.End.text("FOLLOWING"),
		[...]string{"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"}[f.Exclude])
}

func (b Bound) text(outwards string) string {
	offset := string(b.Offset.Append(nil, 0))
	if b.Float != 0 {
		offset = fmt.Sprint(b.Float)
	} else if b.Months != 0 {
		offset = strings.TrimSuffix(fmt.Sprintf("%d MONTHS %s", b.Months, offset), " 0")
	}
	return [...]string{"UNBOUNDED " + outwards, offset + " PRECEDING", "CURRENT ROW", offset + " FOLLOWING"}[b.Kind]
}

// Ranges gives result i the rows Lo[i] to Hi[i]-1. No Hi is below its Lo.
type Ranges struct {
	Lo, Hi []int
}

func (r *Ranges) resize(n int) { r.Lo, r.Hi = vec.Sized(r.Lo, n), vec.Sized(r.Hi, n) }

// framer finds frames for one goroutine.
type framer struct {
	*Call
	whole, hole Ranges
	pieces      [3]Ranges
}

// frames returns the frames of rows lo to hi-1, in up to three pieces from left to right.
func (f *framer) frames(lo, hi int) []Ranges {
	f.whole.resize(hi - lo)
	for s := range f.stretches(lo, hi) {
		f.bound(of(s, f.whole.Lo), s, f.Frame.Start, false)
		f.bound(of(s, f.whole.Hi), s, f.Frame.End, true)
	}
	ends := f.whole.Hi[:len(f.whole.Lo)]
	for i, start := range f.whole.Lo {
		ends[i] = max(ends[i], start)
	}
	if f.Frame.Exclude != ExcludeNothing {
		return f.exclude(lo, hi)
	}
	f.pieces[0] = f.whole
	return f.pieces[:1]
}

// bound finds each frame's first row or, for the end, the row after its last.
func (f *framer) bound(rows []int, s stretch, b Bound, end bool) {
	edge, past := s.first, 0
	if end {
		edge, past = s.end, 1
	}
	switch {
	case b.Kind == Unbounded:
		for i := range rows {
			rows[i] = edge
		}
	case f.Frame.Mode == ByRows:
		from := s.lo + b.steps() + past
		for i := range rows {
			rows[i] = min(max(from+i, s.first), s.end)
		}
	case b.Kind == Current && end:
		f.peerEnds(rows, s.lo)
	case b.Kind == Current:
		f.peerStarts(rows, s.lo)
	case f.Frame.Mode == ByGroups:
		f.groupBound(rows, s, b.steps()+past)
	default:
		rangeBound(rows, s, f.order[0], b, end)
	}
}

// groupBound finds the first row of the group that is some steps from each row's.
func (f *framer) groupBound(rows []int, s stretch, steps int) {
	found := s.lo
	for i := range rows {
		if row := s.lo + i; i == 0 || f.peers.has(row) {
			found = min(max(f.peers.nth(f.peers.before(row+1)-1+steps, found), s.first), s.end)
		}
		rows[i] = found
	}
}

// exclude cuts a hole in each frame, and for EXCLUDE TIES puts the row itself back.
func (f *framer) exclude(lo, hi int) []Ranges {
	f.hole.resize(hi - lo)
	if f.Frame.Exclude == ExcludeRow {
		for i := range f.hole.Lo {
			f.hole.Lo[i], f.hole.Hi[i] = lo+i, lo+i+1
		}
	} else {
		f.peerStarts(f.hole.Lo, lo)
		f.peerEnds(f.hole.Hi, lo)
	}
	for i, start := range f.whole.Lo {
		f.hole.Lo[i] = min(max(f.hole.Lo[i], start), f.whole.Hi[i])
		f.hole.Hi[i] = min(max(f.hole.Hi[i], start), f.whole.Hi[i])
	}
	left, right := Ranges{f.whole.Lo, f.hole.Lo}, Ranges{f.hole.Hi, f.whole.Hi}
	if f.Frame.Exclude != ExcludeTies {
		return append(f.pieces[:0], left, right)
	}
	self := f.pieces[1]
	self.resize(hi - lo)
	for i, start := range f.whole.Lo {
		self.Lo[i], self.Hi[i] = min(max(lo+i, start), f.whole.Hi[i]), min(max(lo+i+1, start), f.whole.Hi[i])
	}
	return append(f.pieces[:0], left, self, right)
}

// Package flow is what every operator stands on: sources of batches, and the
// ways to consume them. It is not public API.
//
// A [Source] is a stream of rows cut into morsels. Any worker can read any
// morsel through a [Cursor] of its own, and reading them all in turn gives the
// rows in order. A streaming operator wraps its input's cursors, so a batch
// passes through a whole pipeline on one core while it is in cache. An operator
// that needs all its input consumes it with [Op.Drain] when it is opened. One
// that must see rows in order reads a [Sequence] and is itself a single morsel.
//
// Sources are shared and immutable. Cursors and workers belong to one goroutine.
package flow

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// MorselRows is the usual size of a morsel. Larger ones leave cores idle at the
// end of a query; smaller ones spend their time being scheduled.
const MorselRows = 16 * vec.BatchRows

// Uncounted is the number of morsels in a source that learns it only by
// reading. Its morsels are started in order, and it is read once. So are some
// counted sources: whoever may read a morsel twice asks [plan.ReadOnce].
const Uncounted = math.MaxInt32

// Producer yields the items of one morsel after another.
type Producer[T any] interface {
	// Seek starts a morsel. Past the end of an uncounted source it returns
	// sched.ErrPastEnd.
	Seek(morsel int) error
	// Next returns nil at the morsel's end. An item is valid until the next call.
	Next() (*T, error)
}

// Cursor reads a source's batches.
type Cursor = Producer[vec.Batch]

// Source is the output of an operator.
type Source struct {
	Columns   []*plan.Column
	Morsels   int
	NewCursor func(w *Worker) Cursor

	// The rest is what a source may know besides. Each is nil if it does not.

	// Describe returns what holds for all of a column's values.
	Describe func(c *plan.Column) Facts
	// Starts returns a time for each morsel that is no later than its rows and
	// no earlier than those before it, or nil if c does not order the source.
	Starts func(c *plan.Column) ([]int64, error)
	// RowsBefore returns how many rows the morsels before one have.
	RowsBefore func(morsel int) int64
	// Candidates returns the values that c can have in the morsels from first to the
	// given one, as lists that each hold none twice, or nil if they cannot be listed.
	Candidates func(c *plan.Column, morsel int) (lists []*vec.Vector, first int, err error)
	// Dictionaries returns sorted dictionaries, in one of which each batch has the text
	// of c, and a nil if a batch may instead be all NULL. It returns none if that is
	// not so, or if they are too large to be worth merging for these rows.
	Dictionaries func(c *plan.Column) []vec.Dictionary
	// Sole returns the sorted dictionary, however large, in which every batch has c, or nil.
	Sole func(c *plan.Column) vec.Dictionary
	// NewSummarizer returns a way to total a morsel without decoding it.
	NewSummarizer func(w *Worker, needs map[int]agg.Needs) Summarizer
}

// Summarizer describes a morsel's rows, in pieces, to absorb: once for
// [agg.NoColumn], and once for each column that it was asked about.
type Summarizer func(morsel int, absorb func(column int, s *agg.Summary)) error

// Index returns the place of a column in s's batches, or -1.
func (s *Source) Index(c *plan.Column) int { return slices.Index(s.Columns, c) }

// Places returns the [Source.Index] of each column.
func (s *Source) Places(columns []*plan.Column) []int {
	places := make([]int, len(columns))
	for i, c := range columns {
		places[i] = s.Index(c)
	}
	return places
}

// TypesAt returns the types of the columns at some places.
func (s *Source) TypesAt(places []int) []vec.Type {
	types := make([]vec.Type, len(places))
	for i, place := range places {
		types[i] = s.Columns[place].Type
	}
	return types
}

// Facts returns what is known about a column.
func (s *Source) Facts(c *plan.Column) Facts {
	if s.Describe == nil {
		return TypeFacts(c.Type)
	}
	return s.Describe(c)
}

// SoleDictionary asks Sole, if s has that and c is one of its columns of text.
func (s *Source) SoleDictionary(c *plan.Column) vec.Dictionary {
	if s.Sole == nil || s.Index(c) < 0 || !c.Type.InBytes() {
		return nil
	}
	return s.Sole(c)
}

// DictionariesOf asks Dictionaries likewise.
func (s *Source) DictionariesOf(c *plan.Column) []vec.Dictionary {
	if s.Dictionaries == nil || s.Index(c) < 0 || !c.Type.InBytes() {
		return nil
	}
	return s.Dictionaries(c)
}

// Facts bounds a column's values, so that operators can pack and add them in
// fewer bits.
type Facts struct {
	// Min and Max bound the values of a type with integer layout.
	Min, Max int64
	NotNull  bool
	// Longest is at least the bytes of any text, or zero if that is unknown.
	Longest int
	// Rows is at least the number of rows, or zero if that is unknown.
	Rows int64
}

// TypeFacts returns what holds for any column of a type.
func TypeFacts(t vec.Type) Facts {
	lo, hi := t.Range()
	return Facts{Min: lo, Max: hi}
}

// Need tells an operator what its consumer will do with its output.
type Need struct {
	// AnyOrder says that the order of the rows does not matter.
	AnyOrder bool
	// FromEnd says that morsels are read last first, and that few rows may do.
	FromEnd bool
	// Only, if not nil, lists the columns that are used.
	Only []*plan.Column
	// Cutoff, if not nil, lets a source drop rows by their value of CutoffColumn.
	Cutoff       *Cutoff
	CutoffColumn *plan.Column
	// Groups, unless zero, tells an aggregate that only so many of its rows are
	// read: the first by the cutoff, or any if there is none.
	Groups int
	// Keys lets a source drop rows that a join above it would drop.
	Keys []KeyFilter
	// Coarse, if not nil, lets a source give any time of a row's bucket for its
	// Coarse.Time, as long as the times stay in order.
	Coarse *plan.Bucket
	// First, unless zero, tells a recursion that only so many rows are read.
	First int64
}

// Uses reports whether the consumer reads c.
func (n Need) Uses(c *plan.Column) bool { return n.Only == nil || slices.Contains(n.Only, c) }

// Types returns the types of columns.
func Types(columns []*plan.Column) []vec.Type {
	types := make([]vec.Type, len(columns))
	for i, c := range columns {
		types[i] = c.Type
	}
	return types
}

// Exprs returns columns as expressions.
func Exprs(columns []*plan.Column) []plan.Expr {
	exprs := make([]plan.Expr, len(columns))
	for i, c := range columns {
		exprs[i] = c
	}
	return exprs
}

// NewBatch returns an empty batch of these columns.
func NewBatch(columns []*plan.Column) *vec.Batch { return vec.NewBatch(Types(columns)...) }

// Pick returns the vectors of b at these places, reusing dst.
func Pick(dst []*vec.Vector, b *vec.Batch, places []int) []*vec.Vector {
	dst = dst[:0]
	for _, place := range places {
		dst = append(dst, b.Cols[place])
	}
	return dst
}

// Position numbers the rows of a source, for [vec.Batch.Pos].
type Position int64

// Seek moves to the start of a morsel.
func (p *Position) Seek(morsel int) { *p = Position(morsel) << 32 }

// Stamp gives b the next positions, and returns it.
func (p *Position) Stamp(b *vec.Batch) *vec.Batch {
	b.Pos = int64(*p)
	*p += Position(b.Rows)
	return b
}

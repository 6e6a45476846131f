package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

// Column describes one column of a table.
type Column struct {
	ID      uint32 // counts from one, and is never reused within the table
	Name    string
	Type    vec.Type
	NotNull bool
	// TextIndex gives the column's segments on disk an index of their words.
	TextIndex bool
}

// Schema describes a table.
type Schema struct {
	Name        string
	Columns     []Column
	Time        int // the index of the designated timestamp, or -1
	PartitionBy partition.Period
	// TTL is how long partitions are kept, or zero for ever.
	TTL calendar.Stride
	// DedupKeys are the indexes of the columns, the timestamp among them, by
	// which a new row replaces old ones. Without any, none does.
	DedupKeys []int
}

// Equal reports whether two schemas are the same in every way.
func (s *Schema) Equal(other *Schema) bool {
	return s.Name == other.Name && s.Time == other.Time && s.PartitionBy == other.PartitionBy && s.TTL == other.TTL &&
		slices.Equal(s.DedupKeys, other.DedupKeys) && slices.Equal(s.Columns, other.Columns)
}

// Table is one immutable version of a table.
type Table struct {
	Schema

	id           uint64 // never reused, unlike the name
	key          string // the folded name, or empty if it is hidden
	hidden       bool
	lastColumnID uint32
	partitions   partition.List
	// flushed is the commit up to which the table needs nothing from the log.
	flushed uint64
	tail    tail
	doubts  []doubt
	excerpt *excerpt // nil unless this is only what cold storage has
}

// Partitions returns, in time order, the partitions that may hold rows from
// minTime to maxTime, both included. Without a designated timestamp every row
// has time zero.
func (t *Table) Partitions(minTime, maxTime int64) []*partition.Partition {
	return t.partitions.Between(minTime, maxTime)
}

// Partition returns the one that has a start, or nil.
func (t *Table) Partition(start int64) *partition.Partition { return t.partitions.Partition(start) }

func (t *Table) allPartitions() []*partition.Partition {
	return t.Partitions(math.MinInt64, math.MaxInt64)
}

// segments returns those of one partition, if the table has it.
func (t *Table) segments(start int64) []*partition.Segment {
	if p := t.partitions.Partition(start); p != nil {
		return p.Segments
	}
	return nil
}

// PartitionCount returns the number of partitions.
func (t *Table) PartitionCount() int { return t.partitions.Len() }

// Rows returns the number of live rows.
func (t *Table) Rows() int64 { return t.partitions.Rows() }

// fold returns the form in which names are compared.
func fold(name string) string { return strings.ToLower(name) }

// newTable returns an empty table with a copy of s whose columns have IDs.
func newTable(s Schema) (*Table, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	s.Columns, s.DedupKeys = slices.Clone(s.Columns), slices.Clone(s.DedupKeys)
	for i := range s.Columns {
		s.Columns[i].ID = uint32(i + 1)
	}
	return &Table{Schema: s, key: fold(s.Name), lastColumnID: uint32(len(s.Columns))}, nil
}

func (s *Schema) validate() error {
	if s.Name == "" {
		return errors.New("a table needs a name")
	}
	if len(s.Columns) == 0 {
		return fmt.Errorf("table %q needs at least one column", s.Name)
	}
	seen := make(map[string]bool, len(s.Columns))
	for i, c := range s.Columns {
		switch {
		case c.Name == "":
			return fmt.Errorf("column %d of table %q needs a name", i+1, s.Name)
		case seen[fold(c.Name)]:
			return fmt.Errorf("table %q has two columns named %q", s.Name, c.Name)
		case c.Type == vec.Null || !c.Type.Known():
			return fmt.Errorf("column %q cannot have type %s", c.Name, c.Type)
		case c.TextIndex && !c.Type.IsText():
			return fmt.Errorf("column %q has type %s, but INDEX TEXT needs VARCHAR", c.Name, c.Type)
		}
		seen[fold(c.Name)] = true
	}
	if err := s.validateTime(); err != nil {
		return err
	}
	return cmp.Or(s.validateTTL(), s.validateKeys())
}

func (s *Schema) validateTime() error {
	switch {
	case !s.PartitionBy.Known():
		return fmt.Errorf("table %q has an unknown partition period", s.Name)
	case s.Time < -1 || s.Time >= len(s.Columns):
		return fmt.Errorf("the designated timestamp of table %q is not one of its columns", s.Name)
	case s.Time < 0 && s.PartitionBy != partition.None:
		return fmt.Errorf("PARTITION BY %s needs a designated timestamp: add TIMESTAMP(column)", s.PartitionBy)
	case s.Time >= 0 && !s.Columns[s.Time].Type.IsTimestamp():
		c := s.Columns[s.Time]
		return fmt.Errorf("the designated timestamp %q must be TIMESTAMP or TIMESTAMP_NS, not %s", c.Name, c.Type)
	}
	return nil
}

func (s *Schema) validateTTL() error {
	switch {
	case s.TTL.N == 0:
		return nil
	case s.TTL.N < 0 || s.TTL.Unit > calendar.Year:
		return fmt.Errorf("the TTL of table %q must be a positive length of time", s.Name)
	case s.PartitionBy == partition.None:
		return fmt.Errorf("TTL drops whole partitions, so table %q needs PARTITION BY", s.Name)
	}
	return nil
}

func (s *Schema) validateKeys() error {
	for i, key := range s.DedupKeys {
		if key < 0 || key >= len(s.Columns) {
			return fmt.Errorf("a DEDUP key of table %q is not one of its columns", s.Name)
		}
		if slices.Contains(s.DedupKeys[:i], key) {
			return fmt.Errorf("the DEDUP keys of table %q list %q twice", s.Name, s.Columns[key].Name)
		}
	}
	if len(s.DedupKeys) > 0 && !slices.Contains(s.DedupKeys, s.Time) {
		return fmt.Errorf("the DEDUP keys of table %q must include its designated timestamp", s.Name)
	}
	return nil
}

// find returns the index of the column with a name.
func (s *Schema) find(name string) (int, error) {
	key := fold(name)
	if i := slices.IndexFunc(s.Columns, func(c Column) bool { return fold(c.Name) == key }); i >= 0 {
		return i, nil
	}
	return 0, columnError(s.Name, name, ErrNotFound)
}

// index finds a column by its ID. Columns ascend by it.
func (s *Schema) index(id uint32) (int, bool) {
	return slices.BinarySearchFunc(s.Columns, id, func(c Column, id uint32) int { return cmp.Compare(c.ID, id) })
}

// refuseKey returns an error if a column places or identifies rows, and so
// cannot be dropped, updated or the like.
func (s *Schema) refuseKey(i int, change string) error {
	switch name := s.Columns[i].Name; {
	case i == s.Time:
		return fmt.Errorf("column %q is the designated timestamp of table %q and cannot be %s", name, s.Name, change)
	case slices.Contains(s.DedupKeys, i):
		return fmt.Errorf("column %q is a DEDUP key of table %q and cannot be %s", name, s.Name, change)
	}
	return nil
}

func (c Column) field() partition.Field {
	return partition.Field{ID: c.ID, Type: c.Type, Words: c.TextIndex}
}

func (s *Schema) shape() partition.Shape {
	shape := partition.Shape{Fields: make([]partition.Field, len(s.Columns)), Time: s.Time, Period: s.PartitionBy}
	for i, c := range s.Columns {
		shape.Fields[i] = c.field()
	}
	s.markKeys(shape.Fields)
	return shape
}

// leadingKeys is how many of a table's first columns may be taken for its keys.
const leadingKeys = 3

// markKeys marks the fields that may tell series apart. The data cannot show
// that, as a host's number looks like a measurement. They are the DEDUP keys, and
// the first integers or texts, up to a column of another kind.
func (s *Schema) markKeys(fields []partition.Field) {
	for _, i := range s.DedupKeys {
		fields[i].Key = i != s.Time
	}
	for i, found := 0, 0; i < len(fields) && found < leadingKeys; i++ {
		switch t := fields[i].Type; {
		case t.IsInteger(), t.IsText(), t == vec.UUID, t == vec.IPv4:
			fields[i].Key = true
			found++
		case found > 0 && i != s.Time:
			return
		}
	}
}

// check returns an error unless a batch can be stored in some of the columns.
func (s *Schema) check(columns []Column, b *vec.Batch) error {
	if len(b.Cols) != len(columns) {
		return fmt.Errorf("table %q has %d columns, but the rows have %d", s.Name, len(columns), len(b.Cols))
	}
	for i, v := range b.Cols {
		c := columns[i]
		switch {
		case v.Type.Layout() != c.Type.Layout() || v.Len() != b.Rows:
			return fmt.Errorf("column %q needs %d values of type %s, but got %d of type %s", c.Name, b.Rows, c.Type, v.Len(), v.Type)
		case !v.MayHaveNulls() || asm.Count(v.Valid) == b.Rows:
		case s.Time >= 0 && c.ID == s.Columns[s.Time].ID:
			return fmt.Errorf("column %q is the designated timestamp of table %q and cannot be NULL", c.Name, s.Name)
		case c.NotNull:
			return fmt.Errorf("column %q of table %q is NOT NULL, but a row has NULL in it", c.Name, s.Name)
		}
	}
	return nil
}

// Extends reports whether t is a version of old in which columns have at most
// been added or renamed, so that old's keep their places.
func (t *Table) Extends(old *Table) bool {
	same := func(a, b Column) bool { return a.ID == b.ID && a.Type == b.Type }
	n := len(old.Columns)
	return t.id == old.id && len(t.Columns) >= n && slices.EqualFunc(t.Columns[:n], old.Columns, same)
}

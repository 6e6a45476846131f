package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

// Column describes one column of a table.
type Column struct {
	ID      uint32 // counts from one, and is never reused within the table
	Name    string
	Type    vec.Type
	NotNull bool
}

// Schema describes a table.
type Schema struct {
	Name        string
	Columns     []Column
	Time        int // the index of the designated timestamp, or -1
	PartitionBy partition.Period
}

// Table is one immutable version of a table.
type Table struct {
	Schema

	id           uint64 // never reused, unlike the name
	key          string // the folded name
	lastColumnID uint32
	partitions   partition.List
}

// Partitions returns, in time order, the partitions that may hold rows from
// minTime to maxTime, both included. Without a designated timestamp every row
// has time zero.
func (t *Table) Partitions(minTime, maxTime int64) []*partition.Partition {
	return t.partitions.Between(minTime, maxTime)
}

// PartitionCount returns the number of partitions.
func (t *Table) PartitionCount() int { return t.partitions.Len() }

// Rows returns the number of rows.
func (t *Table) Rows() int64 { return t.partitions.Rows() }

// fold returns the form in which names are compared.
func fold(name string) string { return strings.ToLower(name) }

// newTable returns an empty table with a copy of s whose columns have IDs.
func newTable(s Schema) (*Table, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	s.Columns = slices.Clone(s.Columns)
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
		}
		seen[fold(c.Name)] = true
	}
	return s.validateTime()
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

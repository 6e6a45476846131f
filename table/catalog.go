package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tsdb/tsdb/partition"
)

// catalog is the state of a database. Once published it never changes.
type catalog struct {
	counters
	tables []*Table // ascending by id
	// ids finds a table by its key. Catalogs share it until the set of tables
	// changes, so that a load's commit does not copy it.
	ids       map[string]uint64
	sharedIDs bool
}

// counters hold the highest number of each kind that has been used.
type counters struct {
	lastCommit uint64
	lastTable  uint64
	lastFile   partition.FileID
}

func newCatalog() *catalog { return &catalog{ids: map[string]uint64{}} }

// clone returns a catalog that edits can be applied to.
func (c *catalog) clone() *catalog {
	return &catalog{counters: c.counters, tables: slices.Clone(c.tables), ids: c.ids, sharedIDs: true}
}

func (c *catalog) ownIDs() map[string]uint64 {
	if c.sharedIDs {
		c.ids, c.sharedIDs = maps.Clone(c.ids), false
	}
	return c.ids
}

func (c *catalog) index(id uint64) (int, bool) {
	return slices.BinarySearchFunc(c.tables, id, func(t *Table, id uint64) int { return cmp.Compare(t.id, id) })
}

func (c *catalog) table(name string) (*Table, bool) {
	i, ok := c.index(c.ids[fold(name)]) // no table has id zero
	if !ok {
		return nil, false
	}
	return c.tables[i], true
}

// creation returns the changes that add an empty table, and gives it its id.
func (c *catalog) creation(t *Table) ([]change, error) {
	if _, taken := c.ids[t.key]; taken {
		return nil, tableError(t.Name, ErrExists)
	}
	t.id = c.lastTable + 1
	return []change{createTable{t}}, nil
}

// apply changes c, and returns the files that it no longer uses.
func (c *catalog) apply(e *edit) (obsolete []partition.FileID, err error) {
	c.counters = e.counters
	for _, ch := range e.changes {
		files, err := ch.apply(c)
		if err != nil {
			return nil, err
		}
		obsolete = append(obsolete, files...)
	}
	return obsolete, nil
}

// asEdit returns the edit that makes c from nothing.
func (c *catalog) asEdit() *edit {
	e := &edit{counters: c.counters}
	for _, t := range c.tables {
		e.changes = append(e.changes, createTable{t}, addSegments{t.id, slices.Collect(t.partitions.Segments())})
	}
	return e
}

func (ch createTable) apply(c *catalog) ([]partition.FileID, error) {
	t := *ch.table
	t.partitions = partition.List{}
	i, exists := c.index(t.id)
	if _, taken := c.ids[t.key]; taken || exists {
		return nil, tableError(t.Name, ErrExists)
	}
	c.tables = slices.Insert(c.tables, i, &t)
	c.ownIDs()[t.key] = t.id
	c.lastTable = max(c.lastTable, t.id)
	return nil, nil
}

func (ch dropTable) apply(c *catalog) ([]partition.FileID, error) {
	i, ok := c.index(ch.table)
	if !ok {
		return nil, fmt.Errorf("there is no table %d to drop", ch.table)
	}
	t := c.tables[i]
	c.tables = slices.Delete(c.tables, i, i+1)
	delete(c.ownIDs(), t.key)
	return slices.Collect(maps.Keys(dataFiles(t))), nil
}

func (ch addSegments) apply(c *catalog) ([]partition.FileID, error) {
	i, ok := c.index(ch.table)
	if !ok {
		return nil, fmt.Errorf("there is no table %d to add to", ch.table)
	}
	t := *c.tables[i]
	t.partitions = t.partitions.With(ch.segments)
	c.tables[i] = &t
	return nil, nil
}

// dataFiles returns the files that hold tables' rows. No file serves two tables.
func dataFiles(tables ...*Table) map[partition.FileID]bool {
	files := map[partition.FileID]bool{}
	for _, t := range tables {
		for s := range t.partitions.Segments() {
			for i := range s.Columns {
				files[s.Columns[i].File] = true
			}
		}
	}
	return files
}

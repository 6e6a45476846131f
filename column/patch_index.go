package column

import (
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// The indexes of a patched column know only the stored values. These methods correct
// what they find, and do nothing for a nil overlay.

// correctLists makes the lists of the stored rows in a set those of the present ones.
func (o *overlay) correctLists(found *RowLists, set *intSet) {
	if o == nil {
		return
	}
	var gained []uint32
	for i, row := range o.rows {
		var old int64
		if o.replaced.Dict != nil {
			old = int64(o.replaced.Codes[i])
		} else {
			old = o.replaced.Ints[i]
		}
		switch had, has := !o.replaced.IsNull(i) && set.has(old), !o.values.IsNull(i) && set.has(o.ints[i]); {
		case had && !has:
			found.lost = append(found.lost, row)
		case has && !had:
			gained = append(gained, row)
		}
	}
	if found.Rows += len(gained) - len(found.lost); gained != nil {
		found.lists = append(found.lists, rowList{append(appendList(nil, gained), make([]byte, listSlack)...), len(gained)})
	}
}

// correctZones adds the zones of the changed rows that have a value.
func (o *overlay) correctZones(zones vec.Mask, value vec.Value) {
	if o == nil {
		return
	}
	for i, row := range o.rows {
		if o.text == nil && o.ints[i] == value.Int || o.text != nil && string(o.values.Bytes(i)) == value.Text {
			zones.Set(int(row) / ZoneRows)
		}
	}
}

// correctEntries makes the stored entries that meet a condition the present ones that do.
func (o *overlay) correctEntries(found []int64, meets func(*vec.Vector) (vec.Mask, error)) ([]int64, error) {
	if o == nil || o.text == nil {
		return found, nil
	}
	t := o.text
	if !t.inserted {
		found = slices.DeleteFunc(found, func(row int64) bool { _, own := t.locate(uint32(row)); return own })
	}
	passed, err := meets(&vec.Vector{Type: vec.Varchar, Texts: t.own.Texts, Heap: t.own.Heap})
	for _, i := range asm.Rows(nil, passed) {
		if t.inserted {
			found = append(found, int64(t.stored.Len())+int64(i))
		} else {
			found = append(found, int64(t.places[i]))
		}
	}
	return found, err
}

// correctWords leaves the changed rows of a stretch, from one on, to be read.
func (o *overlay) correctWords(f *Found, from int) {
	if o == nil || f == nil {
		return
	}
	first, end := o.within(from, from+f.rows)
	for _, row := range o.rows[first:end] {
		f.Sure.Clear(int(row) - from)
		f.Possible.Set(int(row) - from)
	}
}

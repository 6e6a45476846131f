package partition

import (
	"iter"
	"slices"
	"sort"
)

// pagePartitions is the most partitions in a page of a [List]. A change copies
// its page and the list of pages, so this is near the square root of the
// partitions in a very long table.
const pagePartitions = 256

// List is an immutable sequence of partitions in time order. The zero List is
// empty.
type List struct {
	pages [][]*Partition // none is empty
	count int
	rows  int64
}

// Len returns the number of partitions.
func (l List) Len() int { return l.count }

// Rows returns the number of live rows.
func (l List) Rows() int64 { return l.rows }

// Between returns the partitions that may hold rows from minTime to maxTime,
// both included.
func (l List) Between(minTime, maxTime int64) []*Partition {
	if minTime > maxTime {
		return nil
	}
	var found []*Partition
	page, i := l.search(func(p *Partition) bool { return p.MaxTime >= minTime })
	for ; page < len(l.pages); page, i = page+1, 0 {
		for _, p := range l.pages[page][i:] {
			if p.MinTime > maxTime {
				return found
			}
			found = append(found, p)
		}
	}
	return found
}

// Segments yields every segment, by partition and then in write order.
func (l List) Segments() iter.Seq[*Segment] {
	return func(yield func(*Segment) bool) {
		for _, page := range l.pages {
			for _, p := range page {
				for _, s := range p.Segments {
					if !yield(s) {
						return
					}
				}
			}
		}
	}
}

// Partition returns the partition with a Start, or nil.
func (l List) Partition(start int64) *Partition {
	page, i := l.place(start)
	if page < len(l.pages) && i < len(l.pages[page]) && l.pages[page][i].Start == start {
		return l.pages[page][i]
	}
	return nil
}

// With returns l with segments added after those it has.
func (l List) With(segments []*Segment) List {
	e := l.edit()
	for len(segments) > 0 {
		start, n := segments[0].Partition, 1
		for n < len(segments) && segments[n].Partition == start {
			n++
		}
		var earlier []*Segment
		if p := e.Partition(start); p != nil {
			earlier = p.Segments
		}
		e.replace(start, slices.Concat(earlier, segments[:n]))
		segments = segments[n:]
	}
	return e.List
}

// Replace returns l with a partition that holds just these segments, or without
// that partition if there are none. It takes over the slice.
func (l List) Replace(start int64, segments []*Segment) List {
	e := l.edit()
	e.replace(start, segments)
	return e.List
}

// listEdit is a list in the making, which copies a page before it changes it.
type listEdit struct {
	List
	owned int // a page that no other list shares, or -1
}

func (l List) edit() listEdit {
	l.pages = slices.Clone(l.pages)
	return listEdit{l, -1}
}

func (e *listEdit) replace(start int64, segments []*Segment) {
	page, i := e.place(start)
	if len(e.pages) == 0 {
		e.pages = append(e.pages, nil)
	}
	partitions := e.pages[page]
	if page != e.owned {
		partitions, e.owned = slices.Clone(partitions), page
	}
	if i < len(partitions) && partitions[i].Start == start {
		e.count, e.rows = e.count-1, e.rows-partitions[i].rows
		partitions = slices.Delete(partitions, i, i+1)
	}
	if len(segments) > 0 {
		p := newPartition(start, segments)
		e.count, e.rows = e.count+1, e.rows+p.rows
		partitions = slices.Insert(partitions, i, p)
	}
	switch half := pagePartitions / 2; {
	case len(partitions) == 0:
		e.pages, e.owned = slices.Delete(e.pages, page, page+1), -1
	case len(partitions) > pagePartitions:
		e.pages = slices.Replace(e.pages, page, page+1, partitions[:half:half], partitions[half:])
	default:
		e.pages[page] = partitions
	}
}

// place returns where the partition with a Start is, or would be.
func (l List) place(start int64) (page, i int) {
	return l.search(func(p *Partition) bool { return p.Start >= start })
}

// search returns the place of the first partition for which reached is true,
// or else the end of the last page.
func (l List) search(reached func(*Partition) bool) (page, i int) {
	if len(l.pages) == 0 {
		return 0, 0
	}
	page = sort.Search(len(l.pages)-1, func(page int) bool {
		return reached(l.pages[page][len(l.pages[page])-1])
	})
	return page, sort.Search(len(l.pages[page]), func(i int) bool { return reached(l.pages[page][i]) })
}

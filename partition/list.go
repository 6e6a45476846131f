package partition

import (
	"iter"
	"slices"
	"sort"
)

// pagePartitions is the most partitions in a page of a [List]. A change copies
// its page and the list of pages, so this is near the square root of the
// partitions in a very long table.
const pagePartitions = 512

// List is an immutable sequence of partitions in time order. The zero List is
// empty.
type List struct {
	pages [][]*Partition // none is empty
	count int
	rows  int64
}

// Len returns the number of partitions.
func (l List) Len() int { return l.count }

// Rows returns the number of rows.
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

// With returns l with segments added after those it has. The two lists share
// memory, so of the lists made from l only the latest may be used.
func (l List) With(segments []*Segment) List {
	l.pages = slices.Clone(l.pages)
	copied := -1 // a page that the old list does not share
	for _, s := range segments {
		if len(l.pages) == 0 {
			l.pages = append(l.pages, []*Partition{Partition{}.with(s)})
			l.count, l.rows = 1, int64(s.Rows)
			continue
		}
		page, i := l.search(func(p *Partition) bool { return p.Start >= s.Partition })
		if page != copied {
			l.pages[page], copied = slices.Clone(l.pages[page]), page
		}
		l.add(page, i, s)
	}
	return l
}

// add puts s in the partition at a place, or in a new one before it.
func (l *List) add(page, i int, s *Segment) {
	l.rows += int64(s.Rows)
	partitions := l.pages[page]
	if i < len(partitions) && partitions[i].Start == s.Partition {
		partitions[i] = partitions[i].with(s)
		return
	}
	l.count++
	partitions = slices.Insert(partitions, i, Partition{}.with(s))
	l.pages[page] = partitions
	if half := pagePartitions / 2; len(partitions) > pagePartitions {
		l.pages = slices.Replace(l.pages, page, page+1, partitions[:half:half], partitions[half:])
	}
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

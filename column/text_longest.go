package column

// Longest returns the bytes of a text column's longest entry, unless that is very
// long or cannot be read.
func (r *Reader) Longest() (bytes int, known bool) {
	switch t := r.text.(type) {
	case *packedTexts:
		if t.lengths.needAll() != nil {
			return 0, false
		}
		return int(t.longest()), t.longest() < maxStoredLength
	case *rawTexts:
		if t.headerPages.needAll() != nil {
			return 0, false
		}
		return t.longest(), true
	}
	return 0, r.stats.Nulls == r.stats.Rows
}

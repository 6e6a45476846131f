package column

import (
	"cmp"
	"slices"

	"github.com/tsdb/tsdb/vec"
)

// Span is a range of a stored column.
type Span struct{ Offset, Length int }

// smallText is the most bytes of a dictionary that are always in an outline. More
// would spare few queries a request, and keep much on the local disk.
const smallText = 16 << 10

// Outline returns the ranges, ascending and apart, that are worth keeping near when
// the column lies far away: all that [Open] reads, and what tells which other ranges
// a look-up needs.
func (r *Reader) Outline() ([]Span, error) {
	foot, err := r.readFooter()
	if err != nil {
		return nil, err
	}
	listed := r.indexes.lists.exists()
	dictionaryBytes := foot.sections[tagDictionary].length + foot.sections[tagHeap].length
	var spans []Span
	for _, s := range append(foot.optional, foot.sections[:]...) {
		kept := 0
		switch s.tag {
		case 0:
			continue
		case tagDirectory, tagBounds:
			spans = append(spans, Span{s.offset, s.length})
			continue
		case tagCodeGroups, tagRowGroups, tagRowBlocks, tagWordHeads:
			kept = s.length
		case tagDictionary, tagHeap, tagSymbols, tagPacked:
			if listed && r.dictionary != nil || foot.has(tagDictionary) && dictionaryBytes <= smallText {
				kept = s.length
			}
		case tagRowLists:
			heads := listHeads{r: r}
			kept = min(roundUp(8+int(le.Uint64(heads.read(0, 8))+1)*listHeadBytes, pageBytes), s.length)
			err = heads.err
		}
		spans = append(spans, Span{s.offset, kept}, Span{roundUp(s.offset+s.length, alignment), 8 * pageCount(s.length)})
	}
	directory := foot.sections[tagDirectory] // after which comes only the section table
	return joinSpans(append(spans, Span{directory.offset, len(r.data) - directory.offset})), err
}

func joinSpans(spans []Span) (joined []Span) {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Offset, b.Offset) })
	for _, s := range spans {
		if n := len(joined); n > 0 && s.Offset <= joined[n-1].Offset+joined[n-1].Length+alignment {
			joined[n-1].Length = max(joined[n-1].Length, s.Offset+s.Length-joined[n-1].Offset)
		} else if s.Length > 0 {
			joined = append(joined, s)
		}
	}
	return joined
}

// Remote reports whether the column's bytes come from afar, and so are worth
// [Reader.Foresee].
func (r *Reader) Remote() bool { return r.src != nil && r.src.Remote() }

// Fetch makes all of [Reader.Bytes] readable, padding included.
func (r *Reader) Fetch() error {
	if !r.Remote() {
		return nil
	}
	return r.src.Need(0, len(r.data), len(r.data))
}

// Foresee asks for all that reading some rows, which ascend, will need. It waits
// only for what tells where the rest lies. Without entries, it leaves out the text
// of a dictionary.
func (r *Reader) Foresee(rows []uint32, entries bool) error {
	for rest := rows; len(rest) > 0; {
		b := &r.blocks[rest[0]/vec.BatchRows]
		if err := r.src.NeedOnly(b.offset, 8*b.size); err != nil {
			return err
		}
		n, _ := slices.BinarySearch(rest, uint32(b.first+b.rows))
		rest = rest[n:]
	}
	const fewEntries = 64 // for each row: fetching them all takes no longer than waiting for its code
	switch {
	case r.text == nil || len(rows) == 0:
		return nil
	case r.dictionary == nil:
		return r.text.foresee(rows)
	case !entries:
		return nil
	case r.text.Len() <= fewEntries*len(rows):
		return r.text.foresee(nil)
	}
	var codes []uint32
	var v vec.Vector
	var s Scratch
	var picks Picks
	for batch := range slices.Chunk(rows, vec.BatchRows) {
		picks.Set(batch)
		if err := r.Gather(&v, &picks, &s); err != nil {
			return err
		}
		codes = append(codes, v.Codes...)
	}
	return r.text.foresee(codes)
}

func (p *pages) askAll() error { return p.ask(0, len(p.data)) }

func (t *packedTexts) foresee(entries []uint32) error {
	if err := t.symbols.askAll(); err != nil || entries == nil {
		return cmp.Or(err, t.groups.askAll())
	}
	groups := make([]uint32, len(entries))
	for i, entry := range entries {
		groups[i] = entry / groupEntries
	}
	return t.askGroups(slices.Compact(groups))
}

func (t *rawTexts) foresee(entries []uint32) error {
	if entries == nil || len(t.heap) <= leastPackedBytes && len(t.headers)*headerBytes <= leastPackedBytes {
		return cmp.Or(t.headerPages.askAll(), t.heapPages.askAll())
	}
	for _, i := range entries {
		if err := t.headerPages.ask(int(i)*headerBytes, int(i+1)*headerBytes); err != nil {
			return err
		}
	}
	if len(t.heap) == 0 {
		return nil
	}
	for _, i := range entries {
		err := t.headerPages.need(int(i)*headerBytes, int(i+1)*headerBytes)
		if h := t.headers[i]; err == nil && h.Len > vec.InlineBytes {
			err = t.heapPages.ask(int(h.Rest), int(h.Rest)+int(h.Len))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

package column

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/fn/words"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
)

// patchedModel returns the model of v, which r stores, after two rounds of changes to
// so many rows. The second meets some rows of the first.
func patchedModel(t *testing.T, rng *rand.Rand, r *Reader, v *vec.Vector, count int, value func(*model) vec.Value) *model {
	m := &model{T: t, rng: rng, typ: v.Type, reader: r}
	for i := range v.Len() {
		m.values = append(m.values, v.Value(i))
	}
	var patch Patch
	for range 2 {
		rows, values := []uint32{0, uint32(v.Len() - 1)}, vec.New(v.Type)
		for range count {
			rows = append(rows, rng.Uint32N(uint32(v.Len())))
		}
		slices.Sort(rows)
		rows = slices.Compact(rows)
		for i, row := range rows {
			if values.AppendValue(value(m)); rng.IntN(5) == 0 {
				values.SetNull(i)
			}
			m.values[row] = values.Value(i)
		}
		patch, _ = patch.With(rows, values)
		var err error
		m.reader, err = m.reader.Patched(patch)
		require.NoError(t, err)
	}
	return m
}

func TestPatchedShapes(t *testing.T) {
	for seed, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			rng := seeded(seed)
			for try, rows := range []int{1, 70, 2*vec.BatchRows + 9} {
				v := s.vector(rng, rows)
				for i := 0; i < rows && (seed+try)%2 == 0; i += 1 + seed%3 {
					v.SetNull(i)
				}
				data, _ := encoded(t, v)
				m := patchedModel(t, rng, open(t, remote(data)), v, oneOf(rng, 0, 30), (*model).randomValue)
				if m.check(); m.reader.Cached() != nil {
					hold(t, m.reader, memory.NewPool(1<<30))
					m.check()
				}
			}
		})
	}
}

func TestPatchedDictionaryStaysSorted(t *testing.T) {
	for _, entry := range []func(int) string{url, page} {
		rng, v := seeded(1), textVector(vec.Symbol, 5000, entry)
		m := patchedModel(t, rng, stored(t, v), v, 40, (*model).randomValue)
		d, entries := m.reader.Dictionary(), new(vec.Vector)
		require.NoError(t, d.Slice(entries, 0, d.Len()))
		want, lengths := make([]string, d.Len()), make([]int64, d.Len())
		require.NoError(t, d.(*dictionary).Lengths(lengths, vec.Sequence(nil, 0, d.Len())))
		for i := range want {
			want[i] = entries.Value(i).Text
			require.True(t, i == 0 || want[i-1] < want[i])
			require.Len(t, want[i], int(lengths[i]))
		}
		require.Greater(t, len(want), v.Len())
		checkDictionary(t, d, want, 1)
	}
}

func TestPatchedRowLists(t *testing.T) {
	for i, key := range seriesKeys {
		v, rng := generated(key.typ, i%2 == 1, key.row), seeded(i)
		few := []vec.Value{v.Value(1), v.Value(2), {Type: key.typ, Valid: true, Int: 77777, Text: "new"}}
		m := patchedModel(t, rng, open(t, remote(written(t, v, Buffers{Key: true}))), v, 200, func(*model) vec.Value { return oneOf(rng, few...) })
		served := 0
		for _, x := range append(few, v.Value(0), v.Value(v.Len()-1)) {
			served += checkRowLists(t, rng, m.reader, v, Test{In: []vec.Value{x}})
			m.checkMatch(Test{In: []vec.Value{x}})
		}
		require.Greater(t, served, 1, key.name)
	}
}

func TestPatchedZones(t *testing.T) {
	for _, typ := range []vec.Type{vec.Long, vec.Varchar} {
		random := func(rng *rand.Rand, _ int64) vec.Value {
			return vec.Value{Type: typ, Valid: true, Int: rng.Int64(), Text: noise(rng, 12, 26)}
		}
		v, rng := generated(typ, false, random), seeded(2)
		m := patchedModel(t, rng, stored(t, v), v, 20, func(*model) vec.Value { return random(rng, 0) })
		for _, row := range m.reader.overlay.rows {
			if x := m.values[row]; x.Valid {
				zones, err := m.reader.Zones([]vec.Value{x})
				require.NoError(t, err)
				require.True(t, zones.Get(int(row)/ZoneRows))
			}
		}
	}
}

func TestPatchedSearches(t *testing.T) {
	for _, typ := range []vec.Type{vec.Varchar, vec.Symbol} {
		v, rng, s := haystack(typ), seeded(1), new(Scratch)
		v.SetText(0, []byte("a needle that goes"))
		m := patchedModel(t, rng, open(t, local(written(t, v, Buffers{Words: true}))), v, 20, func(*model) vec.Value {
			return vec.TextValue(oneOf(rng, "needle", "a long needle "+noise(rng, 3, 5), "hay", page(9)))
		})
		search, has := containing("needle")
		matcher, _, err := m.reader.CompileSearch(search, s)
		require.NoError(t, err)
		got := vec.Mask(nil).Cleared(v.Len())
		for block := range m.reader.blocks {
			require.NoError(t, matcher.Match(got[block*blockWords:], block, s))
		}
		index, err := m.reader.Words()
		require.NoError(t, err)
		query, err := words.Parse("needle")
		require.NoError(t, err)
		found, err := index.Search(query, 0, v.Len())
		require.NoError(t, err)
		require.Less(t, asm.Count(found.Possible), 100)
		for row, x := range m.values {
			require.Equal(t, x.Valid && has(x.Text), got.Get(row))
			word := x.Valid && slices.Contains(strings.FieldsFunc(x.Text, func(r rune) bool { return strings.ContainsRune(" /!", r) }), "needle")
			require.True(t, found.Possible.Get(row) || !word)
			require.True(t, !found.Sure.Get(row) || word)
		}
	}
}

func TestPatchBytes(t *testing.T) {
	values := vec.New(vec.Varchar)
	values.AppendText([]byte("ab"))
	values.AppendNull()
	patch, _ := Patch(nil).With([]uint32{3, 300}, values)
	patch, count := patch.With([]uint32{5}, textVector(vec.Varchar, 1, func(int) string { return "" }))
	require.Equal(t, 3, count)
	require.Equal(t, undump(t, `
		03 03 6162 # row 3 is "ab"
		02 01      # row 5 is empty
		a702 00    # row 300 is NULL
	`), []byte(patch))
	_, err := stored(t, textVector(vec.Varchar, 300, url)).Patched(patch)
	requireCorrupt(t, err)
}

package partition

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/vec"
)

func TestDeadMatchesASet(t *testing.T) {
	seeds(t, 30, func(t *testing.T, f *fixture) {
		n := f.size()
		versions, models := []Dead{{}}, [][]uint32{nil}
		for range 8 {
			parent, other := f.IntN(len(versions)), f.IntN(len(versions))
			rows := f.someRows(1+f.IntN(n), []float64{0, 0.001, 0.0625, 0.9}[f.IntN(4)])
			f.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			d := versions[parent].With(rows).Union(versions[other])
			model := slices.Concat(rows, models[parent], models[other])
			slices.Sort(model)
			model = slices.Compact(model)

			decoded, err := versions[parent].Decode(d.AppendSince(nil, versions[parent]), n)
			require.NoError(t, err)
			require.Empty(t, d.AppendSince(nil, decoded))
			versions, models = append(versions, d, decoded), append(models, model, model)
		}
		for i, d := range versions { // later versions must have left it alone
			require.Equal(t, len(models[i]), d.Count())
			var has, masked []uint32
			for row := range n {
				if d.Has(row) {
					has = append(has, uint32(row))
				}
				if mask := d.Block(row / vec.BatchRows); mask != nil && mask.Get(row%vec.BatchRows) {
					masked = append(masked, uint32(row))
				}
			}
			require.True(t, slices.Equal(models[i], has) && slices.Equal(has, masked))
		}
	})
}

func TestDeadEncoding(t *testing.T) {
	data := Dead{}.With([]uint32{4097, 3, 4400}).AppendSince(nil, Dead{})
	require.Equal(t, []byte{
		0, 1, 3, 0, // block 0 has one row: 3
		1, 2, 1, 0, 0x30, 1, // block 1 has two: 1 and 304
	}, data)
	for name, bad := range map[string][]byte{
		"cut short":        data[:len(data)-1],
		"no count":         {0},
		"no rows":          {0, 0},
		"beyond the rows":  {1, 1, 0x31, 1},
		"beyond its block": {0, 1, 0, 0x10},
		"no such block":    {2, 1, 0, 0},
		"repeated":         {0, 2, 5, 0, 5, 0},
		"miscounted":       append([]byte{0, 0x81, 2}, make([]byte, deadPageBytes)...),
	} {
		_, err := Dead{}.Decode(bad, 4401)
		require.ErrorIs(t, err, column.ErrCorrupt, name)
	}
}

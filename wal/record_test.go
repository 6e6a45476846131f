package wal

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/vectest"
)

func trades(rows int) *Record {
	b := vec.NewBatch(vec.Timestamp, vec.Symbol, vec.Double, vec.Long)
	for b.Rows = 0; b.Rows < rows; b.Rows++ {
		b.Cols[0].AppendInt(1_700_000_000_000_000 + 1000*int64(b.Rows))
		b.Cols[1].AppendText(fmt.Append(nil, "S", b.Rows*7%1000))
		b.Cols[2].AppendFloat(1.5)
		b.Cols[3].AppendInt(int64(b.Rows % 500))
	}
	return &Record{Commit: 9, Rows: []Rows{{Table: 3, Columns: []uint32{1, 2, 3, 5}, Batch: b}}}
}

func TestRecordBytes(t *testing.T) {
	r := trades(2)
	r.Rows[0].Batch.Cols[1].SetNull(1)
	r.Positions = []Position{{"k", -2}}
	requireDump(t, `
		0900000000000000 01                      # commit, one table
		03 02 04                                 # table, rows, columns
		01 12 8080f28183898506 02 0000 e803      # TIMESTAMP: least, width, offsets
		02 19 01 02 5330 00                      # SYMBOL with NULLs: validity, "S0", nothing
		03 0e 000000000000f83f 000000000000f83f  # DOUBLE
		05 0a 00 01 00 01                        # LONG
		01 6b 03                                 # source, position`, AppendRecord(nil, r))
	require.Len(t, AppendRecord(nil, trades(1)), 40)
}

func randomRecord(rng *rand.Rand, sizes ...int) *Record {
	r := &Record{Positions: []Position{{"orders", rng.Int64()}, {"", -1}}}
	for table, rows := range sizes {
		b := &vec.Batch{Rows: rows}
		for _, typ := range vectest.Types {
			b.Cols = append(b.Cols, vectest.Random(rng, typ, rows))
		}
		r.Rows = append(r.Rows, Rows{Table: uint64(table) << 40, Columns: []uint32{4, 1, 300}, Batch: b})
	}
	return r
}

func TestRecordRoundTrip(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for commit := range uint64(40) {
		want := randomRecord(rng, 0, 1, 2, 5, 64, 65, rng.IntN(2*vec.BatchRows))
		encoded := AppendRecord([]byte("before"), want)[len("before"):]
		SetCommit(encoded, commit)
		got, err := DecodeRecord(encoded)
		require.NoError(t, err)
		clear(encoded)
		require.Equal(t, commit, got.Commit)
		require.Equal(t, want.Positions, got.Positions)
		require.Len(t, got.Rows, len(want.Rows))
		for i, rows := range want.Rows {
			require.Equal(t, rows.Table, got.Rows[i].Table)
			require.Equal(t, rows.Columns, got.Rows[i].Columns)
			require.Equal(t, rows.Batch.Rows, got.Rows[i].Batch.Rows)
			for c, v := range got.Rows[i].Batch.Cols {
				require.Equal(t, rows.Batch.Cols[c].Type, v.Type)
				require.True(t, vectest.Same(vectest.Values(rows.Batch.Cols[c]), vectest.Values(v)))
			}
		}
	}
}

func TestInvalidRecordsAreRefusedOrWellFormed(t *testing.T) {
	encoded := AppendRecord(nil, randomRecord(rand.New(rand.NewPCG(3, 4)), 1, 9))
	for at := range encoded {
		inputs := [][]byte{encoded[:at]}
		for bit := range 8 {
			inputs = append(inputs, slices.Clone(encoded))
			inputs[bit+1][at] ^= 1 << bit
		}
		for _, input := range inputs {
			r, err := DecodeRecord(input)
			if err != nil {
				require.ErrorIs(t, err, column.ErrCorrupt)
				continue
			}
			for _, rows := range r.Rows {
				for _, v := range rows.Batch.Cols {
					require.Len(t, vectest.Values(v), rows.Batch.Rows)
				}
			}
		}
	}
}

func BenchmarkAppendRecord(b *testing.B) {
	const rows = 1 << 16
	r, encoded := trades(rows), []byte(nil)
	for b.Loop() {
		encoded = AppendRecord(encoded[:0], r)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
	b.ReportMetric(float64(len(encoded))/rows, "B/row")
}

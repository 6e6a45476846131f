package govalue

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

func batchOf(t *testing.T, b *Batch, v *vec.Vector) *Batch {
	if b == nil {
		b = NewBatch([]vec.Field{{Name: "v", Type: v.Type}})
	}
	require.NoError(t, b.CopyFrom(&vec.Batch{Cols: []*vec.Vector{v}, Rows: v.Len()}))
	return b
}

func scanAny(t *testing.T, b *Batch) []any {
	values := make([]any, b.Rows)
	for row := range values {
		require.NoError(t, b.Scan(row, []any{&values[row]}))
	}
	return values
}

// Under -race, which turns on checkptr, this also checks each pointer's bounds.
func TestBoxesAreOrdinaryAndLast(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	draws := map[vec.Type]func(v *vec.Vector) any{
		vec.Long: func(v *vec.Vector) any {
			x := r.Int64N(1024)
			if r.IntN(300) == 0 {
				x = []int64{-1, 1024, math.MinInt64, math.MaxInt64}[r.IntN(4)]
			}
			v.AppendInt(x)
			return x
		},
		vec.Double: func(v *vec.Vector) any { x := r.NormFloat64(); v.AppendFloat(x); return x },
		vec.Bool:   func(v *vec.Vector) any { x := r.Int64N(2); v.AppendInt(x); return x == 1 },
		vec.Varchar: func(v *vec.Vector) any {
			x := strings.Repeat("é", r.IntN(2)*r.IntN(chunkBytes/6))
			v.AppendText([]byte(x))
			return x
		},
		vec.Timestamp:   func(v *vec.Vector) any { x := r.Int64N(3) - 1; v.AppendInt(x); return time.UnixMicro(x).UTC() },
		vec.TimestampNS: func(v *vec.Vector) any { x := int64(r.Uint64()); v.AppendInt(x); return time.Unix(0, x).UTC() },
		vec.IPv4:        func(v *vec.Vector) any { x := r.Int64N(256); v.AppendInt(x); return fmt.Sprint("0.0.0.", x) },
	}
	for typ, draw := range draws {
		var b *Batch
		var got, want []any
		for i, rows := range []int{1, windowRows(boxBytes), windowRows(boxBytes) + 1, vec.BatchRows, 3} {
			v := vec.New(typ)
			for range rows {
				if i%2 == 1 && r.IntN(10) == 0 {
					v.AppendNull()
					want = append(want, nil)
				} else {
					want = append(want, draw(v))
				}
			}
			b = batchOf(t, b, v)
			got = append(got, scanAny(t, b)...)
			runtime.GC()
		}
		for i := range want {
			require.True(t, got[i] == want[i], "%s, row %d: %v is not %v", typ, i, got[i], want[i])
		}
	}
}

func TestBinaryIsNeverShared(t *testing.T) {
	v := vec.New(vec.Binary)
	v.AppendText([]byte{1})
	v.AppendNull()
	b := batchOf(t, nil, v)
	scanAny(t, b)[0].([]byte)[0] = 2
	assert.Equal(t, []any{[]byte{1}, nil}, scanAny(t, b))
}

func TestDictionaries(t *testing.T) {
	var b *Batch
	var got, want []any
	for _, c := range []struct {
		entries, bytes int
		converted      []bool // after each batch of 100 rows
	}{
		{3, 0, []bool{true, true}},
		{250, 20, []bool{false, false, true, true}},
		{5, maxDictionaryBytes / 4, []bool{false}},
		{7, 1, []bool{true}},
	} {
		entries := vec.New(vec.Varchar)
		for i := range c.entries {
			entries.AppendText(fmt.Append(nil, i, strings.Repeat("x", c.bytes*min(i, 1))))
		}
		v, dict := new(vec.Vector), vec.NewDictionary(entries, false)
		for i, converted := range c.converted {
			v.ResizeCoded(vec.Symbol, dict, 100)
			for row := range v.Codes {
				if v.Codes[row] = 0; c.bytes < chunkBytes || row == 1 {
					v.Codes[row] = uint32((row*7 + i) % c.entries)
				}
				want = append(want, string(v.Bytes(row)))
			}
			b = batchOf(t, b, v)
			assert.Equal(t, converted, len(b.columns[0].text.codes) > 0)
			got = append(got, scanAny(t, b)...)

			var slice []string
			require.NoError(t, b.ScanSlices(0, b.Rows, []any{&slice}))
			for row, text := range slice {
				require.True(t, text == string(v.Bytes(row)))
			}
		}
	}
	assert.True(t, reflect.DeepEqual(want, got))
}

func TestReaderYieldsTheRowsBeforeAnError(t *testing.T) {
	src := vec.NewBatch(vec.Long, vec.Long)
	for i := range int64(10) {
		src.Cols[0].AppendInt(i)
		src.Cols[1].AppendInt(i * 30)
	}
	src.Rows = 10
	src.Cols[0].SetNull(7)
	b := NewBatch([]vec.Field{{Name: "a", Type: vec.Long}, {Name: "b", Type: vec.Long}})
	require.NoError(t, b.CopyFrom(src))

	type row struct {
		A int64
		B int8
	}
	values, _ := NewReader[row](b)
	rows, err := values.Read(2, 10)
	assert.Equal(t, []row{{2, 60}, {3, 90}, {4, 120}}, rows)
	assert.ErrorContains(t, err, "150 does not fit")

	pointers, _ := NewReader[*row](b)
	pointed, err := pointers.Read(4, 10)
	assert.Equal(t, []*row{{4, 120}}, pointed)
	assert.ErrorContains(t, err, "150 does not fit")
}

// Scan converts a row at a time, and so is the model for the loops.
func TestLoopsAgreeWithScan(t *testing.T) {
	type level int16
	destinations := []any{
		false, int8(0), level(0), int32(0), 0, int64(0), uint8(0), float32(0), 0.0, "", time.Time{}, time.Second,
		new(true), new(int32(0)), new(""), new(time.Time{}), new(float32(0)), new(sql.Null[int]{}),
		sql.NullBool{}, sql.NullInt32{}, sql.NullString{}, sql.NullTime{}, sql.Null[*float64]{},
	}
	looped := 0
	for _, typ := range []vec.Type{vec.Bool, vec.Byte, vec.Short, vec.Int, vec.Long, vec.Float, vec.Double, vec.Varchar, vec.Date, vec.TimestampNS} {
		v := vec.New(typ)
		least, greatest := typ.Range()
		for i, x := range []int64{1, 0, greatest, least, 1, 1, 0} {
			v.AppendValue(vec.Value{Valid: i != 4, Int: x, Float: float64(float32(x)), Text: fmt.Sprint(x)})
		}
		b := batchOf(t, nil, v)
		for _, destination := range destinations {
			element := reflect.TypeOf(destination)
			got, want := reflect.New(reflect.SliceOf(element)), reflect.MakeSlice(reflect.SliceOf(element), 6, 6)
			var wantErr error
			for i := 0; i < want.Len() && wantErr == nil; i++ {
				wantErr = b.Scan(1+i, []any{want.Index(i).Addr().Interface()})
			}
			require.Equal(t, fmt.Sprint(wantErr), fmt.Sprint(b.ScanSlices(1, 7, []any{got.Interface()})), "%s into %s", typ, element)
			if wantErr != nil { // compare the rows after the NULL
				if b.ScanSlices(5, 7, []any{got.Interface()}) != nil {
					continue
				}
				want = want.Slice(0, 2)
				require.NoError(t, errors.Join(b.Scan(5, []any{want.Index(0).Addr().Interface()}), b.Scan(6, []any{want.Index(1).Addr().Interface()})))
			}
			assert.Equal(t, want.Interface(), got.Elem().Interface(), "%s into %s", typ, element)
			if b.columns[0].last.loop.store != nil {
				looped++
			}
		}
	}
	assert.Greater(t, looped, 30)
}

package tsdb_test

import (
	"math/big"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

type order struct {
	Price  string
	Total  *big.Rat
	Wait   time.Duration
	ID     [16]byte
	Client netip.Addr
	Body   []byte
	Levels []float64
	Tags   []*string
}

const orders = `CREATE TABLE orders (price DECIMAL(9,2), total DECIMAL(30,4), wait INTERVAL, id UUID,
	client IPV4, body BINARY, levels DOUBLE[], tags VARCHAR[])`

func TestRichTypesRoundTrip(t *testing.T) {
	want := []order{
		{"-1.50", big.NewRat(1<<62+1, 8), time.Minute, [16]byte{0xff, 15: 1}, netip.MustParseAddr("10.0.0.1"), []byte("\xff\\x00"), []float64{1, 2.5}, []*string{new("a"), nil}},
		{"0.00", nil, -time.Microsecond, [16]byte{}, netip.MustParseAddr("0.0.0.0"), []byte(`\x41`), []float64{}, nil},
	}
	db := open(t, orders)
	require.NoError(t, tsdb.Insert(t.Context(), db, "orders", want))
	for _, o := range want {
		_, err := db.Exec(t.Context(), "INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?)", o.Price, o.Total, o.Wait, o.ID, o.Client, o.Body, o.Levels, o.Tags)
		require.NoError(t, err)
		assert.Equal(t, 2, one[int](t, db, "SELECT count(*) FROM orders WHERE wait = ? AND id = ? AND client = ? AND body = ? AND levels = ?",
			o.Wait, o.ID, o.Client, o.Body, o.Levels))
	}
	assert.Equal(t, append(want, want...), all[order](t, db, "SELECT * FROM orders"))
}

func TestRichTypesConvert(t *testing.T) {
	db := open(t, orders)
	assert.InDelta(t, 1.25, one[float64](t, db, "SELECT 1.25::DECIMAL"), 0)
	assert.Equal(t, 12, one[int](t, db, "SELECT 12::DECIMAL"))
	assert.Equal(t, net.IP{1, 2, 3, 4}, one[net.IP](t, db, "SELECT ?", net.ParseIP("1.2.3.4")))
	assert.Equal(t, []any{"1.500", nil}, one[any](t, db, "SELECT [1.5::DECIMAL, NULL]"))
	assert.Equal(t, time.Hour, one[time.Duration](t, db, "SELECT TIMESTAMP '2024-01-01 01:00' - TIMESTAMP '2024-01-01'"))
	assert.Equal(t, noon.Add(-time.Hour), one[time.Time](t, db, "SELECT ? - ?", noon, time.Hour))
	assert.Equal(t, []int{2, 3}, all[int](t, db, "SELECT x FROM long_sequence(5) WHERE x = ANY (?)", []int{3, 2, 9}))

	require.ErrorContains(t, errorOf(collect[int](t.Context(), db, "SELECT 1.5::DECIMAL")), "1.500 does not fit in int")
	require.ErrorContains(t, errorOf(collect[time.Duration](t.Context(), db, "SELECT INTERVAL '1 month'")), "does not fit")
	require.ErrorContains(t, errorOf(collect[[]int](t.Context(), db, "SELECT [1, NULL]")), "cannot read NULL into int")
	require.ErrorContains(t, errorOf(collect[any](t.Context(), db, "SELECT ?", [][]int{{1}})), "more than one dimension")
	require.ErrorContains(t, insertError(t, "INTERVAL", with[time.Duration]{noon, 1}), "finer than an INTERVAL")
	require.ErrorContains(t, insertError(t, "IPV4", with[netip.Addr]{noon, netip.IPv6Loopback()}), "not an IPv4 address")
	require.ErrorContains(t, insertError(t, "INT[]", with[[]float64]{noon, nil}), "cannot write DOUBLE into INT")
}

//go:build go1.27

package tsdb_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDriverReadsDurationsInTheirUnit(t *testing.T) {
	db := openSQL(t, t.TempDir(), `CREATE TABLE t (ts TIMESTAMP, done TIMESTAMP, nanos LONG);
		INSERT INTO t VALUES ('2024-01-01T00:00:00Z', '2024-01-01T00:00:02Z', 5)`)
	var (
		took, interval, stored time.Duration
		optional               *time.Duration
		null, valid            sql.Null[time.Duration]
		micros                 int64
	)
	require.NoError(t, db.QueryRow("SELECT done - ts, INTERVAL 1 HOUR, nanos, done - ts, done - NULL::TIMESTAMP, done - ts, done - ts FROM t").
		Scan(&took, &interval, &stored, &optional, &null, &valid, &micros))
	assert.Equal(t, []time.Duration{2 * time.Second, time.Hour, 5, 2 * time.Second, 2 * time.Second},
		[]time.Duration{took, interval, stored, *optional, valid.V})
	assert.False(t, null.Valid)
	assert.EqualValues(t, 2_000_000, micros)
	assert.ErrorContains(t, db.QueryRow("SELECT avg(done - ts) FROM t").Scan(&took), "would take for nanoseconds")
}

package answer

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/bench/engine"
)

// impostor answers one query with the rows of another.
type impostor struct {
	engine.Driver
	asked, answered string
}

func (i impostor) Query(ctx context.Context, sql string) (engine.Rows, int, error) {
	if sql == i.asked {
		sql = i.answered
	}
	return i.Driver.Query(ctx, sql)
}

func openOracle(t *testing.T, rows string) *engine.DB {
	db, err := engine.DuckDB.Open(t.TempDir(), 1)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	require.NoError(t, db.Exec(t.Context(), "CREATE TABLE t (k TEXT, n INT, x DOUBLE); INSERT INTO t VALUES "+rows))
	return db
}

const sample = "('a', 3, 0.5), ('b', 2, 1.5), ('c', 2, 2.5), (NULL, 2, 3.5), ('e', 1, 4.5)"

func TestSelectAllowsTiesAndNothingElse(t *testing.T) {
	oracle := openOracle(t, sample)
	const (
		top       = "SELECT k, n FROM t ORDER BY n DESC LIMIT 3"
		hiddenKey = "SELECT k FROM t ORDER BY n LIMIT 1 OFFSET 1"
		unordered = "SELECT k, sum(n) AS s FROM t GROUP BY k LIMIT 2"
		star      = "SELECT * FROM t ORDER BY n DESC LIMIT 1 OFFSET 1"
		unlimited = "SELECT n, count(*) AS c FROM t GROUP BY n ORDER BY c"
		float     = "SELECT sum(x) FROM t"
	)
	for _, c := range []struct {
		name, query, rows string
		right             bool
	}{
		{"other ties", top, "('a', 3), (NULL, 2), ('c', 2)", true},
		{"out of order", top, "('b', 2), ('a', 3), ('c', 2)", false},
		{"a row twice", top, "('a', 3), ('b', 2), ('b', 2)", false},
		{"an invented row", top, "('a', 3), ('b', 2), ('e', 2)", false},
		{"a real row that is not at the top", top, "('a', 3), ('b', 2), ('e', 1)", false},
		{"too few rows", top, "('a', 3), ('b', 2)", false},
		{"too few columns", top, "('a'), ('b'), ('c')", false},
		{"empty text for NULL", top, "('a', 3), ('b', 2), ('', 2)", false},
		{"a tie on a hidden key", hiddenKey, "('c')", true},
		{"a wrong hidden key", hiddenKey, "('a')", false},
		{"any groups", unordered, "('e', 1), ('c', 2)", true},
		{"a wrong aggregate", unordered, "('e', 1), ('c', 3)", false},
		{"a tie under a star", star, "('c', 2, 2.5::DOUBLE)", true},
		{"columns of two rows", star, "('c', 2, 1.5::DOUBLE)", false},
		{"ties swapped", unlimited, "(3, 1), (1, 1), (2, 3)", true},
		{"not sorted", unlimited, "(3, 1), (2, 3), (1, 1)", false},
		{"rounding", float, "(12.500000001::DOUBLE)", true},
		{"more than rounding", float, "(12.5000001::DOUBLE)", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			q, err := ParseSelect(c.query)
			require.NoError(t, err)
			db := &engine.DB{Driver: impostor{oracle.Driver, c.query, "VALUES " + c.rows}}
			if _, err = q.Check(t.Context(), db, oracle); c.right {
				assert.NoError(t, err)
			} else {
				assert.ErrorIs(t, err, ErrMismatch)
			}
		})
	}
}

func TestDifferentDataIsAMismatch(t *testing.T) {
	oracle, other := openOracle(t, sample), openOracle(t, sample+", ('aa', 2, 0)")
	q := Select{Items: "k", From: "t", OrderBy: "n DESC", Limit: "2"}
	_, err := q.Check(t.Context(), other, oracle)
	assert.EqualError(t, err, "with ties broken: wrong answer: row 2 is ('aa', 2), want ('b', 2)")

	for sql, want := range map[string]string{
		"SELECT count(*) FROM t":       "wrong answer: row 1 is (6), want (5) or a row that ties with it",
		"SELECT k FROM t WHERE x < .1": "wrong answer: 1 rows, want 0",
	} {
		_, err = Translated{Text: map[engine.Kind]string{engine.DuckDB: sql}}.Check(t.Context(), other, oracle)
		assert.EqualError(t, err, want)
	}
}

func TestEqual(t *testing.T) {
	noon := time.Date(2024, 3, 4, 12, 0, 0, 0, time.UTC)
	assert.True(t, equal(math.NaN(), math.NaN()))
	assert.True(t, equal(math.Inf(1), math.Inf(1)))
	assert.False(t, equal(math.Inf(1), math.Inf(-1)))
	assert.False(t, equal(math.Inf(1), 1e308))
	assert.False(t, equal(1e-300, 0.0))
	assert.False(t, equal(int64(1), 1.0))
	assert.False(t, equal(int64(1<<62), int64(1<<62+1)))
	assert.False(t, equal(noon, noon.Add(time.Microsecond)))
	assert.True(t, equal([]byte("a"), []byte("a")))
	assert.False(t, equal([]any{"a"}, []any{"b"}))
}

func TestParseSelect(t *testing.T) {
	s, err := ParseSelect("select extract(hour FROM ts) AS h, ' limit ' from t WHERE a IN (1, 2) GROUP BY h HAVING count(*) > 1 ORDER BY h LIMIT 3 OFFSET 4;")
	require.NoError(t, err)
	assert.Equal(t, Select{"extract(hour FROM ts) AS h, ' limit '", "t", "a IN (1, 2)", "h", "count(*) > 1", "h", "3", "4"}, s)

	_, err = ParseSelect("DROP TABLE t")
	assert.EqualError(t, err, "not a plain SELECT: DROP TABLE t")
}

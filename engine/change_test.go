package engine

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type modelRow struct{ second, key, value int }

// changeModel applies writes both to the table t and to a plain slice.
type changeModel struct {
	client
	random *rand.Rand
	rows   []modelRow // in write order
	serial int
}

const modelSeconds = 3 * 3600

func valuesOf(rows []modelRow) string {
	texts := make([]string, len(rows))
	for i, r := range rows {
		texts[i] = fmt.Sprintf("('1970-01-01T%02d:%02d:%02d', 'k%d', %d)", r.second/3600, r.second/60%60, r.second%60, r.key, r.value)
	}
	return strings.Join(texts, ", ")
}

func (m *changeModel) upsert(n int) {
	start, span := m.random.IntN(modelSeconds), 1+n/2
	added, latest := make([]modelRow, n), map[modelRow]int{}
	for i := range added {
		m.serial++
		added[i] = modelRow{(start + m.random.IntN(span)) % modelSeconds, m.random.IntN(5), m.serial}
		latest[modelRow{added[i].second, added[i].key, 0}] = m.serial
	}
	m.exec("INSERT INTO t VALUES " + valuesOf(added))
	m.rows = slices.DeleteFunc(append(m.rows, added...), func(r modelRow) bool {
		value, replaced := latest[modelRow{r.second, r.key, 0}]
		return replaced && value != r.value
	})
}

// change deletes, or negates, some of the rows from a time on.
func (m *changeModel) change(deleting bool) {
	from, step, key := m.random.IntN(modelSeconds), 1+m.random.IntN(3), m.random.IntN(5)
	where := fmt.Sprintf(" WHERE ts >= to_timestamp(%d) AND (k = 'k%d' OR v %% %d = 0)", from, key, step)
	kept, changed := m.rows[:0], 0
	for _, r := range m.rows {
		chosen := r.second >= from && (r.key == key || r.value%step == 0)
		if chosen {
			r.value, changed = -r.value, changed+1
		}
		if !chosen || !deleting {
			kept = append(kept, r)
		}
	}
	m.rows = kept
	statement := "UPDATE t SET v = -v"
	if deleting {
		statement = "DELETE FROM t"
	}
	require.EqualValues(m, changed, m.exec(statement+where))
}

// check compares t with a table that only ever held the model's rows.
func (m *changeModel) check() {
	slices.SortStableFunc(m.rows, func(a, b modelRow) int { return cmp.Compare(a.second, b.second) })
	m.exec("DROP TABLE IF EXISTS model; CREATE TABLE model (ts TIMESTAMP, k SYMBOL, v LONG) TIMESTAMP(ts)")
	if len(m.rows) > 0 {
		m.exec("INSERT INTO model VALUES " + valuesOf(m.rows))
	}
	for _, query := range []string{
		"SELECT v FROM @",
		"SELECT count(*), sum(v), min(v), max(v), min(ts), max(ts) FROM @",
		"SELECT count(*), max(v) FROM @ WHERE k = 'k1' AND ts BETWEEN '1970-01-01T00:20' AND '1970-01-01T02:10'",
		"SELECT k, count(*), first(v), last(v) FROM @ GROUP BY k ORDER BY k",
		"SELECT ts, sum(v) FROM @ SAMPLE BY 10m",
		"SELECT * FROM @ LATEST ON ts PARTITION BY k",
		"SELECT * FROM @ ORDER BY v DESC LIMIT 3",
		"SELECT * FROM @ LIMIT -3",
		"SELECT sum(r.v) FROM (SELECT to_timestamp(97 * x) AS ts, 'k' || (x % 5) AS k FROM long_sequence(120)) TIMESTAMP(ts) ASOF JOIN @ r ON (k)",
	} {
		require.Equal(m, m.values(strings.ReplaceAll(query, "@", "model")), m.values(strings.ReplaceAll(query, "@", "t")), query)
	}
}

func TestQueriesSeeOnlyLiveRows(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			m := &changeModel{client: newClient(t, Options{Threads: 3}), random: rand.New(rand.NewPCG(seed, 0))}
			m.exec("CREATE TABLE t (ts TIMESTAMP, k SYMBOL, v LONG) TIMESTAMP(ts) PARTITION BY HOUR DEDUP UPSERT KEYS(ts, k)")
			for range 6 {
				for range 8 {
					switch action := m.random.IntN(16); action {
					case 0:
						m.exec("VACUUM TABLE t")
					case 1, 2, 3, 4:
						m.change(action < 3)
					case 5, 6:
						m.upsert(8000)
					default:
						m.upsert(1 + m.random.IntN(40))
					}
				}
				m.check()
			}
		})
	}
}

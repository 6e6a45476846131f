package tsdb_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

var (
	// operand matches a literal that follows a comparison or a like word.
	operand = regexp.MustCompile(`(?i)([=<>] |\b(?:IN|IN \(|BETWEEN|AND|LIKE) ?)('[^']*'|-?\d+(?:\.\d+)?\b)`)
	// changeable matches the queries whose answers differ from run to run.
	changeable = regexp.MustCompile(`(?i)rnd_|random|uuid|now|sys(timestamp|date)|current_|clock|\$`)
)

// TestCachedPlansChangeNoAnswer makes parameters of the literals in the queries
// of testdata/sql. Whatever values they are given, of whatever type, a query that
// has run before must give the rows or the error of one that has not.
func TestCachedPlansChangeNoAnswer(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow, and runs on one thread")
	}
	paths, err := filepath.Glob("testdata/sql/*.test")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".test"), func(t *testing.T) {
			t.Parallel()
			r, rng := newRunner(t, reference, t.TempDir()), rand.New(rand.NewPCG(1, 2))
			met := []vec.Value{{}}
			for _, b := range readBlocks(t, path) {
				if b.kind != "query" || !strings.HasPrefix(b.body, "SELECT") || strings.Contains(b.body, ";") {
					r.run(b)
				} else if sql, args := withParameters(b.body); len(args) > 0 && strings.Contains(sql, "WHERE") && !changeable.MatchString(b.body) {
					met = append(met, args...)
					for round := range 8 {
						fresh := r.outcome(fmt.Sprintf("%s\n-- %s %d", sql, b.place, round), args)
						assert.Equal(t, fresh, r.outcome(sql+"\n", args), "%s\n%s\n%v", b.place, sql, args)
						if round > 1 {
							i := rng.IntN(len(args))
							args[i] = vary(rng, args[i], met)
						}
					}
				}
			}
		})
	}
}

func withParameters(query string) (sql string, args []vec.Value) {
	return operand.ReplaceAllStringFunc(query, func(match string) string {
		parts := operand.FindStringSubmatch(match)
		value := vec.TextValue(strings.Trim(parts[2], "'"))
		if n, err := strconv.ParseInt(parts[2], 10, 64); err == nil {
			value = vec.IntValue(vec.Long, n)
		} else if x, err := strconv.ParseFloat(parts[2], 64); err == nil {
			value = vec.FloatValue(vec.Double, x)
		}
		args = append(args, value)
		return fmt.Sprintf("%s $%d", parts[1], len(args))
	}), args
}

// vary returns a value near v, or v in another type, or one of the others.
func vary(rng *rand.Rand, v vec.Value, others []vec.Value) vec.Value {
	switch {
	case rng.IntN(3) == 0:
	case v.Type == vec.Long && rng.IntN(2) == 0:
		return vec.FloatValue(vec.Double, float64(v.Int)+0.5)
	case v.Type == vec.Long || v.Type == vec.Timestamp:
		return vec.IntValue(v.Type, v.Int+1)
	case v.Type.IsText():
		cast, _ := fn.Cast(v.Type, vec.Timestamp, false)
		if time, err := cast.Eval(v); err == nil {
			return time
		}
	}
	return others[rng.IntN(len(others))]
}

func (r *runner) outcome(sql string, args []vec.Value) []string {
	rows, err := r.query(sql, args...)
	if err != nil {
		return []string{r.message(err)}
	}
	if !strings.Contains(sql, "ORDER BY") {
		slices.Sort(rows)
	}
	return rows
}

package hits

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/bench/answer"
	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/race"
)

// draws is how many rows lend their values to each query's constants.
const draws = 3

// tally counts the answers that agreed, for one way of varying the queries.
type tally struct {
	variant                 string
	asked, agreed, nonEmpty int
}

// Check compares the answers to the queries and to variants of them. On small
// data many answers are empty, which proves little; the variants' are not.
// The oracle must be among dbs.
func Check(ctx context.Context, dbs race.Databases, queries []race.Query, seed uint64, out io.Writer) error {
	tallies := []tally{{variant: "as written"}, {variant: "without HAVING and OFFSET"}, {variant: "and with constants from the data"}}
	var failures error
	for _, q := range queries {
		groups, err := variants(ctx, dbs.Find(engine.Oracle), q.Runs[0].(answer.Reworded).Select, seed)
		if err != nil {
			return fmt.Errorf("%s: %w", q.Name, err)
		}
		for i, group := range groups {
			for _, variant := range group {
				if err := tallies[i].check(ctx, dbs, variant); err != nil {
					failures = errors.Join(failures, fmt.Errorf("%s %s: %w", q.Name, tallies[i].variant, err))
				}
			}
		}
	}
	for _, t := range tallies {
		fmt.Fprintf(out, "%-33s %3d of %3d answers agree, %3d of them non-empty\n", t.variant, t.agreed, t.asked, t.nonEmpty)
	}
	return failures
}

func (t *tally) check(ctx context.Context, dbs race.Databases, q answer.Select) error {
	t.asked++
	rows, err := dbs.Check(ctx, q)
	if err != nil {
		return err
	}
	t.agreed++
	t.nonEmpty += min(rows, 1)
	return nil
}

// variants returns a group of queries for each tally, with none repeated.
func variants(ctx context.Context, oracle *engine.DB, q answer.Select, seed uint64) ([3][]answer.Select, error) {
	groups := [3][]answer.Select{{q}}
	add := func(group int, variant answer.Select) {
		if !slices.Contains(slices.Concat(groups[:]...), variant) {
			groups[group] = append(groups[group], variant)
		}
	}
	q.Having, q.Offset = "", ""
	add(1, q)
	for draw := range uint64(draws) {
		drawn, err := drawConstants(ctx, oracle, q, seed*draws+draw)
		if err != nil {
			return groups, err
		}
		add(2, drawn)
	}
	return groups, nil
}

// constantTest matches a test of a column against a number, date or substring.
var constantTest = regexp.MustCompile(`^(\w+) (=|>=|<=|LIKE) (-?\d+|'\d{4}-\d\d-\d\d'|'%\w+%')$`)

// drawConstants picks a row that passes the other tests in WHERE, and gives
// its values to the tests against constants, so that it passes those too.
func drawConstants(ctx context.Context, oracle *engine.DB, q answer.Select, seed uint64) (answer.Select, error) {
	terms := answer.Split(q.Where, " AND ")
	var values []string
	var drawn []int
	others := []string{"true"}
	for i, term := range terms {
		switch m := constantTest.FindStringSubmatch(term); {
		case m == nil:
			others = append(others, term)
		case m[2] == "LIKE":
			lastWord := fmt.Sprintf(`regexp_extract(%s, '(\pL{4,6})\PL*$', 1)`, m[1])
			others = append(others, lastWord+" <> ''")
			values, drawn = append(values, "'%' || "+lastWord+" || '%'"), append(drawn, i)
		default:
			values, drawn = append(values, m[1]), append(drawn, i)
		}
	}
	if len(drawn) == 0 {
		return q, nil
	}
	rows, err := oracle.Answer(ctx, fmt.Sprintf("SELECT %s FROM hits WHERE %s ORDER BY hash(WatchID, %d) LIMIT 1",
		strings.Join(values, ", "), strings.Join(others, " AND "), seed))
	if err != nil || len(rows) == 0 {
		return q, err
	}
	for i, term := range drawn {
		terms[term] = constantTest.ReplaceAllString(terms[term], "$1 $2 ") + engine.Literal(rows[0][i])
	}
	q.Where = strings.Join(terms, " AND ")
	return q, nil
}

package answer

import (
	"context"
	"fmt"
	"strings"

	"github.com/tsdb/tsdb/bench/engine"
)

// Query is a question that every engine can be asked.
type Query interface {
	// SQL is the text that an engine runs.
	SQL(engine.Kind) string
	// Check compares db's answer with the oracle's, and counts its rows.
	Check(ctx context.Context, db, oracle *engine.DB) (rows int, err error)
}

// Translated is a query written anew for each engine. It must determine which
// rows it returns, though not the order of those that tie.
type Translated struct {
	Text map[engine.Kind]string
	// SortedBy lists the columns, from 0, that the answer is ordered by.
	SortedBy []int
}

// SQL implements [Query].
func (t Translated) SQL(k engine.Kind) string { return t.Text[k] }

// Check implements [Query].
func (t Translated) Check(ctx context.Context, db, oracle *engine.DB) (int, error) {
	got, want, err := askBoth(ctx, t, db, oracle)
	if err != nil {
		return 0, err
	}
	if len(want) == 0 {
		return 0, identical(got, want)
	}
	return len(got), equivalent(got, want, want, len(want[0]), t.SortedBy)
}

func askBoth(ctx context.Context, q Query, db, oracle *engine.DB) (got, want []engine.Row, err error) {
	if got, err = db.Answer(ctx, q.SQL(db.Kind)); err != nil {
		return nil, nil, err
	}
	want, err = oracle.Answer(ctx, q.SQL(oracle.Kind))
	return got, want, err
}

// SQL implements [Query]: all engines run the same text.
func (s Select) SQL(engine.Kind) string { return s.String() }

// Check implements [Query]. A variant with a total order must give identical
// answers. The statement itself may take another plan, so its answer is checked
// too: its rows must come from the oracle's answer without LIMIT, and have the
// same sort keys as the variant's.
func (s Select) Check(ctx context.Context, db, oracle *engine.DB) (int, error) {
	rows, width, err := oracle.Query(ctx, "SELECT * FROM ("+s.String()+") LIMIT 0")
	if err != nil {
		return 0, fmt.Errorf("%s: %w", oracle.Kind, err)
	}
	if err := rows.Close(); err != nil {
		return 0, err
	}
	exposed, keys := s.exposeKeys(width)
	got, want, err := askBoth(ctx, exposed.breakTies(width), db, oracle)
	if err == nil {
		err = identical(got, want)
	}
	if err != nil {
		return 0, fmt.Errorf("with ties broken: %w", err)
	}
	if got, err = db.Answer(ctx, s.String()); err != nil {
		return 0, err
	}
	candidates := want
	if s.Limit+s.Offset != "" && equivalent(got, want, want, width, keys) != nil && len(got) == len(want) {
		if candidates, err = oracle.Answer(ctx, exposed.lookUp(got, want[0][:width])); err != nil {
			return 0, err
		}
	}
	return len(got), equivalent(got, want, candidates, width, keys)
}

// lookUp asks for the rows of the unlimited answer, which may be huge, that
// resemble the given ones. The model row tells the types of the columns.
func (s Select) lookUp(rows []engine.Row, model engine.Row) string {
	s.OrderBy, s.Limit, s.Offset = "", "", ""
	var names []string
	conditions := []string{"true"}
	for column, value := range model {
		name := fmt.Sprint("column_", column)
		names = append(names, name)
		if isFloat(value) {
			continue
		}
		values := []string{engine.Literal(value)}
		for _, row := range rows {
			if column < len(row) {
				values = append(values, engine.Literal(row[column]))
			}
		}
		conditions = append(conditions, fmt.Sprintf("(%s IN (%s) OR %[1]s IS NULL)", name, strings.Join(values, ", ")))
	}
	return fmt.Sprintf("SELECT * FROM (%s) unlimited(%s) WHERE %s",
		s, strings.Join(names, ", "), strings.Join(conditions, " AND "))
}

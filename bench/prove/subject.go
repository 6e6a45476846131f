package prove

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

// settings are those of tsdb's options that must change no answer.
type settings struct {
	Threads, BatchRows        int
	SkipOptimizer, ForceSpill bool
}

func drawSettings(rng *rand.Rand) settings {
	return settings{
		Threads: oneOf(rng, 1, 2, 4), BatchRows: oneOf(rng, 0, 0, 0, 0, 0, 1, 3, 100),
		SkipOptimizer: rng.IntN(6) == 0, ForceSpill: rng.IntN(6) == 0,
	}
}

func (s settings) suitLargeTables() bool {
	return !s.SkipOptimizer && (s.BatchRows == 0 || s.BatchRows >= 100)
}

// subject is the tsdb under test.
type subject struct {
	*engine.Engine
	dir      string
	settings settings
}

// loadSubject takes a new database through the tables' histories.
func loadSubject(ctx context.Context, dir string, with settings, tables []*Table) (*subject, error) {
	s := &subject{dir: filepath.Join(dir, "tsdb"), settings: with}
	if err := s.open(); err != nil {
		return nil, err
	}
	for _, t := range tables {
		for _, sql := range t.statements() {
			if err := s.write(ctx, sql); err != nil {
				return nil, errors.Join(fmt.Errorf("tsdb: %.200s: %w", sql, err), s.close())
			}
		}
	}
	return s, nil
}

func (s *subject) open() error {
	e, err := engine.Open(s.dir, engine.Options{
		Threads: s.settings.Threads, BatchRows: s.settings.BatchRows,
		SkipOptimizer: s.settings.SkipOptimizer, ForceSpill: s.settings.ForceSpill,
	})
	if err == nil {
		s.Engine = e
	}
	return err
}

func (s *subject) write(ctx context.Context, sql string) error {
	if sql == reopenMark {
		return errors.Join(s.Close(), s.open())
	}
	_, err := s.answer(ctx, sql)
	return err
}

// close removes the database, if there is one.
func (s *subject) close() error {
	if s == nil {
		return nil
	}
	return errors.Join(s.Close(), os.RemoveAll(s.dir))
}

func (s *subject) answer(ctx context.Context, sql string) (rows []Row, err error) {
	script, err := s.Parse(ctx, sql)
	if err != nil {
		return nil, err
	}
	cursor, err := s.Query(ctx, script, engine.Request{})
	if err != nil {
		return nil, err
	}
	err = cursor.Each(func(b *vec.Batch) error {
		first := len(rows)
		for range b.Rows {
			rows = append(rows, make(Row, len(b.Cols)))
		}
		for c, column := range b.Cols {
			for i, value := range readValues(column, b.Rows) {
				rows[first+i][c] = value
			}
		}
		return nil
	})
	return rows, err
}

// isBug reports an error that is wrong even if the peer fails too.
func isBug(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || strings.Contains(err.Error(), "internal error")
}

func readValues(v *vec.Vector, rows int) []Value {
	values := make([]Value, rows)
	if v.Type.IsArray() {
		elements := vec.New(v.Type.Element())
		ends := v.Unpack(elements, nil)
		all, start := readValues(elements, elements.Len()), uint32(0)
		for row := range values {
			if !v.IsNull(row) {
				values[row] = all[start:ends[row]]
			}
			start = ends[row]
		}
		return values
	}
	for row := range values {
		if !v.IsNull(row) {
			values[row] = readValue(v, row)
		}
	}
	return values
}

func readValue(v *vec.Vector, row int) Value {
	switch t := v.Type; {
	case t == vec.Bool:
		return v.Ints[row] != 0
	case t.IsInteger():
		return v.Ints[row]
	case t.IsFloat():
		return v.Floats[row]
	case t.IsDecimal():
		digits, _ := new(big.Int).SetString(strings.Replace(string(fn.AppendText(nil, v, row)), ".", "", 1), 10)
		return Exact(digits, t.Scale())
	case t == vec.Date:
		return day(1970, 1, 1+int(v.Ints[row]))
	case t == vec.Timestamp:
		return time.UnixMicro(v.Ints[row]).UTC()
	case t == vec.TimestampNS:
		return time.Unix(0, v.Ints[row]).UTC()
	case t == vec.Interval:
		months, micros := v.Interval(row)
		return Interval{months, micros}
	case t == vec.Binary:
		return Bytes(v.Bytes(row))
	}
	return string(fn.AppendText(nil, v, row))
}

// Package quest makes QuestDB a peer for package prove, with a grammar of
// time-series queries.
//
// The grammar keeps to what both engines promise. Where they differ on purpose it
// writes each side its own text, or leaves the case out, and a comment says so; the
// same goes for QuestDB's faults. Each session runs a server of its own. It is not
// public API.
package quest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/prove"
	"github.com/tsdb/tsdb/vec"
)

// Peer is QuestDB.
type Peer struct{}

// Name implements [prove.Peer].
func (Peer) Name() string { return string(engine.QuestDB) }

// HoldsType implements [prove.Peer].
func (Peer) HoldsType(t vec.Type) bool {
	return slices.Contains([]vec.Type{vec.Int, vec.Long, vec.Double, vec.Timestamp, vec.Varchar, vec.Symbol}, t)
}

// HoldsValue implements [prove.Peer]. QuestDB reads NaN, the infinities and the
// least integers as NULL, lets integers wrap, takes doubles within 1e-10 as equal,
// counts text in UTF-16 units, and has no designated timestamp before 1970.
func (Peer) HoldsValue(_ vec.Type, value prove.Value) bool {
	switch v := value.(type) {
	case int64:
		return v > math.MinInt32 && v <= math.MaxInt32
	case float64:
		return v == 0 && !math.Signbit(v) || math.Abs(v) > 1e-9 && math.Abs(v) <= math.MaxInt32
	case string:
		return !strings.ContainsFunc(v, func(c rune) bool { return c > math.MaxUint16 })
	case time.Time:
		return v.Unix() >= 0
	}
	return true
}

// Script implements [prove.Peer].
func (Peer) Script(t *prove.Table) string { return strings.Join(statements(t), ";\n") }

func statements(t *prove.Table) []string {
	var columns []string
	for _, c := range t.Columns {
		columns = append(columns, c.Name+" "+c.Type.String())
	}
	create := fmt.Sprintf("CREATE TABLE %s (%s)", t.Name, strings.Join(columns, ", "))
	if t.Partition != "" {
		// Without the log, rows can be read as soon as they are written.
		create += " TIMESTAMP(ts) PARTITION BY " + t.Partition + " BYPASS WAL"
	}
	all := []string{create}
	for rows := range slices.Chunk(t.Rows, 2000) {
		all = append(all, "INSERT INTO "+t.Name+" VALUES "+prove.Tuples(rows))
	}
	return all
}

var settings = []string{
	// Its compiler of filters can crash the server.
	"cairo.sql.jit.mode=off",
	// A cached plan can lose FILL's constants.
	"pg.select.cache.enabled=false",
	// Idle workers would otherwise spin, and take tsdb's processor.
	"shared.worker.yield.threshold=2", "shared.worker.nap.threshold=4", "shared.worker.sleep.threshold=8",
	// Small files make a table cheap to create. By default each starts at 16 MB.
	"cairo.writer.data.append.page.size=64k", "cairo.wal.writer.data.append.page.size=64k", "cairo.o3.column.memory.size=64k",
}

// Open implements [prove.Peer].
func (Peer) Open(_ context.Context, dir string) (prove.Session, error) {
	s := &session{dir: filepath.Join(dir, "questdb")}
	return s, s.start()
}

type session struct {
	*engine.DB
	dir string
}

func (s *session) start() error {
	server, err := engine.StartQuestDB(s.dir, 2, settings...)
	if err == nil {
		s.DB = &engine.DB{Driver: server, Kind: engine.QuestDB}
	}
	return err
}

func (s *session) Load(ctx context.Context, tables []*prove.Table) error {
	all := []string{"DROP ALL TABLES"}
	for _, t := range tables {
		all = append(all, statements(t)...)
	}
	return s.execAll(ctx, all)
}

func (s *session) execAll(ctx context.Context, statements []string) error {
	for _, sql := range statements {
		if err := s.Exec(ctx, sql); err != nil {
			return fmt.Errorf("%w, in %.200s", err, sql)
		}
	}
	return nil
}

// Answer starts the server again if the query crashes or hangs it.
func (s *session) Answer(ctx context.Context, sql string) ([]prove.Row, error) {
	rows, err := s.answer(ctx, sql)
	if _, refused := errors.AsType[*pgconn.PgError](err); err != nil && !refused {
		return nil, errors.Join(err, s.Close(), s.start())
	}
	return rows, err
}

func (s *session) answer(ctx context.Context, sql string) ([]prove.Row, error) {
	script := strings.Split(sql, ";\n")
	last := len(script) - 1
	if err := s.execAll(ctx, script[:last]); err != nil {
		return nil, err
	}
	answer, err := s.DB.Answer(ctx, script[last])
	rows := make([]prove.Row, len(answer))
	for i, row := range answer {
		rows[i] = prove.Row(row)
	}
	return rows, err
}

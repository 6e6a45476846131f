// Package duck is DuckDB as a peer for [prove], with a typed grammar of analytic SQL.
//
// The grammar writes only queries with one right answer. Whatever depends on an
// order gets a total one. A double that engines may round differently, such as a
// sum, goes straight to the output and into no other expression. Each expression
// has a bound on its size, so that arithmetic does not overflow in rows that one
// engine might skip. Where the dialects differ, both texts are written side by
// side. It is not public API.
package duck

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/tsdb/tsdb/bench/prove"
	"github.com/tsdb/tsdb/vec"
)

// Peer is DuckDB, in memory.
type Peer struct{}

// Name implements [prove.Peer].
func (Peer) Name() string { return "duckdb" }

// HoldsType implements [prove.Peer].
func (Peer) HoldsType(vec.Type) bool { return true }

// HoldsValue implements [prove.Peer].
func (Peer) HoldsValue(vec.Type, prove.Value) bool { return true }

// Script implements [prove.Peer].
func (Peer) Script(t *prove.Table) string {
	if len(t.Rows) == 0 {
		return create(t)
	}
	rows := make([]prove.Row, len(t.Rows))
	for i, row := range t.Rows {
		for c, value := range row {
			rows[i] = append(rows[i], asText(t.Columns[c].Type, value))
		}
	}
	return fmt.Sprintf("%s;\nINSERT INTO %s VALUES %s", create(t), t.Name, prove.Tuples(rows))
}

// create widens integers and floats, which tsdb computes in 64 bits.
func create(t *prove.Table) string {
	var columns []string
	for _, c := range t.Columns {
		name := prove.Query{Text: kindOf(c.Type).typeName()}.Theirs()
		if c.Type.IsDecimal() {
			name = c.Type.String()
		}
		columns = append(columns, c.Name+" "+name)
	}
	return fmt.Sprintf("CREATE OR REPLACE TABLE %s (%s)", t.Name, strings.Join(columns, ", "))
}

// asText returns nil, or text that DuckDB casts to the value.
func asText(t vec.Type, value prove.Value) any {
	switch {
	case value == nil:
		return nil
	case t == vec.IPv4:
		return new(big.Int).SetBytes(netip.MustParseAddr(value.(string)).AsSlice()).String()
	case t == vec.Binary:
		var text strings.Builder
		for _, b := range []byte(value.(prove.Bytes)) {
			fmt.Fprintf(&text, `\x%02x`, b)
		}
		return text.String()
	}
	return prove.Text(value)
}

type session struct {
	db   *sql.DB
	conn *sql.Conn
}

// Open implements [prove.Peer].
func (Peer) Open(ctx context.Context, _ string) (prove.Session, error) {
	db, err := sql.Open("duckdb", "?threads=1&autoinstall_known_extensions=false&autoload_known_extensions=false")
	if err != nil {
		return nil, err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &session{db, conn}, nil
}

func (s *session) Close() error { return errors.Join(s.conn.Close(), s.db.Close()) }

func (s *session) Load(ctx context.Context, tables []*prove.Table) error {
	for _, t := range tables {
		if err := s.load(ctx, t); err != nil {
			return fmt.Errorf("duckdb: load %s: %w", t.Name, err)
		}
	}
	return nil
}

// load goes through a table of text, which is far quicker than a long INSERT.
func (s *session) load(ctx context.Context, t *prove.Table) error {
	var columns []string
	for _, c := range t.Columns {
		columns = append(columns, c.Name+" VARCHAR")
	}
	if _, err := s.conn.ExecContext(ctx, "CREATE OR REPLACE TABLE staged ("+strings.Join(columns, ", ")+")"); err != nil {
		return err
	}
	if err := s.conn.Raw(func(conn any) error { return stage(conn.(driver.Conn), t) }); err != nil {
		return err
	}
	_, err := s.conn.ExecContext(ctx, create(t)+"; INSERT INTO "+t.Name+" FROM staged")
	return err
}

func stage(conn driver.Conn, t *prove.Table) error {
	appender, err := duckdb.NewAppenderFromConn(conn, "", "staged")
	if err != nil {
		return err
	}
	texts := make([]driver.Value, len(t.Columns))
	for _, row := range t.Rows {
		for c, value := range row {
			texts[c] = asText(t.Columns[c].Type, value)
		}
		if err := appender.AppendRow(texts...); err != nil {
			return errors.Join(err, appender.Close())
		}
	}
	return appender.Close()
}

func (s *session) Answer(ctx context.Context, query string) (answer []prove.Row, err error) {
	rows, err := s.conn.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		row, pointers := make(prove.Row, len(types)), make([]any, len(types))
		for i := range row {
			pointers[i] = &row[i]
		}
		if err := rows.Scan(pointers...); err != nil {
			return nil, err
		}
		for i := range row {
			row[i] = normalize(row[i], types[i].DatabaseTypeName())
		}
		answer = append(answer, row)
	}
	return answer, rows.Err()
}

func normalize(value any, typeName string) prove.Value {
	switch v := value.(type) {
	case int8:
		return int64(v)
	case int16:
		return int64(v)
	case int32:
		return int64(v)
	case uint32:
		return prove.Address(v)
	case *big.Int:
		return prove.Exact(v, 0)
	case duckdb.Decimal:
		return prove.Exact(v.Value, int(v.Scale))
	case time.Time:
		return v.UTC()
	case duckdb.Interval:
		return prove.Interval{Months: int64(v.Months), Micros: int64(v.Days)*(24*time.Hour).Microseconds() + v.Micros}
	case []byte:
		if typeName == "UUID" {
			return fmt.Sprintf("%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:])
		}
		return prove.Bytes(v)
	case []any:
		for i := range v {
			v[i] = normalize(v[i], strings.TrimSuffix(typeName, "[]"))
		}
	}
	return value
}

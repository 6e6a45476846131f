package writes

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"math/big"
	"slices"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/tsdb/tsdb/bench/engine"
)

// duckTarget uses the driver directly, without the cost of database/sql.
type duckTarget struct {
	connector *duckdb.Connector
	opened    []io.Closer
}

func openDuckDB(ctx context.Context, dir string, threads int, _ Case) (target, error) {
	connector, err := duckdb.NewConnector(engine.DuckDBSource(dir, threads), nil)
	if err != nil {
		return nil, err
	}
	t := &duckTarget{connector, []io.Closer{connector}}
	conn, err := t.connect(ctx)
	if err == nil {
		_, err = conn.ExecContext(ctx, "CREATE TABLE trades (ts TIMESTAMP, sym VARCHAR, price DOUBLE, size BIGINT)", nil)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *duckTarget) connect(ctx context.Context) (*duckdb.Conn, error) {
	conn, err := t.connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	t.opened = append(t.opened, conn)
	return conn.(*duckdb.Conn), nil
}

func (t *duckTarget) Close() (err error) {
	for _, c := range slices.Backward(t.opened) {
		err = errors.Join(err, c.Close())
	}
	return err
}

// Values that are boxed beforehand spare DuckDB three allocations a row.
var (
	boxedSymbols = box(fewSeries, func(i int) driver.Value { return symbols[i] })
	boxedPrices  = box(prices, func(i int) driver.Value { return price(i) })
	boxedSizes   = box(sizes, func(i int) driver.Value { return int64(i) })
)

func box(n int, value func(int) driver.Value) []driver.Value {
	values := make([]driver.Value, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func (r row) boxed() [4]driver.Value {
	return [4]driver.Value{r.time(), boxedSymbols[r.series], boxedPrices[r.cents], boxedSizes[r.size]}
}

func (t *duckTarget) newAppender(ctx context.Context) (appender, error) {
	conn, err := t.connect(ctx)
	if err != nil {
		return nil, err
	}
	a, err := duckdb.NewAppenderFromConn(conn, "", "trades")
	return &duckAppender{Appender: a}, err
}

type duckAppender struct {
	*duckdb.Appender
	values [4]driver.Value
}

func (a *duckAppender) append(r row) error {
	a.values = r.boxed()
	return a.AppendRow(a.values[:]...)
}

func (a *duckAppender) flush() error { return a.Flush() }

// newCommitter runs a prepared INSERT, which is faster than flushing an appender
// after each row.
func (t *duckTarget) newCommitter(ctx context.Context) (func(row) error, error) {
	conn, err := t.connect(ctx)
	if err != nil {
		return nil, err
	}
	insert, err := conn.PrepareContext(ctx, "INSERT INTO trades VALUES (?, ?, ?, ?)")
	if err != nil {
		return nil, err
	}
	t.opened = append(t.opened, insert)
	return func(r row) error {
		var args [4]driver.NamedValue
		for i, value := range r.boxed() {
			args[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
		}
		_, err := insert.(driver.StmtExecContext).ExecContext(context.Background(), args[:])
		return err
	}, nil
}

func (t *duckTarget) newReader(ctx context.Context, sql string) (reader, error) {
	conn, err := t.connect(ctx)
	if err != nil {
		return nil, err
	}
	stmt, err := conn.PrepareContext(ctx, sql)
	if err != nil {
		return nil, err
	}
	t.opened = append(t.opened, stmt)
	return func(values ...any) (summary, error) {
		args := make([]driver.NamedValue, len(values))
		for i, value := range values {
			args[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
		}
		rows, err := stmt.(driver.StmtQueryContext).QueryContext(context.Background(), args)
		if err != nil {
			return summary{}, err
		}
		got := make([]driver.Value, 3)
		if err := errors.Join(rows.Next(got), rows.Close()); err != nil || got[1] == nil {
			return summary{}, err
		}
		return summary{got[0].(int64), got[1].(*big.Int).Int64(), got[2].(float64)}, nil
	}, nil
}

package tsdb_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/tsdb/tsdb"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// openTrades returns a temporary database with three trades.
func openTrades() (db *tsdb.DB, remove func()) {
	dir, err := os.MkdirTemp("", "tsdb-example-")
	check(err)
	db, err = tsdb.Open(dir)
	check(err)
	_, err = db.Exec(context.Background(), `
		CREATE TABLE trades (ts TIMESTAMP, sym SYMBOL, price DOUBLE, size LONG) TIMESTAMP(ts) PARTITION BY DAY;
		INSERT INTO trades VALUES
			('2024-03-04T09:30:00Z', 'ETH', 101.5, 3),
			('2024-03-04T09:30:20Z', 'ETH', 102, NULL),
			('2024-03-04T09:32:00Z', 'ETH', 99.75, 5)`)
	check(err)
	return db, func() { check(errors.Join(db.Close(), os.RemoveAll(dir))) }
}

func ExampleSelect() {
	db, remove := openTrades()
	defer remove()

	type Candle struct {
		TS          time.Time
		Open, Close float64
	}
	for c, err := range tsdb.Select[Candle](context.Background(), db, `
		SELECT ts, first(price) AS open, last(price) AS close
		FROM trades WHERE sym = $1 SAMPLE BY 1m FILL(PREV(close), PREV)`, "ETH") {
		check(err)
		fmt.Println(c.TS.Format("15:04"), c.Open, c.Close)
	}
	// Output:
	// 09:30 101.5 102
	// 09:31 102 102
	// 09:32 99.75 99.75
}

func ExampleInsert() {
	db, remove := openTrades()
	defer remove()
	ctx := context.Background()

	type Trade struct {
		TS       time.Time
		Sym      string
		Price    float64
		Quantity *int64 `db:"size"` // nil is NULL
	}
	check(tsdb.Insert(ctx, db, "trades", []Trade{
		{time.Now(), "BTC", 64000, new(int64(2))},
		{time.Now(), "BTC", 64010, nil},
	}))

	var trades, sized int
	check(db.QueryRow(ctx, "SELECT count(*), count(size) FROM trades WHERE sym = 'BTC'").Scan(&trades, &sized))
	fmt.Println(trades, sized)
	// Output: 2 1
}

func ExampleDB_Query() {
	db, remove := openTrades()
	defer remove()

	rows, err := db.Query(context.Background(), "SELECT price, size FROM trades WHERE price > :floor", sql.Named("floor", 100))
	check(err)
	defer rows.Close()
	for rows.Next() {
		var price float64
		var size sql.NullInt64
		check(rows.Scan(&price, &size))
		fmt.Println(price, size.Int64, size.Valid)
	}
	check(rows.Err())
	// Output:
	// 101.5 3 true
	// 102 0 false
}

func ExampleRows_ScanBatch() {
	db, remove := openTrades()
	defer remove()

	rows, err := db.Query(context.Background(), "SELECT sym, price FROM trades")
	check(err)
	defer rows.Close()
	var syms []string
	var prices []float64
	for rows.NextBatch() {
		check(rows.ScanBatch(&syms, &prices))
		fmt.Println(syms, prices)
	}
	check(rows.Err())
	// Output: [ETH ETH ETH] [101.5 102 99.75]
}

func ExampleSQLError() {
	db, remove := openTrades()
	defer remove()

	_, err := db.Exec(context.Background(), "SELECT prise FROM trades")
	if mistake, ok := errors.AsType[*tsdb.SQLError](err); ok {
		fmt.Println("line", mistake.Line, "column", mistake.Column)
	}
	// Output: line 1 column 8
}

// Candles creates a table in the directory "data", inserts a few trades, and
// prints a candle for each minute.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/tsdb/tsdb"
)

type trade struct {
	TS    time.Time
	Price float64
}

type candle struct {
	TS          time.Time
	Open, Close float64
}

func main() {
	ctx, t := context.Background(), time.Date(2024, 3, 4, 9, 30, 0, 0, time.UTC)
	db, err := tsdb.Open("data")
	check(err)
	defer db.Close()
	_, err = db.Exec(ctx, `CREATE TABLE IF NOT EXISTS trades (ts TIMESTAMP, price DOUBLE) TIMESTAMP(ts) PARTITION BY DAY`)
	check(err)
	check(tsdb.Insert(ctx, db, "trades", []trade{{t, 101.5}, {t.Add(20 * time.Second), 102}, {t.Add(2 * time.Minute), 99.75}}))
	for c, err := range tsdb.Select[candle](ctx, db, `
		SELECT ts, first(price) AS open, last(price) AS close FROM trades SAMPLE BY 1m FILL(PREV(close), PREV)`) {
		check(err)
		fmt.Println(c.TS.Format("15:04"), c.Open, c.Close)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

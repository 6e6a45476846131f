package tsdb_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tsdb/tsdb"
)

func ExampleAppender() {
	db := openTrades()
	defer db.Close()
	ctx, now := context.Background(), time.Now()

	trades, err := db.Appender(ctx, "trades")
	check(err)
	type Trade struct {
		TS    time.Time
		Sym   string
		Price float64
	}
	check(trades.Append(ctx, now, "BTC", 64000.0, 2))
	check(trades.Append(ctx, Trade{now, "BTC", 64010}))
	check(trades.AppendColumns(ctx, []time.Time{now, now}, []string{"BTC", "SOL"}, []float64{64020, 150}, nil))
	check(trades.Close()) // now they are durable

	var count int
	check(db.QueryRow(ctx, "SELECT count(*) FROM trades WHERE sym = 'BTC'").Scan(&count))
	fmt.Println(count)
	// Output: 3
}

func ExampleDB_Begin() {
	db := openTrades()
	defer db.Close()
	ctx := context.Background()

	tx, err := db.Begin(ctx)
	check(err)
	defer tx.Rollback() //nolint:errcheck // After Commit it does nothing.
	_, err = tx.Exec(ctx, `
		CREATE TABLE unsized AS SELECT * FROM trades WHERE size IS NULL;
		DELETE FROM trades WHERE size IS NULL`)
	check(err)
	check(tx.Commit(ctx))

	var left int
	check(db.QueryRow(ctx, "SELECT count(*) FROM trades").Scan(&left))
	fmt.Println(left)
	// Output: 2
}

func ExampleTx_SetSourcePosition() {
	db := openTrades()
	defer db.Close()
	ctx := context.Background()

	for _, offset := range []int64{41, 42, 42} { // the last message comes twice
		tx, err := db.Begin(ctx)
		check(err)
		_, err = tx.Exec(ctx, "INSERT INTO trades VALUES (now(), 'BTC', 64000, 1)")
		check(err)
		check(tx.SetSourcePosition("trades/0", offset))
		if err := tx.Commit(ctx); !errors.Is(err, tsdb.ErrStalePosition) {
			check(err)
		}
	}

	var count int
	check(db.QueryRow(ctx, "SELECT count(*) FROM trades WHERE sym = 'BTC'").Scan(&count))
	position, _, err := db.SourcePosition(ctx, "trades/0")
	check(err)
	fmt.Println(count, position)
	// Output: 2 42
}

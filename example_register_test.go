package tsdb_test

import (
	"context"
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/tsdb/tsdb"
)

func ExampleDB_RegisterFunc() {
	db := openTrades()
	defer db.Close()

	check(db.RegisterFunc("stars", func(n int) string { return strings.Repeat("*", n) }, tsdb.Pure()))
	check(db.RegisterFunc("nearest_even", func(out, x []float64) { // by batch
		for i := range out {
			out[i] = math.RoundToEven(x[i])
		}
	}))

	for line, err := range tsdb.Select[string](context.Background(), db,
		"SELECT nearest_even(price)::INT || ' ' || coalesce(stars(size), 'unknown') FROM trades") {
		check(err)
		fmt.Println(line)
	}
	// Output:
	// 102 ***
	// 102 unknown
	// 100 *****
}

func ExampleDB_RegisterAggregate() {
	db := openTrades()
	defer db.Close()

	type fill struct{ Price, Size float64 }
	type totals struct{ paid, bought float64 }
	check(db.RegisterAggregate("mean_price", tsdb.Aggregate[totals, fill, float64]{
		Add: func(t *totals, f fill) error {
			t.paid, t.bought = t.paid+f.Price*f.Size, t.bought+f.Size
			return nil
		},
		Merge: func(t, other *totals) error {
			t.paid, t.bought = t.paid+other.paid, t.bought+other.bought
			return nil
		},
		Result: func(t *totals) (float64, error) { return t.paid / t.bought, nil },
	}))

	var price float64
	check(db.QueryRow(context.Background(), "SELECT mean_price(price, size) FROM trades").Scan(&price))
	fmt.Println(price)
	// Output: 100.40625
}

func ExampleDB_RegisterTable() {
	db := openTrades()
	defer db.Close()
	ctx := context.Background()

	type Coin struct{ Sym, Name, Issuer string }
	check(db.RegisterTable(ctx, "coins", tsdb.TableOf(func(_ context.Context, scan tsdb.TableScan) iter.Seq2[Coin, error] {
		fmt.Println("wanted:", scan.Columns, scan.Filters)
		return func(yield func(Coin, error) bool) {
			_ = yield(Coin{Sym: "BTC", Name: "Bitcoin"}, nil) && yield(Coin{Sym: "ETH", Name: "Ether"}, nil)
		}
	})))

	var high float64
	check(db.QueryRow(ctx, "SELECT max(price) FROM trades JOIN coins USING (sym) WHERE name = 'Ether'").Scan(&high))
	fmt.Println(high)
	// Output:
	// wanted: [sym name] [{name = [Ether]}]
	// 102
}

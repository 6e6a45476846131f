// Package ticks is the market data workload: a generator of quotes and trades,
// and time-series queries over them in each engine's own idiom.
//
// No two rows of a table share a timestamp, so first, last, ASOF and LATEST ON
// have one right answer on every engine. Some trades do carry their quote's
// timestamp, so ASOF and LT joins differ. Nothing here holds shared state. It
// is not public API.
package ticks

import (
	"errors"
	"iter"
	"math"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/tsdb/tsdb/bench/synth"
)

const (
	days           = 5
	symbolCount    = 500
	topSymbolShare = 0.08
	quotesPerTrade = 4
	session        = 6*time.Hour + 30*time.Minute
)

// firstOpen starts the first day's session, on a Monday.
var firstOpen = time.Date(2024, time.March, 4, 14, 30, 0, 0, time.UTC)

// Files names the two Parquet files of a data set.
type Files struct{ Quotes, Trades string }

// Generate writes the given number of quotes and a quarter as many trades,
// leaving alone a file that exists already.
func Generate(files Files, quotes int, seed uint64) error {
	trades := func(yield func(tick) bool) {
		for t := range market(quotes, seed) {
			if t.traded && !yield(t) {
				return
			}
		}
	}
	return errors.Join(
		synth.Write(files.Quotes, quoteColumns, market(quotes, seed)),
		synth.Write(files.Trades, tradeColumns, trades))
}

// tick is a quote, and perhaps the trade that follows it. Times are in
// microseconds and prices in cents.
type tick struct {
	time, tradeTime  int64
	symbol           int
	bid, ask         int64
	bidSize, askSize int64
	tradeSize        int64
	traded, bought   bool
}

// market yields ticks in time order. Each symbol's price is a random walk.
func market(quotes int, seed uint64) iter.Seq[tick] {
	return func(yield func(tick) bool) {
		r := synth.Rand(synth.Mix(seed, 0))
		popularity := synth.Zipf(symbolCount, 1.2, topSymbolShare)
		bids := make([]int64, symbolCount)
		for i := range bids {
			bids[i] = 1000 + int64(synth.Skewed(r.Float(), 100_000, 3000))
		}
		tradeAt := 0
		for i := range quotes {
			if i%quotesPerTrade == 0 {
				tradeAt = i + r.Below(quotesPerTrade)
			}
			t := tick{symbol: popularity.Rank(r.Float()), traded: i == tradeAt, bought: r.Chance(0.5)}
			t.time, t.tradeTime = times(&r, i, quotes)
			bids[t.symbol] = max(100, bids[t.symbol]+int64(r.Below(3)-1))
			t.bid, t.ask = bids[t.symbol], bids[t.symbol]+1+int64(r.Below(1+r.Below(6)))
			t.bidSize, t.askSize = 100*int64(1+r.Below(1+r.Below(50))), 100*int64(1+r.Below(1+r.Below(50)))
			t.tradeSize = 1 + int64(synth.Skewed(r.Float(), 5000, 10))
			if !yield(t) {
				return
			}
		}
	}
}

// times places quote i and its trade in a slot of time that is theirs alone.
func times(r *synth.Rand, i, quotes int) (quote, trade int64) {
	perDay := (quotes + days - 1) / days
	open := firstOpen.AddDate(0, 0, i/perDay).UnixMicro()
	start, end := sessionMicros(i%perDay, perDay), sessionMicros(i%perDay+1, perDay)
	quote = start + int64(r.Below(int(end-start)))
	trade = quote
	if r.Chance(0.9) {
		trade += int64(r.Below(int(end - quote)))
	}
	return open + quote, open + trade
}

// sessionMicros is when a day's slot i of n begins. Slots are shortest at the
// open and the close, when markets are busiest.
func sessionMicros(i, n int) int64 {
	x := float64(i) / float64(n)
	return int64((x - 0.6*math.Sin(2*math.Pi*x)/(2*math.Pi)) * float64(session.Microseconds()))
}

// symbol names the symbol of a rank of popularity, in three or four letters.
func symbol(rank int) string { return string(appendSymbol(nil, rank)) }

func appendSymbol(dst []byte, rank int) []byte {
	n := (rank + 1) * 7919 % (26 * 26 * 26) // distinct, as 7919 is prime
	dst = append(dst, 'A'+byte(n/676), 'A'+byte(n/26%26), 'A'+byte(n%26))
	if rank%3 == 0 {
		dst = append(dst, 'A'+byte(rank%26))
	}
	return dst
}

type column = synth.Column[tick]

var (
	timeType  = parquet.TimestampAdjusted(parquet.Microsecond, false)
	priceType = parquet.Leaf(parquet.DoubleType)

	symbolColumn = column{Name: "sym", Type: parquet.String(), Text: func(dst []byte, t *tick) []byte {
		return appendSymbol(dst, t.symbol)
	}}
	quoteColumns = []column{
		{Name: "ts", Type: timeType, Int: func(t *tick) int64 { return t.time }},
		symbolColumn,
		{Name: "bid", Type: priceType, Float: func(t *tick) float64 { return dollars(t.bid) }},
		{Name: "ask", Type: priceType, Float: func(t *tick) float64 { return dollars(t.ask) }},
		{Name: "bid_size", Type: parquet.Int(32), Int: func(t *tick) int64 { return t.bidSize }},
		{Name: "ask_size", Type: parquet.Int(32), Int: func(t *tick) int64 { return t.askSize }},
	}
	tradeColumns = []column{
		{Name: "ts", Type: timeType, Int: func(t *tick) int64 { return t.tradeTime }},
		symbolColumn,
		{Name: "side", Type: parquet.String(), Text: appendSide},
		{Name: "price", Type: priceType, Float: tradePrice},
		{Name: "size", Type: parquet.Int(32), Int: func(t *tick) int64 { return t.tradeSize }},
	}
)

func dollars(cents int64) float64 { return float64(cents) / 100 }

func appendSide(dst []byte, t *tick) []byte {
	if t.bought {
		return append(dst, "buy"...)
	}
	return append(dst, "sell"...)
}

func tradePrice(t *tick) float64 {
	if t.bought {
		return dollars(t.ask)
	}
	return dollars(t.bid)
}

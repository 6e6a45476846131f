package main

import (
	"math/rand/v2"
	"slices"
	"time"
)

const (
	marketSymbols  = 500
	tradingDay     = 390 * time.Minute
	quotesPerTrade = 3
)

// firstBell is 09:30 in New York on a Monday.
var firstBell = time.Date(2024, 3, 4, 14, 30, 0, 0, time.UTC)

type trade struct {
	TS    time.Time
	Sym   string
	Price float64
	Size  int64
}

type quote struct {
	TS       time.Time
	Sym      string
	Bid, Ask float64
}

type stock struct {
	name   string
	cents  float64 // the bid, before rounding
	spread int     // the widest, in cents
}

// market makes up ticks, the same ones on every run: prices wander, a few
// symbols get much of the traffic, and the open and the close are busiest.
type market struct {
	random     *rand.Rand
	popularity *rand.Zipf
	stocks     []stock // the most popular first

	trades []trade
	quotes []quote
}

func newMarket() *market {
	m := &market{random: rand.New(rand.NewPCG(2024, 3))}
	m.popularity = rand.NewZipf(m.random, 1.1, 4, marketSymbols-1)
	for rank := range marketSymbols {
		m.stocks = append(m.stocks, stock{symbolName(rank), 2000 + 30000*m.random.Float64(), 2 + rank/4})
	}
	return m
}

// symbolName gives each rank its own pronounceable ticker.
func symbolName(rank int) string {
	onsets := []string{"BR", "KL", "TR", "GL", "SN", "FL", "DR", "PL", "ST", "ZH", "VR"}
	const vowels, codas = "AEIOU", "XNRMDKVTPLSGZ"
	// The three lengths share no factor, so names repeat only after their product.
	return onsets[rank%len(onsets)] + string(vowels[rank%len(vowels)]) + string(codas[rank%len(codas)])
}

// simulate replaces the trades and quotes with those of a day.
func (m *market) simulate(day, quotes int) {
	m.trades, m.quotes = m.trades[:0], slices.Grow(m.quotes[:0], quotes)
	bell := firstBell.AddDate(0, 0, day)
	for i := range quotes {
		x := (float64(i) + m.random.Float64()) / float64(quotes)
		elapsed := 0.5*x + 0.5*x*x*(3-2*x) // runs slowest at both ends of the day
		m.tick(bell.Add(time.Duration(elapsed*float64(tradingDay))), &m.stocks[m.popularity.Uint64()])
	}
}

func (m *market) tick(now time.Time, s *stock) {
	s.cents *= 1 + m.random.NormFloat64()*1e-4
	bid := int(s.cents)
	ask := bid + 1 + m.random.IntN(s.spread)
	m.quotes = append(m.quotes, quote{now, s.name, float64(bid) / 100, float64(ask) / 100})
	if m.random.IntN(quotesPerTrade) == 0 {
		price := [...]int{bid, (bid + ask) / 2, ask, ask}[m.random.IntN(4)]
		lots := 1 + int64(3*m.random.ExpFloat64())
		m.trades = append(m.trades, trade{now.Add(250 * time.Microsecond), s.name, float64(price) / 100, 100 * lots})
	}
}

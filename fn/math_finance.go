package fn

import (
	"errors"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

var finance = family{"Finance", []function{
	{"mid", "`mid(bid, ask)` is halfway between two prices.", example{"mid(99.5, 100.5)", "100"}, []form{
		{params{double, double}, plain(vec.Double, binary(midPrices))},
	}},
	{"spread", "`spread(bid, ask)` is `ask - bid`.", example{"spread(99.5, 100.25)", "0.75"}, []form{
		{params{double, double}, plain(vec.Double, pairwise(func(dst, bids, asks []float64) { asm.SubtractFloats(dst, asks, bids) }))},
	}},
	{"spread_bps", "The spread in basis points of the mid price; NULL if that is zero.", example{"spread_bps(99.5, 100.5)", "100"}, []form{
		{params{double, double}, orNull(vec.Double, binary(spreadsInBasisPoints))},
	}},
	{"wmid", "`wmid(bid_size, bid, ask, ask_size)` is the mid price with each side weighted by the other's size; NULL if the sizes add up to zero.", example{"wmid(300, 10, 12, 100)", "11.5"}, []form{
		{params{double, double, double, double}, orNull(vec.Double, eachRow(weightedMid))},
	}},
	{"l2price", "`l2price(target, size, price, size, price, …)` is the average price of an order for `target` that takes the levels of a book in turn. It is NULL if the book runs out, or the order reaches a NULL.", example{"l2price(40, 10, 100, 50, 104)", "103"}, []form{
		{params{double, double, repeated(double)}, bindBookPrice},
	}},
}}

func midPrices(dst, bids, asks []float64) bool {
	for i, bid := range bids {
		dst[i] = (bid + asks[i]) / 2
	}
	return true
}

func spreadsInBasisPoints(dst, bids, asks []float64) bool {
	var zero int64
	for i, bid := range bids {
		mid := (bid + asks[i]) / 2
		dst[i] = (asks[i] - bid) / mid * 10_000
		zero |= bit(mid == 0)
	}
	return zero == 0
}

func weightedMid(args []*vec.Vector, row int) (float64, bool) {
	bidSize, bid, ask, askSize := args[0].Floats[row], args[1].Floats[row], args[2].Floats[row], args[3].Floats[row]
	imbalance := bidSize / (bidSize + askSize)
	return ask*imbalance + bid*(1-imbalance), bidSize+askSize != 0
}

func bindBookPrice(c *call) (*Scalar, error) {
	if len(c.Args)%2 == 0 {
		return nil, errors.New("l2price takes a target and then pairs of a size and a price")
	}
	return lenient(vec.Double, func(out *vec.Vector, args []*vec.Vector) error {
		for row := range out.Floats {
			var filled bool
			if out.Floats[row], filled = bookPrice(args, row); !filled {
				out.SetNull(row)
			}
		}
		return nil
	}), nil
}

// bookOrder takes the levels of a book in turn.
type bookOrder struct{ target, taken, cost float64 }

// take returns the average price, if this level fills the order.
func (o *bookOrder) take(size, price float64) (average float64, filled bool) {
	if wanted := o.target - o.taken; size >= wanted-o.target*1e-15 { // 0.1 and 0.7 fill 0.8, though their doubles fall short
		return (o.cost + wanted*price) / o.target, true
	}
	o.taken, o.cost = o.taken+size, o.cost+size*price
	return 0, false
}

func bookPrice(args []*vec.Vector, row int) (price float64, filled bool) {
	o := bookOrder{target: args[0].Floats[row]}
	if args[0].IsNull(row) || !(o.target > 0) {
		return 0, false
	}
	for levels := args[1:]; !filled && len(levels) > 0 && !levels[0].IsNull(row) && !levels[1].IsNull(row); levels = levels[2:] {
		price, filled = o.take(levels[0].Floats[row], levels[1].Floats[row])
	}
	return price, filled
}

// arrayBookPrice is [bookPrice] for levels that come as arrays.
func arrayBookPrice(sizes, prices *vec.Vector, args []*vec.Vector, row int) (price float64, filled bool) {
	o := bookOrder{target: args[0].Floats[row]}
	for i := 0; !filled && o.target > 0 && i < sizes.Len() && !sizes.IsNull(i) && !prices.IsNull(i); i++ {
		price, filled = o.take(sizes.Floats[i], prices.Floats[i])
	}
	return price, filled
}

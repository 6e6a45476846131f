package fn

import (
	"errors"
	"math"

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

var spatial = family{"Space", []function{
	{"within_box", "`within_box(x, y, min_x, min_y, max_x, max_y)` is whether a point is in a rectangle or on its edge. NaN is an error, here and below.", example{"within_box(2, 3, 0, 0, 2, 5)", "true"}, []form{
		{params{double, double, double, double, double, double}, checked(vec.Bool, eachRow(withinBox), undefined)},
	}},
	{"within_radius", "`within_radius(x, y, center_x, center_y, radius)` is whether a point is in a circle or on its edge.", example{"within_radius(3, 4, 0, 0, 5)", "true"}, []form{
		{params{double, double, double, double, double}, checked(vec.Bool, withinRadius, undefined)},
	}},
	{"geo_distance_meters", "`geo_distance_meters(lat, lon, lat, lon)` is the distance between two places, on a flat projection that suits up to about 100 km.", example{"round(geo_distance_meters(48, 11, 48.1, 11))", "11132"}, []form{
		{params{double, double, double, double}, checked(vec.Double, eachRow(geoDistance), breaks(degreesRule))},
	}},
	{"geo_within_radius_latlon", "Whether that distance is at most a fifth argument, in meters.", example{"geo_within_radius_latlon(48, 11, 48.1, 11, 10000)", "false"}, []form{
		{params{double, double, double, double, double}, checked(vec.Bool, eachRow(geoWithin), breaks(degreesRule+", and the radius not negative"))},
	}},
}}

const degreesRule = "latitudes must be from -90 to 90, longitudes from -180 to 180"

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

func bookPrice(args []*vec.Vector, row int) (price float64, filled bool) {
	target := args[0].Floats[row]
	if args[0].IsNull(row) || !(target > 0) {
		return 0, false
	}
	wanted, cost := target, 0.0
	for levels := args[1:]; len(levels) > 0 && !levels[0].IsNull(row) && !levels[1].IsNull(row); levels = levels[2:] {
		size, price := levels[0].Floats[row], levels[1].Floats[row]
		if size >= wanted-target*1e-15 { // 0.1 and 0.7 fill 0.8, though their doubles fall short
			return (cost + wanted*price) / target, true
		}
		wanted, cost = wanted-size, cost+size*price
	}
	return 0, false
}

func withinBox(args []*vec.Vector, row int) (int64, bool) {
	x, y := args[0].Floats[row], args[1].Floats[row]
	minX, minY, maxX, maxY := args[2].Floats[row], args[3].Floats[row], args[4].Floats[row], args[5].Floats[row]
	return bit(x >= minX) & bit(x <= maxX) & bit(y >= minY) & bit(y <= maxY), !math.IsNaN(max(x, y, minX, minY, maxX, maxY))
}

func withinRadius(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
	dst, xs, ys := out.Ints[lo:hi], args[0].Floats[lo:hi], args[1].Floats[lo:hi]
	centerXs, centerYs, radii := args[2].Floats[lo:hi], args[3].Floats[lo:hi], args[4].Floats[lo:hi]
	valid := int64(1)
	for i, radius := range radii {
		dx, dy := xs[i]-centerXs[i], ys[i]-centerYs[i]
		squared := dx*dx + dy*dy
		dst[i], valid = bit(squared <= radius*radius), valid&bit(radius >= 0)&bit(squared >= 0)
	}
	return valid != 0
}

// geoDistance uses the equirectangular projection at the mean latitude.
func geoDistance(args []*vec.Vector, row int) (float64, bool) {
	const metersPerDegree = 111_320
	lat1, lon1, lat2, lon2 := args[0].Floats[row], args[1].Floats[row], args[2].Floats[row], args[3].Floats[row]
	east := math.Abs(lon2 - lon1)
	east, north := min(east, 360-east)*math.Cos((lat1+lat2)/2*radiansPerDegree), lat2-lat1
	return metersPerDegree * math.Sqrt(east*east+north*north), max(lat1, -lat1, lat2, -lat2) <= 90 && max(lon1, -lon1, lon2, -lon2) <= 180
}

func geoWithin(args []*vec.Vector, row int) (int64, bool) {
	distance, ok := geoDistance(args, row)
	radius := args[4].Floats[row]
	return bit(distance <= radius), ok && radius >= 0
}

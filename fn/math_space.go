package fn

import (
	"math"

	"github.com/tsdb/tsdb/vec"
)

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

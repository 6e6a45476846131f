package agg

import "github.com/tsdb/tsdb/vec"

var oneDouble, twoDoubles = []param{double}, []param{double, double}

var statistics = family{"Statistical aggregates", []function{
	{
		names: "var_samp variance", params: oneDouble, define: statistic(spreading{}, (*spread).sampleVariance),
		about: "The sample variance, or NULL for fewer than two values.", example: ofValues("round(var_samp(x), 3)", "7.333"),
	},
	{
		names: "var_pop", params: oneDouble, define: statistic(spreading{}, (*spread).populationVariance),
		about: "The population variance.", example: ofValues("var_pop(x)", "5.5"),
	},
	{
		names: "stddev_samp stddev", params: oneDouble, define: statistic(spreading{}, (*spread).sampleDeviation),
		about: "The square root of `var_samp`.", example: ofValues("round(stddev(x), 3)", "2.708"),
	},
	{
		names: "stddev_pop", params: oneDouble, define: statistic(spreading{}, (*spread).populationDeviation),
		about: "The square root of `var_pop`.", example: ofValues("round(stddev_pop(x), 3)", "2.345"),
	},
	{
		names: "skewness_samp skewness", params: oneDouble, define: statistic(shaping{}, (*shape).sampleSkewness),
		about:   "The skewness, corrected for a sample's bias. NULL for fewer than three values, or if all are equal.",
		example: ofValues("round(skewness(x), 3)", "1.813"),
	},
	{
		names: "skewness_pop", params: oneDouble, define: statistic(shaping{}, (*shape).populationSkewness),
		about: "The population skewness, or NULL if all values are equal.", example: ofValues("round(skewness_pop(x), 3)", "1.047"),
	},
	{
		names: "kurtosis_samp kurtosis", params: oneDouble, define: statistic(shaping{}, (*shape).sampleKurtosis),
		about:   "The excess kurtosis, corrected for a sample's bias. NULL for fewer than four values, or if all are equal.",
		example: ofValues("round(kurtosis(x), 3)", "3.483"),
	},
	{
		names: "kurtosis_pop", params: oneDouble, define: statistic(shaping{}, (*shape).populationKurtosis),
		about: "The population's excess kurtosis, or NULL if all values are equal.", example: ofValues("round(kurtosis_pop(x), 3)", "-0.736"),
	},
	{
		names: "weighted_avg wavg", params: twoDoubles, define: statistic(weighing{}, (*weightedSum).mean),
		about:   "The mean of the first argument weighted by the second. NULL if the weights sum to zero.",
		example: ofPairs("weighted_avg(x, y)", "2.4"),
	},
	{
		names: "vwap", params: twoDoubles, define: statistic(weighing{volumes: true}, (*weightedSum).mean),
		about:   "The mean of a price weighted by a volume, over the rows whose volume is positive.",
		example: ofPairs("vwap(x, y)", "2.4"),
	},
	{
		names: "weighted_stddev_rel weighted_stddev", params: twoDoubles, define: statistic(weighingSpread{}, (*weightedSpread).byReliability),
		about:   "The sample standard deviation of the first argument, where the second says how reliable each value is. NULL for fewer than two weights other than zero.",
		example: ofPairs("round(weighted_stddev(x, y), 3)", "1.095"),
	},
	{
		names: "weighted_stddev_freq", params: twoDoubles, define: statistic(weighingSpread{}, (*weightedSpread).byFrequency),
		about:   "As `weighted_stddev_rel`, where a weight says how often its value occurred. NULL unless the weights sum to more than one.",
		example: ofPairs("round(weighted_stddev_freq(x, y), 3)", "0.94"),
	},
}}

// ofScatter describes a function of (y, x).
func ofScatter(name string, result func(*scatter) (float64, bool), about, gives string) function {
	return function{name, twoDoubles, statistic(scattering{}, result), about, ofPairs("round("+name+"(y, x), 3)", gives)}
}

var regressions = family{"Aggregates of pairs", []function{
	ofScatter("covar_samp", (*scatter).sampleCovariance, "The sample covariance, or NULL for fewer than two pairs.", "2.667"),
	ofScatter("covar_pop", (*scatter).populationCovariance, "The population covariance.", "2"),
	ofScatter("corr", (*scatter).correlation, "Pearson's correlation, or NULL if either argument is constant.", "0.894"),
	ofScatter("regr_slope", (*scatter).slope, "The slope of the least-squares line through (y, x), or NULL if x is constant.", "2"),
	ofScatter("regr_intercept", (*scatter).intercept, "The y at which that line meets x = 0.", "1"),
	ofScatter("regr_r2", (*scatter).determination, "The share of y's variance that the line explains: 1 if y is constant, NULL if x is.", "0.8"),
	ofScatter("regr_avgx", (*scatter).meanX, "The mean of x, the second argument, over the pairs.", "2"),
	ofScatter("regr_avgy", (*scatter).meanY, "The mean of y, the first argument, over the pairs.", "5"),
	ofScatter("regr_sxx", (*scatter).squaresX, "The sum of the squares of x's distances from its mean.", "4"),
	ofScatter("regr_syy", (*scatter).squaresY, "The sum of the squares of y's distances from its mean.", "20"),
	ofScatter("regr_sxy", (*scatter).productsXY, "The sum of the products of both distances.", "8"),
	{
		names: "regr_count", params: twoDoubles, define: counts(finishing(scattering{}, finishPairCount)),
		about: "The number of pairs in which neither value is NULL.", example: ofPairs("regr_count(y, x)", "4"),
	},
}}

func finishPairCount(out *vec.Vector, row int, s *scatter) error {
	out.Ints[row] = int64(s.x.n)
	return nil
}

var timedDouble = []param{double, designated(instant)}

var trails = family{"Aggregates over time", []function{
	{
		names: "increase", params: timedDouble, define: resets.define((*trail).increase),
		about:   "How much a counter rose from the group's earliest sample to its latest. A drop is a reset to zero. A bucket of time also counts the step into it.",
		example: ofCounter("increase(x, ts)", "25"),
	},
	{
		names: "rate", params: timedDouble, define: defineRate,
		about:   "The rise for each second between the group's earliest and latest samples, or NULL if no time passed.",
		example: ofCounter("rate(x, ts)", "0.625"),
	},
	{
		names: "delta", params: timedDouble, define: resets.define((*trail).delta),
		about: "The latest value less the earliest, for a gauge. NULL for fewer than two samples.", example: ofCounter("delta(x, ts)", "-5"),
	},
	{
		names: "twap", params: timedDouble, define: area.define((*trail).timeWeighted),
		about:   "The mean over time, each value holding until the next sample. If no time passed, the plain mean.",
		example: ofCounter("twap(x, ts)", "25"),
	},
	{
		names: "haversine_dist_deg", params: []param{double, double, designated(instant)}, define: kilometres.define((*trail).distance),
		about:   "The kilometres travelled along great circles through a series of latitudes and longitudes, in degrees.",
		example: ofCounter("round(haversine_dist_deg(0, x, ts))", "5004"),
	},
}}

var quantiles = family{"Percentiles and estimates", []function{
	{
		names: "median", params: []param{ranked}, define: defineMedian,
		about:   "`quantile_cont` at one half for numbers and times, and `quantile_disc` for other types.",
		example: ofPairs("median(y)", "5"),
	},
	{
		names: "quantile_cont percentile_cont", params: []param{continuous, fraction}, define: defineContinuous,
		about:   "The exact percentile, on the line between the two nearest values. A list of fractions gives an array.",
		example: ofValues("quantile_cont(x, 0.75), percentile_cont(0.75) WITHIN GROUP (ORDER BY x)", "3.25,3.25"),
	},
	{
		names: "quantile_disc percentile_disc quantile", params: []param{anything, fraction}, define: defineDiscrete,
		about:   "The least value that at least this fraction of the values do not exceed. A list of fractions gives an array.",
		example: ofValues("quantile_disc(x, 0.75), percentile_disc(0.25) WITHIN GROUP (ORDER BY x DESC)", "2,7"),
	},
	{
		names: "mode", params: []param{anything}, define: defineMode,
		about: "The most frequent value, and of several the least.", example: ofValues("mode(x)", "2"),
	},
	{
		names: "approx_percentile approx_quantile", params: []param{double, fraction, precision}, define: defineApproxPercentile,
		about:   "`quantile_disc` to a precision of 0 to 5 significant digits. The default, 2, errs by less than 0.4% of the value.",
		example: ofValues("approx_percentile(x, 0.75)", "2"),
	},
	{
		names: "approx_median", params: []param{double, precision}, define: defineApproxMedian,
		about: "`approx_percentile` at one half.", example: ofValues("approx_median(x)", "2"),
	},
	{
		names: "approx_count_distinct", params: []param{anything, precision}, define: defineApproxCount,
		about:   "The number of distinct values, by HyperLogLog with 2^precision registers, from 4 to 18. The default, 17, has a standard error of 0.29% and is all but exact up to 16,384 values.",
		example: ofValues("approx_count_distinct(x)", "3"),
	},
}}

var collections = family{"Aggregates that collect", []function{
	{
		names: "string_agg group_concat listagg", params: []param{printed, separator}, define: defineStringAgg,
		about:   "The values as text, in order, with a separator that is a comma by default.",
		example: ofValues("string_agg(x, '-' ORDER BY x DESC)", "7-2-2-1"),
	},
	{
		names: "string_distinct_agg", params: []param{printed, separator}, define: defineStringDistinctAgg,
		about: "`string_agg` of the first occurrence of each value.", example: ofValues("string_distinct_agg(x, '-')", "1-2-7"),
	},
	{
		names: "array_agg list", params: []param{anything}, define: defineArrayAgg,
		about:   "The values as an array, in order, NULLs included. Arrays are joined end to end.",
		example: ofValues("array_agg(x ORDER BY x DESC)[1]", "7"),
	},
	ofElements("array_elem_sum", finishing(compensating{}, floatResult((*compensated).total)), "sum", "20"),
	ofElements("array_elem_avg", finishing(compensating{}, floatResult((*compensated).mean)), "mean", "5"),
	ofElements("array_elem_min", buildExtreme(least), "least", "2"),
	ofElements("array_elem_max", buildExtreme(greatest), "greatest", "8"),
	{
		names: "sparkline", define: defineSparkline,
		params:  []param{double, optional(setting("min", double)), optional(setting("max", double)), optional(setting("width", integer))},
		about:   "The finite values, in order, as a row of bars. A NULL min or max is taken from the values, and more values than the width are averaged.",
		example: ofValues("sparkline(x)", "▁▂▂█"),
	},
}}

func ofElements(name string, build builder, what, gives string) function {
	about := "With one argument, an array of the " + what + " of the elements at each position, NULLs apart."
	return function{name, []param{doubles}, byElement(build), about, ofPairs(name+"([x, y])[2]", gives)}
}

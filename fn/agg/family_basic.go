package agg

var basics = family{"Aggregates", []function{
	{
		names: "count", params: []param{optional(repeated(anything))}, define: counts(buildCount),
		about:   "The number of values that are not NULL or, as `count(*)` or `count()`, of rows. `count(DISTINCT (a, b))` counts combinations, those with NULLs included.",
		example: ofValues("count(*), count(DISTINCT x)", "4,3"),
	},
	{
		names: "count_distinct", params: []param{anything}, define: defineCountDistinct,
		about: "`count(DISTINCT x)`.", example: ofValues("count_distinct(x)", "3"),
	},
	{
		names: "sum", params: []param{addend}, define: defineSum,
		about:   "The sum: a LONG of integers and booleans, a DECIMAL(38, s) of decimals, a DOUBLE of floats, an INTERVAL of intervals. All but the DOUBLE are exact, or an error if they do not fit.",
		example: ofValues("sum(x)", "12"),
	},
	{
		names: "avg mean", params: []param{addend}, define: defineAvg,
		about:   "The arithmetic mean: a DOUBLE of numbers, an INTERVAL of intervals.",
		example: ofValues("avg(x)", "3"),
	},
	{
		names: "min", params: []param{anything}, define: chooses(buildExtreme(least)),
		about: "The least value.", example: ofValues("min(x)", "1"),
	},
	{
		names: "max", params: []param{anything}, define: chooses(buildExtreme(greatest)),
		about: "The greatest value.", example: ofValues("max(x)", "7"),
	},
	{
		names: "count_if countif", params: []param{boolean}, define: counts(buildCountIf),
		about: "The number of rows for which a condition is true.", example: ofValues("count_if(x > 1)", "3"),
	},
	{
		names: "ksum nsum fsum kahan_sum sumkahan", params: oneDouble, define: statistic(compensating{}, (*compensated).total),
		about:   "A sum of doubles that carries its rounding errors along, and so is about twice as precise.",
		example: ofValues("ksum(x / 10.0)", "1.2"),
	},
	{
		names: "favg", params: oneDouble, define: statistic(compensating{}, (*compensated).mean),
		about: "The mean by `ksum`.", example: ofValues("favg(x)", "3"),
	},
	{
		names: "product", params: oneDouble, define: statistic(multiplying{}, (*product).total),
		about: "The product, as a DOUBLE.", example: ofValues("product(x)", "28"),
	},
	{
		names: "geomean geometric_mean", params: oneDouble, define: statistic(multiplying{}, (*product).geometricMean),
		about: "The geometric mean, or NULL if any value is zero or negative.", example: ofValues("round(geomean(x), 3)", "2.3"),
	},
	{
		names: "bool_and every", params: []param{boolean}, define: chooses(buildExtreme(least)),
		about: "Whether all values are true.", example: ofValues("bool_and(x > 1)", "false"),
	},
	{
		names: "bool_or", params: []param{boolean}, define: chooses(buildExtreme(greatest)),
		about: "Whether any value is true.", example: ofValues("bool_or(x > 1)", "true"),
	},
	{
		names: "isordered", params: []param{anything}, define: defineIsOrdered,
		about: "Whether no value is less than the one before it, NULLs apart. It is true for no values.", example: ofValues("isOrdered(x), isOrdered(-x)", "true,false"),
	},
	{
		names: "bit_and", params: []param{integer}, define: bitwise{invert: allOnes}.define,
		about: "The bits that are set in every value.", example: ofPairs("bit_and(x)", "1"),
	},
	{
		names: "bit_or", params: []param{integer}, define: bitwise{}.define,
		about: "The bits that are set in any value.", example: ofPairs("bit_or(y)", "14"),
	},
	{
		names: "bit_xor", params: []param{integer}, define: bitwise{cancel: allOnes}.define,
		about: "The bits that are set in an odd number of values.", example: ofValues("bit_xor(x)", "6"),
	},
}}

var positions = family{"Aggregates that choose a row", []function{
	{
		names: "first", params: []param{anything}, define: edge{}.define,
		about:   "The value in the first row, NULL or not: by the call's ORDER BY, else in the order of the input.",
		example: ofValues("first(x), first(x ORDER BY x DESC)", "1,7"),
	},
	{
		names: "last", params: []param{anything}, define: edge{last: true}.define,
		about:   "The value in the last row, NULL or not: by the call's ORDER BY, else in the order of the input.",
		example: ofValues("last(x)", "7"),
	},
	{
		names: "first_not_null", params: []param{anything}, define: edge{skipNulls: true}.define,
		about: "The first value that is not NULL.", example: ofGaps("first_not_null(x)", "5"),
	},
	{
		names: "last_not_null", params: []param{anything}, define: edge{last: true, skipNulls: true}.define,
		about: "The last value that is not NULL.", example: ofGaps("last_not_null(x)", "3"),
	},
	{
		names: "any_value arbitrary", params: []param{anything}, define: defineAny,
		about:   "Some value that is not NULL. With ORDER BY in the call, the first.",
		example: ofGaps("any_value(x ORDER BY x)", "3"),
	},
	{
		names: "arg_min argmin min_by arg_min_null", params: []param{anything, anything}, define: defineBest(least),
		about:   "The first argument, NULL or not, in the row where the second is least. The earliest such row wins, and rows whose second argument is NULL are skipped.",
		example: ofPairs("arg_min(y, x)", "2"),
	},
	{
		names: "arg_max argmax max_by arg_max_null", params: []param{anything, anything}, define: defineBest(greatest),
		about:   "As `arg_min`, for the row where the second argument is greatest.",
		example: ofPairs("arg_max(y, x)", "6"),
	},
}}

func (e edge) define(f *Func) error {
	f.Result, f.build, f.edge = f.Params[0], e.build, &e
	f.Ordered, f.KeepsNulls, f.CountsRepeats = true, !e.skipNulls, false
	return nil
}

// defineCountDistinct is for callers other than the binder, which writes the
// call as count(DISTINCT x).
func defineCountDistinct(f *Func) error {
	f.Holistic, f.clauses.distinct, f.CountsRepeats = true, true, false
	return counts(buildCount)(f)
}

func defineAny(f *Func) error {
	err := edge{skipNulls: true}.define(f)
	f.Ordered = false
	return err
}

func defineBest(d direction) definer {
	return func(f *Func) error {
		f.Ordered, f.best = true, &Key{Arg: 1, Desc: d == greatest}
		return chooses(pick{direction: d}.build)(f)
	}
}

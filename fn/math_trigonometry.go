package fn

import (
	"math"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

var trigonometry = family{"Trigonometry", []function{
	{"pi", "π.", example{"pi()", "3.141592653589793"}, []form{{nil, fixed(vec.FloatValue(vec.Double, math.Pi))}}},
	{"degrees", "Radians as degrees.", example{"degrees(pi())", "180"}, ofDouble(rowByRow(func(x float64) float64 { return x / radiansPerDegree }))},
	{"radians", "Degrees as radians.", example{"radians(180) = pi()", "true"}, ofDouble(rowByRow(func(x float64) float64 { return x * radiansPerDegree }))},
	{"sin", "The sine. All angles are in radians.", example{"sin(pi() / 2)", "1"}, ofDouble(asm.Sin.Apply)},
	{"cos", "The cosine.", example{"cos(pi())", "-1"}, ofDouble(asm.Cos.Apply)},
	{"tan", "The tangent.", example{"round(tan(1), 4)", "1.5574"}, ofDouble(rowByRow(math.Tan))},
	{"cot", "The cotangent, which is infinite at zero.", example{"round(cot(1), 4)", "0.6421"}, ofDouble(rowByRow(func(x float64) float64 { return 1 / math.Tan(x) }))},
	{"asin", "The inverse sine. Beyond -1 to 1 it is an error.", example{"degrees(asin(1))", "90"}, ofRange(-1, 1, asm.Asin.Apply)},
	{"acos", "The inverse cosine. Beyond -1 to 1 it is an error.", example{"degrees(acos(-1))", "180"}, ofRange(-1, 1, asm.Acos.Apply)},
	{"atan", "The inverse tangent.", example{"degrees(atan(1))", "45"}, ofDouble(asm.Atan.Apply)},
	{"atan2", "`atan2(y, x)` is the angle of a point, from -π to π.", example{"degrees(atan2(1, -1))", "135"}, []form{
		{params{double, double}, plain(vec.Double, pairwise(asm.Atan2.Apply))},
	}},
	{"sinh", "The hyperbolic sine.", example{"round(sinh(1), 4)", "1.1752"}, ofDouble(rowByRow(hyperbolic(math.Sinh)))},
	{"cosh", "The hyperbolic cosine.", example{"cosh(0)", "1"}, ofDouble(rowByRow(hyperbolic(math.Cosh)))},
	{"tanh", "The hyperbolic tangent.", example{"tanh(100)", "1"}, ofDouble(asm.Tanh.Apply)},
	{"asinh", "The inverse hyperbolic sine.", example{"round(asinh(1), 4)", "0.8814"}, ofDouble(rowByRow(math.Asinh))},
	{"acosh", "The inverse hyperbolic cosine. Below 1 it is an error.", example{"acosh(1)", "0"}, ofRange(1, math.Inf(1), rowByRow(math.Acosh))},
	{"atanh", "The inverse hyperbolic tangent. Beyond -1 to 1 it is an error.", example{"atanh(1)", "Infinity"}, ofRange(-1, 1, rowByRow(math.Atanh))},
}}

const radiansPerDegree = math.Pi / 180

// hyperbolic extends sinh or cosh to where e^x overflows, but half of it does not.
func hyperbolic(f func(float64) float64) func(float64) float64 {
	return func(x float64) float64 {
		if math.Abs(x) > 700 {
			return f(x/2) * math.Exp(math.Abs(x/2))
		}
		return f(x)
	}
}

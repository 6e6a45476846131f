package duck

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/bench/prove"
)

var (
	aggregates        = parseForms([2]string{"aggregates", plainAggregates}, [2]string{"holistic aggregates", holisticAggregates})
	inexactAggregates = parseForms([2]string{"statistical aggregates", inexactAggregateForms})[double]
)

const plainAggregates = `
	modest-int count(*){frame}
	modest-int count(*){frame}
	modest-int count({U}){frame}
	modest-int count(DISTINCT {U}){frame}
	int sum({||DISTINCT }{modest int}){frame}«¦::BIGINT»
	int sum({modest int} {+|-|*} {1|7|-3}){frame}«¦::BIGINT»
	modest-int count(DISTINCT ({U}, {int})){frame}
	int {bit_and|bit_or|bit_xor}({int}){frame}
	modest-int «¦coalesce(»count_if({bool}){frame}«¦, 0)::BIGINT»
	decimal sum({||DISTINCT }{modest decimal}){frame}«¦::DECIMAL(28,11)»
	double sum({modest int} / 4e0){frame}
	bool {bool_and|bool_or}({bool}){frame}
	T {min|max}({T}){frame}
	T {min|max}({T}){frame}
	T {first|last}({T}{order}){frame}
	T «first_not_null¦any_value»({T}{order}){frame}`

const holisticAggregates = `
	text string_agg({text}, {','|''}{order}){frame}
	text string_agg(DISTINCT {text}, '-' ORDER BY {1}){frame}
	int[] array_agg({int}{order}){frame}
	text[] array_agg({text}{order}){frame}
	T quantile_disc({T}, {0.5|0|1|0.25|0.875}){frame}`

// A sum of doubles that cancels has no relative accuracy in any engine. So sums take
// values above zero, and statistics that can be zero are moved away from it.
const inexactAggregateForms = `
	double avg({|DISTINCT }{int}){frame}
	double avg({decimal}){frame}
	double {sum|avg}(abs({modest double}) + 1e-9){frame}
	double {var_samp|var_pop|stddev_samp|stddev_pop}({tiny int}){frame}
	double {covar_pop|covar_samp|regr_sxy|regr_avgx}({tiny int}, {tiny int}){frame} + pi()
	double nullif({corr|regr_slope}({tiny int}, {tiny int}){frame}, 'NaN'::DOUBLE) + pi()
	double median({modest int}){frame}
	double quantile_cont(abs({modest double}) + 1e-9, {0.5|0.1|0.99|1}){frame}`

// aggregate draws a call over the rows of s, followed by over.
func (g *grammar) aggregate(s scope, k kind, over string) expr {
	defer g.Part()()
	if len(s.key) > 0 && g.OneIn(12) {
		return g.argExtreme(s, k, over)
	}
	return g.aggregateFrom(slices.Concat(aggregates[k], aggregates["T"]), s, k, over)
}

func (g *grammar) aggregateFrom(forms []form, s scope, k kind, over string) expr {
	forms = slices.DeleteFunc(slices.Clone(forms), func(f form) bool {
		ordered := strings.Contains(f.template, "{order}")
		// Over a window these take time in proportion to the frame.
		slow := over != "" && s.rows*s.repeats > 400 && (ordered || f.feature != "aggregates")
		return ordered && len(s.key) == 0 || slow && f.feature != "statistical aggregates"
	})
	if over != "" {
		s.order = nil // a frame has the window's order, not the input's
	}
	f := prove.Pick(g.Dice, forms...)
	e := g.apply(f, s.plain(), k, g.Roll(2))
	if over != "" && strings.HasPrefix(f.template, "{first|") {
		return e.framed(over) // DuckDB takes these for first_value and last_value, which have no FILTER
	}
	return e.framed(g.filter(s) + over)
}

// argExtreme needs a key of one expression, so that no rows tie.
func (g *grammar) argExtreme(s scope, k kind, over string) expr {
	if len(s.key) > 1 {
		return g.aggregateFrom(aggregates["T"], s, k, over)
	}
	g.use("aggregates")
	name := prove.Pick(g.Dice, "arg_min", "arg_max")
	return expr{sql: fmt.Sprintf("(%s«¦_null»(%s, %s)%s)", name, g.expr(s.plain(), k, 1).sql, s.key[0], over), kind: k}
}

func (g *grammar) filter(s scope) string {
	if !g.OneIn(5) {
		return ""
	}
	g.use("FILTER")
	return " FILTER (WHERE " + g.condition(s.plain(), 1) + ")"
}

// group draws a GROUP BY, which may be empty, and returns the scope of its groups.
func (g *grammar) group(in scope) (groups scope, clause string) {
	defer g.Part()()
	groups = scope{outer: in.outer, rows: 1, repeats: in.repeats, call: func(k kind) expr { return g.aggregate(in, k, "") }}
	if g.Roll(4) == 0 {
		return groups, ""
	}
	g.use("GROUP BY")
	for _, key := range several(g, 3, func() expr { return g.keyExpr(in) }) {
		if !slices.Contains(groups.key, key.sql) {
			groups.columns, groups.key = append(groups.columns, key), append(groups.key, key.sql)
		}
	}
	groups.rows = in.rows
	// When correlated, DuckDB can drop the row that an empty set gives for no input.
	if !g.OneIn(4) || in.outer != nil || maySimplify(groups.columns) {
		return groups, " GROUP BY " + list(groups.key)
	}
	return g.groupingSets(groups)
}

var simplifiable = regexp.MustCompile(`\b(AND|OR|CASE|NULL|CAST|TRY_CAST|if|coalesce)\b`)

// maySimplify reports whether a key might simplify to a constant or to another key,
// as if(true, x, y) does. tsdb refuses those in grouping sets.
func maySimplify(keys []expr) bool {
	computed := slices.DeleteFunc(slices.Clone(keys), func(e expr) bool { return e.name != "" })
	return len(computed) > 1 || len(computed) == 1 && simplifiable.MatchString(computed[0].sql)
}

func (g *grammar) groupingSets(groups scope) (_ scope, clause string) {
	g.use("grouping sets")
	keys := list(groups.key)
	subset := func() string {
		return "(" + list(slices.DeleteFunc(slices.Clone(groups.key), func(string) bool { return g.OneIn(2) })) + ")"
	}
	clause = prove.Pick(g.Dice, "ROLLUP ("+keys+")", "CUBE ("+keys+")", "GROUPING SETS (("+keys+"), "+list(several(g, 3, subset))+")")
	groups.columns = append(groups.columns, expr{sql: "grouping(" + keys + ")", kind: integer, size: tiny})
	groups.key, groups.rows = nil, 4*groups.rows+4
	return groups, " GROUP BY " + clause
}

package quest

import (
	"github.com/tsdb/tsdb/bench/prove"
)

var timeFunctions = []string{
	"{year|month|day|hour|minute|second|millis|micros}($time)",
	"{day_of_week|day_of_week_sunday_first|days_in_month|week_of_year}($time)",
	"is_leap_year($ts)",
	"extract({year|month|day|hour|minute|quarter|week|dow|isodow|doy|isoyear|decade|century|millennium} FROM $time)",
	"dateadd('{u|T|s|m|h|d|w|M|y}', {1|-1|13|-30|k}, $time)",
	"dateadd('{d|w|M|y}', {1|2|30}, $time, '" + zones + "')",
	"datediff('{u|T|s|m|h|d|w|M|y}', $time, {$time|'2024-01-31T12:00:00Z'::timestamp})",
	"date_trunc('{millisecond|second|minute|hour|day|week|month|quarter|year|decade}', $time)",
	"timestamp_floor('{|2|5|7|15}{T|s|m|h|d|w|M|y}', $time)",
	"timestamp_floor('{|5|7}{s|m|h|d}', $time, '1970-01-01T00:00:00Z')",
	"timestamp_ceil('{T|s|m|h|d|M|y}', $time)",
	"{to_timezone|to_utc}($ts, '" + zones + "')", // QuestDB shifts a NULL too
	"to_str($time, '{yyyy-MM-dd|yy/M/d|dd MMM yyyy|MMMM|E|EE|D}{| HH:mm:ss| H:m:s| hh a| KK| kk| ss.SSS| ss.SSSUUU}')",
	"to_timestamp(to_str($time, 'yyyy-MM-dd HH:mm:ss'), 'yyyy-MM-dd HH:mm:ss')",
	"to_timestamp(to_str($time, 'dd MMM yyyy'), 'dd MMM yyyy')",
	"($time {+|-} {1|1000000|$id})::timestamp",
	"$time::long",
	"$ts::timestamp_ns::long",
	"($id * 1000003)::timestamp",
	"{greatest|least}($time, $time)",
}

var textFunctions = []string{
	"{upper|lower|to_uppercase|to_lowercase|trim|ltrim|rtrim}($text::varchar)",
	"{length|length_bytes}(coalesce($text::varchar, ''))",
	"{left|right}($text::varchar, {2|0|1|20|-1|-3})",
	"substring($text::varchar, {1|2|5}, {2|1|30})",
	"{strpos|position}($text::varchar, {'a'|'b'|'ab'|'example'|'é'})",
	"replace($text::varchar, {'a'|'ab'|' '|'é'}, {'x'|''|'aa'})",
	"split_part($text::varchar, {'/'|' '|'a'|'.e'}, {1|2|3|-1})",
	"lpad($text::varchar, {5|0|1|20}{|, 'xy'|, 'é'})",
	"rpad(left($text::varchar, 3), {3|4|20}{|, 'xy'|, 'é'})", // QuestDB cuts long text on the wrong side
	"starts_with(coalesce($text::varchar, ''), {'a'|'http'|'ab'})",
	"concat($text, {'-'|$text|$id})", // QuestDB writes a NULL number as "null"
	"{md5|sha1|sha256}($text::varchar)",
	"regexp_replace($text::varchar, {'^a'|'b+$'|'^.*/'}, {'x'|''})",
	"coalesce($text::varchar, 'none')",
	"nullif($text::varchar, 'a')",
	"CASE WHEN $text {~ '^a.'|LIKE '%b%'|ILIKE 'B%'} THEN 1 ELSE 0 END",
	"{$int|$time}::varchar",
}

var numberFunctions = []string{
	"abs({$double|$int})",
	"{floor|ceil|ceiling|sign}($double)",
	"round($double, {1|2|-1})",
	"round(abs($double){|, 0})", // QuestDB rounds a negative half upwards here
	"{round_down|round_half_even}($summable, {0|1|-1})",
	"round_up({|-}$id + 0.3125, {0|1|-1})", // QuestDB moves a number that is round already
	"sqrt(abs($double))",
	"{ln|log}(abs($double) + 0.5)",
	"exp($double % 10)",
	"power(abs($double) + 1, {2|0.5|-1})",
	"{sin|cos|atan|radians|degrees}($double)",
	"atan2($double, $double)",
	"$int::long {+|-|*|/|%} {$int|3|-2|0}",
	"$double {+|-|*|/} {$double|$int|2}",
	"$int & $int",
	"{greatest|least}({$double, $double|$int, $int, 3})",
	"{mid|spread}($double, $double)",
	"spread_bps(abs($double) + 1, abs($double) + 2)",
	"wmid($id + 1, $summable, $summable, 3)",
	"l2price({5|20|1000}, 10, $summable, $id, 100.5)",
	"coalesce({$int, $int, 0|$double, 1.5})",
	"nullif($int, {1|2})",
	"CASE WHEN $int > 2 THEN $double ELSE 0.5 END",
}

func (g *grammar) functions() string {
	s := g.source("")
	families := map[string][]string{"time": timeFunctions, "text": textFunctions, "numbers": numberFunctions}
	return "SELECT id, " + named(g.several(3, func() string {
		family := prove.Pick(g.Dice, "time", "text", "numbers")
		g.uses("functions of " + family)
		return s.pick(families[family]...)
	})) + " FROM " + s.Name
}

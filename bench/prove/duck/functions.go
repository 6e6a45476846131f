package duck

// See [form] for the notation. Where DuckDB gives an integer of another width, its
// side is cast, so that both engines go on in 64 bits.
var (
	functions = parseForms(
		[2]string{"comparisons and logic", logic},
		[2]string{"integer functions", integerFunctions},
		[2]string{"double functions", doubleFunctions},
		[2]string{"DECIMAL functions", decimalFunctions},
		[2]string{"text functions", textFunctions},
		[2]string{"time functions", timeFunctions},
		[2]string{"array functions", arrayFunctions},
		[2]string{"UUID, BINARY and IPV4 functions", identifierFunctions},
		[2]string{"casts", casts},
	)
	conditionals     = parseForms([2]string{"CASE and its like", conditionalForms})["T"]
	failingFunctions = parseForms([2]string{"overflow and bad casts", failingForms})["T"]
	inexactFunctions = parseForms([2]string{"double functions", inexactFunctionForms})[double]
)

const conditionalForms = `
	T coalesce({T}, {T})
	T CASE WHEN {bool} THEN {T} ELSE {T} END
	T CASE WHEN {bool} THEN {T} WHEN {bool} THEN {T} END
	T CASE {U} WHEN {U} THEN {T} WHEN {U} THEN {T} ELSE {T} END
	T nullif({T}, {T})
	T {least|greatest}({T}, {T})
	T if({bool}, {T}, {T})`

const failingForms = `
	T {int} {+|-|*} {int}
	T -{int}
	T abs({int})
	T sum({int})«¦::BIGINT»
	T CAST({int} AS {TINYINT|SMALLINT|INT|DECIMAL(9,2)})
	T CAST({double} AS {INT|BIGINT})
	T CAST({decimal} AS {INT|DECIMAL(6,1)})
	T CAST({text} AS {BIGINT|UUID})`

const logic = `
	bool {U} {=|<>|<|<=|>|>=} {U}
	bool {U} {=|<>|<|<=|>|>=} {U}
	bool {U} {=|<>|<|<=|>|>=} {U}
	bool {U} IS {|NOT }DISTINCT FROM {U}
	bool {U} IS {|NOT }NULL
	bool {U} {|NOT }IN ({U}, {U}, {U})
	bool {int} {|NOT }BETWEEN {int} AND {int}
	bool {text} {|NOT }BETWEEN {text} AND {text}
	bool {bool} {AND|OR} {bool}
	bool {bool} {AND|OR} {bool}
	bool NOT {bool}
	bool {bool} IS {TRUE|FALSE|NOT TRUE|NOT FALSE}
	bool {modest int} {=|<|>=} {double}
	bool {int} {=|<|>=} {decimal}
	bool {modest decimal} {=|<|>=} {0.5|1.25|-3.0|0.07}
	bool {date} {=|<|>=} {time}`

const integerFunctions = `
	int {modest int} {+|-|*} {modest int}
	modest-int {tiny int} {+|-|*} {tiny int}
	modest-int {modest int} «/¦//» «{int}¦nullif({2}, 0)»
	modest-int {modest int} % «{int}¦nullif({2}, 0)»
	int {int} «/¦//» {2|3|10|-4|1000}
	tiny-int {int} % {2|3|7|-5|64}
	modest-int -{modest int}
	modest-int abs({modest int})
	tiny-int sign({int})«¦::BIGINT»
	int {int} & {int}
	int xor({int}, {int})
	int ~{int}
	int {int} >> {0|1|7|40}
	int abs({modest int}) << {0|1|20}
	tiny-int bit_count({int}«::BIGINT¦»)«¦::BIGINT»
	int {gcd|lcm}({modest int}, {modest int})
	int round({modest int}, {-1|-2|0})`

const doubleFunctions = `
	double {double} {+|-|*} {double}
	modest-double {tiny double} {+|-|*} {tiny int}
	double {double} / «{double}¦nullif({2}, 0)»
	double {modest double} % «{modest double}¦nullif({2}, 0)»
	double -{double}
	double {abs|floor|ceil|trunc|round}({double})
	double sqrt(abs({double}))
	modest-double {modest int} / 4e0
	bool {isnan|isinf|isfinite}({double})`

const inexactFunctionForms = `
	double {exp|sin|cos|atan|cbrt|degrees|radians|tanh|sinh|cosh|asinh}({tiny double})
	double {ln|log2|log10}(abs({modest double}) + 2)
	double power(abs({tiny double}), {2|0.5|3})
	double {decimal} / «{decimal}¦nullif({2}, 0)»
	double CAST({decimal} AS DOUBLE)
	double {round|trunc}({modest double}«¦::VARCHAR::DECIMAL(38,25)», {1|2|3})«¦::DOUBLE»
	double epoch({time})
	double list_avg({int[]})`

const decimalFunctions = `
	decimal {modest decimal} {+|-} {modest decimal}
	decimal {modest decimal} {+|-} {modest int}
	modest-decimal CAST({tiny decimal} AS DECIMAL(9,3)) * {tiny decimal}
	decimal {modest decimal} * {2|-3|0.5|1.25}
	modest-decimal {modest decimal} % {3|0.7|-2.5}
	decimal -{decimal}
	decimal abs({decimal})
	decimal {floor|ceil|round|trunc}({modest decimal})
	decimal {round|trunc}({modest decimal}, {0|1|3})`

const textFunctions = `
	text {text} || {text}
	text {text} || {int}
	text concat({text}, {int}, {text})
	text concat_ws({text}, {text}, {text})
	text {lower|upper|reverse|trim|ltrim|rtrim|md5|sha256}({text})
	text {trim|ltrim|rtrim}({text}, {text})
	text {left|right}({text}, {tiny int})
	text substring({text}, abs({tiny int}) + 1)
	text substring({text}, {1|2|0|5}, abs({tiny int}))
	text replace({text}, {text}, {'x'|''|'éé'})
	text repeat({text}, {int} % 3)
	text {lpad|rpad}({text}, {tiny int}«¦::INT», {'x'|'éa'})
	text split_part({text}, {'/'|' '|'b'}, {1|2|-1|4})
	text translate({text}, {'ab'|'é/1'}, {'x'|'éyz'|''})
	text regexp_replace({text}, {'a'|'[0-9]+'|'^.'|'(a)(.)'}, {'x'|''|'<\0>'}{|, 'g'|, 'i'})
	text «coalesce(¦»regexp_extract({text}, {'[a-z]+'|'\d+'|'.$'})«, CASE WHEN {1} IS NOT NULL THEN '' END)¦»
	text chr((abs({tiny int}) + 40)«¦::INT»)
	modest-int {length|strlen}({text})
	modest-int strpos({text}, {text})
	modest-int ascii({text})«¦::BIGINT»
	bool {text} {LIKE|NOT LIKE|ILIKE} {'a%'|'%b'|'%a%'|'_'|'%'|''|'%a%e%'|'a_%'|'http://%/1_'|'%É%'|'B'}
	bool {text} LIKE {text} ESCAPE ''
	bool {contains|starts_with|ends_with}({text}, {text})
	bool {regexp_matches|regexp_full_match}({text}, {'a'|'^a.*'|'[0-9]+'|'b$'|'.?'})`

const timeFunctions = `
	time {time} {+|-} {interval}
	time {time} {+|-} INTERVAL {'1 day'|'90 minutes'|'1 month'|'1 year'|'1 microsecond'}
	time {date} + {interval}
	time {time} + «{modest int}¦to_microseconds({2})»
	time date_trunc({'second'|'minute'|'hour'|'day'|'week'|'month'|'quarter'|'year'}, {time})
	time time_bucket(INTERVAL {'10 seconds'|'7 minutes'|'1 hour'|'2 days'|'1 week'|'3 months'}, {time})
	time epoch_ms({modest int})
	date {date} {+|-} {tiny int}«¦::INT»
	date last_day({date})
	date make_date(2000 + {tiny int}, {1|2|12}, {1|28})
	modest-int {date} - {date}
	int «({time} - {time}) * 1¦epoch_us({1}) - epoch_us({2})»
	modest-int {year|month|day|hour|minute|second|quarter|week|isoyear|dayofyear|dayofweek|isodow|microsecond}({time})
	modest-int extract({year|month|day|dow|doy|week|century|decade} FROM {date})«¦::BIGINT»
	int {date_diff|date_sub}({'second'|'hour'|'day'|'month'|'year'}, {time}, {time})
	int epoch_us({time})
	int epoch_ns({nanos})
	text strftime({time}, {'%Y-%m-%d'|'%H:%M:%S.%f'|'%a %b %j'|'%G-%V-%u %I%p'})
	text {dayname|monthname}({date})
	interval {to_hours|to_minutes|to_microseconds}({tiny int})
	interval -{interval}
	interval {interval} {+|-} {interval}`

const arrayFunctions = `
	int[] [{int}, {int}]
	text[] [{text}, {text}, {text}]
	double[] [{double}]
	int[] list_concat(coalesce({int[]}, []), coalesce({int[]}, []))
	int[] {int[]}[{1|2|3}:{1|2|9}]
	int[] {list_reverse|list_sort}({int[]})
	text[] {list_reverse|list_sort}({text[]})
	double[] list_sort({double[]})
	text[] string_split({text}, {'/'|' '|'a'})
	int {int[]}[{tiny int}]
	text {text[]}[{1|2|-1}]
	double {double[]}[{1|3|-2}]
	modest-int len({int[]})
	modest-int array_length({text[]})
	int {list_min|list_max}({int[]})
	bool coalesce(list_contains({int[]}, {int}), false)`

const identifierFunctions = `
	binary encode({text})
	binary from_base64(to_base64({binary}))
	text lower(hex({binary}))
	text {to_base64|md5}({binary})
	modest-int octet_length({binary})
	ip {ip} & {ip}
	uuid CAST(CAST({uuid} AS VARCHAR) AS UUID)`

const casts = `
	text CAST({int} AS VARCHAR)
	text CAST({bool} AS VARCHAR)
	text CAST({date} AS VARCHAR)
	text CAST({uuid} AS VARCHAR)
	text CAST(CAST({modest decimal} AS DECIMAL(18,2)) AS VARCHAR)
	tiny-int CAST({bool} AS INT)«¦::BIGINT»
	int TRY_CAST({int} AS {TINYINT|SMALLINT|INT})«¦::BIGINT»
	int TRY_CAST({double} AS {INT|BIGINT})«¦::BIGINT»
	int TRY_CAST({decimal} AS {SMALLINT|BIGINT})«¦::BIGINT»
	int TRY_CAST(CAST({int} AS VARCHAR) || {''|'0'|'x'} AS BIGINT)
	int CAST({ip} AS BIGINT)
	bool CAST({int} AS BOOLEAN)
	double CAST({int} AS DOUBLE)
	modest-double CAST({modest double} AS FLOAT)«¦::DOUBLE»
	double CAST(CAST({double}«::DOUBLE¦» AS VARCHAR) AS DOUBLE)
	decimal TRY_CAST({int} AS {DECIMAL(9,2)|DECIMAL(18,0)|DECIMAL(25,3)})
	decimal TRY_CAST({decimal} AS {DECIMAL(4,1)|DECIMAL(18,6)|DECIMAL(30,2)})
	date CAST({time} AS DATE)
	time CAST({date} AS TIMESTAMP)
	time CAST(CAST({time} AS VARCHAR) AS TIMESTAMP)
	nanos TRY_CAST({time} AS TIMESTAMP_NS)
	double[] CAST({int[]} AS DOUBLE[])
	text[] CAST({int[]} AS VARCHAR[])`

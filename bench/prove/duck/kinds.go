package duck

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tsdb/tsdb/bench/prove"
	"github.com/tsdb/tsdb/vec"
)

// kind is a family of types that mix freely. Its value names it in templates.
type kind string

const (
	integer   kind = "int"
	boolean   kind = "bool"
	text      kind = "text"
	double    kind = "double"
	decimal   kind = "decimal"
	timestamp kind = "time"
	date      kind = "date"
	nanos     kind = "nanos"
	interval  kind = "interval"
	uuid      kind = "uuid"
	binary    kind = "binary"
	address   kind = "ip"
	integers  kind = "int[]"
	doubles   kind = "double[]"
	texts     kind = "text[]"
)

var typeNames = map[kind]string{
	integer: "BIGINT", boolean: "BOOLEAN", text: "VARCHAR", double: "DOUBLE", decimal: "DECIMAL(9,2)",
	timestamp: "TIMESTAMP", date: "DATE", nanos: "TIMESTAMP_NS", interval: "INTERVAL", uuid: "UUID", binary: "BLOB",
	address: "«IPV4¦UINTEGER»", integers: "BIGINT[]", doubles: "DOUBLE[]", texts: "VARCHAR[]",
}

func (k kind) typeName() string { return typeNames[k] }

func (k kind) isNumber() bool { return k == integer || k == double || k == decimal }

func (k kind) element() (_ kind, isArray bool) {
	name, isArray := strings.CutSuffix(string(k), "[]")
	return kind(name), isArray
}

func kindOf(t vec.Type) kind {
	switch {
	case t.IsArray():
		return kindOf(t.Element()) + "[]"
	case t.IsInteger():
		return integer
	case t.IsFloat():
		return double
	case t.IsDecimal():
		return decimal
	case t.IsText():
		return text
	}
	return map[vec.Type]kind{
		vec.Bool: boolean, vec.Timestamp: timestamp, vec.Date: date, vec.TimestampNS: nanos,
		vec.Interval: interval, vec.UUID: uuid, vec.Binary: binary, vec.IPv4: address,
	}[t]
}

// size bounds a number.
type size int

const (
	anySize size = iota
	modest       // at most 2^31, so that a product or a sum over rows fits
	tiny         // at most 100
)

func sizeOf(x float64) size {
	switch {
	case x <= 100:
		return tiny
	case x <= 1<<31:
		return modest
	}
	return anySize
}

// within returns e, or if that may be too large a tiny number computed from it.
func within(e expr, limit size) expr {
	if e.size >= limit || !e.kind.isNumber() {
		return e
	}
	format := map[kind]string{
		integer: "(%s %% 100)",
		decimal: "CAST(%s %% 100 AS DECIMAL(9,2))",
		double:  "greatest(least(%s, 99.5::DOUBLE), -99.5::DOUBLE)",
	}[e.kind]
	return expr{sql: fmt.Sprintf(format, e.sql), kind: e.kind, size: tiny}
}

var (
	someDay = time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)

	// constants are what literals hold, apart from values found in the tables.
	constants = map[kind][]prove.Value{
		integer:   {int64(1), int64(0), int64(2), int64(3), int64(-1), int64(5), int64(10), int64(-7), int64(100), int64(1 << 31), int64(math.MaxInt64)},
		boolean:   {true, false},
		text:      {"a", "", "b", "ab", " ", "é", "12", "buy", "B", "/"},
		double:    {0.5, 0.0, 1.0, -1.5, 2.25, 10.0, 1e10},
		decimal:   {prove.Decimal("1.5"), prove.Decimal("0.01"), prove.Decimal("-2.25"), prove.Decimal("12.345")},
		timestamp: {someDay, someDay.Add(90 * time.Minute), time.Unix(0, 0).UTC()},
		date:      {someDay, someDay.AddDate(-3, -2, 2)},
		nanos:     {someDay.Add(1500), time.Unix(0, -1).UTC()},
		interval:  {prove.Interval{Micros: 3600e6}, prove.Interval{Months: 1}, prove.Interval{Micros: -1}, prove.Interval{}},
		uuid:      {"00000000-0000-4000-8000-000000000001", "ffffffff-0000-4000-8000-000000000000"},
		binary:    {prove.Bytes("a"), prove.Bytes(""), prove.Bytes("\x00\xff")},
		address:   {"0.0.0.1", "192.168.0.1"},
		integers:  {[]prove.Value{int64(1), int64(2)}, []prove.Value{}, []prove.Value{nil, int64(0)}},
		doubles:   {[]prove.Value{0.5, -1.0}, []prove.Value{}},
		texts:     {[]prove.Value{"a", "b"}, []prove.Value{"", nil}},
	}
)

// literal writes a constant that has the same type in both engines.
func literal(k kind, value prove.Value) expr {
	return expr{sql: literalText(k, value), kind: k, size: sizeOf(prove.Magnitude(value))}
}

func literalText(k kind, value prove.Value) string {
	plain := prove.Literal(value)
	switch x, _ := value.(float64); {
	case value == nil:
	case k == integer && value != int64(math.MinInt64):
		return "(" + plain + ")«¦::BIGINT»"
	case k == double && !math.IsNaN(x) && !math.IsInf(x, 0):
		return "(" + strconv.FormatFloat(x, 'e', -1, 64) + ")"
	case k == decimal:
		whole, fraction, _ := strings.Cut(strings.TrimPrefix(prove.Text(value), "-"), ".")
		return fmt.Sprintf("CAST(%s AS DECIMAL(%d,%d))", plain, len(whole)+len(fraction), len(fraction))
	case k == address:
		plain = prove.Either(plain, asText(vec.IPv4, value).(string))
	case k == binary:
		return fmt.Sprintf("«x'%[1]s'¦unhex('%[1]s')»", prove.Text(value))
	case k == boolean:
		return plain
	case k == text:
		return plain + "«¦::VARCHAR»"
	}
	return fmt.Sprintf("CAST(%s AS %s)", plain, k.typeName())
}

package sqltable

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tsdb/tsdb/vec"
)

// column is one of the source's.
type column struct {
	name     string
	declared string // its type there
	kind
}

// kind is what a type of the source's becomes, and how far the two agree.
type kind struct {
	sqlType string
	order   order
	// least and most are the integers that a parameter beside the column can surely be.
	least, most int64
	// margin is how far the source's idea of a time may be from the driver's.
	margin time.Duration
}

// order says which comparisons the source makes as tsdb does.
type order uint8

const (
	unknown  order = iota // not even those with NULL
	nullness              // only those
	equality              // also =, though it may hold for more values
	integers
	floats
	instants
)

// The margins. A source may round a parameter to its column's precision, and a time
// without a zone is read in whichever one the driver or the session has.
const (
	rounding = time.Second
	anyZone  = 27 * time.Hour
)

func integer(least, most int64) kind {
	return kind{sqlType: "LONG", order: integers, least: least, most: most}
}

// kinds is by the names that drivers give to types.
var kinds = func() map[string]kind {
	byName := map[string]kind{}
	for names, k := range map[string]kind{
		"TINYINT,BYTE,INT1,UNSIGNED TINYINT,UTINYINT": integer(0, math.MaxInt8),
		"SMALLINT,SHORT,INT2":                         integer(math.MinInt16, math.MaxInt16),
		"INT,INTEGER,INT4,MEDIUMINT":                  integer(math.MinInt32, math.MaxInt32),
		"BIGINT,LONG,INT8":                            integer(math.MinInt64, math.MaxInt64),
		"UNSIGNED SMALLINT,USMALLINT":                 integer(0, math.MaxUint16),
		"UNSIGNED INT,UNSIGNED MEDIUMINT,UINTEGER":    integer(0, math.MaxUint32),
		"YEAR":                              {sqlType: "LONG", order: nullness},
		"UNSIGNED BIGINT,UBIGINT":           {sqlType: "DECIMAL(20,0)", order: nullness},
		"HUGEINT":                           {sqlType: "DECIMAL(38,0)", order: nullness},
		"DOUBLE,DOUBLE PRECISION,FLOAT8":    {sqlType: "DOUBLE", order: floats},
		"FLOAT,REAL,FLOAT4,DECIMAL,NUMERIC": {sqlType: "DOUBLE", order: nullness},
		"BOOL,BOOLEAN":                      {sqlType: "BOOLEAN", order: equality},
		"VARCHAR,NVARCHAR,TEXT,TINYTEXT,MEDIUMTEXT,LONGTEXT": {sqlType: "VARCHAR", order: equality},
		"SYMBOL":                 {sqlType: "SYMBOL", order: equality},
		"CHAR,BPCHAR,NCHAR,ENUM": {sqlType: "VARCHAR", order: nullness},
		"BLOB,TINYBLOB,MEDIUMBLOB,LONGBLOB,BYTEA,BINARY,VARBINARY,BIT": {sqlType: "BINARY", order: nullness},
		"UUID":               {sqlType: "UUID", order: nullness},
		"DATE":               {sqlType: "DATE", order: instants, margin: anyZone + 24*time.Hour},
		"TIMESTAMP,DATETIME": {sqlType: "TIMESTAMP", order: instants, margin: anyZone},
		"TIMESTAMP_NS":       {sqlType: "TIMESTAMP_NS", order: instants, margin: anyZone},
		"TIMESTAMPTZ":        {sqlType: "TIMESTAMP", order: instants, margin: rounding},
	} {
		for name := range strings.SplitSeq(names, ",") {
			byName[name] = k
		}
	}
	return byName
}()

// scannedTypes is by the Go types of drivers, for a type whose name is unknown.
var scannedTypes = map[reflect.Type]string{
	reflect.TypeFor[int64](): "LONG", reflect.TypeFor[int32](): "LONG", reflect.TypeFor[sql.NullInt64](): "LONG",
	reflect.TypeFor[float64](): "DOUBLE", reflect.TypeFor[sql.NullFloat64](): "DOUBLE",
	reflect.TypeFor[bool](): "BOOLEAN", reflect.TypeFor[sql.NullBool](): "BOOLEAN",
	reflect.TypeFor[time.Time](): "TIMESTAMP", reflect.TypeFor[sql.NullTime](): "TIMESTAMP",
}

func declaredType(c *sql.ColumnType) string {
	name := strings.ToUpper(c.DatabaseTypeName())
	if digits, scale, ok := c.DecimalSize(); ok && (name == "DECIMAL" || name == "NUMERIC") {
		return fmt.Sprintf("%s(%d,%d)", name, digits, scale)
	}
	return name
}

func (d Dialect) kindOf(c *sql.ColumnType) kind {
	declared := declaredType(c)
	name, size, _ := strings.Cut(declared, "(")
	k, known := kinds[strings.TrimSpace(name)]
	if !known || strings.HasSuffix(declared, "]") { // an array
		if k = (kind{sqlType: scannedTypes[c.ScanType()]}); k.sqlType == "" {
			k.sqlType = "VARCHAR"
		}
		return k
	}
	if d == SQLite {
		return k.inSQLite(name)
	}
	var digits, scale uint
	if _, err := fmt.Sscanf(size, "%d,%d)", &digits, &scale); err == nil && (name == "DECIMAL" || name == "NUMERIC") &&
		0 < digits && digits <= vec.MaxDigits && scale <= digits {
		k.sqlType = fmt.Sprintf("DECIMAL(%d,%d)", digits, scale)
	}
	return k
}

// inSQLite allows for numbers that all have 64 bits, and for times and truth values
// that are stored in any spelling, which a driver may even read as NULL.
func (k kind) inSQLite(name string) kind {
	switch {
	case k.order == integers:
		return kinds["BIGINT"]
	case name == "REAL" || name == "FLOAT":
		return kinds["DOUBLE"]
	case k.order == instants || k.sqlType == "BOOLEAN":
		k.order = unknown
	}
	return k
}

func (k kind) named(types ...vec.Type) bool {
	t, _ := vec.ParseType(k.sqlType)
	return slices.Contains(types, t)
}

func (k kind) isTimestamp() bool { return k.named(vec.Timestamp, vec.TimestampNS) }

// convert turns what a driver gives into what tsdb takes for the column.
func (k *kind) convert(value any, d Dialect) (any, error) {
	switch v := value.(type) {
	case nil:
		return nil, nil
	case string:
		return value, k.checkText(d)
	case []byte:
		if k.sqlType == "BINARY" || k.sqlType == "UUID" && len(v) == 16 {
			return append([]byte{}, v...), nil // nil would be NULL
		}
		return string(v), k.checkText(d)
	case time.Time:
		if k.sqlType == "DATE" {
			return time.Date(v.Year(), v.Month(), v.Day(), 0, 0, 0, 0, time.UTC), nil
		}
	case int64:
		if k.sqlType == "BOOLEAN" {
			return v != 0, nil
		}
	case uint64:
		if v > math.MaxInt64 {
			return fmt.Sprint(v), nil
		}
	case fmt.Stringer:
		return v.String(), nil
	}
	if k.sqlType == "VARCHAR" || k.sqlType == "SYMBOL" {
		return spell(value)
	}
	return value, nil
}

// checkText refuses text among the numbers of a SQLite column, which orders it
// above them all whatever number it spells.
func (k *kind) checkText(d Dialect) error {
	if d == SQLite && (k.order == integers || k.order == floats) {
		return errors.New("it is declared as numbers, but holds text: give it a Type")
	}
	return nil
}

// spell returns a value of any type as text.
func spell(value any) (string, error) {
	var text sql.NullString
	if text.Scan(value) == nil {
		return text.String, nil
	}
	encoded, err := json.Marshal(value) // a list or a struct
	return string(encoded), err
}

package parse

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tsdb/tsdb/internal/suggest"
	"github.com/tsdb/tsdb/vec"
)

// longTypeNames are the names of several words.
var longTypeNames = slices.DeleteFunc(vec.TypeNames(), func(name string) bool { return !strings.Contains(name, " ") })

// missingTypes are types elsewhere, but not here.
var missingTypes = strings.Fields(`TIME LONG128 LONG256 GEOHASH HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT
	SERIAL BIGSERIAL ENUM ARRAY STRUCT MAP`)

var decimalNames = []string{"DECIMAL", "NUMERIC"}

// typeLength returns the number of tokens in the type name that comes next.
func (c *cursor) typeLength() int {
	for _, name := range longTypeNames {
		if n := c.match(name); n > 0 {
			return n
		}
	}
	return 1
}

// dataType reads a type.
func (c *cursor) dataType() vec.Type {
	typ := c.scalarType()
	ofOIDs := c.tokens[c.pos-1].key == "OID"
	if !c.acceptDimension() {
		return typ
	}
	c.src.OIDArrays = c.src.OIDArrays || ofOIDs
	c.refuse("an array of more than one dimension", "[")
	return vec.ArrayOf(typ)
}

// acceptDimension reads [] or [n]. The length changes nothing.
func (c *cursor) acceptDimension() bool {
	if !c.at("[") {
		return false
	}
	c.next()
	if !c.at("]") {
		c.skipNumber()
	}
	c.expect("]")
	return true
}

func (c *cursor) scalarType() vec.Type {
	c.schema(systemSchemas)
	if typ, ok := c.postgresType(); ok {
		if c.next(); c.at("(") {
			return c.typeParameter(typ)
		}
		return typ
	}
	t := c.peek(0)
	if t.kind != tokenWord {
		c.unexpected("a type")
	}
	name := c.phrase(c.typeLength())
	if slices.Contains(decimalNames, name) {
		return c.decimalType()
	}
	typ, ok := vec.ParseType(name)
	if !ok {
		c.unknownType(t)
	}
	if c.at("(") {
		typ = c.typeParameter(typ)
	}
	return typ
}

// decimalType reads the precision and scale, if any, that follow DECIMAL.
func (c *cursor) decimalType() vec.Type {
	if !c.at("(") {
		return vec.DecimalOf(18, 3)
	}
	c.next()
	precision, scale := c.digitCount("precision", 1, vec.MaxDigits), 0
	if c.at(",") {
		c.next()
		scale = c.digitCount("scale", 0, precision)
	}
	c.expect(")")
	return vec.DecimalOf(precision, scale)
}

func (c *cursor) digitCount(what string, least, most int) int {
	t := c.peek(0)
	n, err := strconv.Atoi(c.skipNumber())
	if err != nil || n < least || n > most {
		c.failf(t, "the %s of this DECIMAL must be from %d to %d", what, least, most)
	}
	return n
}

// phrase consumes n words and returns them in upper case.
func (c *cursor) phrase(n int) string {
	phrase := c.next().key
	for range n - 1 {
		phrase += " " + c.next().key
	}
	return phrase
}

func (c *cursor) unknownType(t *token) {
	if slices.Contains(missingTypes, t.key) {
		c.unsupported(t, "the type "+t.key)
	}
	if name, ok := suggest.Closest(t.key, append(vec.TypeNames(), decimalNames...)); ok {
		c.failf(t, "unknown type %s; did you mean %s?", c.describe(t), name)
	}
	c.failf(t, "unknown type %s", c.describe(t))
}

// The bits of precision in a FLOAT and in a DOUBLE.
const floatBits, doubleBits = 24, 53

// typeParameter reads the length of text or bytes, which changes nothing, the
// digits of a timestamp, or the bits of a float.
func (c *cursor) typeParameter(typ vec.Type) vec.Type {
	open := c.next()
	size := c.skipNumber()
	c.expect(")")
	switch bits, _ := strconv.Atoi(size); {
	case typ.IsText(), typ == vec.Binary:
	case typ == vec.Float && bits >= 1 && bits <= doubleBits:
		if bits > floatBits {
			return vec.Double
		}
	case typ == vec.Timestamp && (size == "6" || size == "9"):
		c.accept("WITH TIME ZONE", "WITHOUT TIME ZONE")
		if size == "9" {
			return vec.TimestampNS
		}
	default:
		c.unsupported(open, typ.String()+"("+size+")")
	}
	return typ
}

// skipNumber consumes a number and returns it as written.
func (c *cursor) skipNumber() string {
	if c.peek(0).kind != tokenNumber {
		c.unexpected("a number")
	}
	return c.text(c.next())
}

package parse

import (
	"slices"
	"strings"

	"github.com/tsdb/tsdb/internal/suggest"
	"github.com/tsdb/tsdb/vec"
)

// longTypeNames are the names of several words.
var longTypeNames = slices.DeleteFunc(vec.TypeNames(), func(name string) bool { return !strings.Contains(name, " ") })

// missingTypes are types elsewhere, but not here.
var missingTypes = strings.Fields(`DECIMAL NUMERIC INTERVAL TIME UUID IPV4 LONG128 LONG256 GEOHASH BINARY BLOB BYTEA
	JSON JSONB HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT SERIAL BIGSERIAL ENUM ARRAY STRUCT MAP`)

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
	t := c.peek(0)
	if t.kind != tokenWord {
		c.unexpected("a type")
	}
	name := c.phrase(c.typeLength())
	typ, ok := vec.ParseType(name)
	if !ok {
		c.unknownType(t)
	}
	if c.at("(") {
		typ = c.typeParameter(typ)
	}
	c.refuse("an array type", "[")
	return typ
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
	if name, ok := suggest.Closest(t.key, vec.TypeNames()); ok {
		c.failf(t, "unknown type %s; did you mean %s?", c.describe(t), name)
	}
	c.failf(t, "unknown type %s", c.describe(t))
}

// typeParameter reads the length of text, which changes nothing, or the digits
// of a timestamp.
func (c *cursor) typeParameter(typ vec.Type) vec.Type {
	open := c.next()
	size := c.skipNumber()
	c.expect(")")
	switch {
	case typ.IsText():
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

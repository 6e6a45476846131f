package pgvalue

import (
	"fmt"
	"math"

	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/sql/pgtype"
	"github.com/tsdb/tsdb/vec"
)

// Dialect says which types travel otherwise than as [pgtype.Of] has them. In its
// zero value none does.
type Dialect struct {
	// OIDs makes LONG[] an oid[] and VARCHAR[] a text[], for a statement that speaks of
	// OIDs. By those asyncpg looks up all other arrays: given any but these in that
	// query, it would look them up without end.
	OIDs bool
	// Zoned makes a timestamp a timestamptz, for a client that would otherwise take
	// it for a time in its own zone.
	Zoned bool
}

// TypeOf returns the type that t travels as.
func (d Dialect) TypeOf(t vec.Type) pgtype.Type {
	oid := d.replacement(t)
	if oid == 0 {
		return pgtype.Of(t)
	}
	wire, _ := pgtype.ByOID(oid)
	if t.IsArray() {
		wire, _ = pgtype.ByOID(wire.Array)
	}
	return wire
}

// replacement returns the OID of t, or of its elements, if that is not the usual one.
func (d Dialect) replacement(t vec.Type) uint32 {
	switch {
	case d.Zoned && (t.IsTimestamp() || t.IsArray() && t.Element().IsTimestamp()):
		return timestampTZOID
	case d.OIDs && t == vec.ArrayOf(vec.Long):
		return oidOID
	case d.OIDs && t == vec.ArrayOf(vec.Varchar):
		return textOID
	}
	return 0
}

// appender is [NewAppender] for the type that t travels as.
func (d Dialect) appender(t vec.Type, f Format) Appender {
	switch oid := d.replacement(t); {
	case oid == timestampTZOID && f == Text && t.IsArray():
		return arrayTextAppender(t.Element(), timestampTextAppender("+00"))
	case oid == timestampTZOID && f == Text:
		return timestampTextAppender("+00")
	case oid == 0, f == Text, !t.IsArray():
		return NewAppender(t, f)
	case oid == oidOID:
		return arrayAppender(vec.Long, oid, appendOID)
	default:
		return arrayAppender(t.Element(), oid, binaryAppender(t.Element()))
	}
}

func appendOID(dst []byte, v *vec.Vector, row int) []byte {
	x := v.Ints[row]
	if x < 0 || x > math.MaxUint32 {
		guard.Fail(fmt.Errorf("%d is out of range for an oid", x))
	}
	return be.AppendUint32(dst, uint32(x))
}

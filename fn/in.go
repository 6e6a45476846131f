package fn

import (
	"maps"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// bindIn looks the subject up among the list's constants, whose vectors its
// body therefore never reads, and compares it with each of the other items.
func bindIn(c *call) (*Scalar, error) {
	if err := c.align(); err != nil {
		return nil, err
	}
	var members []vec.Value
	var others []int
	unread := make([]bool, len(c.Args))
	for i := 1; i < len(c.Args); i++ {
		item, known := c.constant(i)
		if unread[i] = known; !known {
			others = append(others, i)
		} else if x, ok := convert(item, c.Params[0]); ok && (x.Type == item.Type || holds(equal, x, item)) {
			members = append(members, x) // an item that its type cannot hold equals no subject
		}
	}
	find := newSet(c.Params[0], members)
	return &Scalar{Result: vec.Bool, Strict: others == nil, Total: true, Unread: unread, New: func() Body {
		var found disjunction
		return func(out *vec.Vector, args []*vec.Vector, n int) error {
			subject := args[0]
			found.start(out, n)
			find(found.held, subject)
			keepValid(found.held, subject)
			out.AddNulls(subject)
			for _, i := range others {
				found.add(out, equal, subject, args[i])
			}
			found.finish(out, false)
			return nil
		}
	}}, nil
}

// set marks in a cleared mask the rows of a vector that are among its members.
type set func(dst vec.Mask, v *vec.Vector)

// maxListed is the size up to which comparing with every member beats hashing.
const maxListed = 32

func newSet(t vec.Type, members []vec.Value) set {
	switch t.Layout() {
	case vec.TextLayout:
		texts := keysOf(members, func(x vec.Value) string { return x.Text })
		return func(dst vec.Mask, v *vec.Vector) {
			for i := range v.Texts {
				dst[i>>6] |= texts[string(v.Texts[i].Bytes(v.Heap))] << (i & 63)
			}
		}
	case vec.FloatLayout:
		keys := keysOf(members, func(x vec.Value) int64 { return vec.FloatKey(x.Float) })
		return func(dst vec.Mask, v *vec.Vector) {
			for i, x := range v.Floats {
				dst[i>>6] |= keys[vec.FloatKey(x)] << (i & 63)
			}
		}
	}
	ints := keysOf(members, func(x vec.Value) uint64 { return uint64(x.Int) })
	if len(ints) > 0 && len(ints) <= maxListed {
		list := slices.Collect(maps.Keys(ints))
		return func(dst vec.Mask, v *vec.Vector) { asm.In(dst, vec.View[uint64](v.Ints), list) }
	}
	return func(dst vec.Mask, v *vec.Vector) {
		for i, x := range v.Ints {
			dst[i>>6] |= ints[uint64(x)] << (i & 63)
		}
	}
}

// keysOf maps each member's key to 1, its bit in a mask.
func keysOf[K comparable](members []vec.Value, key func(vec.Value) K) map[K]uint64 {
	keys := make(map[K]uint64, len(members))
	for _, x := range members {
		keys[key(x)] = 1
	}
	return keys
}

// holds compares two values that are not NULL.
func holds(r relation, a, b vec.Value) bool {
	return new(comparer).test(r, single(a), single(b)).Get(0)
}

// single returns a vector of one row.
func single(x vec.Value) *vec.Vector {
	v := vec.New(x.Type)
	v.AppendValue(x)
	return v
}

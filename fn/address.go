package fn

import (
	"bytes"
	"fmt"
	"math"
	"net/netip"

	"github.com/tsdb/tsdb/vec"
)

var addressFunctions = family{"IPv4 addresses", []function{
	{"<<=", "Whether an address is in a network, such as `'10.1.0.0/16'` or `'10.1/16'`.", example{"'10.1.2.3'::IPV4 <<= '10.1/16'", "true"}, []form{
		{params{address, text}, inNetwork(0, false)},
	}},
	{">>=", "Whether a network holds an address.", example{"'10.1.0.0/24' >>= '10.1.2.3'::IPV4", "false"}, []form{
		{params{text, address}, inNetwork(1, false)},
	}},
	{"netmask", "The mask of a network.", example{"netmask('172.16.4.9/12')", "255.240.0.0"}, []form{
		{params{text}, checked(vec.IPv4, byRow(func(out *vec.Vector, args []*vec.Vector, row int) (ok bool) {
			_, out.Ints[row], ok = parseNetwork(textAt(args[0], row))
			return ok
		}), badNetwork(0))},
	}},
}}

// Address returns the address that an IPV4 holds.
func Address(x int64) netip.Addr {
	return netip.AddrFrom4([4]byte{byte(x >> 24), byte(x >> 16), byte(x >> 8), byte(x)})
}

// readOctets reads up to four numbers between dots as the top of an address.
// It returns how many bits they give, or 0 if text is anything else.
func readOctets(text []byte) (x int64, given int) {
	for given < 32 {
		octet, rest := digits(0, text)
		if n := len(text) - len(rest); n == 0 || n > 3 || octet > math.MaxUint8 {
			break
		}
		given += 8
		x |= int64(octet) << (32 - given)
		if len(rest) == 0 {
			return x, given
		} else if rest[0] != '.' {
			break
		}
		text = rest[1:]
	}
	return 0, 0
}

func parseAddress(text []byte) (int64, error) {
	x, given := readOctets(bytes.TrimSpace(text))
	if given != 32 {
		return 0, badText(text, vec.IPv4, nil)
	}
	return x, nil
}

// parseNetwork reads an address, or as much of one as its prefix length covers.
func parseNetwork(text []byte) (base, mask int64, ok bool) {
	text, suffix, hasLength := bytes.Cut(bytes.TrimSpace(text), []byte{'/'})
	length := int64(32)
	if hasLength {
		var err error
		if length, err = parseInt(suffix, vec.Byte); err != nil || length < 0 || length > 32 {
			return 0, 0, false
		}
	}
	base, given := readOctets(text)
	mask = math.MaxUint32 &^ (math.MaxUint32 >> length)
	return base & mask, mask, given > 0 && int64(given) >= length
}

func badNetwork(i int) fault {
	return func(_ *call, args []*vec.Vector, row int) error {
		return fmt.Errorf("%s is not a network, such as '10.1.0.0/16'", quote(args[i], row))
	}
}

// inNetwork tests whether the address that is argument i is in the network that
// is the other. If proper, a network of one address holds none.
func inNetwork(i int, proper bool) binder {
	mark := func(dst, addresses []int64, base, mask int64) {
		if proper && mask == math.MaxUint32 {
			base = -1
		}
		markMasked(dst, addresses, base, mask)
	}
	return func(c *call) (*Scalar, error) {
		network, _ := c.constant(1 - i)
		if base, mask, ok := parseNetwork(vec.StringBytes(network.Text)); ok {
			return stateless(vec.Bool, func(out *vec.Vector, args []*vec.Vector) error {
				mark(out.Ints, args[i].Ints, base, mask)
				return nil
			}), nil
		}
		return checked(vec.Bool, byRow(func(out *vec.Vector, args []*vec.Vector, row int) bool {
			base, mask, ok := parseNetwork(textAt(args[1-i], row))
			mark(out.Ints[row:], args[i].Ints[row:row+1], base, mask)
			return ok
		}), badNetwork(1-i))(c)
	}
}

func markMasked(dst, src []int64, want, mask int64) {
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = bit(x&mask == want)
	}
}

package fn

import (
	endian "encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

var randomTexts = family{"Random values", []function{
	{"rnd_symbol", "One of a list of constants, which may hold NULL. `rnd_symbol(count, min_length, max_length, null_rate)` first makes up a list of `count` distinct words.", example{"rnd_symbol('in', 'out') IN ('in', 'out')", "true"}, []form{
		{params{setting, setting, setting, setting}, madeUpList(vec.Symbol)},
		{params{repeated(text)}, givenList(vec.Symbol)},
	}},
	{"rnd_symbol_weighted", "One of a list in which each constant is followed by its relative weight.", example{"rnd_symbol_weighted('up', 3, 'down', 0)", "up"}, []form{
		{params{text, repeated(anything)}, bindWeightedList},
	}},
	{"rnd_symbol_zipf", "One of a list of constants, or of `count` words `S0`, `S1` and so on. The `k`th has weight `1 / k^alpha`, where `alpha` is the last argument.", example{"rnd_symbol_zipf(1, 1.5)", "S0"}, []form{
		{params{setting, constant(double)}, bindZipfCount},
		{params{text, repeated(anything)}, bindZipfList},
	}},
	{"rnd_str rnd_varchar", "As `rnd_symbol`, but a VARCHAR. `rnd_str(min_length, max_length, null_rate)` is a new word of the letters A to Z in each row.", example{"length(rnd_str(5, 5, 0))", "5"}, []form{
		{params{setting, setting, setting}, randomStrings(vec.Varchar, (*dice).fillLetters)},
		{params{setting, setting, setting, setting}, madeUpList(vec.Varchar)},
		{params{repeated(text)}, givenList(vec.Varchar)},
	}},
	{"rnd_char", "One of the letters A to Z.", example{"rnd_char() BETWEEN 'A' AND 'Z'", "true"}, []form{
		{nil, drawing(vec.Varchar, 0, stringsOf(1, 1, (*dice).fillLetters))},
	}},
	{"rnd_bin", "A BINARY of 1 to 32 bytes, or with `(min_length, max_length, null_rate)` of those lengths.", example{"rnd_bin(4, 8, 1)", "NULL"}, []form{
		{nil, drawing(vec.Binary, 0, stringsOf(1, 32, (*dice).fillBytes))},
		{params{setting, setting, setting}, randomStrings(vec.Binary, (*dice).fillBytes)},
	}},
	{"rnd_uuid4 uuid uuidv4 gen_random_uuid", "A version 4 UUID. Like every random value here, it is not meant to be a secret.", example{"substring(uuid()::VARCHAR, 15, 1)", "4"}, []form{
		{nil, drawingEither(vec.UUID, 0, uuids(wideRoll), func(dice) draw { return uuids((*dice).roll) })},
	}},
}}

const letters = 26

// fillLetters takes eight letters from each roll, as digits of a fraction.
func (d *dice) fillLetters(dst []byte) {
	var rest, letter uint64
	for i := range dst {
		if i&7 == 0 {
			rest = d.roll()
		}
		letter, rest = bits.Mul64(rest, letters)
		dst[i] = 'A' + byte(letter)
	}
}

func (d *dice) fillBytes(dst []byte) {
	for i := range dst {
		dst[i] = byte(d.roll())
	}
}

// lengths reads arguments i and i+1 as the least and greatest length of a value.
func (c *call) lengths(i int) (shortest, longest int, err error) {
	lo, hi := c.settingOr(i, 0), c.settingOr(i+1, 0)
	if lo < 0 || hi < lo || hi > maxValueBytes {
		return 0, 0, fmt.Errorf("the lengths of %s must be in order, and from 0 to %d", c.Name, maxValueBytes)
	}
	return int(lo), int(hi), nil
}

func randomStrings(t vec.Type, fill func(*dice, []byte)) binder {
	return func(c *call) (*Scalar, error) {
		shortest, longest, err := c.lengths(0)
		if err != nil {
			return nil, err
		}
		return drawing(t, 2, stringsOf(shortest, longest, fill))(c)
	}
}

func stringsOf(shortest, longest int, fill func(*dice, []byte)) draw {
	return func(d *dice, out *vec.Vector) error {
		return builder(func(dst []byte, _ []*vec.Vector, _ int) []byte {
			start, n := len(dst), shortest+d.below(longest-shortest+1)
			dst = slices.Grow(dst, n)[:start+n]
			fill(d, dst[start:])
			return dst
		}).fill(out, nil)
	}
}

// wideRoll leaves the dice alone: their 64 bits of state could repeat a UUID.
func wideRoll(*dice) uint64 { return rand.Uint64() }

func uuids(roll func(*dice) uint64) draw {
	const version, variant = 0x4 << 12, 0b10 << 62
	return func(d *dice, out *vec.Vector) error {
		return builder(func(dst []byte, _ []*vec.Vector, _ int) []byte {
			dst = endian.BigEndian.AppendUint64(dst, roll(d)&^(0xf<<12)|version)
			return endian.BigEndian.AppendUint64(dst, roll(d)>>2|variant)
		}).fill(out, nil)
	}
}

// maxWords bounds a list that is made up while a statement is prepared.
const maxWords = 1 << 20

// picking draws codes into a list, by weight if there are weights.
func picking(list *vec.Vector, weights []float64) draw {
	dict, slots := vec.NewDictionary(list, false), aliasTable(weights)
	return func(d *dice, out *vec.Vector) error {
		out.ResizeCoded(out.Type, dict, out.Len())
		d.fillCodes(out.Codes, list.Len(), slots)
		if list.MayHaveNulls() {
			out.Valid = vec.Sized(out.Valid, vec.MaskWords(out.Len()))
			asm.Lookup(out.Valid, out.Codes, list.Valid)
		}
		return nil
	}
}

// aliasSlot gives its own code for a roll below keep, and otherwise its alias.
type aliasSlot struct {
	keep  uint64 // of 2^32
	alias uint32
}

// aliasTable evens out weights by Vose's method, so that a draw takes one step.
func aliasTable(weights []float64) []aliasSlot {
	total := 0.0
	for _, w := range weights {
		total += w
	}
	slots, shares := make([]aliasSlot, len(weights)), make([]float64, len(weights))
	var under, over []uint32
	for i, w := range weights {
		slots[i].alias = uint32(i)
		if shares[i] = w / total * float64(len(weights)); shares[i] < 1 {
			under = append(under, uint32(i))
		} else {
			over = append(over, uint32(i))
		}
	}
	for len(under) > 0 && len(over) > 0 {
		poor, rich := under[0], over[0]
		slots[poor], under = aliasSlot{uint64(shares[poor] * (1 << 32)), rich}, under[1:]
		if shares[rich] -= 1 - shares[poor]; shares[rich] < 1 {
			under, over = append(under, rich), over[1:]
		}
	}
	return slots
}

func (d *dice) fillCodes(codes []uint32, count int, slots []aliasSlot) {
	local := *d
	for i := range codes {
		code, rest := bits.Mul64(local.roll(), uint64(count))
		if len(slots) > 0 {
			slot := slots[code]
			code ^= (code ^ uint64(slot.alias)) & -uint64(bit(rest>>32 >= slot.keep))
		}
		codes[i] = uint32(code)
	}
	*d = local
}

// words returns every step-th argument before end, each constant text or NULL.
func (c *call) words(end, step int) (*vec.Vector, error) {
	list := vec.New(vec.Varchar)
	for i := 0; i < end; i += step {
		word := c.Args[i].Const
		if word == nil || word.Valid && !word.Type.IsText() {
			return nil, fmt.Errorf("argument %d of %s must be constant text", i+1, c.Name)
		}
		list.AppendValue(*word)
	}
	return list, nil
}

// weight returns argument i, a constant number that is finite and not negative.
func (c *call) weight(i int) (float64, error) {
	_, isNumber := double.match(c.Args[i], false)
	c.Params[i] = vec.Double
	if x, known := c.constant(i); isNumber && known && x.Float >= 0 && finite(x.Float) {
		return x.Float, nil
	}
	return 0, fmt.Errorf("argument %d of %s must be a constant number that is not negative", i+1, c.Name)
}

func givenList(t vec.Type) binder {
	return func(c *call) (*Scalar, error) {
		list, err := c.words(len(c.Args), 1)
		if err != nil {
			return nil, err
		}
		return c.pickFrom(t, list, nil)
	}
}

func (c *call) pickFrom(t vec.Type, list *vec.Vector, weights []float64) (*Scalar, error) {
	s, err := drawing(t, len(c.Args), picking(list, weights))(c)
	s.Total = !list.MayHaveNulls()
	return s, err
}

func madeUpList(t vec.Type) binder {
	return func(c *call) (*Scalar, error) {
		shortest, longest, err := c.lengths(1)
		count, possible := c.settingOr(0, 0), 0.0
		for length := shortest; length <= longest && possible < maxWords; length++ {
			possible += math.Pow(letters, float64(length))
		}
		if most := int64(min(possible, maxWords, float64(maxValueBytes/max(longest, 1)))); err == nil && (count < 1 || count > most) {
			err = fmt.Errorf("%s can make 1 to %d distinct words of those lengths", c.Name, most)
		}
		if err != nil {
			return nil, err
		}
		from := func(d dice) draw { return picking(d.distinctWords(int(count), shortest, longest), nil) }
		return drawingEither(t, 3, from(dice(rand.Uint64())), from)(c)
	}
}

func (d *dice) distinctWords(count, shortest, longest int) *vec.Vector {
	list, seen := vec.New(vec.Varchar), make(map[string]bool, count)
	for buffer := make([]byte, longest); len(seen) < count; {
		word := buffer[:shortest+d.below(longest-shortest+1)]
		if d.fillLetters(word); !seen[string(word)] {
			seen[string(word)] = true
			list.AppendText(word)
		}
	}
	return list
}

func bindWeightedList(c *call) (*Scalar, error) {
	if len(c.Args)%2 != 0 {
		return nil, errors.New("rnd_symbol_weighted takes pairs of a symbol and its weight")
	}
	list, err := c.words(len(c.Args), 2)
	weights, total := make([]float64, len(c.Args)/2), 0.0
	for i := 0; i < len(weights) && err == nil; i++ {
		weights[i], err = c.weight(2*i + 1)
		total += weights[i]
	}
	if err != nil {
		return nil, err
	}
	if total == 0 || !finite(total) {
		return nil, errors.New("the weights of rnd_symbol_weighted must have a finite sum above zero")
	}
	return c.pickFrom(vec.Symbol, list, weights)
}

func bindZipfCount(c *call) (*Scalar, error) {
	count := c.settingOr(0, 0)
	if count < 1 || count > maxWords {
		return nil, fmt.Errorf("rnd_symbol_zipf can make 1 to %d words", maxWords)
	}
	list, word := vec.New(vec.Varchar), []byte("S")
	for i := range count {
		word = strconv.AppendInt(word[:1], i, 10)
		list.AppendText(word)
	}
	return c.pickByRank(list)
}

func bindZipfList(c *call) (*Scalar, error) {
	list, err := c.words(len(c.Args)-1, 1)
	if err != nil {
		return nil, err
	}
	return c.pickByRank(list)
}

func (c *call) pickByRank(list *vec.Vector) (*Scalar, error) {
	alpha, err := c.weight(len(c.Args) - 1)
	if err != nil {
		return nil, err
	}
	weights := make([]float64, list.Len())
	for i := range weights {
		weights[i] = math.Pow(float64(i+1), -alpha)
	}
	return c.pickFrom(vec.Symbol, list, weights)
}

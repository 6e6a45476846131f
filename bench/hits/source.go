package hits

import (
	"maps"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"
	"github.com/parquet-go/parquet-go"

	"github.com/tsdb/tsdb/bench/synth"
)

// column is a column of the file, with its type in SQL.
type column struct {
	synth.Column[hit]
	sqlType string
}

// A scope picks what a value depends on: it is the same in all hits for which
// the scope returns the same key. The salt tells columns apart.
type scope func(h *hit, salt uint64) uint64

func perHit(h *hit, salt uint64) uint64     { return synth.Mix(h.key, salt) }
func perVisit(h *hit, salt uint64) uint64   { return synth.Mix(h.visit, salt) }
func perUser(h *hit, salt uint64) uint64    { return synth.Mix(h.user, salt) }
func perAddress(h *hit, salt uint64) uint64 { return synth.Mix(h.address, salt) }
func perSite(h *hit, salt uint64) uint64    { return synth.Mix(h.site.key, salt) }

// perSection is shared by about a third of a site's pages.
func perSection(h *hit, salt uint64) uint64 { return synth.Mix(h.site.key+h.url.key%3, salt) }

// perOrigin is shared by about a third of a site's referers.
func perOrigin(h *hit, salt uint64) uint64 { return synth.Mix(h.site.key+h.referer.key%3, salt) }

// together makes the columns that use it rise and fall with each other, as a
// screen's width and height do.
func together(s scope, group uint64) scope {
	return func(h *hit, _ uint64) uint64 { return s(h, group) }
}

// A source computes a column's number from a hit and the column's salt.
type source func(h *hit, salt uint64) int64

func constant(value int64) source { return func(*hit, uint64) int64 { return value } }

// uniform draws numbers of the given width in bits.
func uniform(s scope, bits int) source {
	return func(h *hit, salt uint64) int64 { return int64(s(h, salt) >> (64 - bits)) }
}

// flag is 1 in the given percentage of cases.
func flag(s scope, percent float64) source { return sometimes(s, percent, constant(1)) }

// sometimes is 0 but for the given percentage of cases.
func sometimes(s scope, percent float64, value source) source {
	return func(h *hit, salt uint64) int64 {
		if 100*synth.Unit(s(h, ^salt)) >= percent {
			return 0
		}
		return value(h, salt)
	}
}

// when is 0 unless the hit meets a condition.
func when(condition func(*hit) bool, value source) source {
	return func(h *hit, salt uint64) int64 {
		if !condition(h) {
			return 0
		}
		return value(h, salt)
	}
}

// percent maps common values to their percentage of cases.
type percent map[int64]float64

// mixture draws the common values, and otherwise one of several others, of
// falling popularity and scattered over [1, limit].
func mixture(s scope, common percent, others int, limit int64) source {
	return tabulate(s, common, func(u float64) int64 {
		return 1 + int64(synth.Skewed(u, others, 2))*7919%limit
	})
}

// timing draws 0, and otherwise milliseconds that are mostly near typical.
func timing(zero, typical float64) source {
	return tabulate(perHit, percent{0: zero}, func(u float64) int64 {
		return min(1+int64(typical*u/(1-u)), 30_000)
	})
}

// tabulate draws the common values, and otherwise rest of a number in [0, 1).
func tabulate(s scope, common percent, rest func(u float64) int64) source {
	const size = 1 << 15
	var table []int64
	for _, value := range slices.Sorted(maps.Keys(common)) {
		table = append(table, slices.Repeat([]int64{value}, int(common[value]*size/100))...)
	}
	for i, n := 0, size-len(table); i < n; i++ {
		table = append(table, rest(float64(i)/float64(n)))
	}
	return func(h *hit, salt uint64) int64 { return table[s(h, salt)%size] }
}

// ranked draws 1 to n, with falling popularity.
func ranked(s scope, n int) source { return mixture(s, nil, n, 7918) }

func number(name, sqlType string, node parquet.Node, value source) column {
	salt := xxhash.Sum64String(name)
	return column{synth.Column[hit]{Name: name, Type: node, Int: func(h *hit) int64 { return value(h, salt) }}, sqlType}
}

func short(name string, value source) column { return number(name, "SMALLINT", parquet.Int(16), value) }

func integer(name string, value source) column {
	return number(name, "INTEGER", parquet.Leaf(parquet.Int32Type), value)
}

func long(name string, value source) column {
	return number(name, "BIGINT", parquet.Leaf(parquet.Int64Type), value)
}

func seconds(name string, value source) column {
	return number(name, "TIMESTAMP", parquet.Leaf(parquet.Int64Type), value)
}

func text(name string, value func(dst []byte, h *hit) []byte) column {
	return column{synth.Column[hit]{Name: name, Type: parquet.Leaf(parquet.ByteArrayType), Text: value}, "VARCHAR"}
}

// label spells a number: 0 as empty text, the next as the given names, and
// the rest as invented words.
func label(name string, value source, names ...string) column {
	salt := xxhash.Sum64String(name)
	return text(name, func(dst []byte, h *hit) []byte {
		n := value(h, salt)
		switch {
		case n == 0:
			return dst
		case n <= int64(len(names)):
			return append(dst, names[n-1]...)
		}
		r := synth.Rand(synth.Mix(uint64(n), salt))
		return strconv.AppendInt(append(dst, pick(&r, latin)...), n, 10)
	})
}

// code spells a number from 1 to 676 as two letters.
func code(name string, value source) column {
	salt := xxhash.Sum64String(name)
	return text(name, func(dst []byte, h *hit) []byte {
		n := value(h, salt)
		return append(dst, 'A'+byte(n%26), 'a'+byte(n/26%26))
	})
}

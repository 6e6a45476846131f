package prove

import (
	"math/rand/v2"
	"slices"
)

// Dice makes a grammar's choices and records them. A query is shrunk by erasing
// part of the record and running the grammar again, so that the smaller query is
// as well typed and as deterministic as any other. An erased roll is zero: a
// grammar must put its simplest choice first, and come to an end on all zeros.
type Dice struct {
	rng *rand.Rand // nil in a replay
	place
}

// place is how far the rolls and parts of a record have been read.
type place struct {
	record     *record
	roll, part int
}

// record is the choices behind one part of a query.
type record struct {
	rolls []int
	parts []*record
}

func newDice(rng *rand.Rand) *Dice { return &Dice{rng: rng, place: place{record: new(record)}} }

func replay(r *record) *Dice { return &Dice{place: place{record: r}} }

// Roll returns a number from 0 to n-1.
func (d *Dice) Roll(n int) int {
	if d.rng != nil {
		d.record.rolls = append(d.record.rolls, d.rng.IntN(n))
	}
	if d.roll == len(d.record.rolls) {
		return 0
	}
	d.roll++
	return d.record.rolls[d.roll-1] % n
}

// OneIn is true once in n times, and false when erased.
func (d *Dice) OneIn(n int) bool { return d.Roll(n) == n-1 }

// Part starts a part of the query, such as an expression, that can be erased
// without disturbing the choices around it. Use it as: defer d.Part()().
func (d *Dice) Part() (end func()) {
	if d.part == len(d.record.parts) {
		d.record.parts = append(d.record.parts, new(record))
	}
	d.part++
	outer := d.place
	d.place = place{record: outer.record.parts[outer.part-1]}
	return func() { d.place = outer }
}

// Pick returns one of the choices.
func Pick[T any](d *Dice, choices ...T) T { return choices[d.Roll(len(choices))] }

// simplify tries simpler forms of r and of its parts in place, and keeps those that
// stillFails accepts.
func (r *record) simplify(stillFails func() bool) {
	try := func(simpler record) bool {
		before := *r
		if *r = simpler; stillFails() {
			return true
		}
		*r = before
		return false
	}
	if len(r.rolls)+len(r.parts) == 0 || try(record{}) {
		return
	}
	for i := 0; i < len(r.parts); i++ {
		if len(r.parts[i].rolls) > 0 && try(*r.parts[i]) {
			i = -1
		}
	}
	for i, roll := range r.rolls {
		if roll == 0 {
			continue
		}
		rolls := slices.Clone(r.rolls)
		rolls[i] = 0
		// The roll may count the parts, of which the one that matters is not the first.
		for skip := range min(len(r.parts), 3) + 1 {
			if try(record{rolls, slices.Clone(r.parts[skip:])}) {
				break
			}
		}
	}
	for _, part := range r.parts {
		part.simplify(stillFails)
	}
}

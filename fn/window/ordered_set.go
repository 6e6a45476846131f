package window

import (
	"cmp"
	"slices"
)

// nodeKeys is the most entries in a node of an [orderedSet]. More would make
// insertion move much memory; fewer would make the tree deep.
const nodeKeys = 64

// orderedSet is a multiset that can be indexed: a B-tree that counts the keys
// under each node. Nodes are not merged, only dropped when empty.
type orderedSet[K cmp.Ordered] struct {
	count int
	// keys are a leaf's own, or else the least that each child may have.
	keys     []K
	children []*orderedSet[K]
}

func (s *orderedSet[K]) insert(key K) {
	if right := s.add(key); right != nil {
		left := new(*s)
		*s = orderedSet[K]{left.count + right.count, []K{left.keys[0], right.keys[0]}, []*orderedSet[K]{left, right}}
	}
}

// after returns the number of s's entries that are at most key.
func (s *orderedSet[K]) after(key K) int {
	lo, hi := 0, len(s.keys)
	for lo < hi {
		if middle := (lo + hi) >> 1; s.keys[middle] <= key {
			lo = middle + 1
		} else {
			hi = middle
		}
	}
	return lo
}

// add inserts a key, and returns the upper half of s if that filled it.
func (s *orderedSet[K]) add(key K) *orderedSet[K] {
	s.count++
	at := s.after(key)
	if len(s.children) == 0 {
		s.keys = slices.Insert(s.keys, at, key)
	} else {
		if at == 0 {
			s.keys[0], at = key, 1
		}
		if right := s.children[at-1].add(key); right != nil {
			s.keys, s.children = slices.Insert(s.keys, at, right.keys[0]), slices.Insert(s.children, at, right)
		}
	}
	if len(s.keys) < nodeKeys {
		return nil
	}
	return s.split()
}

func (s *orderedSet[K]) split() *orderedSet[K] {
	const half = nodeKeys / 2
	right := &orderedSet[K]{count: half, keys: append(make([]K, 0, nodeKeys), s.keys[half:]...)}
	if len(s.children) > 0 {
		right.count, right.children, s.children = 0, slices.Clone(s.children[half:]), s.children[:half]
		for _, child := range right.children {
			right.count += child.count
		}
	}
	s.count, s.keys = s.count-right.count, s.keys[:half]
	return right
}

// remove takes out one key, and reports whether there was one. Equal keys can
// span children, of which the last may have lost its own.
func (s *orderedSet[K]) remove(key K) bool {
	for at := s.after(key) - 1; at >= 0; at-- {
		switch {
		case len(s.children) == 0 && s.keys[at] != key:
			return false
		case len(s.children) == 0:
			s.keys = slices.Delete(s.keys, at, at+1)
		case !s.children[at].remove(key):
			if s.keys[at] < key {
				return false
			}
			s.keys[at] = s.children[at].keys[0] // so that the next search passes it by
			continue
		case s.children[at].count == 0:
			s.keys, s.children = slices.Delete(s.keys, at, at+1), slices.Delete(s.children, at, at+1)
		}
		s.count--
		return true
	}
	return false
}

// at returns the key that has rank keys before it.
func (s *orderedSet[K]) at(rank int) K {
	for len(s.children) > 0 {
		i := 0
		for ; rank >= s.children[i].count; i++ {
			rank -= s.children[i].count
		}
		s = s.children[i]
	}
	return s.keys[rank]
}

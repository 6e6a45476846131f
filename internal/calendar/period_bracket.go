package calendar

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// expand visits each text that comes of choosing one item from every bracket.
func (p *periods) expand(text string, visit func(string) error) error {
	if p.expanded += len(text) + 1; p.expanded > maxExpansion {
		return errTooManyPeriods
	}
	open := strings.IndexByte(text, '[')
	if open < 0 {
		return visit(text)
	}
	end := closing(text)
	if end < open {
		return errors.New("its brackets do not match")
	}
	choose := func(item string) error { return p.expand(text[:open]+item+text[end+1:], visit) }
	for items, more := text[open+1:end], true; more; {
		var item string
		item, items, more = cutItem(items)
		if err := eachInRange(strings.TrimSpace(item), choose); err != nil {
			return err
		}
	}
	return nil
}

// cutItem is [strings.Cut] at the comma that ends an item, which one between
// names of days does not.
func cutItem(items string) (item, rest string, more bool) {
	for rest = items; ; {
		_, rest, more = cutOutside(rest, ",")
		if !more {
			return items, "", false
		}
		if next := strings.TrimSpace(rest); next == "" || !isLetter(next[0]) {
			return items[:len(items)-len(rest)-1], rest, true
		}
	}
}

// eachInRange visits the numbers of an item such as "08..12", or else the item.
func eachInRange(item string, visit func(string) error) error {
	if item == "" {
		return errors.New("a bracket has an empty item")
	}
	from, to, _ := strings.Cut(item, "..")
	from = strings.TrimSpace(from)
	first, notFirst := strconv.ParseUint(from, 10, 32)
	last, notLast := strconv.ParseUint(strings.TrimSpace(to), 10, 32)
	if notFirst != nil || notLast != nil {
		return visit(item)
	}
	if first > last {
		return fmt.Errorf("the range %s does not ascend", item)
	}
	for n := first; n <= last; n++ {
		if err := visit(fmt.Sprintf("%0*d", min(len(from), 9), n)); err != nil {
			return err
		}
	}
	return nil
}

// closing returns the place of the ] that closes the first [, or -1.
func closing(text string) int {
	depth := 0
	for i := range len(text) {
		if depth += nesting(text[i]); text[i] == ']' && depth <= 0 {
			return i
		}
	}
	return -1
}

// cutOutside is [strings.Cut] at a one-byte separator that is in no brackets.
func cutOutside(text, separator string) (before, after string, found bool) {
	depth := 0
	for i := range len(text) {
		if depth += nesting(text[i]); depth == 0 && text[i] == separator[0] {
			return text[:i], text[i+1:], true
		}
	}
	return text, "", false
}

func nesting(c byte) int {
	switch c {
	case '[':
		return 1
	case ']':
		return -1
	}
	return 0
}

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

func isDigit(c byte) bool { return c-'0' <= 9 }

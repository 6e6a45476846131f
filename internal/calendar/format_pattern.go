package calendar

import "fmt"

// maxPattern bounds a pattern's bytes, and so the text that a batch can make.
const maxPattern = 1000

// fixed is a number of exactly so many digits.
func fixed(f field, width int) element {
	return element{field: f, width: width, least: width, most: width}
}

// padded is a number that is read with or without its leading zeros.
func padded(f field, width int) element {
	return element{field: f, width: width, least: 1, most: width}
}

// greedy is a number that takes all the digits there are.
func greedy(f field) element { return element{field: f, least: 1, most: 9} }

// digitsAfter makes a number the digits of a fraction that follow some others.
func digitsAfter(skipped int, e element) element { e.skipped = skipped; return e }

// compile splits a pattern into elements. next returns those that start at a
// place, and their length; a length of zero makes the byte there a literal.
func compile(pattern string, next func(at int) (Format, int, error)) (format Format, err error) {
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("a time format may have at most %d bytes", maxPattern)
	}
	for at := 0; at < len(pattern); {
		elements, length, err := next(at)
		if err != nil {
			return nil, fmt.Errorf("invalid time format '%s': %w", pattern, err)
		}
		if length == 0 {
			elements, length = Format{{text: pattern[at : at+1]}}, 1
		}
		for _, e := range elements {
			if last := len(format) - 1; e.field == literal && last >= 0 && format[last].field == literal {
				format[last].text += e.text
			} else {
				format = append(format, e)
			}
		}
		at += length
	}
	return format, nil
}

// longest returns the element of the longest code that starts text.
func longest(codes map[string]element, text string) (element, int) {
	const longestCode = 5
	for n := min(len(text), longestCode); n > 0; n-- {
		if e, ok := codes[text[:n]]; ok {
			return e, n
		}
	}
	return element{}, 0
}

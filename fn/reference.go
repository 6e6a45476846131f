package fn

import (
	"slices"
	"strings"
)

// Entry describes a function for the reference, whose pages are generated from
// entries and whose test runs each example.
type Entry struct {
	// Family is the title of the section.
	Family string
	// Names are the function's own name and then its aliases.
	Names []string
	// Signatures are whole calls, such as "round(DOUBLE, [LONG])".
	Signatures []string
	// About is a sentence or two of Markdown.
	About string
	// Example is an expression, or statements of which the last is a query.
	Example string
	// Gives is the expression's value as text, or else the query's rows as CSV
	// joined by "; ".
	Gives string
}

// Reference describes the functions that users call by name, and the operators
// that have a description. Forms that come without one join the first entry of
// their name that has one.
func Reference() []Entry {
	var entries, bare []Entry
	for _, family := range families {
		for _, f := range family.functions {
			if e := f.entry(family.title); e.About != "" {
				entries = append(entries, e)
			} else if slices.ContainsFunc(e.Names, isCallable) {
				bare = append(bare, e)
			}
		}
	}
	for _, e := range bare {
		if i := slices.IndexFunc(entries, func(other Entry) bool { return other.Names[0] == e.Names[0] }); i >= 0 {
			entries[i].Signatures = append(entries[i].Signatures, e.Signatures...)
		} else {
			entries = append(entries, e)
		}
	}
	return entries
}

func (f function) entry(family string) Entry {
	e := Entry{Family: family, Names: strings.Fields(f.names), About: f.about, Example: f.example.sql, Gives: f.example.gives}
	for _, form := range f.forms {
		if signature := spell(e.Names[0], form.params.names()); !slices.Contains(e.Signatures, signature) {
			e.Signatures = append(e.Signatures, signature)
		}
	}
	return e
}

package input

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tsdb/tsdb/internal/suggest"
)

// Absent stands for the position of a column that is not there.
const Absent = -1

// Names finds targets by the names that a file gives them.
type Names struct {
	targets      []Target
	exact, loose map[string]int
}

// NewNames indexes targets.
func NewNames(targets []Target) *Names {
	n := &Names{targets, map[string]int{}, map[string]int{}}
	for i, t := range targets {
		n.exact[strings.ToLower(t.Name)] = i
		if _, taken := n.loose[loosen(t.Name)]; taken {
			i = Absent
		}
		n.loose[loosen(t.Name)] = i
	}
	return n
}

// Len returns the number of targets, of which a nil Names has none.
func (n *Names) Len() int {
	if n == nil {
		return 0
	}
	return len(n.targets)
}

var wordBreaks = strings.NewReplacer(" ", "", "_", "", "-", "")

func loosen(name string) string { return wordBreaks.Replace(strings.ToLower(name)) }

// Find returns the index of the target with a name, in any letter case and,
// if that leaves no doubt, however its words are joined. Otherwise it returns
// [Absent].
func (n *Names) Find(name string) int {
	if i := n.FindExact(name); i != Absent {
		return i
	}
	if i, ok := n.loose[loosen(name)]; ok && name != "" {
		return i
	}
	return Absent
}

// FindExact is like [Names.Find], but allows only for letter case.
func (n *Names) FindExact(name string) int {
	if i, ok := n.exact[strings.ToLower(name)]; ok {
		return i
	}
	return Absent
}

// Match returns each target's position among a file's columns, or [Absent].
// Columns without a name are passed over.
func (n *Names) Match(columns []string) ([]int, error) {
	positions := make([]int, len(n.targets))
	for i := range positions {
		positions[i] = Absent
	}
	for position, name := range columns {
		switch i := n.Find(name); {
		case name == "":
		case i == Absent:
			return nil, n.unknown(name)
		case positions[i] != Absent:
			return nil, fmt.Errorf("column %s appears twice", Quote(name))
		default:
			positions[i] = position
		}
	}
	for i, t := range n.targets {
		if t.NotNull && positions[i] == Absent {
			return nil, fmt.Errorf("column %q is missing, and cannot be NULL", t.Name)
		}
	}
	return positions, nil
}

func (n *Names) unknown(name string) error {
	known := make([]string, len(n.targets))
	for i, t := range n.targets {
		known[i] = t.Name
	}
	if closest, ok := suggest.Closest(name, known); ok {
		return fmt.Errorf("unknown column %s (did you mean %q?)", Quote(name), closest)
	}
	return fmt.Errorf("unknown column %s (expected %s)", Quote(name), shorten(strings.Join(known, ", ")))
}

// Quote returns a value from a file as an error shows it.
func Quote[T string | []byte](value T) string {
	return fmt.Sprintf("%q", shorten(string(value[:min(len(value), 2*shownBytes)])))
}

// shownBytes is as much of a value as helps to find it in its file.
const shownBytes = 100

func shorten(text string) string {
	if len(text) <= shownBytes {
		return text
	}
	end := shownBytes
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}

// Complete gives every column a name of its own, in any letter case: an empty
// name becomes column0, column1 and so on, and a repeated one gains _1, _2.
func Complete(names []string) []string {
	complete := make([]string, len(names))
	repeats := map[string]int{}
	for i, name := range names {
		if name == "" {
			name = fmt.Sprintf("column%d", i)
		}
		key := strings.ToLower(name)
		for complete[i] = name; repeats[strings.ToLower(complete[i])] > 0; {
			complete[i] = fmt.Sprintf("%s_%d", name, repeats[key])
			repeats[key]++
		}
		repeats[strings.ToLower(complete[i])]++
	}
	return complete
}

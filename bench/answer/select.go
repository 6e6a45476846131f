package answer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Select is a SELECT statement cut into its clauses, so that variants of it
// can be written. An absent clause is empty.
type Select struct {
	Items, From, Where, GroupBy, Having, OrderBy, Limit, Offset string
}

type clause struct {
	keyword string
	text    *string
}

func (s *Select) clauses() []clause {
	return []clause{
		{"SELECT", &s.Items}, {"FROM", &s.From}, {"WHERE", &s.Where}, {"GROUP BY", &s.GroupBy},
		{"HAVING", &s.Having}, {"ORDER BY", &s.OrderBy}, {"LIMIT", &s.Limit}, {"OFFSET", &s.Offset},
	}
}

// ParseSelect cuts up a SELECT that is written on one line.
func ParseSelect(sql string) (Select, error) {
	var s Select
	rest := " " + strings.TrimRight(sql, "; \r\n")
	for _, c := range slices.Backward(s.clauses()) {
		if parts := Split(rest, " "+c.keyword+" "); len(parts) == 2 {
			rest, *c.text = " "+parts[0], parts[1]
		}
	}
	if strings.TrimSpace(rest) != "" || s.Items == "" {
		return Select{}, fmt.Errorf("not a plain SELECT: %s", sql)
	}
	return s, nil
}

func (s Select) String() string {
	var parts []string
	for _, c := range s.clauses() {
		if *c.text != "" {
			parts = append(parts, c.keyword, *c.text)
		}
	}
	return strings.Join(parts, " ")
}

// Split cuts SQL at each separator, in any letter case, that is outside quotes
// and parentheses, and trims the parts.
func Split(sql, separator string) []string {
	var parts []string
	depth, quoted, start := 0, false, 0
	for i := range len(sql) {
		switch c := sql[i]; {
		case c == '\'':
			quoted = !quoted
		case quoted || i < start:
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth == 0 && strings.EqualFold(sql[i:min(i+len(separator), len(sql))], separator):
			parts = append(parts, strings.TrimSpace(sql[start:i]))
			start = i + len(separator)
		}
	}
	if last := strings.TrimSpace(sql[start:]); last != "" {
		parts = append(parts, last)
	}
	return parts
}

var direction = regexp.MustCompile(`(?i)( ASC| DESC)?( NULLS (FIRST|LAST))?$`)

// exposeKeys makes every sort key a column of the answer, by adding those that
// are not after the width that it has. It returns the keys' columns.
func (s Select) exposeKeys(width int) (exposed Select, keys []int) {
	items := Split(s.Items, ",")
	for _, term := range Split(s.OrderBy, ",") {
		key := direction.ReplaceAllString(term, "")
		column := slices.IndexFunc(items, func(item string) bool {
			return slices.Contains(Split(strings.ToLower(item), " as "), strings.ToLower(key))
		})
		if ordinal, err := strconv.Atoi(key); err == nil {
			column = ordinal - 1
		} else if column < 0 || len(items) != width { // a star hides the positions
			column = width + len(Split(s.Items, ",")) - len(items)
			s.Items += fmt.Sprintf(", %s AS sort_key_%d", key, column)
		}
		keys = append(keys, column)
	}
	return s, keys
}

// breakTies orders by the first width columns after the statement's own keys.
func (s Select) breakTies(width int) Select {
	terms := Split(s.OrderBy, ",")
	for column := range width {
		terms = append(terms, strconv.Itoa(column+1))
	}
	s.OrderBy = strings.Join(terms, ", ")
	return s
}

package parse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/internal/suggest"
	"github.com/tsdb/tsdb/sql/ast"
)

var errTooLong = fmt.Errorf("the statement is longer than %d MiB", maxBytes>>20)

// missingFeatures names the SQL that users may know from elsewhere, by the
// phrase at which the grammar stops.
var missingFeatures = []struct{ phrase, feature string }{
	{"WITHIN", "WITHIN"},
	{"FOR UPDATE", "FOR UPDATE"},
	{"UNPIVOT (", "UNPIVOT"},
	{"TABLESAMPLE", "TABLESAMPLE"},
	{"USING SAMPLE", "USING SAMPLE"},
	{"WITH ROLLUP", "WITH ROLLUP"},
	{"WITH TIES", "WITH TIES"},
	{"LATEST BY", "LATEST BY (use LATEST ON ts PARTITION BY key)"},
	{"COLLATE", "COLLATE"},
	{"SIMILAR TO", "SIMILAR TO"},
	{"NOT SIMILAR TO", "SIMILAR TO"},
	{"OVERLAPS (", "OVERLAPS"},
	{"PLACING", "overlay"},
	{"REGEXP", "REGEXP (use ~)"},
	{"ON CONFLICT", "ON CONFLICT"},
	{"RETURNING", "RETURNING"},
	{"STORAGE POLICY", "STORAGE POLICY"},
	{"FORMAT PARQUET", "FORMAT PARQUET"},
	{"IN VOLUME", "IN VOLUME"},
	{"OWNED BY", "OWNED BY"},
	{"{", "a struct"},
	{"$", "$ before anything but a parameter's number"},
	{"`", "a name in backquotes (use double quotes)"},
	{"^", "the operator ^ (use power or xor)"},
	{"**", "the operator ** (use power)"},
}

// missingOperators are operators elsewhere, but not here.
var missingOperators = []string{"<=>", "//", "&&", "@>", "#"}

// Keywords to offer in place of a word that is close to one: verbs where a query
// or a statement starts, and the others anywhere else.
var (
	verbs    = strings.Fields(`SELECT WITH INSERT CREATE DROP COPY EXPLAIN DELETE UPDATE ALTER RENAME TRUNCATE VACUUM SHOW DECLARE`)
	keywords = strings.Fields(`SELECT DISTINCT FROM WHERE GROUP ORDER HAVING LIMIT OFFSET SAMPLE LATEST PARTITION
		FILL ALIGN CALENDAR FIRST LAST OBSERVATION ZONE ASOF JOIN USING TOLERANCE TIMESTAMP BETWEEN LIKE ILIKE ESCAPE
		AND NOT NULL NULLS CASE WHEN THEN ELSE END DESC FILTER EXCLUDE REPLACE WITH VALUES INTO TABLE EXISTS
		DEDUP UPSERT KEYS UNION INTERSECT EXCEPT QUALIFY WINDOW OVER PRECEDING FOLLOWING`)
)

// doubt is a token that was read as a name where a keyword could have stood.
type doubt struct {
	pos      int
	keywords []string
}

// doubtNext notes that the next token might be one of the keywords, misspelled.
func (c *cursor) doubtNext(keywords ...string) {
	c.doubts = append(c.doubts, doubt{c.pos, keywords})
}

func (c *cursor) failf(at ast.Node, format string, args ...any) {
	if c.err == nil {
		c.err = c.src.Errorf(at, format, args...)
	}
}

func (c *cursor) unsupported(at ast.Node, feature string) {
	if c.err == nil {
		c.err = c.src.Unsupported(at, feature)
	}
}

// refuse fails if one of the phrases comes next.
func (c *cursor) refuse(feature string, phrases ...string) {
	if c.at(phrases...) {
		c.unsupported(c.peek(0), feature)
	}
}

// missingFeature names the unsupported feature that comes next, if one does.
func (c *cursor) missingFeature() string {
	for _, m := range missingFeatures {
		if c.match(m.phrase) > 0 {
			return m.feature
		}
	}
	if c.at(missingOperators...) {
		return "the operator " + c.peek(0).key
	}
	return ""
}

// unexpected fails at the next token, with the likeliest explanation.
func (c *cursor) unexpected(want string) {
	t := c.peek(0)
	if feature := c.missingFeature(); feature != "" {
		c.unsupported(t, feature)
	}
	c.blameMisspelling()
	hint := ""
	if keyword, ok := closestKeyword(t, keywords); ok {
		hint = "; did you mean " + keyword + "?"
	}
	c.failf(t, "expected %s, found %s%s", want, c.describe(t), hint)
}

// unexpectedReserved fails at a reserved word that stands where a name must.
func (c *cursor) unexpectedReserved(want string) {
	t := c.peek(0)
	c.blameMisspelling()
	c.failf(t, "expected %s, found the keyword %s; as a name it needs double quotes", want, t.key)
}

// outOfPlace fails at a clause that comes too late, or twice.
func (c *cursor) outOfPlace(order string) {
	c.failf(c.peek(0), "%s is out of place; the order is %s", c.peek(0).key, order)
}

// blameMisspelling fails at a word just behind if it resembles a keyword. In
// `SELECT a FORM t` the grammar takes FORM for an alias, and stops only at t.
func (c *cursor) blameMisspelling() { c.blameMisspellingAt(c.pos) }

// blameMisspellingAt is blameMisspelling for the words just before a position.
func (c *cursor) blameMisspellingAt(pos int) {
	const reach = 3 // `SELCT count(*)` stops three tokens on
	for _, d := range c.doubts {
		near := d.pos <= pos && pos-d.pos <= reach || d.pos == 0 && c.at("FROM") // as in `SELCT a, b FROM t`
		if c.err != nil || !near {
			continue
		}
		t := &c.tokens[d.pos]
		if keyword, ok := closestKeyword(t, d.keywords); ok {
			c.failf(t, "unexpected %s; did you mean %s?", c.describe(t), keyword)
		}
	}
}

func closestKeyword(t *token, keywords []string) (string, bool) {
	const shortest = 3 // any shorter word resembles some keyword
	if t.kind != tokenWord || len(t.key) < shortest || reserved(t.key) || slices.Contains(keywords, t.key) {
		return "", false
	}
	return suggest.Closest(t.key, keywords)
}

// describe quotes a token for an error.
func (c *cursor) describe(t *token) string {
	const longest = 40
	text := c.text(t)
	if short := fmt.Sprintf("%.*s", longest, text); short != text {
		text = short + "..."
	}
	switch t.kind {
	case tokenEnd:
		return "the end of the statement"
	case tokenString, tokenQuoted:
		return text
	}
	return fmt.Sprintf("%q", text)
}

// refuseEach fails if one of the phrases comes next, and names it as the feature.
func (c *cursor) refuseEach(phrases ...string) {
	for _, phrase := range phrases {
		if c.at(phrase) {
			c.unsupported(c.peek(0), strings.TrimSuffix(phrase, " ("))
		}
	}
}

// refuseAfter fails if one of the objects comes next, and names it with its verb.
func (c *cursor) refuseAfter(verb string, objects ...string) {
	for _, object := range objects {
		c.refuse(verb+" "+object, object)
	}
}

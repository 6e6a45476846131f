package duck

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/tsdb/tsdb/bench/prove"
)

// form is a line of a table of functions: a result type, a space and a template.
//
// A type is a kind, which "modest " or "tiny " may bound; T for the kind that is
// wanted; or U for any kind, the same throughout. In the result those words are
// joined by a dash. A template has these holes:
//
//	{type}   an expression
//	{a|b|c}  one of the texts
//	{2}      what filled the second hole
//	{order}  an ORDER BY that leaves no ties
//	{frame}  what follows an aggregate's arguments: FILTER, OVER or nothing
type form struct {
	feature, template string
	size              size
}

var (
	hole  = regexp.MustCompile(`\{[^{}]*\}`)
	sizes = map[string]size{"modest": modest, "tiny": tiny}
)

// parseForms sorts tables of forms, each under its feature, by the kind of their result.
func parseForms(tables ...[2]string) map[kind][]form {
	all := map[kind][]form{}
	for _, table := range tables {
		for line := range strings.Lines(strings.TrimSpace(table[1])) {
			result, template, _ := strings.Cut(strings.TrimSpace(line), " ")
			k, bound := parseType(strings.Replace(result, "-", " ", 1))
			all[k] = append(all[k], form{table[0], strings.TrimSpace(template), bound})
		}
	}
	return all
}

func parseType(name string) (kind, size) {
	if bound, rest, ok := strings.Cut(name, " "); ok {
		return kind(rest), sizes[bound]
	}
	return kind(name), anySize
}

// apply fills in a form. It leaves {frame} to the caller.
func (g *grammar) apply(f form, s scope, k kind, depth int) expr {
	g.use(f.feature)
	var filled []string
	variables := map[kind]kind{"T": k, "U": g.anyKind(s)}
	sql := hole.ReplaceAllStringFunc(f.template, func(braced string) string {
		content := braced[1 : len(braced)-1]
		if n, err := strconv.Atoi(content); err == nil {
			return filled[n-1]
		}
		switch wanted, bound := parseType(content); {
		case content == "frame":
			return braced
		case content == "order":
			content = g.totalOrder(s)
		case strings.Contains(content, "|"):
			content = prove.Pick(g.Dice, strings.Split(content, "|")...)
		case variables[wanted] != "":
			content = g.expr(s, variables[wanted], depth).sql
		default:
			content = within(g.expr(s, wanted, depth), bound).sql
		}
		filled = append(filled, content)
		return content
	})
	return expr{sql: "(" + sql + ")", kind: k, size: f.size}
}

func (e expr) framed(clauses string) expr {
	e.sql = strings.ReplaceAll(e.sql, "{frame}", clauses)
	return e
}

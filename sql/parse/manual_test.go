package parse

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/sql/ast"
)

var (
	sqlBlock = regexp.MustCompile("(?ms)^[ \t]*```(?:questdb-sql|sql)\\b[^\n]*\n(.*?)^[ \t]*```")
	// placeholder matches the notation of a syntax diagram: an ellipsis, <name>,
	// {a | b}, [OPTIONAL] or [, more], and the ${name} or $__macro of other tools.
	placeholder = regexp.MustCompile(`\.\.\.|…|<[A-Za-z][\w -]*>|[{}]|(^|\s)\[\s*([A-Z]{2,}|,)|\$[A-Za-z_]`)
	// queryStart matches a query's first word, or a table with a clause or nothing after it.
	queryStart = regexp.MustCompile(`(?is)^((SELECT|WITH|DECLARE|EXPLAIN|VALUES)\b|\(|` +
		`(\w+|'')\s*($|(WHERE|LATEST|SAMPLE|ORDER|LIMIT|PIVOT|UNION|INTERSECT|EXCEPT|(\w+\s+){0,2}JOIN)\b))`)
)

// example is a statement in the manual.
type example struct{ path, sql string }

// tally counts statements by what the parser makes of them.
type tally struct{ all, parsed, named int }

func (t *tally) add(err error) {
	t.all++
	if err == nil {
		t.parsed++
	} else if errors.Is(err, ast.ErrUnsupported) {
		t.named++
	}
}

func (t *tally) log(tb testing.TB, what string) {
	tb.Logf("%s: %d, of which %d parse (%.1f%%), %d are refused by name, and %d are syntax errors",
		what, t.all, t.parsed, 100*float64(t.parsed)/float64(t.all), t.named, t.all-t.parsed-t.named)
}

// TestQuestDBManual parses the code blocks marked questdb-sql or sql in a checkout
// of github.com/questdb/documentation, cut at their semicolons. What a statement
// counts as depends on its text alone, never on whether it parses:
//
//   - a template has placeholders outside its quotes and comments;
//   - a query is any other statement that starts like one;
//   - the rest are definitions, writes, administration and loose fragments.
//
// With -v it lists each statement but the templates that does not parse.
func TestQuestDBManual(t *testing.T) {
	root := os.Getenv("TSDB_QUESTDB_DOCS")
	if root == "" {
		t.Skip("set TSDB_QUESTDB_DOCS to a checkout of github.com/questdb/documentation")
	}
	var queries, statements, templates, queriesAndTemplates tally
	for _, e := range manualExamples(t, root) {
		_, err := Parse(e.sql)
		bare := withoutQuotesAndComments(e.sql)
		isQuery := queryStart.MatchString(bare)
		if isQuery {
			queriesAndTemplates.add(err)
		}
		if placeholder.MatchString(bare) {
			templates.add(err)
			continue
		}
		if statements.add(err); isQuery {
			queries.add(err)
		}
		if err != nil {
			t.Logf("%s (query: %t): %v", e.path, isQuery, err)
		}
	}
	queries.log(t, "queries")
	statements.log(t, "all statements, queries included")
	templates.log(t, "templates, in neither figure above")
	queriesAndTemplates.log(t, "queries and the templates of queries")
	require.NotZero(t, queries.all)
	assert.GreaterOrEqual(t, queries.parsed*100, queries.all*90)
}

func manualExamples(t *testing.T, root string) (examples []example) {
	manual := os.DirFS(root)
	require.NoError(t, fs.WalkDir(manual, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "node_modules":
			return fs.SkipDir
		case !slices.Contains([]string{".md", ".mdx"}, filepath.Ext(path)):
			return nil
		}
		page, err := fs.ReadFile(manual, path)
		for _, block := range sqlBlock.FindAllStringSubmatch(string(page), -1) {
			splitter := NewSplitter(strings.NewReader(block[1]))
			for sql, end := splitter.Next(); end == nil; sql, end = splitter.Next() {
				examples = append(examples, example{path, sql})
			}
		}
		return err
	}))
	return examples
}

func withoutQuotesAndComments(sql string) string {
	var bare strings.Builder
	for sql != "" {
		switch kind, length := scan(sql); kind {
		case tokenSpace:
			bare.WriteString(" ")
			sql = sql[length:]
		case tokenString, tokenQuoted:
			bare.WriteString("''")
			sql = sql[length:]
		default:
			bare.WriteString(sql[:length])
			sql = sql[length:]
		}
	}
	return bare.String()
}

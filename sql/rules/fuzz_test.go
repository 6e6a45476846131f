package rules_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/bind"
	"github.com/tsdb/tsdb/sql/parse"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// opensFiles matches SQL whose binding might read outside the working directory.
var opensFiles = regexp.MustCompile(`(?i)read_|\bcopy\b|['"](\.\.|[/\\]|\w:[/\\])`)

var errNotRun = errors.New("no plan is run here")

// FuzzFrontEnd holds that any text gives either an optimized plan with the columns
// of the bound one, or an error at a place in the text. The seeds are the SQL
// tests, each among the tables that its script creates.
func FuzzFrontEnd(f *testing.F) {
	paths, err := filepath.Glob("../../testdata/sql/*.test")
	require.NoError(f, err)
	require.NotEmpty(f, paths)
	catalogs := make([]*table.Snapshot, len(paths))
	for i, path := range paths {
		blocks := sqlOfScript(f, path)
		catalogs[i] = catalogOf(f, blocks)
		for _, sql := range blocks {
			f.Add(uint(i), sql)
		}
	}
	f.Fuzz(func(t *testing.T, catalog uint, sql string) {
		if opensFiles.MatchString(sql) {
			t.Skip()
		}
		statements, err := parse.Parse(sql)
		requireUsersError(t, err)
		for _, s := range statements {
			bound, err := bind.Bind(contextFor(s, catalogs[catalog%uint(len(catalogs))]), s)
			if requireUsersError(t, err); err != nil {
				continue
			}
			if root := rowsOf(bound); root != nil {
				want := typesOf(root)
				optimized := optimize(root)
				require.Equal(t, want, typesOf(optimized), plan.Outline(optimized))
			}
		}
	})
}

func requireUsersError(t *testing.T, err error) {
	if err != nil && !errors.Is(err, errNotRun) {
		var place *ast.Error
		require.ErrorAs(t, err, &place)
		require.False(t, strings.HasPrefix(place.Message, "internal error"), place.Message)
	}
}

// sqlOfScript returns the SQL of each block of a file in testdata/sql.
func sqlOfScript(t testing.TB, path string) (blocks []string) {
	script, err := os.ReadFile(path)
	require.NoError(t, err)
	header := regexp.MustCompile(`(?m)^(statement|query|error).*\n`)
	for block := range strings.SplitSeq(strings.ReplaceAll(string(script), "\r", ""), "\n\n") {
		if at := header.FindStringIndex(block); at != nil {
			sql, _, _ := strings.Cut(block[at[1]:], "\n----")
			blocks = append(blocks, sql)
		}
	}
	return blocks
}

// catalogOf creates, empty, the first table of each name that some SQL defines.
func catalogOf(t testing.TB, blocks []string) *table.Snapshot {
	store, err := table.Open(t.TempDir(), table.Options{Manual: true})
	require.NoError(t, err)
	snapshot, err := store.Snapshot()
	require.NoError(t, err)
	t.Cleanup(func() {
		snapshot.Release()
		assert.NoError(t, store.Close())
	})
	for _, sql := range blocks {
		statements, _ := parse.Parse(sql) // some blocks are meant to fail
		for _, s := range statements {
			if _, ok := s.(*ast.CreateTable); !ok {
				continue
			}
			bound, err := bind.Bind(contextFor(s, snapshot), s)
			if create, ok := bound.(*plan.CreateTable); err == nil && ok && store.Create(create.Schema) == nil {
				snapshot.Release()
				snapshot, err = store.Snapshot()
				require.NoError(t, err)
			}
		}
	}
	return snapshot
}

// contextFor gives a statement its catalog, and a 1 for its first few parameters.
func contextFor(s ast.Statement, catalog *table.Snapshot) bind.Context {
	c := bind.Context{
		Snapshot: catalog,
		Now:      time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC),
		Run:      func(plan.Node) (*vec.Batch, error) { return nil, errNotRun },
	}
	for range min(s.Src().Positional, 10) {
		c.Positional = append(c.Positional, vec.IntValue(vec.Long, 1))
	}
	return c
}

// rowsOf returns the plan that a statement runs, if it has one.
func rowsOf(s plan.Statement) plan.Node {
	switch s := s.(type) {
	case *plan.Query:
		return s.Root
	case *plan.Explain:
		return s.Query.Root
	case *plan.CreateTable:
		return s.Rows
	case *plan.Insert:
		return s.Rows
	case *plan.Change:
		return s.Rows
	}
	return nil
}

func typesOf(n plan.Node) (types []vec.Type) {
	for _, column := range n.Columns() {
		types = append(types, column.Type)
	}
	return types
}

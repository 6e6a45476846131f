package tsdb_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	osexec "os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/tsdb/tsdb"

// layers lists the top directories, "." for the root package. A package may
// import its own layer and those before it.
var layers = []string{
	"internal", "asm", "vec", "fn", "column", "partition", "wal", "table", "format",
	"sql", "exec", "engine", ".", "server", "connect", "cmd", "examples",
}

// confined lists the libraries that one directory alone may import.
var confined = map[string]string{
	"github.com/pingcap/":              "sql/parse/",
	"golang.org/x/term":                "cmd/",
	"github.com/reeflective/readline":  "cmd/",
	"github.com/guptarohit/asciigraph": "cmd/",
	"github.com/rivo/uniseg":           "cmd/",
	"github.com/twmb/franz-go/pkg/k":   "connect/kafka/",
	"github.com/minio/":                "connect/s3/",
	"github.com/apache/arrow-go/":      "connect/arrow/",
}

func TestImportOrder(t *testing.T) {
	files := sourceFiles(t)
	require.Contains(t, files, "tsdb.go")
	for _, file := range files {
		layer := layerOf(filepath.ToSlash(filepath.Dir(file)))
		require.GreaterOrEqual(t, layer, 0, "%s is in no layer", file)
		for _, imported := range importsOf(t, file) {
			if dir, ours := strings.CutPrefix(imported, module); ours {
				assert.LessOrEqual(t, layerOf(dir), layer, "%s imports %s, which comes later", file, imported)
			}
			for library, home := range confined {
				if strings.HasPrefix(imported, library) {
					assert.True(t, strings.HasPrefix(file, home), "%s imports %s, which belongs to %s", file, imported, home)
				}
			}
		}
	}
}

// unlinked lists what a program that imports only the root package must not
// link: servers, Kafka, S3, Arrow and terminals.
var unlinked = []string{
	module + "/server", module + "/connect", module + "/cmd", "grpc", "pgx",
	"kafka", "franz", "sarama", "aws", "minio", "arrow", "x/term", "readline", "liner", "charmbracelet", "tty", "asciigraph",
}

func TestRootLinksOnlyTheDatabase(t *testing.T) {
	linked, err := osexec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(linked), module+"/engine")
	for path := range strings.FieldsSeq(string(linked)) {
		for _, word := range unlinked {
			assert.NotContains(t, path, word)
		}
	}
}

func layerOf(dir string) int {
	top, _, _ := strings.Cut(strings.TrimPrefix(dir, "/"), "/")
	return slices.Index(layers, filepath.Clean(top))
}

// sourceFiles lists this module's Go files for every platform, without tests.
func sourceFiles(t *testing.T) (files []string) {
	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		if entry.IsDir() {
			_, err := os.Stat(filepath.Join(path, "go.mod"))
			if isModule := err == nil; isModule || entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".") {
				return fs.SkipDir
			}
		} else if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			files = append(files, path)
		}
		return nil
	}))
	return files
}

func importsOf(t *testing.T, file string) (paths []string) {
	parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
	require.NoError(t, err)
	for _, spec := range parsed.Imports {
		paths = append(paths, strings.Trim(spec.Path.Value, `"`))
	}
	return paths
}

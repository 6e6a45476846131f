package hits

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tsdb/tsdb/bench/engine"
)

// Forms are the extensions of the files that ClickBench publishes. The text
// forms may be followed by .gz.
var Forms = []string{".parquet", ".csv", ".tsv"}

// Form returns a file's extension, apart from .gz.
func Form(file string) string { return filepath.Ext(strings.TrimSuffix(file, ".gz")) }

// byDay is what tsdb adds to the table.
const byDay = " TIMESTAMP(EventTime) PARTITION BY DAY"

// Load returns each engine's statements for files, whose names may be globs.
func (s Script) Load(files []string) (map[engine.Kind][]string, error) {
	own, duck := []string{s.create + byDay}, []string{s.create}
	for _, file := range files {
		path := engine.Literal(file)
		switch Form(file) {
		case ".parquet":
			insert := strings.Replace(s.insert, parquetName, path, 1)
			own, duck = append(own, insert), append(duck, insert)
		case ".csv":
			own = append(own, "COPY hits FROM "+path)
			duck = append(duck, duckText(path, `quote = '"', escape = '"', allow_quoted_nulls = false`, "%s"))
		case ".tsv":
			own = append(own, "COPY hits FROM "+path)
			duck = append(duck, duckText(path, `delim = '\t', quote = '', escape = '', nullstr = '\N'`, duckUnescape()))
		default:
			return nil, fmt.Errorf("%s is none of %s", file, strings.Join(Forms, ", "))
		}
	}
	load := map[engine.Kind][]string{engine.TSDB: own, engine.DuckDB: duck}
	s.loadPeers(load, files)
	return load, nil
}

// duckText loads a text file into DuckDB, passing each text column through the
// expression that textFormat makes of its name.
func duckText(path, options, textFormat string) string {
	var types, values []string
	for _, c := range columns() {
		types = append(types, fmt.Sprintf("%s: '%s'", c.Name, c.sqlType))
		if c.Text != nil {
			values = append(values, fmt.Sprintf(textFormat, c.Name))
		} else {
			values = append(values, c.Name)
		}
	}
	return fmt.Sprintf("INSERT INTO hits SELECT %s FROM read_csv(%s, auto_detect = false, header = false, %s, columns = {%s})",
		strings.Join(values, ", "), path, options, strings.Join(types, ", "))
}

// duckUnescape undoes TSV's backslash escapes, which DuckDB's reader does not
// know. Cutting at escaped backslashes first keeps `\\n` from becoming a newline.
func duckUnescape() string {
	const letters, meanings = "bfnrt0'", "\b\f\n\r\t\x00'"
	piece := "piece"
	for i, letter := range letters {
		piece = fmt.Sprintf("replace(%s, %s, chr(%d))", piece, engine.Literal(`\`+string(letter)), meanings[i])
	}
	return `CASE WHEN contains(%[1]s, '\') THEN array_to_string(list_transform(string_split(%[1]s, '\\'), lambda piece: ` +
		piece + `), '\') ELSE %[1]s END`
}

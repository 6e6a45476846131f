package format

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// textCase is a file and what reading it gives: rows, or part of an error.
type textCase struct {
	name, file, content, options, into string
	want, err                          string
	writes                             bool // so that it may start again
}

func runTextCases(t *testing.T, file string, cases []textCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			read := load
			if c.writes {
				read = loadAsWrite
			}
			got, err := read(writeFile(t, t.TempDir(), cmp.Or(c.file, file), c.content), c.options, targets(c.into))
			if c.err != "" {
				require.ErrorContains(t, err, c.err, got)
				return
			}
			require.NoError(t, err)
			if c.into != "" {
				_, got, _ = strings.Cut(got, "\n")
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestSavedFormsGiveTheSameRows(t *testing.T) {
	const (
		clean = "day,city,temp\n2024-03-04,Köln,1.5\n2024-03-25,Oslo,-1200\n"
		want  = "day:DATE,city:VARCHAR,temp:DOUBLE\n2024-03-04,Köln,1.5\n2024-03-25,Oslo,-1200\n"
	)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	dates := func(first, second string) string { return edit("2024-03-04", first, "2024-03-25", second) }
	for name, content := range map[string]string{
		"clean":               clean,
		"no last line end":    strings.TrimSpace(clean),
		"semicolons":          edit(",", ";"),
		"tabs":                edit(",", "\t"),
		"bars":                edit(",", "|"),
		"declared separator":  "sep=;\r\n" + edit(",", ";"),
		"spaced":              edit(",", ", ", "Oslo", `"Oslo"`),
		"byte-order mark":     "\ufeff" + clean,
		"UTF-16":              utf16,
		"CRLF":                edit("\n", "\r\n"),
		"CR":                  edit("\n", "\r"),
		"empty rows":          "\n" + edit("\n", "\n\n,,\n \n"),
		"quoted empty rows":   "\"\",\"\",\"\"\r\n" + edit("\n", "\r\n\"\",\"\",\"\"\r\n"),
		"title":               "Weather report\n\n" + clean,
		"padded title":        "\"Weather\" report,,\nExported,2024-04-01\n,,\n" + clean,
		"title like a header": "City,all\n" + clean,
		"trailing separator":  edit("\n", ",\n"),
		"all quoted":          `"` + strings.TrimSuffix(edit(",", `","`, "\n", "\"\n\""), `"`),
		"spaced numbers":      edit("1.5", " 1.5 ", "temp", " temp"),
		"decimal comma":       edit(",", ";", "1.5", "1,5", "1200", "1.200"),
		"thousands":           edit("-1200", `"-1,200.0"`),
		"day first":           dates("04/03/2024", "25/03/2024"),
		"month first":         dates("3/4/2024", "3/25/2024"),
		"dots":                dates("04.03.2024", "25.03.2024"),
		"year first":          dates("2024/3/4", "2024/03/25"),
		"month names":         dates("4-Mar-2024", `"March 25, 2024"`),
	} {
		t.Run(name, func(t *testing.T) {
			path := writeFile(t, t.TempDir(), "f.csv", content)
			for _, into := range []string{"", "day:DATE city:VARCHAR temp:DOUBLE"} {
				got, err := load(path, "", targets(into))
				require.NoError(t, err)
				assert.Equal(t, want, got)
			}
		})
	}
}

func TestRecords(t *testing.T) {
	runTextCases(t, "f.csv", []textCase{
		{name: "quoting", content: "a,b\n\"x\r\ny\",\"say \"\"hi\"\"\"\n5\" nail,\"\"\n,z\n",
			want: "a:VARCHAR,b:VARCHAR\n\"x\r\ny\",\"say \"\"hi\"\"\"\n\"5\"\" nail\",\"\"\n,z\n"},
		{name: "escape", content: `a,b` + "\n" + `"x\"y\\",C:\z`, options: `escape=\`, want: "a:VARCHAR,b:VARCHAR\n\"x\"\"y\\\",C:\\z\n"},
		{name: "no quoting", content: "a,b\n\"x,y\n", options: "quote=", want: "a:VARCHAR,b:VARCHAR\n\"\"\"x\",y\n"},
		{name: "nullstr", content: "a,b\nNA,NA\n1,\n", options: "null=NA", want: "a:LONG,b:VARCHAR\n,\n1,\"\"\n"},
		{name: "skip", content: "x,y\n\"\na,b\n1,2\n", options: "skip=2", want: "a:LONG,b:LONG\n1,2\n"},
		{name: "skip all", content: "1\n2", options: "skip=5", into: "a:INT"},
		{name: "too few", content: "a,b\n\"1\n\",2\n3\n", err: "f.csv, line 4: expected 2 fields separated by ',' but found 1"},
		{name: "too many", content: "a,b\n1,2\n3,4,\n", err: "line 3: expected 2 fields"},
		{name: "bad first row", content: "1\n2,3\n4,5\n", err: "line 2: expected 1 field sep"},
		{name: "unclosed", content: "a,b\n1,2\n3,\"x\n4,y\n", err: "line 3: a quoted field is never closed"},
		{name: "after quote", content: "a,b\n1,\"x\"y\n", err: "line 2: text follows a closing quote"},
		{name: "Latin-1", content: "a,b\n1,x\n2,K\xf6ln\n", err: "line 3: the text is not valid UTF-8"},
		{name: "unmarked UTF-16", content: "a\x00\n\x00", err: "UTF-16"},
		{name: "workbook", content: "PK\x03\x04", err: "workbook"},
		{name: "empty", content: "\n", err: "f.csv is empty"},
		{name: "too wide", content: strings.Repeat("1,", 5000), err: "line 1: more than 4096 fields"},
		{name: "too long", content: "a,b\n1,2\n3,\"" + strings.Repeat("x", 17<<20), err: "line 3: a record is longer than the limit of 16 MiB"},
	})
}

func TestInference(t *testing.T) {
	deep := func(usual, last string) string { return "a\n" + strings.Repeat(usual+"\n", 3) + last + "\n" }
	runTextCases(t, "f.csv", []textCase{
		{name: "types", content: "b,l,d,ts,ns,none\nTRUE,-7,1e3,2024-03-04,2024-03-04 01:02:03.123456789,\nfalse,,2,2024-03-04T10:00:00+01:00,2024-03-04,\n",
			want: "b:BOOLEAN,l:LONG,d:DOUBLE,ts:TIMESTAMP,ns:TIMESTAMP_NS,none:VARCHAR\n" +
				"true,-7,1000,2024-03-04T00:00:00.000000Z,2024-03-04T01:02:03.123456789Z,\n" +
				"false,,2,2024-03-04T09:00:00.000000Z,2024-03-04T00:00:00.000000000Z,\n"},
		{name: "text that looks like numbers", content: "zip,id,ip,tel,mixed\n01234,18446744073709551616,192.168.100.200,+4930123456,9007199254740993\n5,1,10.100.100.100,7,0.5\n",
			want: "zip:VARCHAR,id:VARCHAR,ip:VARCHAR,tel:VARCHAR,mixed:VARCHAR\n01234,18446744073709551616,192.168.100.200,+4930123456,9007199254740993\n5,1,10.100.100.100,7,0.5\n"},
		{name: "addresses beside decimal commas", content: "ip;n;x\n192.168.100.200;1.100.200.300;1,5\n0;1.100.200.100;2\n",
			want: "ip:VARCHAR,n:LONG,x:DOUBLE\n192.168.100.200,1100200300,1.5\n0,1100200100,2\n"},
		{name: "addresses and a decimal_separator", content: "ip;x\n192.168.100.200;1\n", options: "decimal_separator=,", want: "ip:VARCHAR,x:LONG\n192.168.100.200,1\n"},
		{name: "notes and grades", content: "a,b\n(1),2-\n", want: "a:VARCHAR,b:VARCHAR\n(1),2-\n"},
		{name: "digits quoted as text", content: "a,b,c\n1,\"2\",3\n4,\"\",\"\"\n", want: "a:LONG,b:VARCHAR,c:LONG\n1,2,3\n4,\"\",\n"},
		{name: "no header", content: "1,x\n2,y\n", want: "column0:LONG,column1:VARCHAR\n1,x\n2,y\n"},
		{name: "no header, decimal commas", content: "1,5;2,5\n3,5;4,5\n", want: "column0:DOUBLE,column1:DOUBLE\n1.5,2.5\n3.5,4.5\n"},
		{name: "odd names", content: ",a,A\n0,x,y\n", want: "column0:LONG,a:VARCHAR,A_1:VARCHAR\n0,x,y\n"},
		{name: "header or not", content: "id,2023\n1,5\n", err: "header=true"},
		{name: "years or a row", content: "name,2023,2024\nann,5,7\n", err: "header=true"},
		{name: "dates or a row", content: "place,1/22/20,1/23/20\nhere,5,7\n", err: "header=true"},
		{name: "years in every row", content: "ann,2023,2024\nbob,1999,2001\n", want: "column0:VARCHAR,column1:LONG,column2:LONG\nann,2023,2024\nbob,1999,2001\n"},
		{name: "header", content: "id,2023\n1,5\n", options: "header=true", want: "id:LONG,2023:LONG\n1,5\n"},
		{name: "one column", content: "name\nSmith;J\nDoe\nRoe\n", want: "name:VARCHAR\nSmith;J\nDoe\nRoe\n"},
		{name: "one column with commas", content: "name\nSmith,J\nDoe,K\n", err: "line 2: expected 1 field sep"},
		{name: "all_varchar", content: "a\n1.50\n", options: "all_varchar=true", want: "a:VARCHAR\n1.50\n"},
		{name: "twelve hours", content: "a\n3/25/2024 12:05 AM\n2024-03-04 01:05:06 PM\n",
			want: "a:TIMESTAMP\n2024-03-25T00:05:00.000000Z\n2024-03-04T13:05:06.000000Z\n"},
		{name: "day or month", content: "a\n01/01/2024\n03/04/2024\n", err: `line 3, column "a", value "03/04/2024": the day or the month may come first: say dateformat=`},
		{name: "settled deep down", content: deep("03/04/2024", "13/04/2024"), options: "sample_size=1", want: "a:DATE\n2024-04-03\n2024-04-03\n2024-04-03\n2024-04-13\n"},
		{name: "settled by a neighbour", content: "a,b\n03/04/2024,04/13/2024\n", want: "a:DATE,b:DATE\n2024-03-04,2024-04-13\n"},
		{name: "dateformat", content: "a,b\n03/04/24,03/04/69 9:30\n", options: "dateformat=%d/%m/%y", want: "a:DATE,b:TIMESTAMP\n2024-04-03,1969-04-03T09:30:00.000000Z\n"},
		{name: "timestampformat", content: "a\n20240304-0930+0100\n", options: "timestampformat=%Y%m%d-%H%M%z", want: "a:TIMESTAMP\n2024-03-04T08:30:00.000000Z\n"},
		{name: "fraction or thousands", content: "a;b\n1,234;x\n", err: "decimal_separator"},
		{name: "thousands or fraction", content: "a;b\n1.234;1,5\n", err: "decimal_separator"},
		{name: "thousands like a neighbour's", content: "a;b\n1.234;1.000,5\n", want: "a:LONG,b:DOUBLE\n1234,1000.5\n"},
		{name: "decimal_separator", content: "a;b\n1,234;1.234\n", options: "decimal_separator=,", want: "a:DOUBLE,b:LONG\n1.234,1234\n"},
		{name: "deep fraction", content: deep("1", "1.5"), options: "sample_size=2", err: `line 5, column "a", value "1.5": does not fit LONG, the type inferred from the first rows: say sample_size=-1`},
		{name: "deep zero", content: deep("1", "007"), options: "sample_size=2", err: "sample_size=-1"},
		{name: "deep digits", content: deep("1.5", "9007199254740993"), options: "sample_size=2", err: "sample_size=-1"},
		{name: "deep time", content: deep("2024-03-04", "2024-03-04 01:00"), options: "sample_size=2", err: "sample_size=-1"},
		{name: "deep nanoseconds", content: deep("2024-03-04 01:00", "2024-03-04 01:00:00.0000001"), options: "sample_size=2", err: "sample_size=-1"},
		{name: "deep doubt", content: deep("01/01/2024", "01/02/2024"), options: "sample_size=2", err: "sample_size=-1"},
		{name: "whole sample", content: deep("1", "1.5"), options: "sample_size=-1", want: "a:DOUBLE\n1\n1\n1\n1.5\n"},
	})
}

func TestTitleOrHeader(t *testing.T) {
	const (
		rows   = "Ann,x,y\nBob,z,w\n"
		titled = "Ann:VARCHAR,x:VARCHAR,y:VARCHAR\nBob,z,w\n"
	)
	runTextCases(t, "f.csv", []textCase{
		{name: "words", content: "Full name,,\n" + rows, err: "line 1: this line may be a title or the header: say skip=1 if it is a title, or header=true"},
		{name: "one word", content: "\nStaff,,\n" + rows, err: "line 2: this line may be a title or the header: say skip=2"},
		{name: "header", content: "Full name,,\n" + rows, options: "header=true", want: "Full name:VARCHAR,column1:VARCHAR,column2:VARCHAR\n" + rows},
		{name: "title", content: "Full name,,\n" + rows, options: "skip=1", want: titled},
		{name: "title apart", content: "Our staff,,\n,,\n" + rows, want: titled},
		{name: "narrow title", content: "Our staff\n" + rows, want: titled},
		{name: "above values", content: "Full name,,\nAnn,1,2\n", want: "Full name:VARCHAR,column1:LONG,column2:LONG\nAnn,1,2\n", options: "header=true"},
		{name: "above values, unasked", content: "Full name,,\nAnn,1,2\n", err: "header=true"},
		{name: "unnamed index", content: ",a\nx,y\n", want: "column0:VARCHAR,a:VARCHAR\nx,y\n"},
	})
}

func TestHeadersInSomeFiles(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "1.csv", "1,x\n")
	writeFile(t, dir, "2.csv", "n,name\n2,y\n")
	writeFile(t, dir, "3.csv", "3,z\n")
	for _, options := range []string{"", "sample_size=1"} {
		_, err := loadAsWrite(filepath.Join(dir, "*"), options, nil)
		require.ErrorContains(t, err, "2.csv, line 1: this line looks like a header, but the first file has none")
		got, err := loadAsWrite(filepath.Join(dir, "[23].csv"), options, nil)
		require.NoError(t, err)
		assert.Equal(t, "n:LONG,name:VARCHAR\n2,y\n3,z\n", got)
	}
	got, err := loadAsWrite(filepath.Join(dir, "*"), "", targets("n:INT name:TEXT"))
	require.NoError(t, err)
	assert.Equal(t, "n:INT,name:VARCHAR\n1,x\n2,y\n3,z\n", got)
}

func TestCommasInText(t *testing.T) {
	const (
		names = "Full name\nDoe, John\nRoe, Jane\nPoe, Ed\n"
		lists = "ids,v\n\"1,2\",1.5\n\"3,10\",2.5\n"
	)
	runTextCases(t, "t.csv", []textCase{
		{name: "one column is no title", content: names, err: "line 2: expected 1 field sep"},
		{name: "one column", content: names, options: "delim=;", want: "Full name:VARCHAR\n\"Doe, John\"\n\"Roe, Jane\"\n\"Poe, Ed\"\n"},
		{name: "lists beside decimal points", content: lists, err: "this may be a list: say decimal_separator='.'"},
		{name: "lists as text", content: lists, options: "decimal_separator=.", want: "ids:VARCHAR,v:DOUBLE\n\"1,2\",1.5\n\"3,10\",2.5\n"},
		{name: "numbers by choice", content: lists, into: "ids:DOUBLE v:DOUBLE", want: "1.2,1.5\n3.1,2.5\n"},
	})
}

func TestCopy(t *testing.T) {
	const table = "id:SHORT! full_name:SYMBOL at:TIMESTAMP"
	runTextCases(t, "f.csv", []textCase{
		{name: "by position", into: table, content: "007,id,2024-03-04\n", want: "7,id,2024-03-04T00:00:00.000000Z\n"},
		{name: "by name", into: table, content: "Full Name,ID\nx,1\n", want: "1,x,\n"},
		{name: "empty", into: table},
		{name: "only a header", into: table, content: "id,at\n"},
		{name: "empty text", into: "a:VARCHAR! b:VARCHAR c:INT", content: ",,1\n\"\",x,\"\"\n", want: "\"\",,1\n\"\",x,\n"},
		{name: "unknown", into: table, content: "id,ful_name\n", err: `line 1: unknown column "ful_name" (did you mean "full_name"?)`},
		{name: "twice", into: table, content: "id,ID\n", err: `column "ID" appears twice`},
		{name: "missing", into: table, content: "at\n", err: `column "id" is missing, and cannot be NULL`},
		{name: "unnamed", into: table, content: "id,at,\n1,,x\n", err: `line 2: field 3 holds "x" but belongs to no column`},
		{name: "extra", into: table, content: "id,more\n1,x\n", err: "say ignore_extra=true to leave it out, or first add it with ALTER TABLE"},
		{name: "wide", into: table, content: "1,x,,more\n", err: "or ignore_extra=true to leave out the last fields"},
		{name: "wide, left out", into: table, content: "1,x,,more\n", options: "ignore_extra=true", want: "1,x,\n"},
		{name: "narrow", into: table, content: "1,x\n", err: "line 1: expected 3 fields"},
		{name: "NULL", into: table, content: "1,x,\n,y,\n", err: `line 2, column "id", value "": the column cannot be NULL`},
		{name: "range", into: table, content: "1,x,\n70000,y,\n", err: `f.csv, line 2, column "id", value "70000": '70000' is out of range for SHORT`},
		{name: "epoch", into: table, content: "1,x,2024\n", err: "a number has no unit of time: say epoch='s'"},
		{name: "day number", into: table, content: "1,x,45355.5\n", err: "a spreadsheet's day numbers count from 1900"},
		{name: "spelled integers", into: "a:INT b:INT c:INT", content: "12.0;1.234.567;\u22123\n", want: "12,1234567,-3\n"},
		{name: "accountants' minus", into: "a:INT b:DOUBLE", content: "a;b\n(12);1.200,5-\n3-;(0,5)\n", want: "-12,-1200.5\n-3,-0.5\n"},
		{name: "negative fraction or thousands", into: "a:DOUBLE b:TEXT", content: "a;b\n(1,234);x\n\u22121,234;y\n", err: "decimal_separator"},
		{name: "two minuses", into: "a:INT", content: "(-1)\n", err: "not a valid INT"},
		{name: "fraction or thousands", into: "a:INT", content: "1.000\n", err: "decimal_separator"},
		{name: "thousands", into: "a:INT b:DOUBLE", content: "1.000;0,5\n", want: "1000,0.5\n"},
		{name: "fraction", into: "a:INT", content: "1\n1.5\n", err: "'1.5' is not a valid INT"},
		{name: "time in a date", into: "a:DATE", content: "2024-03-04 10:00\n", err: "TIMESTAMP"},
		{name: "day or month", into: "a:DATE", content: "03/04/2024\n", err: "dateformat"},
		{name: "wrong dateformat", into: "a:DATE", content: "25/04/2024\n04/25/2024\n", options: "dateformat=%d/%m/%Y", err: "line 2"},
	})
}

func TestTSV(t *testing.T) {
	const head = "a:VARCHAR,b:VARCHAR\n"
	runTextCases(t, "f.tsv", []textCase{
		{name: "dump", content: "a\tb\n\\N\t\n\"x\" y\t1\\t2\\\\n\\\n3\n\"z\"\t\\'\n", want: head + ",\"\"\n\"\"\"x\"\" y\",\"1\t2\\n\n3\"\n\"\"\"z\"\"\",'\n"},
		{name: "plain escapes", content: "a\tb\nx\\ty\tone\\ntwo\n", want: head + "x\ty,\"one\ntwo\"\n"},
		{name: "spreadsheet", content: "a\tb\r\nC:\\Users\\new\\\t\"x\ty \"\"z\"\"\"\r\n", want: head + "C:\\Users\\new\\,\"x\ty \"\"z\"\"\"\n"},
		{name: "quoted lines", content: "a\tb\nx\t\"one\ntwo\"\n", want: head + "x,\"one\ntwo\"\n"},
		{name: "all quoted", content: "\"a\"\t\"b\"\n\"x\"\t\"y\"\n", want: head + "x,y\n"},
		{name: "path or escapes", content: "a\tb\nx\tC:\\temp\\new\n", err: `line 2, column "b", value "C:\\temp\\new": a backslash may be an escape or text`},
		{name: "file or escapes", content: "a\tb\nx\tdocs\\notes.txt\n", err: "escape=''"},
		{name: "Windows or escapes", content: "a\tb\r\nx\tCORP\\tom\r\n", err: "escape=''"},
		{name: "account or escapes", content: "a\tb\nx\tCORP\\tom\n", err: "escape=''"},
		{name: "word or bell", content: "a\tb\nx\thome\\alice\n", err: "escape=''"},
		{name: "no escapes", content: "a\tb\nx\tC:\\temp\\new\n", options: "escape=", want: head + "x,C:\\temp\\new\n"},
		{name: "escapes", content: "a\tb\nx\tC:\\temp\n", options: `escape=\`, want: head + "x,C:\temp\n"},
		{name: "bad escape", content: "a\tb\nx\t\\q\n", options: `escape=\`, err: `unknown escape \q`},
		{name: "last backslash", content: "a\tb\nx\ty\\", options: `escape=\`, err: "ends in a backslash"},
		{name: "quotes or text", content: "a\tb\nx\t\"y\"\n", err: "line 2: the quotes may enclose the value or be part of it"},
		{name: "by delimiter", file: "f.txt", content: "a\tb\n\\N\tx\n", want: head + ",x\n"},
		{name: "by option", file: "f.csv", options: "format=tsv", content: "a\tb\n\\N\tx\n", want: head + ",x\n"},
	})
}

func TestWritesLookAgain(t *testing.T) {
	deep := func(usual, last string) string { return "a;b\n" + strings.Repeat(usual+"\n", 2) + last + "\n" }
	cases := []textCase{
		{name: "fraction", content: deep("1;x", "1.5;y"), want: "a:DOUBLE,b:VARCHAR\n1,x\n1,x\n1.5,y\n"},
		{name: "zero", content: deep("1;x", "007;y"), want: "a:VARCHAR,b:VARCHAR\n1,x\n1,x\n007,y\n"},
		{name: "first value", content: deep("x;", "y;5"), want: "a:VARCHAR,b:LONG\nx,\nx,\ny,5\n"},
		{name: "first text", content: deep("1;", "2;y"), want: "a:LONG,b:VARCHAR\n1,\n1,\n2,y\n"},
		{name: "day first", content: deep("01/01/2024;x", "25/01/2024;y"), into: "a:DATE b:TEXT", want: "2024-01-01,x\n2024-01-01,x\n2024-01-25,y\n"},
		{name: "decimal comma", content: deep("1;2", "1,5;1.000"), into: "a:DOUBLE b:INT", want: "1,2\n1,2\n1.5,1000\n"},
		{name: "lone point", content: deep("1;2", "1;1.000"), into: "a:DOUBLE b:DOUBLE", err: `line 4, column "b", value "1.000": the mark may start a fraction`},
		{name: "still bad", content: deep("1;2", "1;x"), into: "a:INT b:INT", err: `line 4, column "b", value "x"`},
	}
	for i := range cases {
		cases[i].options, cases[i].writes = "sample_size=2", true
	}
	runTextCases(t, "f.csv", cases)
}

func TestFilesKeepTheirOwnSpellings(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "1.csv", "day,x\n01/02/2024,1\n")
	writeFile(t, dir, "2.csv", "day,x\n13/02/2024,2.5\n")
	writeFile(t, dir, "3.csv", "X;Day;new\n1.000,5;14.02.2024;a\n")
	for _, options := range []string{"", "sample_size=1"} {
		got, err := loadAsWrite(filepath.Join(dir, "*"), options, nil)
		require.NoError(t, err)
		assert.Equal(t, "day:DATE,x:DOUBLE,new:VARCHAR\n2024-02-01,1,\n2024-02-13,2.5,\n2024-02-14,1000.5,a\n", got)
	}
	got, err := loadAsWrite(filepath.Join(dir, "*"), "ignore_extra=true", targets("day:DATE"))
	require.NoError(t, err)
	assert.Equal(t, "day:DATE\n2024-02-01\n2024-02-13\n2024-02-14\n", got)
}

func TestEpochs(t *testing.T) {
	runTextCases(t, "f.csv", []textCase{
		{name: "seconds", content: "1700000000.25,86400\n-0.5,2024-03-04\n", options: "epoch=s", into: "a:TIMESTAMP b:DATE",
			want: "2023-11-14T22:13:20.250000Z,1970-01-02\n1969-12-31T23:59:59.500000Z,2024-03-04\n"},
		{name: "by column", content: "a,b,c,n\n1700000000001,2,1000,4\n", options: "epoch=a=ms,B=d,c=ns",
			want: "a:TIMESTAMP,b:DATE,c:TIMESTAMP_NS,n:LONG\n2023-11-14T22:13:20.001000Z,1970-01-03,1970-01-01T00:00:00.000001000Z,4\n"},
		{name: "rounded down", content: "-1\n", options: "epoch=ns", into: "a:TIMESTAMP", want: "1969-12-31T23:59:59.999999Z\n"},
		{name: "wrong unit", content: "1700000000000\n", options: "epoch=s", into: "a:TIMESTAMP", err: "check the unit of epoch"},
		{name: "no midnight", content: "19000\n", options: "epoch=s", into: "a:DATE", err: "epoch='column=d'"},
		{name: "no column", content: "a\n1\n", options: "epoch=s", err: "name one"},
		{name: "unknown column", content: "time\n1\n", options: "epoch=tim=s", err: `did you mean "time"?`},
		{name: "timestamp", content: "a\n2024-03-04\n", options: "timestamp=A", want: "a:TIMESTAMP\n2024-03-04T00:00:00.000000Z\n"},
	})
}

func TestBadRowsAreSkipped(t *testing.T) {
	const content = "1,the first long text\nx,another long text\n3\n4,K\xf6ln\n,y\n6,the last long text\n"
	runTextCases(t, "f.csv", []textCase{
		{name: "each is reported", content: content, options: "max_errors=4", into: "a:INT! b:TEXT", writes: true,
			want: "1,the first long text\n6,the last long text\n" +
				`skipped f.csv, line 2, column "a", value "x": 'x' is not a valid INT (say nullstr if it means NULL, or max_errors to pass over such rows)` + "\n" +
				"skipped f.csv, line 3: expected 2 fields separated by ',' but found 1 in \"3\": say delim if that is the wrong separator, or skip to pass over a title\n" +
				"skipped f.csv, line 4: the text is not valid UTF-8: save the file as UTF-8, or convert it with iconv\n" +
				`skipped f.csv, line 5, column "a", value "": the column cannot be NULL` + "\n"},
		{name: "too many", content: content, options: "max_errors=3", into: "a:INT! b:TEXT", writes: true, err: "more bad rows than max_errors=3 allows"},
		{name: "nowhere to report", content: content, options: "max_errors=3", err: "max_errors is for loads"},
	})
}

func TestRowsOfNothing(t *testing.T) {
	runTextCases(t, "f.csv", []textCase{
		{name: "exported", content: "a,b\n,\n\n1,\n", into: "a:INT b:INT", want: ",\n1,\n"},
		{name: "one column", content: "a\n\n1\n", into: "a:INT", want: "\n1\n"},
		{name: "from a spreadsheet", content: "a,b\r\n1,\r\n,\r\n", into: "a:INT b:INT", want: "1,\n"},
		{name: "all quoted", content: "\"a\",\"b\"\n\"x\",\"y\"\n\"\",\"\"\n", into: "a:TEXT b:TEXT", want: "x,y\n"},
		{name: "empty texts", content: "a,b\nx,y\n\"\",\"\"\n", want: "a:VARCHAR,b:VARCHAR\nx,y\n\"\",\"\"\n"},
		{name: "only empty texts", content: "a,b\n\"\",\"\"\n", into: "a:TEXT! b:TEXT!", want: "\"\",\"\"\n"},
		{name: "digits and empty texts", content: "a,b\n1,y\n\"\",\"\"\n", into: "a:TEXT! b:TEXT!", want: "1,y\n\"\",\"\"\n"},
		{name: "empty texts first", content: "\"\",\"\"\nx,y\n", into: "a:TEXT b:TEXT", want: "\"\",\"\"\nx,y\n"},
		{name: "nothing but empty texts", content: "\"\"\n\"\"\n", into: "a:TEXT", want: "\"\"\n\"\"\n"},
		{name: "a lone NULL", content: "a\n1\n\"\"\n2\n", want: "a:LONG\n1\n\n2\n"},
		{name: "cannot be NULL", content: "a,b\n1,\n,\n", into: "a:INT! b:INT", want: "1,\n"},
	})
}

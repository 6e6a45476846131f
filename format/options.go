package format

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tsdb/tsdb/format/csv"
	"github.com/tsdb/tsdb/internal/suggest"
	"github.com/tsdb/tsdb/vec"
)

// Format is a kind of file.
type Format uint8

// The formats.
const (
	Auto Format = iota // told by the first file's name and content
	CSV
	TSV
	Parquet
	JSON  // an array of objects
	JSONL // an object on each line
	Table // aligned, for people
)

var formatNames = []string{Auto: "auto", CSV: "csv", TSV: "tsv", Parquet: "parquet", JSON: "json", JSONL: "jsonl", Table: "table"}

func (f Format) String() string { return formatNames[f] }

func parseFormat(name string, allowed ...Format) (Format, error) {
	var names []string
	for _, f := range allowed {
		if strings.EqualFold(name, f.String()) {
			return f, nil
		}
		names = append(names, f.String())
	}
	return Auto, fmt.Errorf("unknown format %q; the formats are %s", name, strings.Join(names, ", "))
}

// Options say how to read files. The zero value finds everything out.
type Options struct {
	Format Format

	text           csv.Options
	bytesAreBinary bool
}

// setters holds every option under its own name.
var setters = map[string]func(*Options, vec.Value) error{
	"format": setFormat,
	"header": func(o *Options, v vec.Value) error {
		o.text.Header = new(bool)
		return setBool(o.text.Header, v)
	},
	"delim": func(o *Options, v vec.Value) error { return setChar(&o.text.Delimiter, v, false) },
	"quote": func(o *Options, v vec.Value) error {
		o.text.Quote = new(byte)
		return setChar(o.text.Quote, v, true)
	},
	"escape": func(o *Options, v vec.Value) error {
		o.text.Escape = new(byte)
		return setChar(o.text.Escape, v, true)
	},
	"nullstr": func(o *Options, v vec.Value) error {
		o.text.Null = &v.Text
		return needText(v)
	},
	"skip": func(o *Options, v vec.Value) error {
		o.text.Skip = new(int)
		return setCount(o.text.Skip, v, 0)
	},
	"dateformat":        func(o *Options, v vec.Value) error { return setPattern(&o.text.DateFormat, v) },
	"timestampformat":   func(o *Options, v vec.Value) error { return setPattern(&o.text.TimestampFormat, v) },
	"decimal_separator": setDecimalSeparator,
	"sample_size":       setSampleSize,
	"all_varchar":       func(o *Options, v vec.Value) error { return setBool(&o.text.AllVarchar, v) },
	"binary_as_string":  setBinaryAsString,
}

var aliases = map[string]string{"delimiter": "delim", "sep": "delim", "null": "nullstr"}

// ParseOptions reads the named arguments of read_csv or read_parquet, or the
// options of COPY.
func ParseOptions(named map[string]vec.Value) (Options, error) {
	var o Options
	givenAs := map[string]string{}
	for _, given := range slices.Sorted(maps.Keys(named)) {
		name := strings.ToLower(given)
		if own, ok := aliases[name]; ok {
			name = own
		}
		if setters[name] == nil {
			return Options{}, unknownOption(given)
		}
		if other, ok := givenAs[name]; ok {
			return Options{}, fmt.Errorf("%s and %s are the same option", other, given)
		}
		givenAs[name] = given
		if err := setters[name](&o, named[given]); err != nil {
			return Options{}, fmt.Errorf("option %s: %w", given, err)
		}
	}
	return o, o.text.Validate()
}

func unknownOption(name string) error {
	known := slices.Sorted(maps.Keys(setters))
	if closest, ok := suggest.Closest(name, append(slices.Sorted(maps.Keys(aliases)), known...)); ok {
		return fmt.Errorf("unknown option %q; did you mean %q?", name, closest)
	}
	return fmt.Errorf("unknown option %q; the options are %s", name, strings.Join(known, ", "))
}

func needText(v vec.Value) error {
	if !v.Valid || !v.Type.IsText() {
		return errors.New("expected text in single quotes")
	}
	return nil
}

func setFormat(o *Options, v vec.Value) (err error) {
	o.Format, err = parseFormat(v.Text, Auto, CSV, TSV, Parquet)
	return err
}

func setBool(dst *bool, v vec.Value) error {
	text := v.Text
	if v.Type == vec.Bool || v.Type.IsInteger() {
		text = strconv.FormatInt(v.Int, 10)
	}
	b, err := strconv.ParseBool(text)
	if err != nil || !v.Valid {
		return errors.New("expected true or false")
	}
	*dst = b
	return nil
}

func setCount(dst *int, v vec.Value, least int64) error {
	if !v.Valid || !v.Type.IsInteger() || v.Int < least {
		return fmt.Errorf("expected a whole number, %d or more", least)
	}
	*dst = int(v.Int)
	return nil
}

func setChar(dst *byte, v vec.Value, mayBeEmpty bool) error {
	if err := needText(v); err != nil {
		return err
	}
	switch text := v.Text; {
	case text == "" && mayBeEmpty:
	case text == `\t`:
		*dst = '\t'
	case len(text) == 1 && text[0] < utf8.RuneSelf && !strings.ContainsAny(text, "\x00\r\n"):
		*dst = text[0]
	default:
		return fmt.Errorf("expected one ASCII character other than a line break, not %q", text)
	}
	return nil
}

func setPattern(dst *csv.Pattern, v vec.Value) (err error) {
	if err := needText(v); err != nil {
		return err
	}
	*dst, err = csv.ParsePattern(v.Text)
	return err
}

func setDecimalSeparator(o *Options, v vec.Value) error {
	if v.Text != "." && v.Text != "," {
		return errors.New("expected '.' or ','")
	}
	o.text.Decimal = v.Text[0]
	return nil
}

func setSampleSize(o *Options, v vec.Value) error {
	if v.Type.IsInteger() && v.Int == -1 {
		v.Int = math.MaxInt
	}
	if err := setCount(&o.text.SampleRows, v, 1); err != nil {
		return fmt.Errorf("%w, or -1 for all rows", err)
	}
	return nil
}

func setBinaryAsString(o *Options, v vec.Value) error {
	var asString bool
	err := setBool(&asString, v)
	o.bytesAreBinary = !asString
	return err
}

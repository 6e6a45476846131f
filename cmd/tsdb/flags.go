package main

import (
	"errors"
	"flag"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// parseFlags sets flags wherever they stand, and returns the other arguments.
func parseFlags(flags *flag.FlagSet, args []string) (rest []string, err error) {
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch f := flags.Lookup(name); {
		case arg == "--":
			return append(rest, args...), nil
		case !isFlag(arg):
			rest = append(rest, arg)
			continue
		case name == "h" || name == "help":
			return nil, flag.ErrHelp
		case f == nil:
			return nil, unknown("flag", "--"+name, flagNames(flags))
		case hasValue:
		case isSwitch(f):
			value = "true"
		case len(args) == 0:
			return nil, usagef("--%s needs a value", name)
		default:
			value, args = args[0], args[1:]
		}
		if err := flags.Set(name, value); err != nil {
			return nil, usagef("--%s %s: %v", name, value, err)
		}
	}
	return rest, nil
}

// isFlag tells a flag from SQL that starts with a comment.
func isFlag(arg string) bool {
	return len(arg) > 1 && arg[0] == '-' && !strings.Contains(arg, "\n") && !strings.HasPrefix(arg, "-- ")
}

func isSwitch(f *flag.Flag) bool {
	value, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && value.IsBoolFlag()
}

func flagNames(flags *flag.FlagSet) (names []string) {
	flags.VisitAll(func(f *flag.Flag) { names = append(names, "--"+f.Name) })
	return names
}

var sizeUnits = map[string]float64{
	"": 1, "b": 1,
	"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40,
}

// parseSize reads a positive number of bytes, such as 512MB or 1.5GiB.
func parseSize(text string) (int64, error) {
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	bytes := number * sizeUnits[strings.ToLower(text[len(digits):])]
	if inRange := bytes >= 1 && bytes < math.MaxInt64; err != nil || !inRange {
		return 0, errors.New("want a size such as 512MB or 4GiB")
	}
	return int64(bytes), nil
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, errors.New("want a positive whole number")
	}
	return n, nil
}

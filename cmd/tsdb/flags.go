package main

import (
	"errors"
	"flag"
	"strconv"
	"strings"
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

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, errors.New("want a positive whole number")
	}
	return n, nil
}

// addFlags defines flags that are read alike.
func addFlags[T any](flags *flag.FlagSet, parse func(string) (T, error), targets map[string]*T) {
	for name, to := range targets {
		flags.Func(name, "", func(text string) (err error) {
			*to, err = parse(text)
			return err
		})
	}
}

func addTextFlags(flags *flag.FlagSet, targets map[string]*string) {
	for name, to := range targets {
		flags.StringVar(to, name, "", "")
	}
}

// arguments returns those of a command that has no flags.
func arguments(args []string, n int, usage usageError) ([]string, error) {
	args, err := parseFlags(new(flag.FlagSet), args)
	if err == nil && len(args) != n {
		return nil, usage
	}
	return args, err
}

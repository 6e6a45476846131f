package fn

import (
	"reflect"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/vec"
)

var introspection = family{"System", []function{
	{"typeof pg_typeof", "The name of the argument's type.", example{"typeOf(1 + 0.5)", "DOUBLE"}, []form{
		{params{anything}, func(c *call) (*Scalar, error) { return fixed(vec.TextValue(c.Params[0].String()))(c) }},
	}},
	{"version build", "`tsdb` and the version of the module.", example{"left(version(), 4)", "tsdb"}, []form{
		{nil, func(c *call) (*Scalar, error) { return fixed(vec.TextValue("tsdb " + moduleVersion()))(c) }},
	}},
	fixedName("current_database", "Always `tsdb`: a directory holds one database.", "tsdb"),
	fixedName("current_schema", "Always `public`, which may be written before a table's name. The parentheses are optional.", "public"),
	fixedName("current_user", "Always `tsdb`: there are no users. The parentheses are optional.", "tsdb"),
}}

func fixedName(name, about, value string) function {
	return function{name, about, example{name + "()", value}, []form{{nil, fixed(vec.TextValue(value))}}}
}

// moduleVersion finds this module among those that the program was built from.
func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		path := strings.TrimSuffix(reflect.TypeFor[Scalar]().PkgPath(), "/fn")
		for _, module := range slices.Concat(info.Deps, []*debug.Module{&info.Main}) {
			if module.Path == path && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

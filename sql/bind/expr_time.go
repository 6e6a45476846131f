package bind

import (
	"cmp"
	"slices"
	"time"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

const presentTime = "The present time"

var timeEntries = []fn.Entry{{
	Family: presentTime, Names: []string{"now", "transaction_timestamp", "statement_timestamp", "get_current_timestamp"}, Signatures: []string{"now()"},
	About:   "The time at which the statement began, the same in every row. `current_timestamp` is the same, and `current_date` is its day.",
	Example: "now() > '2024-01-01'", Gives: "true",
}, {
	Family: presentTime, Names: []string{"now_ns"}, Signatures: []string{"now_ns()"},
	About:   "`now()` as a TIMESTAMP_NS.",
	Example: "now_ns()::TIMESTAMP = now()", Gives: "true",
}, {
	Family: presentTime, Names: []string{"today", "yesterday", "tomorrow"}, Signatures: []string{"today([zone])"},
	About:   "That day, in UTC or in a zone. After IN, and in `interval_start` and `interval_end`, it is all the times of the day; elsewhere it is a DATE.",
	Example: "now() IN today('Asia/Tokyo')", Gives: "true",
}, {
	Family: presentTime, Names: []string{"interval"}, Signatures: []string{"interval(TIMESTAMP, TIMESTAMP)"},
	About:   "The times from the first through the second, for use after IN.",
	Example: "'2024-03-04'::TIMESTAMP IN interval('2024-03-01', '2024-03-04')", Gives: "true",
}, {
	Family: presentTime, Names: []string{"interval_start", "interval_end"}, Signatures: []string{"interval_start(interval)"},
	About:   "The first, or the last, time of `interval(a, b)`, `today()`, `yesterday()` or `tomorrow()`.",
	Example: "hour(interval_end(today()))", Gives: "23",
}}

var timeCalls = func() (names []string) {
	for _, e := range timeEntries {
		names = append(names, e.Names...)
	}
	return append(names, "timestamp_sequence", "timestamp_sequence_ns")
}()

// isTimeCall reports whether a call depends on when the statement runs, or on
// the rows before the present one.
func isTimeCall(call *ast.Call) bool {
	return slices.Contains(timeCalls, call.Name.Text) || call.Name.Text == "age" && len(call.Args) == 1
}

func (s scope) timeCall(call *ast.Call) (plan.Expr, error) {
	name := call.Name.Text
	switch name {
	case "timestamp_sequence":
		return s.timestampSequence(call, vec.Timestamp)
	case "timestamp_sequence_ns":
		return s.timestampSequence(call, vec.TimestampNS)
	case "interval":
		return nil, s.src.Errorf(call, "interval(start, end) is not a value: write it after IN, or in interval_start or interval_end")
	case "interval_start", "interval_end":
		return s.endOfStretch(call)
	case "today", "yesterday", "tomorrow":
		day, _, err := s.day(call)
		return timeConstant(vec.Date, day), err
	case "age":
		born, err := s.expr(call.Args[0])
		if err != nil {
			return nil, err
		}
		return s.apply(call, name, timeConstant(vec.Date, calendar.DayAt(s.Now(), time.UTC)), born)
	}
	if len(call.Args) > 0 {
		return nil, s.src.Errorf(call, "%s takes no arguments", name)
	}
	if name == "now_ns" {
		return timeConstant(vec.TimestampNS, s.Now().UnixNano()), nil
	}
	return s.now(), nil
}

func (b *binder) now() *plan.Const { return timeConstant(vec.Timestamp, b.Now().UnixMicro()) }

func timeConstant(t vec.Type, ticks int64) *plan.Const {
	return &plan.Const{Value: vec.IntValue(t, ticks)}
}

// day returns the day that today, yesterday or tomorrow names, and its zone.
func (b *binder) day(call *ast.Call) (day int64, zone *time.Location, err error) {
	if len(call.Args) > 1 {
		err = b.src.Errorf(call, "%s takes at most a time zone", call.Name.Text)
	} else if len(call.Args) == 1 {
		zone, err = parseSetting(b, call.Args[0], "a time zone", calendar.LoadZone)
	}
	zone = cmp.Or(zone, time.UTC)
	return calendar.DayAt(b.Now(), zone) + daysFromToday[call.Name.Text], zone, err
}

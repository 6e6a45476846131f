package fn

import (
	"fmt"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

var timeFormats = family{"Times as text", []function{
	{"to_str", "A time as text, by a format of QuestDB's letters.", example{"to_str('2024-03-04T09:30', 'EE d MMM yyyy HH:mm')", "Monday 4 Mar 2024 09:30"}, []form{
		{params{instant, constant(text)}, printingBy(0, lettersOrTemplate)},
	}},
	{"to_char", "A time as text, by a format of PostgreSQL's templates.", example{"to_char('2024-03-04T15:30', 'Dy DD Mon YYYY HH12:MI am')", "Mon 04 Mar 2024 03:30 pm"}, []form{
		{params{instant, constant(text)}, printingBy(0, calendar.TemplateFormat)},
	}},
	{"strftime", "A time as text, by a format of `%` codes, which may come first.", example{"strftime(DATE '2024-03-04', '%d.%m.%y')", "04.03.24"}, []form{
		{params{instant, constant(text)}, printingBy(0, calendar.PercentFormat)},
		{params{constant(text), instant}, printingBy(1, calendar.PercentFormat)},
	}},
	{"strptime", "Text read by a format of `%` codes. Text that does not match is an error. With `%n` the result is a TIMESTAMP_NS.", example{"strptime('4.3.2024', '%d.%m.%Y')", "2024-03-04T00:00:00.000000Z"}, []form{
		{params{text, constant(text)}, readingPercents(unmatched)},
	}},
	{"try_strptime", "`strptime`, but NULL for text that does not match.", example{"try_strptime('31.2.2024', '%d.%m.%Y')", "NULL"}, []form{
		{params{text, constant(text)}, readingPercents(nil)},
	}},
	{"dayname", "The English name of the day of the week.", example{"dayname(DATE '2024-03-04')", "Monday"}, []form{
		{params{instant}, naming("%A")},
	}},
	{"monthname", "The English name of the month.", example{"monthname(DATE '2024-03-04')", "March"}, []form{
		{params{instant}, naming("%B")},
	}},
}}

// printingBy prints the time that is argument i by the pattern that is the other.
func printingBy(i int, compile func(string) (calendar.Format, error)) binder {
	return func(c *call) (*Scalar, error) {
		format, err := compile(c.Args[1-i].Const.Text)
		return printingTime(i, c.Params[i], format), err
	}
}

func lettersOrTemplate(pattern string) (calendar.Format, error) {
	if calendar.IsTemplate(pattern) {
		return calendar.TemplateFormat(pattern)
	}
	return calendar.LetterFormat(pattern)
}

func naming(code string) binder {
	return func(c *call) (*Scalar, error) {
		format, err := calendar.PercentFormat(code)
		return printingTime(0, c.Params[0], format), err
	}
}

func printingTime(i int, t vec.Type, format calendar.Format) *Scalar {
	return strict(vec.Varchar, func() kernel {
		f := format.For(t.TickNanos())
		return builder(func(dst []byte, args []*vec.Vector, row int) []byte { return f.Append(dst, args[i].Ints[row]) }).fill
	})
}

func readingISO(t vec.Type) binder {
	return func(c *call) (*Scalar, error) { return Cast(c.Params[0], t, true) }
}

// readingLetters reads by a pattern of QuestDB's, unless it is PostgreSQL's.
func readingLetters(t vec.Type) binder {
	return func(c *call) (*Scalar, error) {
		pattern, compile, result := c.Args[1].Const.Text, lettersOrTemplate, t
		if calendar.MayBeTemplate(pattern) {
			compile = calendar.TemplateFormat
		}
		format, err := compile(pattern)
		if err != nil {
			return nil, err
		}
		if format.HasTimeOfDay() {
			result = max(t, vec.Timestamp)
		}
		return readingTime(result, format, 1970, nil)(c)
	}
}

func readingPercents(explain fault) binder {
	return func(c *call) (*Scalar, error) {
		format, err := calendar.PercentFormat(c.Args[1].Const.Text)
		if err != nil {
			return nil, err
		}
		t := vec.Timestamp
		if format.HasNanos() {
			t = vec.TimestampNS
		}
		return readingTime(t, format, 1900, explain)(c)
	}
}

// readingTime reads times in a format, which are in a year unless it has one.
// Without explain, text that does not match is NULL.
func readingTime(t vec.Type, format calendar.Format, year int64, explain fault) binder {
	return perGoroutine(func() binder {
		f := format.For(t.TickNanos())
		read := eachRow(func(args []*vec.Vector, row int) (int64, bool) { return f.Parse(textAt(args[0], row), year) })
		if explain == nil {
			return orNull(t, read)
		}
		return checked(t, read, explain)
	})
}

func unmatched(_ *call, args []*vec.Vector, row int) error {
	return fmt.Errorf("%s is not a time in the format %s", quote(args[0], row), quote(args[1], row))
}

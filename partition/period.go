package partition

import "strings"

// Period is the length of a table's partitions, which follow the UTC calendar.
// The numbers are stored.
type Period uint8

// The periods.
const (
	None Period = iota // one partition holds every row
	Hour
	Day
	Week // from Monday
	Month
	Year
)

var periodNames = [...]string{None: "NONE", Hour: "HOUR", Day: "DAY", Week: "WEEK", Month: "MONTH", Year: "YEAR"}

// ParsePeriod finds a period by its name, in any letter case.
func ParsePeriod(name string) (Period, bool) {
	for p, known := range periodNames {
		if strings.EqualFold(name, known) {
			return Period(p), true
		}
	}
	return None, false
}

// Known reports whether p, which may come from a file, is a period of this release.
func (p Period) Known() bool { return int(p) < len(periodNames) }

func (p Period) String() string {
	if !p.Known() {
		return "UNKNOWN"
	}
	return periodNames[p]
}

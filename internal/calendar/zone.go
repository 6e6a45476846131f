package calendar

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for systems that have no zone database
)

// abbreviations are the usual ones that the zone database lacks. That of a
// standard time stands for its region, and that of a summer time for its offset.
var abbreviations = map[string]string{
	"PST": "America/Los_Angeles", "CST": "America/Chicago", "AKST": "America/Anchorage",
	"JST": "Asia/Tokyo", "KST": "Asia/Seoul", "HKT": "Asia/Hong_Kong", "SGT": "Asia/Singapore", "IST": "Asia/Kolkata",
	"MSK": "Europe/Moscow", "AEST": "Australia/Sydney", "NZST": "Pacific/Auckland",
	"PDT": "-07", "MDT": "-06", "CDT": "-05", "EDT": "-04", "AKDT": "-08",
	"BST": "+01", "WEST": "+01", "CEST": "+02", "EEST": "+03", "AEDT": "+11", "NZDT": "+13",
}

// LoadZone finds a time zone by its IANA name or an abbreviation, or makes one
// from an offset east of Greenwich such as "+02:00" or "UTC+2".
func LoadZone(name string) (*time.Location, error) {
	upper := strings.ToUpper(name)
	if upper == "UTC" || upper == "GMT" || upper == "Z" {
		return time.UTC, nil
	}
	if meant, ok := abbreviations[upper]; ok {
		return LoadZone(meant)
	}
	offset := strings.TrimPrefix(strings.TrimPrefix(upper, "UTC"), "GMT")
	if seconds, ok := parseSignedOffset([]byte(offset)); ok {
		return time.FixedZone(name, int(seconds)), nil
	}
	// Package time gives these two names meanings of its own.
	if name != "" && name != "Local" {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("unknown time zone '%.80s': expected a name such as 'Europe/Berlin' or an offset such as '+02:00'", name)
}

// ParseOffset reads hours and minutes with an optional sign, such as "-00:15".
func ParseOffset(text string) (time.Duration, error) {
	seconds, ok := parseSignedOffset([]byte(text))
	if !ok {
		seconds, ok = parseSignedOffset([]byte("+" + text))
	}
	if !ok {
		return 0, fmt.Errorf("invalid offset '%s': expected hours and minutes, such as '+02:00'", text)
	}
	return time.Duration(seconds) * time.Second, nil
}

// offsetAt returns how many seconds a zone's clocks are ahead of UTC.
func offsetAt(zone *time.Location, sec int64) int64 {
	_, offset := time.Unix(sec, 0).In(zone).Zone()
	return int64(offset)
}

// standardOffset returns a zone's offset outside summer time, under its latest rules.
func standardOffset(zone *time.Location) int64 {
	return min(offsetAt(zone, Days(2100, 1, 1)*secondsPerDay), offsetAt(zone, Days(2100, 7, 1)*secondsPerDay))
}

// firstInstant returns the first second at which a zone's clocks read wall or
// later. Unlike [time.Date] it is monotonic: a repeated reading gives its first
// occurrence, and a skipped one the moment of the skip.
func firstInstant(zone *time.Location, wall int64) int64 {
	if zone == time.UTC {
		return wall
	}
	for from := wall - secondsPerDay; ; { // no offset reaches a day
		local := time.Unix(from, 0).In(zone)
		_, offset := local.Zone()
		sec := max(from, wall-int64(offset))
		_, end := local.ZoneBounds()
		if end.IsZero() || sec < end.Unix() {
			return sec
		}
		if end.Unix() <= from {
			// Where it extrapolates rules, package time ends a leap year a
			// day early, and reports that end all through the last day.
			end = end.Add(secondsPerDay * time.Second)
			if sec < end.Unix() {
				return sec
			}
		}
		from = max(end.Unix(), from+1)
	}
}

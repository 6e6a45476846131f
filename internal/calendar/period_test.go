package calendar

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var aThursday = time.Date(2026, 1, 22, 14, 35, 22, 0, time.UTC)

func TestPeriods(t *testing.T) {
	// Each range is written as its start and its exclusive end.
	for text, want := range map[string]string{
		"2024":                                 "2024 2025",
		"1969-12":                              "1969-12 1970",
		"2024-03-04 09:30":                     "2024-03-04T09:30 2024-03-04T09:31",
		"2024-03-04T09:30:00.25+02:00":         "2024-03-04T07:30:00.25 2024-03-04T07:30:00.26",
		"2024-03-04;1s500T":                    "2024-03-04 2024-03-04T00:00:01.5",
		"2024-04;-3d":                          "2024-04 2024-04-28",
		"2024-03-04T23;2h;-1d;2":               "2024-03-03T23 2024-03-04T01 2024-03-04T23 2024-03-05T01",
		"2024-01-15T[09:00, 10:30];2h":         "2024-01-15T09 2024-01-15T12:30",
		"[2024-12-31,2025-01-[01..02]]":        "2024-12-31 2025-01-03",
		"[2024-01-15@+01,2024-01-16]T08;1h":    "2024-01-15T07 2024-01-15T08 2024-01-16T08 2024-01-16T09",
		"2024-01-15T[09:00@Asia/Tokyo,09];1h":  "2024-01-15 2024-01-15T01 2024-01-15T09 2024-01-15T10",
		"2024-[01,04]-[01..07]T02:00#Sun;6h":   "2024-01-07T02 2024-01-07T08 2024-04-07T02 2024-04-07T08",
		"[2024-W01#Mon,tuesday, 2024-W02-7]":   "2024-01-01 2024-01-03 2024-01-14 2024-01-15",
		"2024-10-27@Europe/Berlin":             "2024-10-26T22 2024-10-27T23",
		"$now - 2h..$now":                      "2026-01-22T12:35:22 2026-01-22T14:35:22.000001",
		"$now-500T;1s":                         "2026-01-22T14:35:21.5 2026-01-22T14:35:22.5",
		"$TODAY + 1M":                          "2026-02-22 2026-02-23",
		"$todayT09:30":                         "2026-01-22T09:30 2026-01-22T09:31",
		"$today@Pacific/Auckland":              "2026-01-22T11 2026-01-23T11",
		"$today - 5bd..$today - 1bd":           "2026-01-15 2026-01-17 2026-01-19 2026-01-22",
		"[$yesterday..$today]T14:00#wd;1h":     "2026-01-21T14 2026-01-21T15 2026-01-22T14 2026-01-22T15",
		"[$today + 2d + 1bd, $today + 3d-1bd]": "2026-01-23 2026-01-24 2026-01-26 2026-01-27",
	} {
		var ranges Ranges
		for ends := strings.Fields(want); len(ends) > 0; ends = ends[2:] {
			start, err := ParseTime([]byte(ends[0]), 1e3, nil)
			require.NoError(t, err)
			end, err := ParseTime([]byte(ends[1]), 1e3, nil)
			require.NoError(t, err)
			ranges = append(ranges, Range{start, end - 1})
		}
		got, err := ParsePeriods(text, aThursday, 1e3)
		require.NoError(t, err)
		assert.Equal(t, ranges, got, text)
	}
}

func TestBadPeriods(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "not a date",
		"2023-02-29":               "not a date",
		"2023-W53":                 "not a date",
		"2024-01-[10":              "brackets do not match",
		"2024-01-[]":               "empty item",
		"2024-01-[15..10]":         "does not ascend",
		"$now..$now - 1h":          "does not ascend",
		"2024-01-01T24":            "not a time of day",
		"2024@Mars":                "unknown time zone",
		"2024#Someday":             "unknown day",
		"$then":                    "unknown variable",
		"2024;1bd":                 "not a duration",
		"2024;99999999999y":        "too long",
		"2024-01-01;1s;1s;1000000": "more than 100000",
		strings.Repeat("[", 1e5) + strings.Repeat("]", 1e5): "more than 100000",
	} {
		_, err := ParsePeriods(text, aThursday, 1e3)
		assert.ErrorContains(t, err, want)
	}
}

func TestMangledTextNeverPanics(*testing.T) {
	parts := strings.Fields("2024 -01 -W 1 9999999999 [ ] , .. $now $today + - T : . @ UTC # wd ; h bd y % Y FM \" SSS U+ z a E")
	r := rand.New(rand.NewPCG(1, 2))
	mangled := func() (text string) {
		for range r.IntN(8) {
			text += parts[r.IntN(len(parts))]
		}
		return text
	}
	for range 5000 {
		text := mangled()
		_, _ = ParsePeriods(text, aThursday, 1)
		for _, compile := range []func(string) (Format, error){LetterFormat, PercentFormat, TemplateFormat} {
			if format, err := compile(text); err == nil {
				f := format.For(1e3)
				f.Parse(f.Append(nil, int64(r.Uint64())), 1970)
				f.Parse([]byte(mangled()), 1970)
			}
		}
	}
}

func TestClockAgreesWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, name := range []string{"Europe/Berlin", "Australia/Lord_Howe", "Pacific/Apia", "-03:30"} {
		zone, err := LoadZone(name)
		require.NoError(t, err)
		clock := NewClock(zone, 1e9)
		for range 5000 {
			sec := r.Int64N(8e9) - 3e9
			wall, _ := clock.Local(sec)
			require.Equal(t, sec+offsetAt(zone, sec), wall)
			back, _ := clock.UTC(wall)
			require.Equal(t, firstInstant(zone, wall), back, "%s at %d", name, sec)
		}
	}
}

package calendar

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseTime(t *testing.T) {
	for text, want := range map[string]string{
		"2024":                                 "2024-01-01T00:00:00.000000Z",
		"2024-03":                              "2024-03-01T00:00:00.000000Z",
		"2024/03/04":                           "2024-03-04T00:00:00.000000Z",
		" 2024-3-4 9:30 ":                      "2024-03-04T09:30:00.000000Z",
		"2024-03-04T09":                        "2024-03-04T09:00:00.000000Z",
		"2024-03-04T09+02":                     "2024-03-04T07:00:00.000000Z",
		"2024-02-29 09:30:01.5 UTC":            "2024-02-29T09:30:01.500000Z",
		"2024-03-04T09:30:00-0530":             "2024-03-04T15:00:00.000000Z",
		"1969-12-31T23:59:59.99999999999Z":     "1969-12-31T23:59:59.999999Z",
		"-0001-12-31T23:00:00.000001 +01:00  ": "-0001-12-31T22:00:00.000001Z",
	} {
		assert.Equal(t, want, string(AppendTime(nil, micros(t, text, nil), 1e3)), text)
	}
	for _, text := range []string{
		"", "24", "20240304", "123456", "2024-", "2024-13", "2023-02-29", "2024-03/04", "2024-03-04T", "2024-03-04-05",
		"2024-03-04T24:00:00", "2024-03-04T09:60", "2024-03-04T09:30:60", "2024-03-04T09:30.5", "2024-03-04T09:30:00.",
		"2024-03-04T09:30:001", "2024-03-04T09:3::00", "2024-03-04T09:30:00+25", "2024-03-04T09:30:00Zx", "300000-01-01",
	} {
		_, err := ParseTime([]byte(text), 1e3, nil)
		assert.ErrorContains(t, err, "'"+text+"'")
	}
	_, err := ParseTime([]byte("2262-04-11T23:47:16.854775808"), 1, nil)
	assert.ErrorIs(t, err, ErrRange)
	_, err = ParseDate([]byte("2024-03-04 00:00:01"))
	assert.ErrorContains(t, err, "TIMESTAMP")
}

func TestAgreesWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	times := []int64{math.MinInt64, math.MaxInt64, 0, -1}
	for range 10_000 {
		times = append(times, int64(r.Uint64())>>r.IntN(12))
	}
	for _, x := range times {
		for tick, want := range map[int64]string{
			1:   time.Unix(0, x).UTC().Format("2006-01-02T15:04:05.000000000Z"),
			1e3: time.UnixMicro(x).UTC().Format("2006-01-02T15:04:05.000000Z"),
		} {
			require.Equal(t, want, string(AppendTime(nil, x, tick)))
			parsed, err := ParseTime([]byte(want), tick, nil)
			require.NoError(t, err)
			converted, err := FromTime(ToTime(x, tick), tick)
			require.NoError(t, err)
			require.Equal(t, [2]int64{x, x}, [2]int64{parsed, converted})
		}
		want := time.Unix(x>>32*secondsPerDay, 0).UTC().Format(time.DateOnly)
		require.Equal(t, want, string(AppendDate(nil, x>>32)))
		days, err := ParseDate([]byte(want))
		require.NoError(t, err)
		require.Equal(t, x>>32, days)
	}
}

func BenchmarkParseTime(b *testing.B) {
	for _, text := range []string{"2024-03-04", "2024-03-04 09:30:00", "2024-03-04T09:30:00.123456Z"} {
		b.Run(text, func(b *testing.B) {
			b.ReportAllocs()
			for text := []byte(text); b.Loop(); {
				_, _ = ParseTime(text, 1e3, nil)
			}
		})
	}
}

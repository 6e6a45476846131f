package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWrites(t *testing.T) {
	out := bench(t, "writes", "-rows", "150000", "-duration", "100ms")
	assert.Regexp(t, `(?s)holds its rows.*append: .*DuckDB.*single: .*late: .*own.*dedup: .*dedup-tied: `, out)
}

func TestViews(t *testing.T) {
	out := bench(t, "views", "-rows", "20000", "-cases", "late")
	assert.Regexp(t, `(?s)late .*%.*market-hourly .* market\n.*p99-daily .* market\n.*Every answer is the same`, out)
}

func TestSoakChecksItsAnswers(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), []string{"soak", "-duration", "3s", "-rate", "50000", "-dir", t.TempDir()}, &out); err != nil {
		for line := range strings.Lines(err.Error()) {
			assert.Contains(t, line, "has not levelled off", "which is all that so short a run is forgiven")
		}
	}
	assert.Contains(t, out.String(), "Every answer was right")
}

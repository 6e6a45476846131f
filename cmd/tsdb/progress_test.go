package main

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBar(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		half := func() float64 { return 0.5 }
		quick := startBar(&screen, half)
		time.Sleep(barDelay - time.Millisecond)
		quick.stop()
		assert.Empty(t, screen.String(), "quick work shows no bar")

		slow := startBar(&screen, half)
		time.Sleep(barDelay + barRefresh + time.Millisecond)
		_, err := io.WriteString(slow.stopBefore(&screen), "rows")
		require.NoError(t, err)
		assert.Regexp(t, `^(\r\[={15} {15}\]  50%  [\d.]+ s){2}\r +\rrows$`, screen.String())
	})
	assert.Contains(t, barLine(7, time.Second), "=] 100%")
}

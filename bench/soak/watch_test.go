package soak

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestJudge(t *testing.T) {
	var level, leaking []sample
	for i := range 30 {
		warm := float64(min(i, 5))
		level = append(level, sample{40 * warm, 9, 80 + float64(i%4), 30, 90, 5})
		leaking = append(leaking, sample{40 * warm, 9 + float64(2*i), 80, 30, 90, 5})
	}
	assert.NoError(t, judge(level, io.Discard))
	assert.EqualError(t, judge(leaking, io.Discard), "descriptors has not levelled off: it went from 39.0 to 59.0")
}

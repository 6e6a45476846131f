package ast

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestErrorPointsAtItsNode(t *testing.T) {
	src := &Source{Text: "SELECT 1,\r\n\t'é', x\r\nFROM t"}
	err := src.Errorf(Span{Start: strings.Index(src.Text, "x")}, "bad: %w", io.EOF)
	assert.EqualError(t, err, "line 2, column 7: bad: EOF\n   'é', x\n        ^")
	assert.ErrorIs(t, err, io.EOF)
}

func TestErrorShortensALongLine(t *testing.T) {
	side, shown := strings.Repeat("é", 1000), strings.Repeat("é", excerptRadius)
	src := &Source{Text: side + side}
	assert.EqualError(t, src.Unsupported(Span{Start: len(side)}, "this"),
		"line 1, column 1001: this is not supported\n  ..."+shown+shown+"...\n  "+strings.Repeat(" ", 3+excerptRadius)+"^")
}

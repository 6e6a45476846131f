package line

import (
	"bytes"
	"fmt"
	"regexp"
	"sync/atomic"

	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/format/record"
)

// AllMeasurements reads every line, with its measurement in a column of that name.
const AllMeasurements = "*"

var measurementColumn = []byte("measurement")

type syntax struct {
	timeColumn  []byte
	measurement string
	// first is the measurement that all lines must share, if none was chosen.
	first atomic.Pointer[string]
}

// New returns the syntax for one set of files, whose timestamps go in a column.
// It reads the lines of one measurement: if that is empty, the only one.
func New(timeColumn, measurement string) record.Syntax {
	return &syntax{timeColumn: []byte(timeColumn), measurement: measurement}
}

// Starts reports whether a file's first bytes look like line protocol.
func Starts(head []byte) bool {
	var p Parser
	for p.Reset(head[len(preamble.Find(head)):]); !p.Done(); {
		if isPoint, err := p.Next(); isPoint || err != nil {
			return isPoint
		}
	}
	return false
}

// preamble matches the statements with which InfluxDB's exports begin.
var preamble = regexp.MustCompile(`\A(#.*\n|\s)*# DDL\s((CREATE |#).*\n|\s)*`)

func (s *syntax) Open(c *record.Cutter, _ *record.Columns) (*record.Layout, error) {
	c.Discard(len(preamble.Find(c.Head())))
	return &record.Layout{
		WholeRecords: wholeLines,
		NewScanner:   func(row *record.Row) record.Scanner { return &scanner{syntax: s, row: row} },
	}, nil
}

// wholeLines returns the position after the last line end that is not escaped.
func wholeLines(data []byte) int {
	for {
		end := bytes.LastIndexByte(data, '\n')
		if end < 0 {
			return 0
		}
		if data = bytes.TrimRight(data[:end], `\`); (end-len(data))%2 == 0 {
			return end + 1
		}
	}
}

func (s *syntax) wants(measurement []byte) (bool, error) {
	if s.measurement != "" {
		return s.measurement == AllMeasurements || s.measurement == string(measurement), nil
	}
	if s.first.Load() == nil {
		s.first.CompareAndSwap(nil, new(string(measurement)))
	}
	if first := *s.first.Load(); first != string(measurement) {
		return false, fmt.Errorf("measurement %s is not %s like the others: say %s to load one of them, or %s for all",
			input.Quote(measurement), input.Quote(first), input.Say("measurement", "'NAME'"), input.Say("measurement", "'*'"))
	}
	return true, nil
}

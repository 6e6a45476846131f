// Package input holds what the readers of all file formats share: the
// interfaces they implement, decompression, and the matching of a file's
// columns to a table's. It is not public API.
//
// A [Source] is immutable and holds no open file. A [Cutter] walks one file
// serially and cheaply, and each [Chunk] that it yields goes to exactly one
// [Decoder], which does the costly work on a goroutine of its own.
package input

import (
	"errors"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

// MaxColumns is the most columns that a file may have. It bounds what a
// decoder allocates for a file that is not what it claims to be.
const MaxColumns = 4096

// Target is a column that a file's values are read into.
type Target struct {
	Name    string
	Type    vec.Type
	NotNull bool
	// Key says that the column is a DEDUP key, whose times are never rounded.
	Key bool
}

// Cast returns the conversion of a type's values to t's.
func (t Target) Cast(from vec.Type) (*fn.Scalar, error) {
	if t.Key {
		return fn.AssignKey(from, t.Type)
	}
	return fn.Assign(from, t.Type)
}

// ErrNull refuses a NULL for a target that is NotNull.
var ErrNull = errors.New("the column cannot be NULL")

// IsTime reports whether t is DATE or a timestamp.
func IsTime(t vec.Type) bool { return t == vec.Date || t.IsTimestamp() }

// EpochAdvice tells how to load integers as times, whose unit is never guessed.
const EpochAdvice = "an integer has no unit of time: load it with INSERT … SELECT and to_timestamp(seconds), " +
	"epoch_ms(n), epoch_us(n), epoch_ns(n) or make_date(days)"

// Source reads the files of one format as rows of the same columns.
type Source interface {
	Targets() []Target
	// Cut opens one of the files.
	Cut(path string) (Cutter, error)
	// NewDecoder returns a decoder of the targets with the given indexes.
	NewDecoder(wanted []int) Decoder
}

// Chunk is a run of whole rows, in a form that only its Source knows.
type Chunk any

// Cutter divides one file into chunks.
type Cutter interface {
	// Next returns the next chunk, or nil at the end of the file.
	Next() (Chunk, error)
	// Offset returns roughly how many of the file's bytes have been cut.
	Offset() int64
	Close() error
}

// Decoder turns chunks into batches.
type Decoder interface {
	// Start takes over a chunk, abandoning what is left of the last one.
	Start(Chunk) error
	// Next fills an empty batch, which stays empty at the chunk's end.
	Next(*vec.Batch) error
	Close() error
}

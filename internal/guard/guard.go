// Package guard keeps a fault in a mapped file, or a bug, from taking the host
// process down. Every goroutine that reads mapped memory runs under [Run].
// It is not public API.
package guard

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// ErrFault reports a read of mapped memory that the system could not serve.
var ErrFault = errors.New("a mapped file could not be read: it was cut short, or its disk failed")

// ErrPanic reports a bug.
var ErrPanic = errors.New("internal error")

// failure is the panic of [Fail].
type failure struct{ err error }

// Fail makes the enclosing [Run] return err. It is for damage found by a read of
// mapped memory that has no way to report an error, just as it has none for a fault.
func Fail(err error) { panic(failure{err}) }

// Run calls f and returns its error, or one that stands for its panic. The
// goroutine gets its own setting for faults back afterwards.
func Run(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.err
		case interface{ Addr() uintptr }:
			err = fmt.Errorf("%w (address %#x)", ErrFault, cause.Addr())
		default:
			err = fmt.Errorf("%w: %v\n%s", ErrPanic, cause, debug.Stack())
		}
	}()
	return f()
}

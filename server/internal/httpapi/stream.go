package httpapi

import (
	"errors"
	"io"
	"net/http"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/vec"
)

const (
	// sendBytes is the least that is worth sending before a result ends. Until then
	// an error can still have its proper status. It is also the most that a client
	// must read within one deadline.
	sendBytes = 64 << 10
	// holdBytes bounds the text of one batch that waits to be sent. Only a batch of
	// huge values passes it, and keeps its cursor waiting for the client.
	holdBytes = 4 << 20
)

// stream is a successful response of any length.
type stream struct {
	*call
	header  map[string]string // to send with the first bytes
	held    []byte
	started bool
}

func (s *stream) Write(p []byte) (int, error) {
	s.held = append(s.held, p...)
	return len(p), s.send(holdBytes)
}

// send sends what is held, if that is at least so many bytes.
func (s *stream) send(least int) error {
	if len(s.held) < least {
		return nil
	}
	if !s.started {
		for name, value := range s.header {
			s.w.Header().Set(name, value)
		}
		s.started = true
	}
	rest := s.held
	for s.held = s.held[:0]; len(rest) > 0; {
		s.extendWrite()
		n, err := s.w.Write(rest[:min(len(rest), 4*sendBytes)])
		if err != nil {
			return err
		}
		rest = rest[n:]
	}
	return nil
}

// breakOff ends a response that has begun, so that nobody takes it for whole: it
// lacks HTTP's last chunk, and for clients that cannot tell, its last line is
// neither JSON nor CSV where it stands.
func (s *stream) breakOff(err error) {
	s.counts.failures.Add(1)
	s.held = append(append(s.held[:0], '\n'), marshal(map[string]string{"error": s.Disclose(err.Error())})...)
	s.held = append(s.held, "\n\""...)
	if s.send(0) == nil {
		_ = s.control.Flush()
	}
	panic(http.ErrAbortHandler) // which is how net/http is told
}

// encoder is a writer of package output.
type encoder interface {
	Write(*vec.Batch) error
	io.Closer
}

// window chooses rows by their numbers, which count from zero.
type window struct {
	first, end int64
	// counts says to read on past the end, to learn the number of rows.
	counts bool
}

// writeRange encodes rows lo to hi-1, if there are any.
func writeRange(to encoder, b *vec.Batch, lo, hi int) error {
	switch {
	case lo >= hi:
		return nil
	case hi-lo == b.Rows:
		return to.Write(b)
	}
	part := b.Like()
	part.Gather(b, vec.Sequence(nil, lo, hi))
	return to.Write(part)
}

// copyRows encodes the rows in a window, and returns how many it has passed. It
// sends between batches, when the cursor holds no thread.
func (s *stream) copyRows(to encoder, cursor *engine.Cursor, w window) (passed int64, err error) {
	consume := func(b *vec.Batch) error {
		lo, hi := max(w.first-passed, 0), min(w.end-passed, int64(b.Rows))
		passed += int64(b.Rows)
		return writeRange(to, b, int(min(lo, int64(b.Rows))), int(max(hi, 0)))
	}
	for (w.counts || passed < w.end) && cursor.Next(consume) {
		if later, ok := to.(interface{ Advance() error }); ok {
			err = later.Advance()
		}
		if err = errors.Join(err, s.send(sendBytes)); err != nil {
			return 0, err
		}
	}
	if err := cursor.Err(); err != nil {
		return 0, err
	}
	if cursor.Close(); !w.counts {
		passed = min(passed, w.end)
	}
	return passed, to.Close()
}

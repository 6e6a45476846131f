// Package httpapi answers HTTP as QuestDB does: SQL at /exec and /exp, files at
// /imp, and line protocol at /write and /api/v2/write. It adds server-sent events
// at /subscribe.
//
// Every request passes the checks of guard.go. Bodies are read (body.go) and
// results written (stream.go) a piece at a time, each under a deadline, so a slow
// client holds little, and only for as long as it makes progress.
package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/engine/ingest"
	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/server/internal/access"
	"github.com/tsdb/tsdb/table"
)

// Config is what the handler serves, and to whom.
type Config struct {
	Engine *engine.Engine
	access.Policy
	// Hosts are names, besides localhost, by which loopback may be reached.
	Hosts []string
	// Closing ends when the server starts to shut down, for answers that have no end.
	Closing context.Context
	// Metrics writes the database's figures for Prometheus.
	Metrics func(io.Writer) error
	// Pages answers for all other paths. It asks for no password, so must hold no data.
	Pages http.Handler
}

type handler struct {
	Config
	routes http.ServeMux
	counts counts
	lines  *ingest.Writer
}

// New returns the handler of all paths.
func New(c Config) http.Handler {
	h := &handler{Config: c, lines: ingest.NewWriter(c.Engine)}
	for pattern, serve := range map[string]func(*call){
		"GET /exec": (*call).exec, "POST /exec": (*call).exec,
		"GET /exp": (*call).export, "POST /exp": (*call).export,
		"GET /subscribe": (*call).subscribe, "POST /subscribe": (*call).subscribe,
		"POST /imp":   (*call).importFile,
		"POST /write": (*call).write, "POST /api/v2/write": (*call).write,
		"GET /metrics": (*call).metrics,
	} {
		h.route(pattern, signedIn(serve))
	}
	h.route("GET /ping", (*call).ping)
	h.route("GET /health", (*call).health)
	h.route("GET /settings", (*call).settings)
	h.route("GET /", func(c *call) {
		c.extendWrite()
		h.Pages.ServeHTTP(c.w, c.r)
	})
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range protections {
		w.Header().Set(name, value)
	}
	c := h.newCall(w, r)
	if r.ContentLength != 0 {
		c.extendRead() // or net/http would wait for ever for a body that we leave unread
	}
	defer c.extendWrite() // for what net/http still holds
	if err := h.checkHost(r); err != nil {
		c.refuse(err)
		return
	}
	h.routes.ServeHTTP(w, r)
}

func (h *handler) route(pattern string, serve func(*call)) {
	h.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { serve(h.newCall(w, r)) })
}

// call is one request and its answer.
type call struct {
	*handler
	w       http.ResponseWriter
	r       *http.Request
	control *http.ResponseController
	user    *access.User // nil until signed in
	drained bool         // the body has been read to its end, or has failed
}

func (h *handler) newCall(w http.ResponseWriter, r *http.Request) *call {
	return &call{handler: h, w: w, r: r, control: http.NewResponseController(w), drained: r.ContentLength == 0}
}

// jsonType has no charset, with which QuestDB's clients would not know it.
const jsonType = "application/json"

// answer sends a whole response.
func (c *call) answer(status int, contentType string, body []byte) {
	c.discardBody()
	c.extendWrite()
	if status >= http.StatusBadRequest {
		c.counts.failures.Add(1)
	}
	if status == http.StatusServiceUnavailable {
		c.w.Header().Set("Retry-After", "1")
	}
	c.w.Header().Set("Content-Type", contentType)
	c.w.WriteHeader(status)
	_, _ = c.w.Write(body) // nobody is left to tell
	_ = c.control.Flush()  // which sends it in chunks: QuestDB's Java client may read no other body
}

func (c *call) answerJSON(status int, body any) { c.answer(status, jsonType, marshal(body)) }

// marshal encodes a value that holds only text, whole numbers and truth values,
// which cannot fail.
func marshal(value any) []byte {
	text, _ := json.Marshal(value)
	return text
}

// statusError is an error that has a status of its own.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return e.message }

func errorf(status int, format string, args ...any) error {
	return &statusError{status, fmt.Sprintf(format, args...)}
}

// statusOf tells the client whose fault an error is. Clients send a write again
// after 500 and 503, and drop it after 400.
func statusOf(err error) int {
	if known, ok := errors.AsType[*statusError](err); ok {
		return known.status
	}
	switch {
	case errors.Is(err, table.ErrReadOnly), errors.Is(err, engine.ErrDenied):
		return http.StatusForbidden
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.DeadlineExceeded):
		return http.StatusRequestTimeout
	case errors.Is(err, table.ErrClosed), errors.Is(err, memory.ErrLimit), errors.Is(err, table.ErrUnavailable), errors.Is(err, access.ErrThrottled):
		return http.StatusServiceUnavailable
	case errors.Is(err, table.ErrPositionExpired):
		return http.StatusGone
	case errors.Is(err, ingest.ErrTooMany):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, table.ErrCommitUnknown), errors.Is(err, table.ErrCorrupt), errors.Is(err, guard.ErrPanic), isDiskFault(err):
		return http.StatusInternalServerError
	}
	return http.StatusBadRequest
}

func isDiskFault(err error) bool {
	_, ok := errors.AsType[*fs.PathError](err)
	return ok && !errors.Is(err, fs.ErrNotExist)
}

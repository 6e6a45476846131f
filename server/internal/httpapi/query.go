package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/sql/ast"
)

// maxQueryBytes bounds a posted query. Every connection may hold one.
const maxQueryBytes = 1 << 20

// query is a request to /exec, /exp or /subscribe.
type query struct {
	stream
	params url.Values
	window window

	last     *engine.Statement
	cursor   *engine.Cursor
	compiled time.Duration // until the cursor was ready
}

// serveQuery starts the request's SQL, and has respond write to the stream.
// Before anything runs, prepare checks the parameters that only it knows.
func (c *call) serveQuery(prepare, respond func(*query) error) {
	q := &query{stream: stream{call: c}}
	err := q.run(prepare, respond)
	switch {
	case err == nil:
		_ = q.send(0) // nobody is left to tell
	case q.started:
		q.breakOff(err)
	default:
		q.fail(err)
	}
}

// fail answers with an error, before anything else has been sent.
func (q *query) fail(err error) {
	message, position := place(err)
	q.answerJSON(statusOf(err), map[string]any{"query": q.text(), "error": q.Disclose(message), "position": position})
}

func (q *query) text() string { return q.params.Get("query") }

func (q *query) flag(name string) bool { return strings.EqualFold(q.params.Get(name), "true") }

func (q *query) run(prepare, respond func(*query) error) error {
	if err := q.readParams(); err != nil {
		return err
	}
	timeout, err := q.timeout()
	if err = cmp.Or(err, q.readLimit(), prepare(q)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(q.r.Context(), timeout)
	defer cancel()
	began := time.Now()
	script, err := q.Engine.Parse(ctx, q.text())
	if err != nil {
		return err
	}
	if q.cursor, err = q.Engine.Query(ctx, script, engine.Request{Rights: q.user.Rights}); err != nil {
		return err
	}
	defer q.cursor.Close()
	q.last, q.compiled = script[len(script)-1], time.Since(began)
	return respond(q)
}

// readParams reads the URL, and a body that is a form or else the SQL itself.
func (q *query) readParams() (err error) {
	if q.r.Method == http.MethodHead {
		return errorf(http.StatusMethodNotAllowed, "HEAD runs no statement")
	}
	if q.params, err = parseParams(q.r.URL.RawQuery); err != nil || q.r.ContentLength == 0 {
		return err
	}
	body, err := q.body(min(maxQueryBytes, q.Limits.BodyBytes))
	if err != nil {
		return err
	}
	text, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	if kind, _, _ := mime.ParseMediaType(q.r.Header.Get("Content-Type")); kind != "application/x-www-form-urlencoded" {
		q.params.Add("query", string(text))
		return nil
	}
	form, err := parseParams(string(text))
	maps.Copy(q.params, form)
	return err
}

// parseParams lets a semicolon stand for itself, as QuestDB does.
func parseParams(text string) (url.Values, error) {
	params, err := url.ParseQuery(strings.ReplaceAll(text, ";", "%3B"))
	if err != nil {
		err = fmt.Errorf("the parameters are not URL-encoded: %w", err)
	}
	return params, err
}

// timeout is in milliseconds in a header, or in seconds in a parameter.
func (q *query) timeout() (time.Duration, error) {
	text, unit := q.r.Header.Get("Statement-Timeout"), time.Millisecond
	if text == "" {
		text, unit = cmp.Or(q.params.Get("timeout"), "0"), time.Second
	}
	n, err := strconv.ParseUint(text, 10, 32)
	switch {
	case err != nil:
		return 0, fmt.Errorf("the timeout %q is not a whole number below 2^32", text)
	case n == 0:
		return math.MaxInt64, nil
	}
	return time.Duration(n) * unit, nil
}

// readLimit reads "10" or "11,20", whose rows count from one.
func (q *query) readLimit() error {
	limit := q.params.Get("limit")
	first, last, isRange := strings.Cut(limit, ",")
	if !isRange {
		first, last = "1", first
	}
	lo, loErr := strconv.ParseUint(first, 10, 63)
	hi, hiErr := strconv.ParseUint(cmp.Or(last, strconv.FormatInt(math.MaxInt64, 10)), 10, 63)
	if loErr != nil || hiErr != nil {
		return fmt.Errorf("the limit %q is not like 10 or 11,20; for the last rows, put LIMIT -10 in the query", limit)
	}
	q.window = window{first: max(int64(lo)-1, 0), end: int64(hi)}
	return nil
}

// place returns an error's message, and the characters of the SQL before its cause.
func place(err error) (message string, position int) {
	placed, ok := errors.AsType[*ast.Error](err)
	if !ok {
		return err.Error(), 0
	}
	return placed.Message, placed.Offset()
}

package httpapi

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/tsdb/tsdb/engine/ingest"
	"github.com/tsdb/tsdb/format/input"
)

// writeFailure is how /write fails. QuestDB's Java client reads no other fields.
type writeFailure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Line    int    `json:"line,omitempty"`
}

// write commits line protocol.
func (c *call) write() {
	rows, err := c.writeLines()
	if err == nil {
		c.counts.rows.Add(int64(rows))
		c.w.WriteHeader(http.StatusNoContent)
		return
	}
	status, failure := statusOf(err), writeFailure{Message: "nothing was written: " + err.Error()}
	_, known := errors.AsType[*statusError](err)
	if bad, ok := errors.AsType[*ingest.LineError](err); ok {
		failure.Line = bad.Line
	} else if status == http.StatusBadRequest && !known {
		status = http.StatusInternalServerError // or the client would drop good lines
	}
	if status == http.StatusInternalServerError {
		failure.Message = err.Error() // which may be that the outcome is unknown
	}
	failure.Code, failure.Message = codeOf(status), c.Disclose(failure.Message)
	c.answerJSON(status, failure)
}

func (c *call) writeLines() (rows int, err error) {
	if err := c.user.Rights.CheckWrite(); err != nil {
		return 0, err
	}
	o := ingest.Options{Tables: c.Limits.Tables, Columns: c.Limits.Columns, Bytes: c.r.ContentLength}
	params, err := parseParams(c.r.URL.RawQuery)
	if err == nil {
		o.Precision, err = input.ParseUnit(cmp.Or(params.Get("precision"), "ns"))
	}
	if err != nil {
		return 0, errorf(http.StatusBadRequest, "the precision: %v", err)
	}
	body, err := c.body(c.Limits.BodyBytes)
	if err != nil {
		return 0, err
	}
	return c.lines.Write(c.r.Context(), body, o)
}

// codeOf names a status as InfluxDB does.
func codeOf(status int) string {
	if status == http.StatusBadRequest {
		return "invalid"
	}
	return strings.ToLower(http.StatusText(status))
}

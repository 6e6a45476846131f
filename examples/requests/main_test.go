package main

import (
	"context"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

func TestRequestsReachTheChart(t *testing.T) {
	db, err := tsdb.OpenTemp()
	require.NoError(t, err)
	defer db.Close()
	s, err := newService(t.Context(), db)
	require.NoError(t, err)
	get := func(path string) *httptest.ResponseRecorder {
		response := httptest.NewRecorder()
		s.routes().ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		return response
	}

	assert.Equal(t, int(period/step), strings.Count(get("/").Body.String(), "<g>"), "an empty table has a chart too")
	for range 3 {
		assert.Equal(t, "Hello, ada\n", get("/hello/ada").Body.String())
	}
	assert.Contains(t, get("/hello/"+url.PathEscape("<b>bold</b>")).Header().Get("Content-Type"), "text/plain")
	assert.Equal(t, http.StatusNotFound, get("/"+strings.Repeat("%C3%A9", 500)).Code)
	require.NoError(t, s.requests.Flush(t.Context()))

	figures, err := s.report(t.Context(), time.Now())
	require.NoError(t, err)
	var total stepTotals
	for _, s := range figures.Steps {
		total.Requests, total.Failed = total.Requests+s.Requests, total.Failed+s.Failed
	}
	assert.Equal(t, stepTotals{Requests: 6, Failed: 1}, total)

	dashboard := get("/").Body.String()
	assert.Contains(t, dashboard, "<td>/hello/ada<td>200<td>3<td>")
	assert.Contains(t, dashboard, "&lt;b&gt;bold&lt;/b&gt;")
	assert.NotContains(t, dashboard, "<b>")
	assert.NotContains(t, dashboard, strings.Repeat("é", maxPathBytes))
	assert.Contains(t, get("/metrics").Body.String(), "tsdb_rows_written_total")
}

// cancelOnServing is a log that ends a context once the server listens.
type cancelOnServing context.CancelFunc

func (cancel cancelOnServing) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "serving http://") {
		cancel()
	}
	return len(line), nil
}

func TestRunStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	defer log.SetOutput(log.Writer())
	log.SetOutput(cancelOnServing(cancel))
	require.NoError(t, run(ctx, "127.0.0.1:0", t.TempDir()))
	assert.ErrorIs(t, ctx.Err(), context.Canceled)
}

package server_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/server"
)

// FuzzRequest sends any parameters, header and body to each path.
func FuzzRequest(f *testing.F) {
	db, err := tsdb.Open(f.TempDir(), tsdb.WithMemoryLimit(64<<20))
	require.NoError(f, err)
	f.Cleanup(func() { db.Close() })
	s, err := server.New(db, server.Config{Password: password, Limits: server.Limits{BodyBytes: 4096, ImportBytes: 4096, Tables: 4, Columns: 8}})
	require.NoError(f, err)
	paths := []string{"/exec", "/exp", "/imp", "/write"}
	const parts = "--b\r\nContent-Disposition: form-data; name=schema\r\n\r\n" + `[{"name":"a","type":"DATE","pattern":"yyyy/MM/dd"}]` +
		"\r\n--b\r\nContent-Disposition: form-data; name=data; filename=t\r\n\r\na,b\n2020/01/02,2\n\r\n--b--"
	f.Add(uint8(0), "limit=1,2&count=true&timings=true", "Content-Type:application/x-www-form-urlencoded", "query=SELECT+1;&nm=true")
	f.Add(uint8(0), "query=SELECT%0Anope&timeout=1", "Authorization:Token admin:"+password, "")
	f.Add(uint8(1), "fmt=parquet&compression_level=3&filename=x", "Origin:http://example.com", "SELECT 'a'")
	f.Add(uint8(2), "fmt=json&overwrite=true&atomicity=skipRow&delimiter=,", "Content-Type:multipart/form-data; boundary=b", parts)
	f.Add(uint8(3), "precision=ms", "Content-Encoding:gzip", zipped("m,k=a v=1 5\n"))
	f.Fuzz(func(t *testing.T, path uint8, params, field, body string) {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodPost, paths[int(path)%len(paths)], strings.NewReader(body))
		r.URL.RawQuery, r.RemoteAddr = params, field // so that one wrong password delays no other
		r.SetBasicAuth("admin", password)
		name, value, _ := strings.Cut(field, ":")
		r.Header.Set(name, value)
		defer func() {
			if fault := recover(); fault != nil {
				require.Equal(t, http.ErrAbortHandler, fault)
			}
		}()
		s.Handler().ServeHTTP(w, r)
		if ctx.Err() == nil {
			require.NotEqual(t, http.StatusInternalServerError, w.Code, w.Body.String())
		}
		require.NotContains(t, w.Body.String(), "runtime error")
		if strings.HasPrefix(w.Header().Get("Content-Type"), "application/json") && r.URL.Path != "/exp" {
			require.True(t, json.Valid(w.Body.Bytes()), w.Body.String())
		}
	})
}

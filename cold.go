package tsdb

import (
	"context"
	"io"
	"net/url"
	"time"

	"github.com/tsdb/tsdb/internal/objects"
)

// ObjectStore is the objects at one location of cold storage or of publishing, such
// as a prefix of a bucket. Package connect/s3 has the one for S3; a folder needs none.
//
// Names are relative to the location, with slashes between their parts. Calls may
// run at the same time. One that fails is tried again, unless its error is
// [io/fs.ErrNotExist], [io/fs.ErrExist] or [io/fs.ErrPermission].
type ObjectStore = interface {
	// Get returns length bytes of an object, from an offset.
	Get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error)
	// Put durably stores an object, which appears whole or not at all. Without
	// replace it fails with fs.ErrExist if there is one.
	Put(ctx context.Context, name string, body *io.SectionReader, replace bool) error
	// List returns all the objects whose names start with a prefix, in any order.
	List(ctx context.Context, prefix string) ([]ObjectInfo, error)
	// Delete removes an object, if there is one.
	Delete(ctx context.Context, name string) error
}

// ObjectInfo is an object as an [ObjectStore] lists it.
type ObjectInfo = struct {
	Name string
	Size int64
}

// WithObjectStore says how to reach the locations that have a scheme, such as "s3".
// Open gets a location's bucket as its host, and must make no request.
func WithObjectStore(scheme string, open func(location *url.URL) (ObjectStore, error)) Option {
	return func(s *settings) {
		if s.Stores == nil {
			s.Stores = map[string]objects.Opener{}
		}
		s.Stores[scheme] = open
	}
}

// WithColdCache bounds the bytes of cold storage that are cached on the disk. The
// default, which zero selects, is 1 GiB.
func WithColdCache(bytes int64) Option { return func(s *settings) { s.ColdCache = bytes } }

// WithColdCacheDir sets where that cache lies, and stays for the next process. The
// default is the database's directory; if that is opened read-only, the cache is
// temporary, and lies where [WithSpillDir] says.
func WithColdCacheDir(dir string) Option { return func(s *settings) { s.ColdCacheDir = dir } }

// WithColdGrace sets how long an object stays in cold storage once it is no longer
// part of any table, for the queries and readers that still use it. The default, which
// zero selects, is 24 hours.
func WithColdGrace(grace time.Duration) Option { return func(s *settings) { s.ColdGrace = grace } }

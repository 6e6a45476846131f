// Package objects reaches object storage: a folder, or a service behind a [Store].
// A [Bucket] adds time limits and retries to either. It is not public API.
//
// Everything here is safe for concurrent use.
package objects

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"strings"
)

// ErrUnavailable reports a request that object storage did not serve.
var ErrUnavailable = errors.New("object storage is unavailable")

// Store is the objects at one location, such as a prefix of a bucket. Names are
// relative to that, with slashes between their parts. An error that is neither
// [io/fs.ErrNotExist], [io/fs.ErrExist] nor [io/fs.ErrPermission] is tried again.
type Store = interface {
	// Get returns length bytes of an object, from an offset.
	Get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error)
	// Put durably stores an object, which appears whole or not at all. Without
	// replace it fails with fs.ErrExist if there is one.
	Put(ctx context.Context, name string, body *io.SectionReader, replace bool) error
	// List returns all the objects whose names start with a prefix, in any order.
	List(ctx context.Context, prefix string) ([]Info, error)
	// Delete removes an object, if there is one.
	Delete(ctx context.Context, name string) error
}

// Info describes an object.
type Info = struct {
	Name string
	Size int64
}

// Opener returns the store at a location, without making a request.
type Opener func(location *url.URL) (Store, error)

// IsLocation tells a location from a path.
func IsLocation(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && len(scheme) > 1 && !strings.ContainsAny(scheme, `/\`)
}

// Parse returns a location in its one spelling. Its errors do not quote the text,
// which may hold a secret.
func Parse(text string) (*url.URL, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	host, folder, _ := strings.Cut(rest, "/")
	u := &url.URL{Scheme: strings.ToLower(scheme), Host: host, Path: strings.TrimSuffix(path.Clean("/"+folder), "/")}
	switch {
	case !IsLocation(text):
		return nil, errors.New("a location looks like s3://bucket/prefix or file:///folder")
	case strings.ContainsAny(host, "@:") || strings.ContainsAny(rest, "?#") || u.Scheme != "file" && strings.Contains(rest, "@"):
		return nil, errors.New("a location takes no credentials, port or options: give those when the database is opened")
	case u.Scheme == "file" && (host != "" || u.Path == ""):
		return nil, errors.New("a folder's location is file:// and its absolute path, as in file:///mnt/cold")
	case u.Scheme != "file" && host == "":
		return nil, fmt.Errorf("the location names no bucket, as %s://bucket/prefix does", u.Scheme)
	}
	return u, nil
}

// Spell returns a location as [Parse] reads it, with nothing escaped.
func Spell(u *url.URL) string { return u.Scheme + "://" + u.Host + u.Path }

// Within reports whether a location is another, or lies under it.
func Within(inner, outer string) bool { return strings.HasPrefix(inner+"/", outer+"/") }

// FolderOf returns the path of a file:// location.
func FolderOf(u *url.URL) string {
	if drive := filepath.FromSlash(u.Path[1:]); filepath.VolumeName(drive) != "" {
		return drive
	}
	return filepath.FromSlash(u.Path)
}

// LocationOf returns the location of a folder, whose path is absolute.
func LocationOf(folder string) string {
	return "file:///" + strings.TrimPrefix(filepath.ToSlash(folder), "/")
}

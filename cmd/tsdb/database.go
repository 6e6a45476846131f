package main

import (
	"errors"
	"flag"
	"time"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/connect/s3"
	"github.com/tsdb/tsdb/internal/bytesize"
	"github.com/tsdb/tsdb/internal/objects"
)

// database is how a command opens its DIR.
type database struct {
	readOnly                              bool
	threads                               int
	spillDir, coldCacheDir                string
	memoryLimit, coldCache, changeLogSize int64
	coldGrace, changeLogAge               time.Duration
}

// addTo defines the flags that all commands share, which --read-only is not.
func (d *database) addTo(flags *flag.FlagSet) {
	addFlags(flags, parseCount, map[string]*int{"threads": &d.threads})
	addTextFlags(flags, map[string]*string{"spill-dir": &d.spillDir, "cold-cache-dir": &d.coldCacheDir})
	addFlags(flags, bytesize.Parse, map[string]*int64{"memory-limit": &d.memoryLimit, "cold-cache": &d.coldCache, "change-log-size": &d.changeLogSize})
	addFlags(flags, time.ParseDuration, map[string]*time.Duration{"cold-grace": &d.coldGrace, "change-log-age": &d.changeLogAge})
}

// isReadOnly reports whether dir is to be opened so, as cold storage always is.
func (d *database) isReadOnly(dir string) bool { return d.readOnly || objects.IsLocation(dir) }

// use has dir open while work runs.
func (d *database) use(dir string, work func(*tsdb.DB) error, more ...tsdb.Option) error {
	options := append([]tsdb.Option{
		tsdb.WithThreads(d.threads), tsdb.WithMemoryLimit(d.memoryLimit), tsdb.WithSpillDir(d.spillDir),
		s3.With(s3.Config{}), tsdb.WithColdCache(d.coldCache), tsdb.WithColdCacheDir(d.coldCacheDir), tsdb.WithColdGrace(d.coldGrace),
		tsdb.WithChangeLogSize(d.changeLogSize), tsdb.WithChangeLogAge(d.changeLogAge),
	}, more...)
	if d.isReadOnly(dir) {
		options = append(options, tsdb.ReadOnly())
	}
	db, err := tsdb.Open(dir, options...)
	if err != nil {
		return err
	}
	return errors.Join(work(db), db.Close())
}

package tsdb

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tsdb/tsdb/internal/bytesize"
)

// throwawaySource is SQLite's name for a database that lasts until it is closed.
const throwawaySource = ":memory:"

// source is what a data source name says: dir?option=value&option=value.
type source struct {
	dir         string
	memoryLimit int64
	spillDir    string
	threads     int
	slowQuery   time.Duration
	readOnly    bool

	changeLogSize int64
	changeLogAge  time.Duration
}

func parseSource(name string) (s source, err error) {
	query := ""
	if i := strings.LastIndexByte(name, '?'); i >= 0 {
		name, query = name[:i], name[i+1:]
	}
	options, err := url.ParseQuery(query)
	if err != nil {
		return s, fmt.Errorf("the options of the data source: %w", err)
	}
	for option, values := range options {
		if err := s.set(option, values[len(values)-1]); err != nil {
			return s, fmt.Errorf("option %q of the data source: %w", option, err)
		}
	}
	if s.dir = name; name != "" && name != throwawaySource {
		s.dir, err = filepath.Abs(name)
	}
	return s, err
}

func (s *source) set(option, value string) (err error) {
	switch option {
	case "memory_limit":
		s.memoryLimit, err = bytesize.Parse(value)
	case "spill_dir":
		s.spillDir = value
	case "threads":
		s.threads, err = strconv.Atoi(value)
	case "slow_query":
		s.slowQuery, err = time.ParseDuration(value)
	case "read_only":
		s.readOnly, err = strconv.ParseBool(value)
	case "change_log_size":
		s.changeLogSize, err = bytesize.Parse(value)
	case "change_log_age":
		s.changeLogAge, err = time.ParseDuration(value)
	default:
		err = errors.New("the options are memory_limit, spill_dir, threads, slow_query, read_only, change_log_size and change_log_age")
	}
	return err
}

func (s source) open() (*DB, error) {
	options := []Option{
		WithMemoryLimit(s.memoryLimit), WithSpillDir(s.spillDir), WithThreads(s.threads), WithSlowQueryLog(s.slowQuery),
		WithChangeLogSize(s.changeLogSize), WithChangeLogAge(s.changeLogAge),
	}
	if s.readOnly {
		options = append(options, ReadOnly())
	}
	if s.dir == throwawaySource {
		return OpenTemp(options...)
	}
	return Open(s.dir, options...)
}

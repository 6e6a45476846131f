package race

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tsdb/tsdb/bench/engine"
)

// receipt is kept beside a database once it is completely loaded.
type receipt struct {
	Statements []string
	Threads    int
	Time       time.Duration
}

func (r Race) dir(w Workload, k engine.Kind) string {
	return filepath.Join(r.Dir, w.Name+"."+string(k))
}

// Open loads a workload's data into each engine, prints what that took, and
// opens the databases.
func (r Race) Open(ctx context.Context, w Workload) (Databases, error) {
	fmt.Fprintf(r.Out, "%s, %d threads\n", w.Name, r.Threads)
	for _, k := range r.Engines {
		if err := r.prepare(ctx, w, k); err != nil {
			return nil, fmt.Errorf("load %s: %w", k, err)
		}
	}
	var dbs Databases
	for _, k := range r.Engines {
		db, err := k.Open(r.dir(w, k), r.Threads)
		if err != nil {
			return nil, errors.Join(err, dbs.Close())
		}
		dbs = append(dbs, db)
	}
	return dbs, nil
}

func (r Race) prepare(ctx context.Context, w Workload, k engine.Kind) error {
	dir := r.dir(w, k)
	loaded, ok := readReceipt(dir)
	note := fmt.Sprintf(" (reused: loaded earlier, by %d threads)", loaded.Threads)
	if !ok || !slices.Contains(r.Reuse, k) || !slices.Equal(loaded.Statements, w.Load[k]) {
		note, loaded = "", receipt{Statements: w.Load[k], Threads: r.Threads}
		if err := loaded.load(ctx, k, dir); err != nil {
			return err
		}
	}
	_, bytes := Usage(dir)
	fmt.Fprintf(r.Out, "%-8s load %7.2f s %10.1f MB on disk%s\n", k, loaded.Time.Seconds(), float64(bytes)/1e6, note)
	return nil
}

// Usage counts the files under dir and their bytes. They may come and go meanwhile.
func Usage(dir string) (files int, bytes int64) {
	_ = eachFile(dir, func(_ string, size int64) error {
		files, bytes = files+1, bytes+size
		return nil
	})
	return files, bytes
}

func receiptPath(dir string) string { return dir + ".json" }

func readReceipt(dir string) (r receipt, ok bool) {
	if _, err := os.Stat(dir); err != nil {
		return r, false
	}
	text, err := os.ReadFile(receiptPath(dir))
	ok = err == nil && json.Unmarshal(text, &r) == nil
	return r, ok
}

// load fills a new database. Its time includes closing, where an engine may
// finish its writing.
func (r *receipt) load(ctx context.Context, k engine.Kind, dir string) error {
	if err := errors.Join(os.RemoveAll(receiptPath(dir)), os.RemoveAll(dir)); err != nil {
		return err
	}
	db, err := k.Open(dir, r.Threads)
	if err != nil {
		return err
	}
	start := time.Now()
	for _, sql := range r.Statements {
		if err := db.Exec(ctx, sql); err != nil {
			return errors.Join(err, db.Close())
		}
	}
	if err := db.Close(); err != nil {
		return err
	}
	r.Time = time.Since(start)
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(receiptPath(dir), text, 0o666)
}

func eachFile(dir string, visit func(path string, size int64) error) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		return visit(path, info.Size())
	})
}

package publish

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"

	"github.com/tsdb/tsdb/internal/objects"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

const (
	// ledgerName starts as the names do that Spark and Trino skip.
	ledgerName    = "_tsdb.json"
	ledgerVersion = 1
)

// ledger says whose a location is, and what its files hold. A file that it does not
// list is written again.
type ledger struct {
	Version  int              `json:"version"`
	Database string           `json:"database"`
	Token    uint64           `json:"token,string"`
	Files    map[string]entry `json:"files"`
}

// entry describes a file.
type entry struct {
	Bytes int64 `json:"bytes"`
	// Commit and Rows are its partition's version.
	Commit uint64 `json:"commit"`
	Rows   int64  `json:"rows"`
	// Schema is a hash of the table's columns up to the ID LastColumn. Those that are
	// added later are NULL in its rows until their version changes.
	LastColumn uint32 `json:"last_column"`
	Schema     uint64 `json:"schema,string"`
}

func newEntry(t *table.Table, p *partition.Partition, size int64) entry {
	return describe(t, p, size, t.Columns[len(t.Columns)-1].ID)
}

func describe(t *table.Table, p *partition.Partition, size int64, lastColumn uint32) entry {
	e, schema := entry{Bytes: size, LastColumn: lastColumn}, xxhash.New()
	for _, c := range t.Columns {
		if c.ID > lastColumn {
			continue
		}
		fmt.Fprintf(schema, "%d %q %d,", c.ID, c.Name, uint32(c.Type.Plain()))
		if c.Type == vec.TimestampNS { // a later column may take the name
			fmt.Fprintf(schema, "%q,", nanosName(t, c.Name))
		}
	}
	if e.Schema = schema.Sum64(); p != nil {
		e.Commit, e.Rows = p.Version(), p.Live()
	}
	return e
}

// matches reports whether a file of some size is up to date with a partition, or with
// nil with the schema.
func (e entry) matches(t *table.Table, p *partition.Partition, size int64) bool {
	if p == nil {
		return e == newEntry(t, p, size)
	}
	return e == describe(t, p, size, e.LastColumn)
}

// list returns the sizes of the objects whose names start with a prefix.
func list(ctx context.Context, b *objects.Bucket, prefix string) (map[string]int64, error) {
	found, err := b.List(ctx, prefix)
	sizes := map[string]int64{}
	for _, info := range found {
		sizes[info.Name] = info.Size
	}
	return sizes, err
}

// readLedger returns the one in a listing, or nil.
func readLedger(ctx context.Context, b *objects.Bucket, sizes map[string]int64) (l *ledger, err error) {
	size, ok := sizes[ledgerName]
	if !ok {
		return nil, nil
	}
	data := make([]byte, size)
	err = b.Read(ctx, ledgerName, 0, data, func() error {
		l = &ledger{Files: map[string]entry{}}
		return json.Unmarshal(data, l)
	})
	if err == nil && l.Version != ledgerVersion {
		err = fmt.Errorf("%s/%s: %w: unknown version %d", b.Location, ledgerName, table.ErrVersion, l.Version)
	}
	return l, err
}

func readOwnLedger(ctx context.Context, b *objects.Bucket, sizes map[string]int64, token uint64) (*ledger, error) {
	l, err := readLedger(ctx, b, sizes)
	if err == nil && (l == nil || l.Token != token) {
		err = fmt.Errorf("%s has been emptied, or claimed by another copy of the database: if it is this one's, run SET PUBLISHING again", b.Location)
	}
	return l, err
}

func (l *ledger) save(ctx context.Context, b *objects.Bucket, replace bool) error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return b.Put(ctx, ledgerName, bytes.NewReader(data), int64(len(data)), replace)
}

// Claim takes a location that is empty, or that the database with this identity has
// published to, and returns the token for rounds. Unless that is the one which the
// caller had, the next round writes every file.
func Claim(ctx context.Context, b *objects.Bucket, identity string, token uint64) (uint64, error) {
	sizes, err := list(ctx, b, "")
	if err != nil {
		return 0, err
	}
	old, err := readLedger(ctx, b, sizes)
	switch {
	case err != nil:
		return 0, err
	case old == nil && len(sizes) > 0:
		return 0, fmt.Errorf("%s is not empty, and a published table needs a location of its own", b.Location)
	case old != nil && old.Database != identity:
		return 0, fmt.Errorf("%s belongs to another database", b.Location)
	case old != nil && old.Token == token:
		return token, nil
	}
	l := &ledger{Version: ledgerVersion, Database: identity, Token: rand.Uint64() | 1, Files: map[string]entry{}}
	if err = l.save(ctx, b, old != nil); errors.Is(err, fs.ErrExist) { // perhaps from an attempt whose answer was lost
		err = confirm(ctx, b, l.Token)
	}
	return l.Token, err
}

// confirm returns an error unless a location's ledger has a token.
func confirm(ctx context.Context, b *objects.Bucket, token uint64) error {
	sizes, err := list(ctx, b, ledgerName)
	if err == nil {
		_, err = readOwnLedger(ctx, b, sizes, token)
	}
	return err
}

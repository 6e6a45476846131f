package cold

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/connect/s3"
	"github.com/tsdb/tsdb/internal/objects"
	"github.com/tsdb/tsdb/internal/objects/objecttest"
)

var peers = flag.Bool("peers", false, "run the tests that need what .ci/cold installs")

// moverVariable makes the test binary a process that moves and publishes, to be killed.
const moverVariable = "TSDB_COLD_MOVER"

type mover struct {
	Dir string
	S3  s3.Config
}

const maintenance = "VACUUM TABLE t; PUBLISH TABLE t"

func TestMain(m *testing.M) {
	if order := os.Getenv(moverVariable); order != "" {
		if err := move(order); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
	if shared != nil {
		shared.stop()
	}
}

func move(order string) error {
	var m mover
	if err := json.Unmarshal([]byte(order), &m); err != nil {
		return err
	}
	db, err := tsdb.Open(m.Dir, options(m.S3)...)
	if err != nil {
		return err
	}
	_, err = db.Exec(context.Background(), maintenance)
	return errors.Join(err, db.Close())
}

// grace is how long an orphan is kept.
const grace = time.Second

// options has every query fetch what it reads, and orphans go as soon as they may.
func options(c s3.Config) []tsdb.Option {
	return []tsdb.Option{s3.With(c), tsdb.WithColdCache(1), tsdb.WithColdGrace(grace)}
}

// shared is the tests' one server, which is slow to start.
var shared *seaweed

// emptyServer returns it with nothing in its bucket.
func emptyServer(t *testing.T) *seaweed {
	if !*peers {
		t.Skip("run by .ci/cold")
	}
	var err error
	if shared == nil {
		shared, err = startSeaweed(t.Context(), "")
		require.NoError(t, err)
	}
	store, err := shared.Open(&url.URL{Host: bucket})
	require.NoError(t, err)
	found, err := store.List(t.Context(), "")
	require.NoError(t, err)
	for _, object := range found {
		require.NoError(t, store.Delete(t.Context(), object.Name))
	}
	return shared
}

func open(t *testing.T, dir string, options ...tsdb.Option) *tsdb.DB {
	db, err := tsdb.Open(dir, options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func run(t *testing.T, db *tsdb.DB, script string) {
	t.Helper()
	_, err := db.Exec(t.Context(), script)
	require.NoError(t, err)
}

func answer(t *testing.T, db *tsdb.DB, query string) []string {
	t.Helper()
	all, err := lines(t.Context(), db, query)
	require.NoError(t, err)
	return all
}

func (s *seaweed) store(t *testing.T, prefix string) objects.Store {
	store, err := s.Open(&url.URL{Host: bucket, Path: "/" + prefix})
	require.NoError(t, err)
	return store
}

// download returns a folder with the objects under a prefix.
func (s *seaweed) download(t *testing.T, prefix string) string {
	folder := t.TempDir()
	require.NoError(t, objecttest.Copy(t.Context(), objects.Folder(folder), s.store(t, prefix)))
	return folder
}

const (
	days = 6
	// dayDigests has a line for each day of some rows.
	dayDigests = `SELECT ts::DATE || ' ' || count(*) || ' ' || sum(v) || ' ' || count(DISTINCT ts || k) || ' ' || max(msg) || ' ' ||
		count(*) FILTER (search(msg, 'late OR 77')) FROM %s WHERE ts < '2025-01-01' GROUP BY ts::DATE ORDER BY ts::DATE`
)

var digest = fmt.Sprintf(dayDigests, "t")

// trial makes the same changes to a table in S3 and to a local one.
type trial struct {
	*rand.Rand
	t         *testing.T
	server    *seaweed
	proxy     *proxy
	dir       string
	db, model *tsdb.DB
	history   [][]string // the model's digests
}

func newTrial(t *testing.T) *trial {
	r := &trial{Rand: rand.New(rand.NewPCG(1, 2)), t: t, server: emptyServer(t), dir: t.TempDir()}
	r.proxy = newProxy(r.server.Config)
	t.Cleanup(r.proxy.close)
	r.db, r.model = open(t, r.dir, options(r.proxy.Config)...), open(t, t.TempDir())
	r.apply(fmt.Sprintf(`CREATE TABLE t (ts TIMESTAMP, k SYMBOL, v LONG, msg VARCHAR INDEX TEXT) TIMESTAMP(ts) PARTITION BY DAY DEDUP UPSERT KEYS (ts, k);
		INSERT INTO t SELECT '2024-03-01'::TIMESTAMP + (x - 1) * 10000000, 'k' || x %% 50, x * x %% 1009, 'took ' || x * 7919 %% 100003 FROM long_sequence(%d)`, days*8640))
	run(t, r.db, "ALTER TABLE t SET COLD STORAGE 's3://tsdb/cold' AFTER 1 DAY; ALTER TABLE t SET PUBLISHING 's3://tsdb/lake';"+maintenance)
	return r
}

func (r *trial) apply(change string) {
	run(r.t, r.db, change)
	run(r.t, r.model, change)
	r.history = append(r.history, answer(r.t, r.model, digest))
}

// change is one commit, to two days.
func (r *trial) change() {
	rows := fmt.Sprintf("k = 'k%d' AND ts IN '2024-03-%02d;2d'", r.IntN(50), 1+r.IntN(days-1))
	r.apply([]string{
		"INSERT INTO t SELECT ts + 1, k, v, 'late ' || v FROM t WHERE ", "INSERT INTO t SELECT ts, k, v + 1, msg FROM t WHERE ",
		"UPDATE t SET v = v + 2 WHERE ", "DELETE FROM t WHERE v % 3 = 0 AND ",
	}[r.IntN(4)] + rows)
}

// check has the database agree with the model, a reader with some earlier state of
// that, and each published file with some state of its day. It returns the last two.
func (r *trial) check() (read, published []string) {
	require.Equal(r.t, r.history[len(r.history)-1], answer(r.t, r.db, digest))
	reader := open(r.t, "s3://tsdb/cold", tsdb.ReadOnly(), s3.With(r.proxy.Config))
	defer reader.Close()
	read = answer(r.t, reader, digest)
	require.Contains(r.t, r.history, read)
	published = answer(r.t, r.model, fmt.Sprintf(dayDigests, "read_parquet('"+filepath.Join(r.server.download(r.t, "lake"), "*", "*")+"')"))
	require.Len(r.t, published, days)
	require.Subset(r.t, slices.Concat(r.history...), published)
	return read, published
}

// settle has everything catch up, and nothing be left over.
func (r *trial) settle() {
	r.proxy.behave(behaviour{pageKeys: "2"})
	run(r.t, r.db, maintenance)
	time.Sleep(2 * grace)
	run(r.t, r.db, maintenance)
	read, published := r.check()
	assert.Equal(r.t, r.history[len(r.history)-1], read)
	assert.Equal(r.t, read, published)
	assert.NoError(r.t, r.db.Check(r.t.Context()))
	found, err := r.server.store(r.t, "cold").List(r.t.Context(), "")
	require.NoError(r.t, err)
	assert.Len(r.t, found, days+1)

	secret := r.server.SecretAccessKey
	for _, dir := range []string{r.dir, r.server.download(r.t, "cold"), r.server.download(r.t, "lake")} {
		files, err := objects.Folder(dir).List(r.t.Context(), "")
		require.NoError(r.t, err)
		for _, file := range files {
			data, err := os.ReadFile(filepath.Join(dir, file.Name))
			if !errors.Is(err, os.ErrNotExist) { // the database is still open
				require.NoError(r.t, err)
			}
			assert.False(r.t, strings.Contains(string(data), secret) || strings.Contains(string(data), r.server.AccessKeyID), file.Name)
		}
	}
}

func TestFaultsLoseNothing(t *testing.T) {
	r := newTrial(t)
	dice, met, laterPages := rand.New(rand.NewPCG(3, 4)), map[fault]int{}, 0
	spoil := func(request *http.Request) (f fault) {
		if request.URL.Query().Has("continuation-token") {
			laterPages++
		}
		switch listing := request.URL.Query().Has("list-type"); {
		case met[none] > 100 && met[hung] < 1, met[none] > 400 && met[hung] < 2:
			f = hung
		case listing && dice.IntN(15) == 0, !listing && dice.IntN(6) == 0: // a listing starts again after each
			f = failed + fault(dice.IntN(int(garbled)))
		}
		met[f]++
		return f
	}
	r.proxy.behave(behaviour{pageKeys: "3", choose: spoil})
	for range 12 {
		r.change()
		run(t, r.db, maintenance)
		r.check()
	}
	r.settle()
	t.Log("requests by their fault:", met, "and later pages of listings:", laterPages)
	assert.Len(t, met, int(hung)+1)
	assert.Positive(t, laterPages)
}

func TestAnOutage(t *testing.T) {
	r := newTrial(t)
	r.apply("INSERT INTO t VALUES (now(), 'k1', 5, 'local'), ('2024-03-02T00:00:01', 'k1', 5, 'late')")
	r.proxy.behave(behaviour{choose: func(*http.Request) fault { return throttled }})
	_, err := lines(t.Context(), r.db, digest)
	require.ErrorIs(t, err, tsdb.ErrUnavailable)
	assert.ErrorContains(t, err, "SlowDown")
	_, err = r.db.Exec(t.Context(), "VACUUM TABLE t")
	require.ErrorIs(t, err, tsdb.ErrUnavailable)
	run(t, r.db, "UPDATE t SET v = 6 WHERE ts > '2025-01-01'")
	assert.Equal(t, []string{"local 6"}, answer(t, r.db, "SELECT msg || ' ' || v FROM t WHERE ts > '2025-01-01'"))
	r.settle()
}

func TestKillsLoseNothing(t *testing.T) {
	r := newTrial(t)
	order, err := json.Marshal(mover{r.dir, r.proxy.Config})
	require.NoError(t, err)
	kills := map[string]int{}
	for round := range 40 {
		r.change()
		require.NoError(t, r.db.Close())
		process := exec.CommandContext(t.Context(), os.Args[0])
		process.Env, process.Stderr = append(os.Environ(), moverVariable+"="+string(order)), os.Stderr
		method := []string{http.MethodPut, http.MethodGet, http.MethodPut, http.MethodDelete}[round%4]
		left, wait := r.IntN(map[string]int{http.MethodPut: 7, http.MethodGet: 40, http.MethodDelete: 2}[method]), time.Duration(r.IntN(8000))*time.Microsecond
		reached := make(chan struct{})
		r.proxy.behave(behaviour{choose: func(request *http.Request) fault {
			if request.Method != method {
				return none
			}
			if left--; left == -1 {
				close(reached)
			}
			return none
		}})
		require.NoError(t, process.Start())
		ended := make(chan error)
		go func() { ended <- process.Wait() }()
		select {
		case err = <-ended:
			require.NoError(t, err, "round %d", round)
		case <-reached:
			time.Sleep(wait) // so as to fall before, in or after the request
			_ = process.Process.Kill()
			if <-ended != nil {
				kills[method]++
			}
		}
		r.proxy.behave(behaviour{})
		r.db = open(t, r.dir, options(r.proxy.Config)...)
		r.check()
	}
	r.settle()
	t.Log("kills by the request that they followed:", kills)
	assert.Positive(t, kills[http.MethodPut])
	assert.Positive(t, kills[http.MethodGet])
}

func TestTheServerGuardsALocation(t *testing.T) {
	server := emptyServer(t)
	buckets := objects.Buckets{Openers: map[string]objects.Opener{"s3": server.Open}}
	b, err := buckets.Open("s3://tsdb/a b/é")
	require.NoError(t, err)
	large := strings.NewReader(strings.Repeat("in several parts", 3<<20))
	require.NoError(t, b.Put(t.Context(), "x=1/y", large, large.Size(), true))
	assert.ErrorIs(t, b.Put(t.Context(), "x=1/y", large, 2, false), os.ErrExist)
	found, err := b.List(t.Context(), "x")
	require.NoError(t, err)
	assert.Equal(t, []objects.Info{{Name: "x=1/y", Size: large.Size()}}, found)

	wrong := server.Config
	wrong.SecretAccessKey = "wrong"
	_, err = tsdb.Open("s3://tsdb/a", tsdb.ReadOnly(), s3.With(wrong))
	require.ErrorIs(t, err, os.ErrPermission)
	assert.NotContains(t, err.Error(), wrong.AccessKeyID)
}

package kafka

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tsdb/tsdb"
)

// publish writes to the topic "in": the column v of t, unless p says otherwise.
func (f *fixture) publish(p Publisher) func(context.Context) error {
	if p.Cluster, p.Topic = f.cluster, "in"; p.Query == "" {
		p.Query = "SELECT v FROM t"
	}
	return func(ctx context.Context) error { return Publish(ctx, f.db, p) }
}

func (f *fixture) insert(values ...int) {
	for _, v := range values {
		f.exec(fmt.Sprintf("INSERT INTO t VALUES (now(), 's%d', %d)", v%5, v))
	}
}

// reader collects what has been committed to the topic "in".
type reader struct {
	*fixture
	client  *kgo.Client
	records []*kgo.Record
}

func (f *fixture) newReader() *reader {
	return &reader{fixture: f, client: f.client(kgo.ConsumeTopics("in"), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(50*time.Millisecond))}
}

// next waits for at least n more messages, and spells all that came. A retraction has a minus.
func (r *reader) next(n int) (spelled []string) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	for len(spelled) < n {
		require.NoError(r, ctx.Err(), "only %v came: %s", spelled, r.log.String())
		for _, m := range r.client.PollFetches(ctx).Records() {
			text := string(m.Value)
			if m.Value == nil {
				require.Equal(r, RetractedHeader, m.Headers[0].Key)
				text = "-" + string(m.Headers[0].Value)
			}
			r.records, spelled = append(r.records, m), append(spelled, text)
		}
	}
	return spelled
}

func objects(values ...int) (spelled []string) {
	for _, v := range values {
		spelled = append(spelled, fmt.Sprintf(`{"v":%d}`, v))
	}
	return spelled
}

func (f *fixture) awaitStoredPosition(name string) {
	source := (&publisher{Publisher: Publisher{Name: name}}).source(topic{name: "in", id: f.fake.TopicInfo("in").TopicID})
	require.Eventually(f, func() bool {
		_, stored, err := f.db.SourcePosition(f.Context(), source)
		return stored && err == nil
	}, patience, glance)
}

func TestPublishesHistoryAndChanges(t *testing.T) {
	f := newFixture(t)
	f.insert(1, 2, 3)
	f.start(f.publish(Publisher{Query: "SELECT v FROM t WHERE v <> $1", Args: []any{2}}))
	r := f.newReader()
	assert.Equal(t, objects(1, 3), r.next(2))
	f.insert(4)
	f.exec("UPDATE t SET v = 5 WHERE v = 1; DELETE FROM t WHERE v = 3")
	assert.Equal(t, []string{`{"v":4}`, `-{"v":1}`, `{"v":5}`, `-{"v":3}`}, r.next(4))
	for _, m := range r.records {
		assert.Zero(t, m.Partition)
	}
}

func TestKeyChoosesThePartition(t *testing.T) {
	f := newFixture(t)
	f.exec("INSERT INTO t SELECT now(), nullif('s' || (x % 9), 's0'), x FROM long_sequence(5000)")
	f.start(f.publish(Publisher{Query: "SELECT sym FROM t", Key: "SYM"}))
	r := f.newReader()
	require.Len(t, r.next(5000), 5000)
	partitions, used := map[string]int32{}, map[int32]bool{}
	for _, m := range r.records {
		key := string(m.Key)
		if first, seen := partitions[key]; seen {
			require.Equal(t, first, m.Partition)
		}
		partitions[key], used[m.Partition] = m.Partition, true
		require.Equal(t, strings.Replace(fmt.Sprintf(`{"sym":%q}`, key), `""`, "null", 1), string(m.Value))
	}
	assert.Len(t, used, 2)
}

func TestSkipHistoryKeepsItsStart(t *testing.T) {
	f := newFixture(t)
	f.insert(1)
	stop := f.start(f.publish(Publisher{SkipHistory: true}))
	f.awaitStoredPosition("in")
	stop()
	f.insert(2)
	f.start(f.publish(Publisher{SkipHistory: true}))
	assert.Equal(t, objects(2), f.newReader().next(1))
}

func TestPublisherStopsLoseAndRepeatNothing(t *testing.T) {
	f := newFixture(t)
	var want []int
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 15 {
		stop := f.start(f.publish(Publisher{}))
		for range 4 {
			f.insert(len(want))
			want = append(want, len(want))
			time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
		}
		if stop(); round%4 == 0 {
			f.reopen()
		}
	}
	f.insert(-1)
	f.start(f.publish(Publisher{}))
	assert.Equal(t, objects(append(want, -1)...), f.newReader().next(len(want)+1))
}

func TestFailedTransactionIsSentAgain(t *testing.T) {
	for _, key := range []kmsg.Key{kmsg.AddOffsetsToTxn, kmsg.EndTxn} {
		t.Run(key.Name(), func(t *testing.T) {
			f := newFixture(t)
			f.insert(1, 2)
			f.fake.ControlKey(key.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
				if key == kmsg.EndTxn {
					return &kmsg.EndTxnResponse{Version: r.GetVersion(), ErrorCode: kerr.InvalidTxnState.Code}, nil, true
				}
				return &kmsg.AddOffsetsToTxnResponse{Version: r.GetVersion(), ErrorCode: kerr.InvalidTxnState.Code}, nil, true
			})
			f.start(f.publish(Publisher{}))
			f.awaitLog("INVALID_TXN_STATE")
			f.insert(3)
			assert.Equal(t, objects(1, 2, 3), f.newReader().next(3))
		})
	}
}

func TestTwoPublishersWithANameRepeatNothing(t *testing.T) {
	f := newFixture(t)
	f.start(f.publish(Publisher{}))
	stop := f.start(f.publish(Publisher{}))
	var want []int
	for deadline := time.Now().Add(patience); strings.Count(f.log.String(), "trying again") < 2; time.Sleep(glance) {
		require.True(t, time.Now().Before(deadline))
		f.insert(len(want))
		want = append(want, len(want))
	}
	stop()
	f.insert(-1)
	assert.Equal(t, objects(append(want, -1)...), f.newReader().next(len(want)+1))
}

func TestPublisherRefusals(t *testing.T) {
	f := newFixture(t)
	assert.ErrorContains(t, f.briefly(f.publish(Publisher{Query: "SELECT nothing FROM t"})), `"nothing"`)
	assert.ErrorContains(t, f.briefly(f.publish(Publisher{Key: "nothing"})), `no column "nothing" for the key`)
	assert.ErrorContains(t, Publish(t.Context(), f.db, Publisher{Cluster: f.cluster, Topic: "in"}), "the query is empty")

	f.insert(1)
	stop := f.start(f.publish(Publisher{}))
	f.awaitStoredPosition("in")
	stop()
	assert.ErrorContains(t, f.briefly(f.publish(Publisher{Query: "SELECT sym FROM t"})), `another name than "in"`)
	assert.ErrorIs(t, f.briefly(f.publish(Publisher{Name: "long", Query: "SELECT repeat(sym, 600000) FROM t"})), kerr.MessageTooLarge)

	_, err := (&kmsg.DeleteGroupsRequest{Groups: []string{"tsdb-in"}}).RequestWith(t.Context(), f.client())
	require.NoError(t, err)
	assert.ErrorIs(t, f.briefly(f.publish(Publisher{})), ErrLost)
}

func TestRoundTripOfATableThatComesLater(t *testing.T) {
	f := newFixture(t)
	f.start(f.publish(Publisher{Query: "SELECT * FROM later"}))
	f.start(f.consume(Consumer{}))
	f.awaitLog("does not exist")
	f.exec(`CREATE TABLE later (ts TIMESTAMP, sym SYMBOL, v LONG) TIMESTAMP(ts);
		INSERT INTO later VALUES ('2024-01-01T00:00:00.000001Z', 'a"` + "\n" + `é', 9223372036854775807), ('2024-01-02', NULL, NULL)`)
	f.awaitColumn("2", "SELECT count(*) FROM (SELECT * FROM t INTERSECT SELECT * FROM later)")
}

func TestCloseEndsAPublisher(t *testing.T) {
	f := newFixture(t)
	f.insert(1)
	ended := make(chan error)
	go func() { ended <- f.briefly(f.publish(Publisher{})) }()
	assert.Equal(t, objects(1), f.newReader().next(1))
	require.NoError(t, f.db.Close())
	assert.ErrorIs(t, <-ended, tsdb.ErrClosed)
}

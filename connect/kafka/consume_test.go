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
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tsdb/tsdb"
)

func (f *fixture) deadLetters() (letters []deadLetter) {
	for letter, err := range tsdb.Select[deadLetter](f.Context(), f.db, "SELECT * FROM kafka_dead_letters ORDER BY message_offset") {
		require.NoError(f, err)
		letters = append(letters, letter)
	}
	return letters
}

func TestJSONForms(t *testing.T) {
	f := newFixture(t)
	f.send(0, row(1), row(2)+"\n"+row(3), " [\n"+row(4)+",\n"+row(5)+"\n]\n", "", "[]")
	f.send(1, "{\n  \"V\": 6,\n  \"ts\": 1704067200000,\n  \"sym\": \"a\\nb\",\n  \"more\": [1]\n}")
	f.start(f.consume(Consumer{Options: map[string]string{"epoch": "ms", "ignore_extra": "true"}}))
	f.awaitColumn("1 2 3 4 5 6", values)
	assert.Equal(t, "a\nb", f.column("SELECT sym FROM t WHERE v = 6 AND ts = '2024-01-01'"))
	assert.Empty(t, f.deadLetters())
}

// badMessages sends each between good ones, and checks that it alone is set aside, whole.
func (f *fixture) badMessages(c Consumer, good func(int) string, bad [][2]string) {
	var messages, want []string
	for i, b := range bad {
		messages, want = append(messages, b[0], good(i)), append(want, fmt.Sprint(i))
	}
	f.send(1, messages...)
	f.start(f.consume(c))
	f.awaitColumn(strings.Join(want, " "), values)
	letters := f.deadLetters()
	require.Len(f, letters, len(bad))
	for i, l := range letters {
		assert.Equal(f, []any{"in", int32(1), int64(2 * i), bad[i][0]}, []any{l.Topic, *l.Partition, *l.Offset, string(l.Value)})
		assert.Contains(f, l.Reason, bad[i][1])
	}
}

func TestBadJSON(t *testing.T) {
	newFixture(t).badMessages(Consumer{}, row, [][2]string{
		{"hello", "not valid JSON"},
		{row(100) + `{"ts": "2024-01-01T00:00:00Z", "v": "x"}`, `"v"`},
		{`{"v": 101}`, `"ts"`},
		{`{"ts": "2024-01-01T00:00:00Z", "w": 102}`, `"w"`},
		{`{"ts": "2024-01-01T00:00:00Z", "sym":`, "never closed"}, // of which the next would be the value
		{`{"ts": "2024-01-01T00:00:00Z", "sym": "open`, "not closed"},
		{"[" + row(103), "not valid JSON"},
		{"\x00\x00\x00\x00\x07\xff", "Avro"},
		{`{"ts": "2024-01-01T00:00:00Z", "v": 1.5}`, `"v"`},
	})
}

func TestBadLines(t *testing.T) {
	f := newFixture(t)
	f.badMessages(Consumer{Format: Line, MaxColumns: 3}, func(v int) string { return fmt.Sprintf("t,sym=a v=%di 1000", v) }, [][2]string{
		{"hello", "line 1"},
		{"fresh x=1\nt v=100i\nt v=1.5", "line 3"},
		{`t sym="open`, "not closed"}, // which the next but one would close
		{`t sym=x"`, "line 1"},
		{"t extra=1", "limit of 3 columns"},
	})
	assert.Contains(t, f.column("SELECT 1 FROM fresh"), "does not exist")
}

func TestLinesCreateTables(t *testing.T) {
	f := newFixture(t)
	f.send(0, "cpu,host=a load=0.5 1704067200\nmem free=1i 1704067200", "cpu,host=b load=1.5,note=\"two\nlines\"")
	f.start(f.consume(Consumer{Format: Line, MessageTime: true, Options: map[string]string{"precision": "s"}}))
	f.awaitColumn("1700000000001 1704067200000", "SELECT epoch_ms(timestamp) FROM cpu")
	assert.Equal(t, "1", f.column("SELECT free FROM mem"))
}

func TestMessageTime(t *testing.T) {
	f := newFixture(t)
	f.send(0, `{"v": 1}`, `{"v": 2, "ts": null}`, row(3))
	f.start(f.consume(Consumer{MessageTime: true}))
	f.awaitColumn("1700000000000 1700000000001 1704067200000", "SELECT epoch_ms(ts) FROM t ORDER BY v")
}

func TestWaitsForItsTableAndFollowsIt(t *testing.T) {
	f := newFixture(t)
	f.send(0, row(1))
	f.start(f.consume(Consumer{Table: "later"}))
	f.awaitLog("does not exist")
	f.exec("CREATE TABLE later (ts TIMESTAMP, v LONG)")
	f.awaitColumn("1", "SELECT v FROM later")
	f.exec("ALTER TABLE later ADD COLUMN w LONG")
	f.send(0, `{"w": 2}`)
	f.awaitColumn("2", "SELECT sum(w) FROM later")
	assert.Empty(t, f.deadLetters())
}

func TestStopsLoseAndRepeatNothing(t *testing.T) {
	f := newFixture(t)
	const rounds, each = 12, 200
	client, random := f.client(), rand.New(rand.NewPCG(1, 2))
	for round := range rounds {
		stop := f.start(f.consume(Consumer{}))
		for part := range 4 {
			messages := []string{"bad"}
			for i := range each / 4 {
				messages = append(messages, row(round*each+part*each/4+i))
			}
			f.sendBy(client, random.Int32N(2), messages...)
			time.Sleep(time.Duration(random.IntN(10)) * time.Millisecond)
		}
		if stop(); round%3 == 0 {
			f.reopen()
		}
	}
	f.start(f.consume(Consumer{}))
	f.awaitColumn(fmt.Sprint(rounds*each), "SELECT count(DISTINCT v) FROM t")
	assert.Equal(t, fmt.Sprint(rounds*each), f.column("SELECT count(*) FROM t"))
	assert.Len(t, f.deadLetters(), rounds*4)
}

func TestReadsOnlyWhatIsCommitted(t *testing.T) {
	f := newFixture(t)
	f.start(f.consume(Consumer{}))
	client := f.client(kgo.TransactionalID("producer"))
	for v, outcome := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit} {
		require.NoError(t, client.BeginTransaction())
		f.sendBy(client, 0, row(v))
		require.NoError(t, client.EndTransaction(t.Context(), outcome))
	}
	f.awaitColumn("0 2", values)
	assert.Empty(t, f.deadLetters())
}

func TestNames(t *testing.T) {
	f := newFixture(t)
	f.send(0, row(1))
	f.start(f.consume(Consumer{}))
	f.awaitColumn("1", values)
	f.start(f.consume(Consumer{Name: "again"}))
	f.awaitColumn("1 1", values)
	f.start(f.consume(Consumer{Name: "late", FromEnd: true}))
	require.Eventually(t, func() bool {
		_, started, err := f.db.SourcePosition(t.Context(), `kafka "late" "in"`)
		return started && err == nil
	}, patience, glance)
	f.send(0, row(2))
	f.awaitColumn("1 1 2 2 2", values)
}

func TestOneOfTwoWithANameGivesWay(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 2)
	for range 2 {
		go func() { ended <- f.consume(Consumer{})(ctx) }()
	}
	sent, client := 0, f.client()
	for deadline := time.Now().Add(patience); len(ended) == 0 && time.Now().Before(deadline); sent++ {
		f.sendBy(client, 0, row(sent))
		time.Sleep(glance)
	}
	f.awaitColumn(fmt.Sprint(sent), "SELECT count(DISTINCT v) FROM t")
	cancel()
	assert.ErrorContains(t, <-ended, `another consumer has the name "t"`)
	assert.ErrorIs(t, <-ended, context.Canceled)
	assert.Equal(t, fmt.Sprint(sent), f.column("SELECT count(*) FROM t"))
}

func TestNewPartitionIsRead(t *testing.T) {
	f := newFixture(t)
	f.send(0, row(1))
	f.start(f.consume(Consumer{}))
	f.awaitColumn("1", values)
	grow := kmsg.NewPtrCreatePartitionsRequest()
	grow.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: "in", Count: 3}}
	_, err := grow.RequestWith(t.Context(), f.client())
	require.NoError(t, err)
	f.send(2, row(2))
	f.awaitColumn("1 2", values)
}

func TestLossIsNoticed(t *testing.T) {
	for reason, lose := range map[string]func(*fixture){
		"offsets 1 to 2 were deleted": func(f *fixture) {
			f.send(0, row(2), row(3))
			require.NoError(f, f.fake.DeleteRecords("in", 0, 3))
		},
		"created again": func(f *fixture) {
			require.NoError(f, f.fake.DeleteTopic("in"))
			require.NoError(f, f.fake.CreateTopic("in", 2, nil))
		},
	} {
		t.Run(reason, func(t *testing.T) {
			f := newFixture(t)
			f.send(0, row(1))
			stop := f.start(f.consume(Consumer{}))
			f.awaitColumn("1", values)
			stop()
			lose(f)
			f.send(0, row(4), row(5))

			err := f.briefly(f.consume(Consumer{}))
			assert.ErrorIs(t, err, ErrLost)
			assert.ErrorContains(t, err, reason)
			assert.Equal(t, "1", f.column(values))

			f.start(f.consume(Consumer{SkipLost: true}))
			f.awaitColumn("1 4 5", values)
			notes := f.deadLetters()
			require.Len(t, notes, 1)
			assert.Contains(t, notes[0].Reason, reason)
		})
	}
}

func TestBacklogBeyondTheMemoryLimit(t *testing.T) {
	for _, format := range []Format{JSON, Line} {
		t.Run(fmt.Sprint(format), func(t *testing.T) {
			f := newFixture(t)
			f.reopen(tsdb.WithMemoryLimit(2 << 20))
			message := strings.Repeat([]string{JSON: `{"v":1}`, Line: "t v=1i\n"}[format], 2000)
			messages := make([]string, 60)
			for i := range messages {
				messages[i] = message
			}
			f.send(0, messages...)
			stop := f.start(f.consume(Consumer{Format: format, MessageTime: true}))
			f.awaitColumn("120000", "SELECT count(*) FROM t")
			stop()
			assert.Empty(t, f.deadLetters())
		})
	}
}

func TestCloseEndsAConsumer(t *testing.T) {
	f := newFixture(t)
	f.send(0, row(1))
	ended := make(chan error)
	go func() { ended <- f.briefly(f.consume(Consumer{})) }()
	f.awaitColumn("1", values)
	require.NoError(t, f.db.Close())
	assert.ErrorIs(t, <-ended, tsdb.ErrClosed)
}

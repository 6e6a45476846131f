package format

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestLineProtocol(t *testing.T) {
	const (
		at   = " 1700000000000000001\n"
		time = "2023-11-14T22:13:20.000000001Z"
		two  = "cpu a=1" + at + "mem b=2i" + at
	)
	runTextCases(t, "unnamed", []textCase{
		{name: "types", content: `m,host=a\ b,id=007 f=1,i=2i,u=3u,b=t,s="2024-03-04",t=5t,n=6n` + at + "# more\n\nm late=0.5" + at,
			want: "timestamp:TIMESTAMP_NS,host:SYMBOL,id:SYMBOL,f:DOUBLE,i:LONG,u:LONG,b:BOOLEAN,s:VARCHAR,t:TIMESTAMP,n:TIMESTAMP_NS,late:DOUBLE\n" +
				time + ",a b,007,1,2,3,true,2024-03-04,1970-01-01T00:00:00.000005Z,1970-01-01T00:00:00.000000006Z,\n" + time + ",,,,,,,,,,0.5\n"},
		{name: "into", content: "m,id=7 v=30,d=1.10d" + at, into: "v:SHORT id:INT ts:TIMESTAMP! d:DOUBLE", want: "30,7,2023-11-14T22:13:20.000000Z,1.1\n"},
		{name: "field as the time", content: "m ts=2000000t" + at, into: "ts:TIMESTAMP!", want: "1970-01-01T00:00:02.000000Z\n"},
		{name: "precision", content: "m v=1 1700000000\r\n", options: "precision=s timestamp=time", want: "time:TIMESTAMP,v:DOUBLE\n2023-11-14T22:13:20.000000Z,1\n"},
		{name: "no precision", content: "m v=1 1700000000\n", err: `line 1, column "timestamp", value "1700000000": as nanoseconds this is a time before 1973: say precision='s'`},
		{name: "export", content: "# DDL\nCREATE DATABASE x\n# DML\n# CONTEXT-DATABASE:x\nm v=1" + at, want: "timestamp:TIMESTAMP_NS,v:DOUBLE\n" + time + ",1\n"},
		{name: "two measurements", content: two, err: `line 2: measurement "mem" is not "cpu" like the others: say measurement='NAME'`},
		{name: "one of them", content: two, options: "measurement=mem", want: "timestamp:TIMESTAMP_NS,b:LONG\n" + time + ",2\n"},
		{name: "all of them", content: two, options: "measurement=*",
			want: "timestamp:TIMESTAMP_NS,measurement:SYMBOL,a:DOUBLE,b:LONG\n" + time + ",cpu,1,\n" + time + ",mem,,2\n"},
		{name: "twice", content: "m,a=x a=1" + at, err: `column "a" appears twice`},
		{name: "bad line", content: "m a=1" + at + "m a=x" + at, err: "line 2: not valid line protocol"},
		{name: "too wide", file: "f.lp", content: "m " + numbered(5000, "k%d=1,"), err: "more than 4096 columns"},
		{name: "too long", file: "f.lp", content: strings.Repeat("m", 17<<20), err: "longer than the limit"},
	})
}

func TestLinesWithoutTimesAreOfNow(t *testing.T) {
	before := time.Now().Truncate(time.Microsecond)
	got, err := load(writeFile(t, t.TempDir(), "f.lp", "m v=1\nm v=1\n"), "", targets("ts:TIMESTAMP! v:INT"))
	require.NoError(t, err)
	rows := strings.Split(got, "\n")
	require.Equal(t, rows[1], rows[2])
	stamp, err := time.Parse(time.RFC3339, strings.TrimSuffix(rows[1], ",1"))
	require.NoError(t, err)
	require.WithinRange(t, stamp, before, time.Now())
}

func TestLineChunksKeepLinesWhole(t *testing.T) {
	random, escape := rand.New(rand.NewPCG(1, 2)), strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", "\\\n")
	var file strings.Builder
	var want []string
	for file.Len() < 3<<20 {
		text := make([]byte, random.IntN(12))
		for i := range text {
			text[i] = "\"\n\n, \\="[random.IntN(7)]
		}
		fmt.Fprintf(&file, "m id=%di,text=\"%s\"\n", len(want), escape.Replace(string(text)))
		want = append(want, string(text))
	}
	s, err := OpenFor([]string{writeFile(t, t.TempDir(), "f.lp", file.String())}, Options{}, targets("id:LONG text:VARCHAR ts:TIMESTAMP"))
	require.NoError(t, err)
	require.Equal(t, want, readInParallel(t, s, len(want)))
}

func FuzzLineProtocol(f *testing.F) {
	f.Add("# note\nm,b=x\\ y a=1.5,i=2i,s=\"q\\\"\\\n\",t=T 1700000000000000000\r\n")
	f.Add("m a=1u,ts=5t\nm a=-1e3d,c=\"[1]\" 7m\nm,")
	fuzzFile(f, "f.lp", func(*testing.T, string, error) {})
}

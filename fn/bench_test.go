package fn

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

func BenchmarkCalls(b *testing.B) {
	r := rand.New(rand.NewPCG(7, 7))
	columns := map[string]*vec.Vector{"n": vec.New(vec.Long), "x": vec.New(vec.Double), "ts": vec.New(vec.Timestamp), "url": vec.New(vec.Varchar)}
	for range vec.BatchRows {
		columns["n"].AppendInt(r.Int64N(1e9))
		columns["x"].AppendFloat(r.Float64())
		columns["ts"].AppendInt(1.7e15 + r.Int64N(3e12))
		columns["url"].AppendText(fmt.Appendf(nil, "http://%shost%d.ru/%s", "www."[:4*r.IntN(2)], r.IntN(1e7), strings.Repeat("page/", r.IntN(24))))
	}
	for _, call := range []string{
		"+ n 1", "* n n", "/ n 7", "& n 7", "/ x x", "floor x", "< n n", "< x 1", "= url ''", "in n 1 2 3", "strlen url", "length url", "lower url",
		"extract 'minute' ts", "year ts", "date_trunc 'minute' ts", "date_trunc 'month' ts", "like url '%google%'", "like url 'http://w%'",
		"ln x", "power x x", "sin x", "md5 url", "substring url 8 9", "split_part url '/' 3", "~ url '(ge/)+[0-9]'", "strftime ts '%F'",
		`regexp_replace url '^https?://(?:www\.)?([^/]+)/.*$' '\1'`,
	} {
		words := strings.Fields(call)
		var args []Arg
		var vectors []*vec.Vector
		for _, word := range words[1:] {
			v, known := columns[word], (*vec.Value)(nil)
			if v == nil {
				v, known = new(vec.Vector), new(value(b, word))
				v.Fill(*known, vec.BatchRows)
			}
			args, vectors = append(args, Arg{v.Type, known}), append(vectors, v)
		}
		s, err := Resolve(words[0], args)
		require.NoError(b, err)
		b.Run(call, func(b *testing.B) {
			for body, out := s.New(), new(vec.Vector); b.Loop(); {
				if err := body(out, vectors, vec.BatchRows); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/vec.BatchRows, "ns/row")
		})
	}
}

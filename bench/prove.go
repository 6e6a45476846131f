package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/tsdb/tsdb/bench/prove"
	"github.com/tsdb/tsdb/bench/prove/duck"
	"github.com/tsdb/tsdb/bench/prove/quest"
)

const defaultProofQueries = 20_000

// peers are the databases that prove compares tsdb with.
var peers = map[string]prove.Peer{"questdb": quest.Peer{}, "duckdb": duck.Peer{}}

func (c *config) prove(ctx context.Context) (err error) {
	peer := peers[c.peer]
	if peer == nil {
		return fmt.Errorf("unknown peer %q; try -h", c.peer)
	}
	queries := defaultProofQueries
	if c.queries != nil {
		if queries, err = strconv.Atoi(c.queries[0]); err != nil || queries < 1 || len(c.queries) > 1 {
			return fmt.Errorf("prove takes a positive number for -queries, not %q", c.queries)
		}
	}
	return prove.Proof{
		Peer: peer, Seed: c.seed, Queries: queries, Round: c.round, Sessions: c.Threads,
		Verbose: c.verbose, Dir: c.Dir, Out: c.Out,
	}.Run(ctx)
}

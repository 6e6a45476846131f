// Package duck is DuckDB as a peer for [prove], with a typed grammar of analytic SQL.
//
// The grammar writes only queries with one right answer. Whatever depends on an
// order gets a total one. A double that engines may round differently, such as a
// sum, goes straight to the output and into no other expression. Each expression
// has a bound on its size, so that arithmetic does not overflow in rows that one
// engine might skip. Where the dialects differ, both texts are written side by
// side. It is not public API.
package duck

import (
	"fmt"
	"math/big"
	"net/netip"
	"strings"

	"github.com/tsdb/tsdb/bench/prove"
	"github.com/tsdb/tsdb/vec"
)

// Peer is DuckDB, with its tables in memory.
type Peer struct{}

// Name implements [prove.Peer].
func (Peer) Name() string { return "duckdb" }

// HoldsType implements [prove.Peer].
func (Peer) HoldsType(vec.Type) bool { return true }

// HoldsValue implements [prove.Peer].
func (Peer) HoldsValue(vec.Type, prove.Value) bool { return true }

// Script implements [prove.Peer].
func (Peer) Script(t *prove.Table) string {
	if len(t.Rows) == 0 {
		return create(t)
	}
	rows := make([]prove.Row, len(t.Rows))
	for i, row := range t.Rows {
		for c, value := range row {
			rows[i] = append(rows[i], asText(t.Columns[c].Type, value))
		}
	}
	return fmt.Sprintf("%s;\nINSERT INTO %s VALUES %s", create(t), t.Name, prove.Tuples(rows))
}

// create widens integers and floats, which tsdb computes in 64 bits.
func create(t *prove.Table) string {
	var columns []string
	for _, c := range t.Columns {
		name := prove.Query{Text: kindOf(c.Type).typeName()}.Theirs()
		if c.Type.IsDecimal() {
			name = c.Type.String()
		}
		columns = append(columns, c.Name+" "+name)
	}
	return fmt.Sprintf("CREATE OR REPLACE TABLE %s (%s)", t.Name, strings.Join(columns, ", "))
}

// asText returns nil, or text that DuckDB casts to the value.
func asText(t vec.Type, value prove.Value) any {
	switch {
	case value == nil:
		return nil
	case t == vec.IPv4:
		return new(big.Int).SetBytes(netip.MustParseAddr(value.(string)).AsSlice()).String()
	case t == vec.Binary:
		var text strings.Builder
		for _, b := range []byte(value.(prove.Bytes)) {
			fmt.Fprintf(&text, `\x%02x`, b)
		}
		return text.String()
	}
	return prove.Text(value)
}

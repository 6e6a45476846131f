package sqltable

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/tsdb/tsdb"
)

// Rows implements [tsdb.Table].
func (t *table) Rows(ctx context.Context, scan tsdb.TableScan) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		if err := t.read(ctx, scan, yield); err != nil {
			yield(nil, err)
		}
	}
}

func (t *table) read(ctx context.Context, scan tsdb.TableScan, yield func([]any, error) bool) error {
	s, wanted, err := t.plan(scan)
	if err != nil {
		return err
	}
	rows, err := s.send(ctx)
	if err != nil {
		return err
	}
	defer rows.Close()
	dest, cells, err := destinations(rows, wanted)
	if err != nil {
		return err
	}
	row := make([]any, len(wanted))
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		for i := range wanted {
			if row[i], err = wanted[i].convert(*cells[i], t.dialect); err != nil {
				return fmt.Errorf("column %q: %w", wanted[i].name, err)
			}
		}
		if !yield(row, nil) {
			return nil
		}
	}
	return rows.Err()
}

// plan returns the statement for a scan, and the scan's columns.
func (t *table) plan(scan tsdb.TableScan) (_ *selection, wanted []column, _ error) {
	columns := t.columns.Load()
	if columns == nil {
		return nil, nil, errors.New("the table has not been registered")
	}
	var list []string
	for _, name := range scan.Columns {
		i, err := find(*columns, name)
		if err != nil {
			return nil, nil, err
		}
		wanted, list = append(wanted, (*columns)[i]), append(list, t.dialect.column(name)+" AS "+t.dialect.quote(name))
	}
	if len(list) == 0 {
		list = []string{"1"}
	}
	s := t.newSelect(strings.Join(list, ", "))
	for _, f := range scan.Filters {
		if i, err := find(wanted, f.Column); err == nil {
			s.filter(wanted[i], f)
		}
	}
	return s, wanted, nil
}

// destinations returns what to scan a row into, and where each wanted value then is.
func destinations(rows *sql.Rows, wanted []column) (dest []any, cells []*any, _ error) {
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, nil, err
	}
	sent := make([]column, len(types))
	for i, c := range types {
		sent[i], dest = column{name: c.Name(), declared: declaredType(c)}, append(dest, new(any))
	}
	for _, c := range wanted {
		i, err := find(sent, c.name)
		if err != nil {
			return nil, nil, err
		}
		if sent[i].declared != c.declared { // by which filters were judged safe
			return nil, nil, fmt.Errorf("column %q has changed from %s to %s: register the table again", c.name, c.declared, sent[i].declared)
		}
		cells = append(cells, dest[i].(*any))
	}
	return dest, cells, nil
}

// selection is a SELECT being written.
type selection struct {
	*table
	text       string
	conditions []string
	args       []any
}

func (t *table) newSelect(list string) *selection {
	d := t.dialect
	from := d.quote(t.name)
	switch {
	case t.query != "":
		from = "(" + t.query + "\n)" // which may end in a comment
	case t.schema != "":
		from = d.quote(t.schema) + "." + from
	}
	return &selection{table: t, text: "SELECT " + list + " FROM " + from + " AS " + d.quote(alias)}
}

func (s *selection) where(condition string) { s.conditions = append(s.conditions, condition) }

// parameter returns the placeholder of a new parameter.
func (s *selection) parameter(value any) string {
	s.args = append(s.args, value)
	return s.dialect.placeholder(len(s.args))
}

func (s *selection) send(ctx context.Context) (*sql.Rows, error) {
	switch {
	case s.dialect == Verbatim:
		return s.source.QueryContext(ctx, s.query)
	case len(s.conditions) == 0:
		return s.source.QueryContext(ctx, s.text)
	}
	return s.source.QueryContext(ctx, s.text+" WHERE "+strings.Join(s.conditions, " AND "), s.args...)
}

package pgwire

import (
	"math"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/pgtype"
	"github.com/tsdb/tsdb/vec"
)

// parseScript returns the statements of a text, or one nil if there are none.
func (c *conn) parseScript(text string) ([]*engine.Statement, error) {
	script, err := c.server.Engine.ParseSession(c.ctx, text)
	if err != nil {
		return nil, asSyntaxError(err)
	}
	if len(script) == 0 {
		script = []*engine.Statement{nil}
	}
	return script, nil
}

func (c *conn) parse(m *pgproto3.Parse) error {
	c.statements.remove("") // so that a failure leaves no older one to be bound by mistake
	script, err := c.parseScript(m.Query)
	if err != nil {
		return err
	}
	if len(script) > 1 {
		return failf(syntaxError, "cannot insert multiple commands into a prepared statement")
	}
	p, err := prepare(script[0], m.ParameterOIDs)
	if err == nil {
		err = c.checkNotFailed(p)
	}
	if err == nil {
		err = c.statements.put(m.Name, p, duplicateStatement)
	}
	if err == nil {
		c.send(&pgproto3.ParseComplete{})
	}
	return err
}

func (c *conn) bind(m *pgproto3.Bind) error {
	s, err := c.statements.get(m.PreparedStatement, unknownStatement)
	if err != nil {
		return err
	}
	if err := c.checkBind(s, m); err != nil {
		return err
	}
	p := &portal{prepared: s, formats: m.ResultFormatCodes, bytes: int64(len(c.body)) + s.bytes}
	if p.args, err = c.arguments(s, m.Parameters, m.ParameterFormatCodes); err != nil {
		return err
	}
	if err = c.portals.put(m.DestinationPortal, p, duplicateCursor); err == nil {
		c.send(&pgproto3.BindComplete{})
	}
	return err
}

func (c *conn) checkBind(s *prepared, m *pgproto3.Bind) error {
	if len(m.Parameters) != len(s.params) {
		return failf(protocolViolation, "bind message supplies %d parameters, but the statement requires %d", len(m.Parameters), len(s.params))
	}
	if err := formats(m.ParameterFormatCodes).check(len(s.params), "parameters"); err != nil {
		return err
	}
	return c.checkNotFailed(s)
}

func (c *conn) describe(m *pgproto3.Describe) error {
	switch m.ObjectType {
	case 'S':
		return c.describeStatement(m.Name)
	case 'P':
		return c.describePortal(m.Name)
	}
	return failf(protocolViolation, "cannot describe an object of type %q", m.ObjectType)
}

func (c *conn) describeStatement(name string) error {
	s, err := c.statements.get(name, unknownStatement)
	if err != nil {
		return err
	}
	if err := c.checkNotFailed(s); err != nil {
		return err
	}
	fields, err := c.infer(s)
	if err != nil {
		return err
	}
	if s.isQuery() {
		s.promised = fields
	} else if fields, err = c.fetchedFields(s); err != nil {
		return err
	}
	oids := make([]uint32, len(s.params))
	for i, p := range s.params {
		oids[i] = p.OID
	}
	c.send(&pgproto3.ParameterDescription{ParameterOIDs: oids})
	c.sendFields(s, fields, nil)
	return nil
}

func (c *conn) describePortal(name string) error {
	p, err := c.portals.get(name, unknownCursor)
	if err != nil {
		return err
	}
	fields, err := c.fieldsOf(p)
	if err == nil {
		c.sendFields(p.prepared, fields, p.formats)
	}
	return err
}

// fieldsOf returns the fields of a portal's rows, if it has any. It starts a query to learn them.
func (c *conn) fieldsOf(p *portal) (fields []vec.Field, err error) {
	if err := c.checkNotFailed(p.prepared); err != nil {
		return nil, err
	}
	if !p.isQuery() {
		fields, err = c.fetchedFields(p.prepared)
	} else if err = c.open(p); err == nil {
		fields = p.result.fields
	}
	if err != nil || fields == nil {
		return nil, err
	}
	return fields, p.formats.check(len(fields), "columns")
}

// fetchedFields returns the fields of the cursor that a FETCH reads, and nil for any other statement.
func (c *conn) fetchedFields(s *prepared) ([]vec.Field, error) {
	fetch, ok := s.syntax.(*ast.Fetch)
	if !ok || fetch.Move {
		return nil, nil
	}
	cursor, err := c.cursor(fetch.Cursor)
	if err != nil {
		return nil, err
	}
	return cursor.result.fields, nil
}

func (c *conn) sendFields(s *prepared, fields []vec.Field, formats formats) {
	if fields == nil {
		c.send(&pgproto3.NoData{})
		return
	}
	m := pgproto3.RowDescription{Fields: make([]pgproto3.FieldDescription, len(fields))}
	for i, f := range fields {
		t := c.dialectOf(s).TypeOf(f.Type)
		m.Fields[i] = pgproto3.FieldDescription{
			Name: vec.StringBytes(wireText(f.Name)), DataTypeOID: t.OID, DataTypeSize: t.Len,
			TypeModifier: pgtype.Modifier(f.Type), Format: formats.of(i),
		}
	}
	c.send(&m)
}

func (c *conn) executePortal(m *pgproto3.Execute) error {
	p, err := c.portals.get(m.Portal, unknownCursor)
	if err != nil {
		return err
	}
	limit := int64(int32(m.MaxRows))
	if limit <= 0 {
		limit = math.MaxInt64
	}
	done, err := c.execute(p, limit, c.nextIs('S'))
	if err == nil {
		c.send(done)
	}
	return err
}

func (c *conn) close(m *pgproto3.Close) error {
	switch m.ObjectType {
	case 'S':
		c.statements.remove(m.Name)
	case 'P':
		c.portals.remove(m.Name)
	default:
		return failf(protocolViolation, "cannot close an object of type %q", m.ObjectType)
	}
	c.send(&pgproto3.CloseComplete{})
	return nil
}

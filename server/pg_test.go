package server_test

import (
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/server"
)

func TestSimpleQueries(t *testing.T) {
	start(t, server.Config{}).wire("").play(`
		CREATE TABLE t (v INT, s SYMBOL)                   => CREATE TABLE; idle
		INSERT INTO t VALUES (1, 'a'), (2, NULL), (3, '')  => INSERT 0 3; idle
		t                                                  => 1|a; 2|NULL; 3|; SELECT 3; idle
		UPDATE t SET v = 4 WHERE v = 3; SELECT max(v) FROM t => UPDATE 1; 4; SELECT 1; idle
		DELETE FROM t WHERE v > 1                          => DELETE 2; idle
		-- ping                                            => EmptyQueryResponse; idle
		;                                                  => EmptyQueryResponse; idle
		INSERT INTO t VALUES (5, 'lost'); SELECT nope      => INSERT 0 1; ERROR 42703; idle
		INSERT INTO t VALUES (5, 'lost'); SELECT (         => ERROR 42601; idle
		CREATE TABLE u AS SELECT * FROM t                  => SELECT 1; idle
		CREATE OR REPLACE VIEW w AS SELECT 1; DROP VIEW w  => CREATE VIEW; DROP VIEW; idle
		ALTER TABLE u ADD COLUMN x INT; TRUNCATE TABLE u   => ALTER TABLE; TRUNCATE TABLE; idle
		SELECT 0.1::FLOAT(24)::DOUBLE = 0.1, 0.1::FLOAT(25)::DOUBLE = 0.1 => f|t; SELECT 1; idle
		SELECT x FROM long_sequence(5) LIMIT '1' OFFSET '2' => 3; SELECT 1; idle
		DROP TABLE u; SHOW TABLES                          => DROP TABLE; t; SHOW; idle`)
}

func TestSQLStates(t *testing.T) {
	s := start(t, server.Config{})
	s.csv("CREATE TABLE t (v INT NOT NULL); INSERT INTO t VALUES (1), (2)")
	conn := s.connect("")
	for sql, want := range map[string]string{
		"SELECT * FROM absent":               "42P01",
		"DROP TABLE absent":                  "42P01",
		"CREATE TABLE t (v INT)":             "42P07",
		"SELECT absent FROM t":               "42703",
		"ALTER TABLE t ADD COLUMN v INT":     "42701",
		"SELECT v FROM t a, t b":             "42702",
		"SELECT absent(1)":                   "42883",
		"SELECT 'x'::INT":                    "22P02",
		"SELECT 'x'::TIMESTAMP":              "22007",
		"SELECT 3000000000::INT":             "22003",
		"SELECT 9223372036854775807 + 1":     "22003",
		"INSERT INTO t VALUES (NULL)":        "23502",
		"SELECT (SELECT v FROM t)":           "21000",
		"SELECT $1":                          "42P02",
		"SHOW absent":                        "42704",
		"LISTEN changes":                     "0A000",
		"SELECT * FROM read_csv('some.csv')": "42501",
	} {
		err := conn.PgConn().Exec(t.Context(), sql).Close()
		assert.Equal(t, want, stateOf(err), "%s: %v", sql, err)
	}
	var failure *pgconn.PgError
	require.ErrorAs(t, conn.PgConn().Exec(t.Context(), "SELECT 'é';\nSELECT nope").Close(), &failure)
	assert.EqualValues(t, 20, failure.Position)
}

func TestTransactions(t *testing.T) {
	s := start(t, server.Config{})
	w, other := s.wire(""), s.wire("")
	w.play(`
		CREATE TABLE t (v INT)           => CREATE TABLE; idle
		BEGIN; INSERT INTO t VALUES (1)  => BEGIN; INSERT 0 1; open
		t                                => 1; SELECT 1; open`)
	other.play(`t => SELECT 0; idle`)
	w.play(`
		COMMIT                                    => COMMIT; idle
		BEGIN; INSERT INTO t VALUES (2); ROLLBACK => BEGIN; INSERT 0 1; ROLLBACK; idle
		BEGIN; DELETE FROM t; SELECT nope         => BEGIN; DELETE 1; ERROR 42703; failed
		SELECT 1                                  => ERROR 25P02; failed
		COMMIT                                    => ROLLBACK; idle
		COMMIT                                    => WARNING 25P01; COMMIT; idle
		BEGIN READ ONLY; COMMIT AND CHAIN         => BEGIN; COMMIT; open
		DELETE FROM t                             => ERROR 25006; failed
		ROLLBACK; BEGIN; VACUUM TABLE t           => ROLLBACK; BEGIN; ERROR 25001; failed
		ROLLBACK; BEGIN; DROP TABLE t; t          => ROLLBACK; BEGIN; DROP TABLE; ERROR 42P01; failed
		ROLLBACK; BEGIN ISOLATION LEVEL SERIALIZABLE => ROLLBACK; ERROR 0A000; idle
		BEGIN ISOLATION LEVEL REPEATABLE READ; t  => BEGIN; 1; SELECT 1; open`)
	other.play(`UPDATE t SET v = 7 => UPDATE 1; idle`)
	w.play(`
		t                          => 1; SELECT 1; open
		UPDATE t SET v = 8; COMMIT => UPDATE 1; ERROR 40001; idle
		t                          => 7; SELECT 1; idle`)
}

func TestDropInATransactionHeedsViews(t *testing.T) {
	s := start(t, server.Config{})
	s.csv(withView)
	s.wire("").play(`
		BEGIN; DROP TABLE t                              => BEGIN; ERROR 2BP01; failed
		ROLLBACK; BEGIN; DROP TABLE t CASCADE; ROLLBACK  => ROLLBACK; BEGIN; DROP TABLE; ROLLBACK; idle
		SELECT total FROM m                              => 1; SELECT 1; idle
		BEGIN; DROP TABLE t CASCADE; COMMIT; SHOW TABLES => BEGIN; DROP TABLE; COMMIT; SHOW; idle`)
}

func TestSavepoints(t *testing.T) {
	start(t, server.Config{}).wire("").play(`
		CREATE TABLE t (v INT); SAVEPOINT a          => CREATE TABLE; ERROR 25P01; idle
		CREATE TABLE t (v INT)                       => CREATE TABLE; idle
		BEGIN; SAVEPOINT a; INSERT INTO t VALUES (1) => BEGIN; SAVEPOINT; INSERT 0 1; open
		ROLLBACK TO a; INSERT INTO t VALUES (2)      => ROLLBACK; INSERT 0 1; open
		SAVEPOINT b; INSERT INTO t VALUES ('x')      => SAVEPOINT; ERROR 22P02; failed
		ROLLBACK TO b; RELEASE b; COMMIT             => ROLLBACK; RELEASE; COMMIT; idle
		BEGIN; DELETE FROM t; SAVEPOINT a            => BEGIN; DELETE 1; SAVEPOINT; open
		INSERT INTO t VALUES (3); ROLLBACK TO a      => INSERT 0 1; ROLLBACK; open
		t                                            => SELECT 0; open
		ROLLBACK TO absent                           => ERROR 3B001; failed
		COMMIT; t                                    => ROLLBACK; 2; SELECT 1; idle`)
}

func TestSettings(t *testing.T) {
	start(t, server.Config{}).wire("options='-c statement_timeout=9min'").play(`
		SHOW statement_timeout                        => 9min; SHOW; idle
		SET application_name = 'app'                  => SET; application_name=app; idle
		BEGIN; SET work_mem = '1GB'; ROLLBACK; SHOW work_mem => BEGIN; SET; ROLLBACK; ERROR 42704; idle
		SET TIME ZONE 'UTC'; SET TIME ZONE 'Asia/Tokyo' => SET; ERROR 0A000; idle
		SET standard_conforming_strings = off         => ERROR 0A000; idle
		SET server_version = '9'                      => ERROR 55P02; idle
		SET statement_timeout = 20; ` + endless + `   => SET; ERROR 57014; idle
		DISCARD ALL; SELECT current_user              => DISCARD ALL; admin; SELECT 1; application_name=; idle`)
}

func TestCursors(t *testing.T) {
	start(t, server.Config{}).wire("").play(`
		DECLARE c CURSOR FOR SELECT 1                 => ERROR 25P01; idle
		BEGIN; DECLARE c CURSOR FOR ` + infinite + `  => BEGIN; DECLARE CURSOR; open
		FETCH 2 FROM c; MOVE 100000 IN c; FETCH c     => 1; 2; FETCH 2; MOVE 100000; 100003; FETCH 1; open
		DECLARE h CURSOR WITH HOLD FOR SELECT 7; END  => DECLARE CURSOR; COMMIT; idle
		FETCH c                                       => ERROR 34000; idle
		FETCH ALL h; FETCH h; CLOSE h                 => 7; FETCH 1; FETCH 0; CLOSE CURSOR; idle`)
}

func TestPortalsWithRowLimits(t *testing.T) {
	w := start(t, server.Config{}).wire("")
	w.play("BEGIN => BEGIN; open")
	bind := func(portal, rows string) *pgproto3.Bind {
		return &pgproto3.Bind{DestinationPortal: portal, PreparedStatement: "s", Parameters: [][]byte{[]byte(rows)}}
	}
	two := func(portal string) *pgproto3.Execute { return &pgproto3.Execute{Portal: portal, MaxRows: 2} }
	w.exchange("1; 2; PortalSuspended; 1; 2; PortalSuspended; open",
		&pgproto3.Parse{Name: "s", Query: "SELECT x FROM long_sequence($1)"}, bind("a", "3"), bind("b", "1000000000000"), two("a"), two("b"))
	w.exchange("3; SELECT 1; SELECT 0; 3; 4; PortalSuspended; open", two("a"), two("a"), two("b"))
	w.exchange("ERROR 34000; failed", &pgproto3.Close{ObjectType: 'P', Name: "b"}, two("b"))
}

func TestExtendedQueries(t *testing.T) {
	s := start(t, server.Config{})
	s.csv("CREATE TABLE t (ts TIMESTAMP, v INT, s SYMBOL) TIMESTAMP(ts)")
	w, insert := s.wire(""), "INSERT INTO t VALUES ($1, $2, $3)"
	for sql, want := range map[string]string{
		insert: "takes [1184 23 1043]; NoData",
		"SELECT v FROM t WHERE ts > $1 AND s = ANY ($2) LIMIT $3": "takes [1184 1015 20]",
		"SELECT ts, sum(v) FROM t SAMPLE BY 1h FROM $1 TO $2":     "takes [1184 1184]",
		"UPDATE t SET v = $2 WHERE s LIKE $1":                     "takes [1043 23]; NoData",
		"SELECT $1::oid[], $2::text[], $3::int[]":                 "takes [1028 1009 1007]",
		"SELECT $1":          "takes [1043]",
		"SELECT 1; SELECT 2": "ERROR 42601",
	} {
		w.exchange(want+"; idle", &pgproto3.Parse{Query: sql}, &pgproto3.Describe{ObjectType: 'S'})
	}
	// All up to a Sync is one transaction, and after an error the rest is passed over.
	row := run(insert, "2024-03-04 10:30:00+01", "1", "'; DROP TABLE t; --")
	w.exchange("INSERT 0 1; ERROR 22P02; idle", slices.Concat(row, run(insert, "2024-03-04", "x", ""), row)...)
	w.exchange("INSERT 0 1; INSERT 0 1; idle", slices.Concat(row, row)...)
	w.play("SELECT count(*), max(ts), max(s) FROM t => 2|2024-03-04 09:30:00|'; DROP TABLE t; --; SELECT 1; idle")

	w.exchange("ERROR 08P01; idle", run(insert, "too few")...)
	w.exchange("ERROR 26000; idle", &pgproto3.Bind{PreparedStatement: "absent"})
	named := &pgproto3.Parse{Name: "all", Query: "t"}
	w.exchange("takes []; ERROR 42P05; idle", named, &pgproto3.Describe{ObjectType: 'S', Name: "all"}, named)
	s.csv("ALTER TABLE t ADD COLUMN w INT")
	w.exchange("ERROR 0A000; idle", &pgproto3.Bind{PreparedStatement: "all"}, &pgproto3.Execute{})
}

func TestCancel(t *testing.T) {
	for _, version := range []string{"3.0", "3.2"} {
		s := start(t, server.Config{})
		w := s.wire("max_protocol_version=" + version)
		cancel := func(secret []byte) {
			assert.Empty(t, s.blurt(encode(t, &pgproto3.CancelRequest{ProcessID: w.PID, SecretKey: secret})))
		}
		w.send(&pgproto3.Query{String: endless})
		s.await("the query to start", func() bool { return s.db.Stats().OpenQueries == 1 })
		cancel(make([]byte, len(w.SecretKey)))
		assert.Equal(t, "1", s.csv("SELECT 1"))
		assert.Zero(t, s.db.Stats().QueryErrors, "a wrong secret cancels nothing")
		cancel(w.SecretKey)
		assert.Equal(t, "ERROR 57014; idle", w.hear())
		cancel(w.SecretKey)
		w.play("SELECT 1 => 1; SELECT 1; idle")
	}
}

func TestCancelQueryReachesOtherConnections(t *testing.T) {
	s := start(t, server.Config{})
	w := s.wire("")
	w.send(&pgproto3.Query{String: endless})
	s.await("the query to start", func() bool { return s.db.Stats().OpenQueries == 1 })
	id := s.csv("SELECT min(query_id) FROM query_activity()")
	_, err := s.connect(pgReader).Exec(t.Context(), "CANCEL QUERY "+id)
	require.ErrorContains(t, err, "is not running", "a reader cannot tell that it is")
	s.wire("").play("CANCEL QUERY " + id + " => CANCEL; idle")
	assert.Equal(t, "ERROR 57014; idle", w.hear())
}

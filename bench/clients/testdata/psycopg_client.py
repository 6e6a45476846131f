"""Uses the schema of catalog_test.go through psycopg, and prints each check's name once it has passed."""

import sys
import threading
import time
import warnings
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from ipaddress import IPv4Address
from uuid import uuid4

import pandas
import psycopg
from psycopg import errors

AT = datetime(2024, 3, 5, 9, 30, 0, 123456)


def values(c: psycopg.Connection) -> None:
    samples = [None, True, -7, 2**40, 1.5, Decimal("-12.50"), "it's é", b"\0\xff", AT, date(2024, 3, 4)]
    samples += [timedelta(days=1, seconds=2), uuid4(), IPv4Address("192.0.2.1"), [1.5, None], [1, 2]]
    for binary in (False, True):
        for placeholder in ("%s", "%t", "%b"):
            for value in samples:
                got = c.execute(f"SELECT {placeholder}", [value], binary=binary).fetchone()
                assert got == (value,), (value, got, placeholder, binary)
    local = AT.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=9)))
    assert c.execute("SELECT %s", [local]).fetchone() == (AT,)
    for _ in range(8):  # after five runs it prepares the statement
        query = "SELECT price FROM trades WHERE sym = ANY (%s) AND ts > %s"
        assert c.execute(query, [["b", "c"], "2024-03-04"]).fetchall() == [(Decimal("2.50"),)]


def count(c: psycopg.Connection) -> int:
    return c.execute("SELECT count(*) FROM trades").fetchone()[0]


def transactions(c: psycopg.Connection) -> None:
    insert = "INSERT INTO trades (ts, sym, price) VALUES (%s, %s, %s)"
    c.cursor().executemany(insert, [(AT, f"s{i}", i) for i in range(100)])
    assert count(c) == 102
    with c.transaction(force_rollback=True):
        c.execute("DELETE FROM trades")
    assert count(c) == 102
    try:
        c.execute(insert, (AT, "x", None))
    except errors.NotNullViolation:
        c.rollback()
    assert count(c) == 2


def copies(c: psycopg.Connection) -> None:
    rows = [(AT, "tab\there"), (AT, None)]
    c.execute("CREATE TABLE copied (ts TIMESTAMP, s VARCHAR)")
    for form in ("text", "binary"):
        with c.cursor().copy(f"COPY copied FROM STDIN (FORMAT {form})") as copy:
            copy.set_types(["timestamp", "varchar"])
            for row in rows:
                copy.write_row(row)
        with c.cursor().copy(f"COPY (SELECT * FROM copied LIMIT %s) TO STDOUT (FORMAT {form})", [-2]) as copy:
            copy.set_types(["timestamp", "varchar"])
            assert list(copy.rows()) == rows


def cursors(c: psycopg.Connection) -> None:
    with c.cursor("streamed") as cursor:
        cursor.execute("SELECT x FROM long_sequence(%s)", [10**12])
        assert cursor.fetchmany(2) + cursor.fetchmany(1) == [(1,), (2,), (3,)]
    assert sum(x for (x,) in c.cursor().stream("SELECT x FROM long_sequence(1000)")) == 500500


def cancel_once_running(c: psycopg.Connection, query: str) -> None:
    """A request to cancel is lost if it comes before the query."""
    with psycopg.connect(sys.argv[1], autocommit=True) as watcher:
        while not watcher.execute("SELECT 1 FROM query_activity() WHERE query = %s", [query]).fetchone():
            time.sleep(0.005)
    c.cancel_safe()


def cancel(c: psycopg.Connection) -> None:
    endless = "SELECT sum(x % 7) FROM long_sequence(10000000000000)"
    threading.Thread(target=cancel_once_running, args=(c, endless), daemon=True).start()
    try:
        c.execute(endless)
    except errors.QueryCanceled:
        c.rollback()
    assert count(c) == 2


def frames(c: psycopg.Connection) -> None:
    warnings.filterwarnings("ignore", "pandas only supports SQLAlchemy")
    query = "SELECT ts, last(price) AS close FROM trades WHERE ts >= %(start)s SAMPLE BY 3m FILL(PREV)"
    frame = pandas.read_sql(query, c, params={"start": date(2024, 3, 4)}, index_col="ts")
    assert frame["close"].tolist() == [1.5, 1.5, 2.5]
    assert frame.index.equals(pandas.date_range("2024-03-04 09:30", periods=3, freq="3min"))


for check in (values, transactions, copies, cursors, cancel, frames):
    with psycopg.connect(sys.argv[1]) as connection:
        check(connection)
    print(check.__name__)

"""Serve one ClickHouse database, embedded by chDB, to the bench command.

Each line of input is a JSON request. Each reply is a line of JSON and then as many
bytes of rows as that line says.
"""

import json
import sys
import time

from chdb.state.sqlitelike import Connection


def answer(connection: Connection, sql: str, form: str) -> bytes:
    """Run a statement, and time it until its last row is in this process's hands."""
    try:
        start = time.perf_counter_ns()
        result = connection.query(sql, form)
        elapsed = time.perf_counter_ns() - start
        rows: bytes = result.bytes()
    except RuntimeError as error:
        return json.dumps({"Error": str(error)}).encode() + b"\n"
    return json.dumps({"Elapsed": elapsed, "Bytes": len(rows)}).encode() + b"\n" + rows


def main(directory: str) -> None:
    """Answer requests until the input ends."""
    connection = Connection(directory)
    for line in sys.stdin:
        request = json.loads(line)
        sys.stdout.buffer.write(answer(connection, request["SQL"], request["Format"]))
        sys.stdout.buffer.flush()
    connection.close()


if __name__ == "__main__":
    main(sys.argv[1])

"""Drives a node with pyarrow's Flight client: python flight_client.py ADDRESS PASSWORD"""

import datetime
import decimal
import sys

import pyarrow as pa
from pyarrow import flight


def delimited(number: int, data: bytes) -> bytes:
    """Returns a short field of a Protocol Buffers message."""
    assert len(data) < 128
    return bytes([number << 3 | 2, len(data)]) + data


def command(name: str, body: bytes) -> flight.FlightDescriptor:
    """Returns a Flight SQL command, which pyarrow has no classes for."""
    url = f"type.googleapis.com/arrow.flight.protocol.sql.{name}"
    return flight.FlightDescriptor.for_command(delimited(1, url.encode()) + delimited(2, body))


def main(address: str, password: str) -> None:
    client = flight.connect(f"grpc://{address}")
    try:
        client.authenticate_basic_token("app", "wrong")
        raise AssertionError("a wrong password was accepted")
    except flight.FlightUnauthenticatedError:
        pass
    options = flight.FlightCallOptions(headers=[client.authenticate_basic_token("app", password)])

    def fetch(descriptor: flight.FlightDescriptor, endpoints: int = 1) -> pa.Table:
        info = client.get_flight_info(descriptor, options)
        assert len(info.endpoints) == endpoints, info.endpoints
        table = pa.concat_tables(client.do_get(e.ticket, options).read_all() for e in info.endpoints)
        table.validate(full=True)
        assert table.schema == info.schema
        return table

    def query(text: str) -> pa.Table:
        return fetch(command("CommandStatementQuery", delimited(1, text.encode())))

    assert query("USE shop").to_pylist() == [{"StatusResult": "0"}]
    orders = fetch(flight.FlightDescriptor.for_command("SELECT * FROM orders"), endpoints=2).sort_by("id")
    first, second = (list(row.values()) for row in orders.to_pylist())
    placed = datetime.datetime.fromisoformat("2026-03-01 10:00:00.125")
    assert first == [
        1,
        "café",
        decimal.Decimal("12.50"),
        placed,
        placed.date(),
        True,
        0.25,
        "first",
    ], first
    assert second == [2] + [None] * 7, second

    nested = query("SELECT [[1], NULL] a, map('k', [2]) m, map(NULL, 1) n, named_struct('x', 'y') s").to_pylist()
    assert nested == [{"a": [[1], None], "m": [("k", [2])], "n": None, "s": {"x": "y"}}], nested
    assert "orders" in fetch(command("CommandGetTables", b""))["table_name"].to_pylist()
    assert fetch(command("CommandGetSqlInfo", b""))["value"][0].as_py() == "Doric"

    rows = pa.table(
        {
            "id": range(3, 50_003),
            "item": pa.array(["tea", "rum"] * 25_000).dictionary_encode(),
        }
    )
    writer, _ = client.do_put(flight.FlightDescriptor.for_path("shop", "orders"), rows.schema, options)
    with writer:
        writer.write_table(rows, max_chunksize=20_000)
    assert query("SELECT count(*) n FROM orders WHERE item = 'rum'")["n"].to_pylist() == [25_000]
    assert fetch(flight.FlightDescriptor.for_path("orders"), endpoints=2).num_rows == 50_002


if __name__ == "__main__":
    main(*sys.argv[1:])

"""A PySpark data source for Doric.

    doric_spark.register(spark)
    frame = spark.read.format("doric").option("nodes", "a:8040,b:8040").load("shop.orders")
    frame.write.format("doric").option("nodes", "a:8040").mode("append").save("shop.totals")

A read has one partition for each tablet of each node. Each task of a write prepares a Stream Load,
and the driver commits those of the attempts that Spark accepted, so a retried task adds no row twice.
"""

import base64
import http.client
import io
import json
import ssl
import time
import urllib.parse
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import flight
from pyspark import TaskContext
from pyspark.sql import SparkSession
from pyspark.sql import datasource as source
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

TIMEOUT_SECONDS = 1200
DECISION_TRIES = 5


class DoricError(Exception):
    """A node refused something."""


@dataclass(frozen=True)
class Node:
    """A node, by the address of its HTTP port."""

    address: str
    user: str
    password: str = field(repr=False)
    authority: str | None  # With TLS, the certificates to trust, as PEM.

    def call(
        self,
        method: str,
        path: str,
        body: bytes | Iterable[bytes] = b"",
        **headers: str,
    ) -> dict[str, Any]:
        connection = http.client.HTTPConnection(self.address, timeout=TIMEOUT_SECONDS)
        if self.authority:
            context = ssl.create_default_context(cadata=self.authority)
            connection = http.client.HTTPSConnection(self.address, timeout=TIMEOUT_SECONDS, context=context)
        with closing(connection):
            with suppress(BrokenPipeError, ConnectionResetError):  # A refusal may come before the body has gone.
                connection.request(method, path, body, {"Authorization": self.login(), **headers})
            response = connection.getresponse()
            text = response.read()
        if response.status != http.HTTPStatus.OK:
            raise DoricError(f"{self.address}: {response.status} {text.decode(errors='replace')}")
        reply: dict[str, Any] = json.loads(text)
        return reply

    def login(self) -> str:
        return "Basic " + base64.b64encode(f"{self.user}:{self.password}".encode()).decode()

    def query(self, database: str, statement: str) -> list[dict[str, Any]]:
        path = f"/api/query/default_cluster/{urllib.parse.quote(database, safe='')}"
        reply = self.call("POST", path, json.dumps({"stmt": statement}).encode())
        if reply["code"] != 0:
            raise DoricError(f"{self.address}: {reply}")
        names = [column["name"] for column in reply["data"].get("meta", [])]
        return [dict(zip(names, row, strict=True)) for row in reply["data"].get("data", [])]

    def flight_port(self) -> int:
        return int(self.query("information_schema", "SHOW FRONTENDS")[0]["ArrowFlightSqlPort"])

    def connect(self, port: int) -> flight.FlightClient:
        host = self.address.rpartition(":")[0]
        if self.authority:
            return flight.connect(f"grpc+tls://{host}:{port}", tls_root_certs=self.authority.encode())
        return flight.connect(f"grpc://{host}:{port}")

    def flight_options(self) -> flight.FlightCallOptions:
        # A kept result can be read again by a task that is retried.
        headers = [
            (b"authorization", self.login().encode()),
            (b"doric-keep-result", b"true"),
        ]
        return flight.FlightCallOptions(headers=headers)

    def describe(self, statement: str) -> pa.Schema:
        with self.connect(self.flight_port()) as client:
            return client.get_schema(flight.FlightDescriptor.for_command(statement), self.flight_options()).schema

    def pin(self, statement: str) -> list["Tablet"]:
        port = self.flight_port()
        with self.connect(port) as client:
            info = client.get_flight_info(flight.FlightDescriptor.for_command(statement), self.flight_options())
        return [Tablet(self, port, endpoint.ticket.ticket) for endpoint in info.endpoints]


@dataclass(frozen=True)
class Table:
    """A table of one name on each of some nodes."""

    nodes: list[Node]
    database: str
    name: str

    @staticmethod
    def of(options: Mapping[str, str]) -> "Table":
        database, _, name = options.get("path", "").partition(".")
        if not name or not options.get("nodes"):
            raise ValueError("give the option nodes (HOST:HTTP_PORT,...), and DATABASE.TABLE to load() or save()")
        known = {"path", "nodes", "user", "password", "tls_ca", "columns", "where"}
        if unknown := [key for key in options if key.lower() not in known and not key.lower().startswith("load.")]:
            raise ValueError(f"unknown options: {unknown}")
        authority = Path(options["tls_ca"]).read_text() if "tls_ca" in options else None
        user, password = options.get("user", "root"), options.get("password", "")
        return Table(
            [Node(a.strip(), user, password, authority) for a in options["nodes"].split(",")],
            database,
            name,
        )

    def select(self, columns: str, condition: str = "") -> str:
        where = f" WHERE {condition}" if condition else ""
        return f"SELECT {columns} FROM {quote_name(self.database)}.{quote_name(self.name)}{where}"

    def path(self, *rest: str) -> str:
        return "/api/" + "/".join(urllib.parse.quote(part, safe="") for part in (self.database, *rest))


def quote_name(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


@dataclass
class Tablet(source.InputPartition):
    node: Node
    port: int
    ticket: bytes


class Reader(source.DataSourceReader):
    """It has no pushFilters on purpose: Spark 4.1 would go on using those filters for later queries on the frame."""

    def __init__(self, options: Mapping[str, str], schema: StructType) -> None:
        self.table, self.schema, self.condition = (
            Table.of(options),
            schema,
            options.get("where", ""),
        )

    def partitions(self) -> Sequence[Tablet]:
        statement = self.table.select(", ".join(map(quote_name, self.schema.names)), self.condition)
        return [tablet for node in self.table.nodes for tablet in node.pin(statement)]

    def read(self, partition: source.InputPartition) -> Iterator[pa.RecordBatch]:
        assert isinstance(partition, Tablet)
        wanted = to_arrow_schema(self.schema)
        with partition.node.connect(partition.port) as client:
            for chunk in client.do_get(flight.Ticket(partition.ticket), partition.node.flight_options()):
                yield chunk.data.cast(wanted)


@dataclass
class Prepared(source.WriterCommitMessage):
    """A load that is durable but not visible. A task with no rows has none."""

    node: int
    transaction: int | None


def arrow_stream(first: pa.RecordBatch, rest: Iterator[pa.RecordBatch]) -> Iterator[bytes]:
    """Yields an IPC stream. Its end marker comes last, so a task that fails sends a stream that the node refuses."""
    sink = io.BytesIO()
    writer = pa.ipc.new_stream(sink, first.schema)
    for batch in chain([first], rest):
        writer.write_batch(batch)
        yield sink.getvalue()
        sink.seek(0)
        sink.truncate()
    writer.close()
    yield sink.getvalue()


class Writer(source.DataSourceArrowWriter):
    def __init__(self, options: Mapping[str, str]) -> None:
        self.table, self.prefix = Table.of(options), f"spark_{uuid.uuid4().hex}_"
        self.headers = {key.lower().removeprefix("load."): options[key] for key in options if key.lower().startswith("load.")}

    def write(self, iterator: Iterator[pa.RecordBatch]) -> Prepared:
        task = TaskContext.get()
        assert task is not None
        node = task.partitionId() % len(self.table.nodes)
        first = next(iterator, None)
        if first is None:
            return Prepared(node, None)
        label = f"{self.prefix}{task.partitionId()}_{task.taskAttemptId()}"
        headers = {
            "timeout": "86400",
            **self.headers,
            "format": "arrow",
            "two_phase_commit": "true",
            "label": label,
        }
        path = self.table.path(self.table.name, "_stream_load")
        reply = self.table.nodes[node].call("PUT", path, arrow_stream(first, iterator), **headers)
        if reply["Status"] != "Success":
            raise DoricError(f"{self.table.nodes[node].address}: {reply['Message']}")
        return Prepared(node, reply["TxnId"])

    def commit(self, messages: list[source.WriterCommitMessage | None]) -> None:
        for message in messages:
            if isinstance(message, Prepared) and message.transaction is not None:
                self.decide(self.table.nodes[message.node], message.transaction, "commit")
        self.abort_the_rest()

    def abort(self, messages: list[source.WriterCommitMessage | None]) -> None:
        self.abort_the_rest()

    def abort_the_rest(self) -> None:
        """Aborts the loads of attempts that Spark did not accept. Any that it misses end at their timeout."""
        for node in self.table.nodes:
            with suppress(OSError, DoricError):
                listing = f"SHOW TRANSACTION WHERE Label LIKE '{self.prefix}%' AND TransactionStatus IN ('PREPARE', 'PRECOMMITTED')"
                for row in node.query(self.table.database, listing):
                    self.decide(node, int(row["TransactionId"]), "abort")

    def decide(self, node: Node, transaction: int, operation: str) -> None:
        """A decision may be repeated, so one whose reply was lost is."""
        for tries in range(1, DECISION_TRIES + 1):
            try:
                reply = node.call(
                    "PUT",
                    self.table.path("_stream_load_2pc"),
                    txn_id=str(transaction),
                    txn_operation=operation,
                )
                break
            except (OSError, http.client.HTTPException):
                if tries == DECISION_TRIES:
                    raise
                time.sleep(2**tries)
        if reply["status"] != "Success" and not (operation == "commit" and "already visible" in reply["msg"]):
            raise DoricError(f"{node.address}: cannot {operation} transaction {transaction}: {reply['msg']}")


class Doric(source.DataSource):
    """The format "doric"."""

    @classmethod
    def name(cls) -> str:
        return "doric"

    def schema(self) -> StructType:
        table = Table.of(self.options)
        listed = [quote_name(name.strip()) for name in self.options.get("columns", "").split(",") if name.strip()]
        described = table.nodes[0].describe(table.select(", ".join(listed) or "*"))
        return from_arrow_schema(described, prefer_timestamp_ntz=True)

    def reader(self, schema: StructType) -> Reader:
        return Reader(self.options, schema)

    def writer(self, schema: StructType, overwrite: bool) -> Writer:
        if overwrite:
            raise ValueError('only mode("append") is supported: TRUNCATE the table first, or write to a new one')
        return Writer(self.options)


def register(spark: SparkSession) -> None:
    """Makes the format known to a session and its executors."""
    spark.sparkContext.addPyFile(__file__)
    spark.dataSource.register(Doric)

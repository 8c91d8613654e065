"""Runs Spark in local mode against two nodes. The doric binary must be on the PATH."""

import datetime
import decimal
import socket
import subprocess
import tempfile
import time
import unittest
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import doric_spark
import pyarrow as pa
from doric_spark import Doric, Node, Prepared, Writer
from pyspark import TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrameReader, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def metric(node: Node, name: str) -> float:
    with urllib.request.urlopen(f"http://{node.address}/metrics") as page:
        return next(float(line.split()[1]) for line in page if line.startswith(f"doris_be_{name} ".encode()))


class ForgetfulWriter(Writer):
    """The first attempt at partition 0 fails after its load is prepared, and that at partition 1 in mid-stream."""

    def write(self, iterator: Iterator[pa.RecordBatch]) -> Prepared:
        task = TaskContext.get()
        assert task is not None
        doomed = task.partitionId() if task.attemptNumber() == 0 else None

        def batches() -> Iterator[pa.RecordBatch]:
            yield from iterator
            if doomed == 1:
                raise RuntimeError("failed on purpose in mid-stream")

        prepared = super().write(batches())
        if doomed == 0:
            raise RuntimeError("failed on purpose after preparing")
        return prepared


class Forgetful(Doric):
    @classmethod
    def name(cls) -> str:
        return "forgetful"

    def writer(self, schema: StructType, overwrite: bool) -> Writer:
        return ForgetfulWriter(self.options)


class SparkTest(unittest.TestCase):
    spark: SparkSession
    a: Node
    b: Node

    @classmethod
    def start_node(cls) -> Node:
        node, data = (
            Node(free_address(), "root", "", None),
            cls.enterClassContext(tempfile.TemporaryDirectory()),
        )
        ports = [
            "--http",
            node.address,
            "--mysql",
            "127.0.0.1:0",
            "--flight",
            "127.0.0.1:0",
        ]
        daemon = cls.enterClassContext(subprocess.Popen(["doric", "serve", "--data", data, *ports], stderr=subprocess.DEVNULL))
        cls.addClassCleanup(daemon.terminate)
        for _ in range(600):
            with suppress(OSError):
                node.query("information_schema", "CREATE DATABASE shop")
                return node
            time.sleep(0.05)
        raise TimeoutError("the node did not start")

    @classmethod
    def setUpClass(cls) -> None:
        cls.a, cls.b = cls.start_node(), cls.start_node()
        for node, ids in [(cls.a, range(600)), (cls.b, range(600, 1000))]:
            node.query(
                "shop",
                "CREATE TABLE orders (id INT, customer INT, amount DECIMAL(9,2)) DUPLICATE KEY(id) DISTRIBUTED BY HASH(id) BUCKETS 2",
            )
            node.query(
                "shop",
                "INSERT INTO orders VALUES " + ",".join(f"({i}, {i % 10}, {i}.25)" for i in ids),
            )
        cls.b.query(
            "shop",
            "CREATE TABLE customers (id INT, name STRING) UNIQUE KEY(id) DISTRIBUTED BY HASH(id) BUCKETS 1",
        )
        cls.b.query(
            "shop",
            "INSERT INTO customers VALUES " + ",".join(f"({i}, 'o''c{i}')" for i in range(10)),
        )
        builder = SparkSession.builder.master("local[2,2]").config("spark.sql.shuffle.partitions", "2").config("spark.ui.enabled", "false")
        cls.spark = builder.config("spark.driver.bindAddress", "127.0.0.1").config("spark.driver.host", "127.0.0.1").getOrCreate()
        cls.addClassCleanup(cls.spark.stop)
        cls.spark.sparkContext.setLogLevel("OFF")
        cls.spark.sparkContext.addPyFile(str(Path(__file__)))
        doric_spark.register(cls.spark)
        cls.spark.dataSource.register(Forgetful)

    def read(self, *nodes: Node) -> DataFrameReader:
        return self.spark.read.format("doric").option("nodes", ",".join(n.address for n in nodes))

    def test_join_two_nodes_and_write_back_with_retries(self) -> None:
        self.a.query("shop", "CREATE TABLE joined (id INT, name STRING, amount DECIMAL(9,2))")
        orders, customers = (
            self.read(self.a, self.b).load("shop.orders"),
            self.read(self.b).load("shop.customers"),
        )
        joined = orders.join(customers.withColumnRenamed("id", "customer"), "customer").select("id", "name", "amount")
        joined.repartition(2).write.format("forgetful").option("nodes", self.a.address).mode("append").save("shop.joined")

        (totals,) = self.a.query(
            "shop",
            "SELECT count(*), count(DISTINCT id), count(DISTINCT name), sum(amount) FROM joined",
        )
        self.assertEqual([float(v) for v in totals.values()], [1000, 1000, 10, 499_750])
        states = [row["TransactionStatus"] for row in self.a.query("shop", "SHOW TRANSACTION WHERE Label LIKE 'spark%'")]
        self.assertEqual(sorted(states), ["ABORTED", "ABORTED", "VISIBLE", "VISIBLE"])

    def test_partitions_are_tablets_and_filters_reach_the_node(self) -> None:
        orders = self.read(self.a, self.b).load("shop.orders")
        self.assertEqual(orders.select(F.spark_partition_id()).distinct().count(), 4)
        self.assertEqual([orders.where("id >= 990").count(), orders.count()], [10, 1000])
        before = metric(self.b, "query_sent_rows")
        chosen = self.read(self.b).option("columns", "id").option("where", "id % 400 = 1").load("shop.orders")
        self.assertEqual([tuple(r) for r in chosen.collect()], [(801,)])
        self.assertLess(metric(self.b, "query_sent_rows") - before, 10)

    def test_types_round_trip_and_a_failed_job_leaves_nothing(self) -> None:
        self.b.query(
            "shop",
            "CREATE TABLE kinds (k TINYINT NOT NULL, t DATETIME(3), d DECIMAL(20,2), a ARRAY<DATE>, m MAP<STRING,DOUBLE>)",
        )
        row = (
            1,
            datetime.datetime.fromisoformat("2026-03-01 10:00:00.125"),
            decimal.Decimal("1.50"),
            [datetime.date(2026, 1, 2), None],
            {"x": 0.5},
        )
        schema = "k INT, t TIMESTAMP_NTZ, d DECIMAL(20,2), a ARRAY<DATE>, m MAP<STRING,DOUBLE>"

        def save(*rows: tuple[object, ...]) -> None:
            frame = self.spark.createDataFrame(list(rows), schema)
            frame.write.format("doric").option("nodes", self.b.address).mode("append").save("shop.kinds")

        with self.assertRaisesRegex(PySparkException, "cannot convert"):
            save(row, (1000, *row[1:]))
        save(row)
        self.assertEqual([tuple(r) for r in self.read(self.b).load("shop.kinds").collect()], [row])


if __name__ == "__main__":
    unittest.main()

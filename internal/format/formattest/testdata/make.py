"""Writes the fixtures with pyarrow, and digests of the values that pyarrow reads.

    python make.py [FOLDER OF PUBLIC FILES]

A digest covers one column, spelled as formattest.Spell spells it. polars.arrow is not written here. Polars 1.44 made it:

    pl.DataFrame({"i": [1, None, 3], "c": pl.Series(["x", "y", None], dtype=pl.Categorical)}).write_ipc("polars.arrow")
"""

import datetime
import decimal
import functools
import hashlib
import math
import random
import struct
import sys
import uuid
import zipfile
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq

HERE = Path(__file__).parent
DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
decimal.getcontext().prec = 100


def text(value: str) -> str:
    return "x" + value.encode().hex()


def clock(value: int, digits: int) -> str:
    seconds, fraction = divmod(abs(value), 10**digits)
    whole = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return text("-" * (value < 0) + whole + (f".{fraction:0{digits}}" if digits else ""))


def spell_scalar(s: pa.Scalar) -> str:
    t, types = s.type, pa.types
    if not s.is_valid:
        return "N"
    if types.is_dictionary(t) or types.is_run_end_encoded(t):
        return spell_scalar(s.value)
    if isinstance(t, pa.BaseExtensionType):
        return text(str(s.as_py())) if t == pa.uuid() else spell_scalar(s.value)
    if types.is_union(t):
        members = ["N"] * t.num_fields
        members[s.type_code] = spell_scalar(s.value)
        return "{" + ",".join([str(s.type_code), *members]) + "}"
    if types.is_struct(t):
        return "{" + ",".join(spell_scalar(s[i]) for i in range(len(s))) + "}"
    if types.is_nested(t):
        return "[" + ",".join(map(spell_scalar, s.values)) + "]"
    if types.is_timestamp(t):
        return str(s.value * 10**6 // 10 ** DIGITS[t.unit])
    if types.is_time(t) or types.is_duration(t):
        return clock(s.value, DIGITS[t.unit])
    if types.is_date(t):
        return str(s.value // (86_400_000 if t == pa.date64() else 1))
    if types.is_decimal(t):
        return text(f"{s.as_py():f}") if t.precision > 38 else str(int(s.as_py().scaleb(t.scale)))
    return spell_value(s.as_py())


def spell_value(value: float | str | bytes | None) -> str:
    if isinstance(value, float):
        return "nan" if math.isnan(value) else struct.pack(">d", value).hex()
    if isinstance(value, str):
        return text(value)
    if isinstance(value, bytes):
        return "x" + value.hex()
    return "N" if value is None else str(int(value))


def spell(values: pa.ChunkedArray) -> list[str]:
    if pa.types.is_integer(values.type) or values.type == pa.string():  # Only for speed.
        return [spell_value(v) for v in values.to_pylist()]
    return [spell_scalar(s) for s in values]


def read(path: Path) -> pa.Table:
    if path.suffix == ".parquet":
        return pq.ParquetFile(path).read()
    if path.suffix == ".orc":
        return pyarrow.orc.read_table(path)
    return (pa.ipc.open_file(path) if path.suffix == ".arrow" else pa.ipc.open_stream(path)).read_all()


def write_digests(name: str, folder: Path, paths: list[Path]) -> None:
    lines = []
    for path in sorted(paths):
        table = read(path)
        sums = [hashlib.sha256("".join(v + "\n" for v in spell(c)).encode()).hexdigest()[:8] for c in table.columns]
        lines.append(" ".join([str(path.relative_to(folder)), str(table.num_rows), *sums]) + "\n")
    (HERE / name).write_text("".join(lines))


rng = random.Random(1)


def value(t: pa.DataType, row: int) -> object:
    """Returns a value that drifts upwards with the row, so that statistics can tell rows apart."""
    types, near = pa.types, row + rng.randrange(-20, 20)
    if rng.random() < 0.15 or types.is_null(t):
        return None
    if types.is_struct(t):
        return {f.name: value(f.type, row) for f in t}
    if types.is_map(t):
        return [(f"k{i}", value(t.item_type, row)) for i in range(rng.randrange(3))]
    if types.is_nested(t):
        return [value(t.value_type, row) for _ in range(t.list_size if types.is_fixed_size_list(t) else rng.randrange(4))]
    if types.is_boolean(t):
        return near // 150 % 2 == 0
    if types.is_integer(t):
        bits = t.bit_width
        if rng.random() < 0.02:
            return rng.randrange(2**bits) - types.is_signed_integer(t) * 2 ** (bits - 1)
        return abs(near) % 128 if bits == 8 else abs(near)
    if types.is_floating(t):
        return rng.choice([math.nan, -0.0, math.inf]) if rng.random() < 0.01 else near / 4 - 20
    if types.is_decimal(t):
        return decimal.Decimal((near - 100) * 10 ** (t.precision - 4) + row % 10).scaleb(-t.scale)
    if types.is_date(t):
        return datetime.date(1969, 6, 1) + datetime.timedelta(near)
    if types.is_time(t):
        return abs(near) * 61
    if types.is_temporal(t):
        return (near - 100) * (86_401 * 10 ** DIGITS[t.unit] + DIGITS[t.unit] * 7 * 10 ** (DIGITS[t.unit] // 2))
    if types.is_fixed_size_binary(t):
        return (near * 97).to_bytes(t.byte_width, "big", signed=True)
    word = f"{near // 8:04}" + rng.choice(["", "é", " a longer value than most"])
    return word if "string" in str(t) else word.encode() + b"\xff"


def table(rows: int, types: dict[str, pa.DataType]) -> pa.Table:
    return pa.table({name: pa.array([value(t, row) for row in range(rows)], t) for name, t in types.items()})


# Nested columns come first, so that a field's position differs from its leaf's.
COMMON = {
    "deep": pa.list_(pa.struct({"m": pa.map_(pa.string(), pa.list_(pa.int32())), "b": pa.bool_()})),
    "pair": pa.struct({"s": pa.string(), "in": pa.struct({"x": pa.int64(), "d": pa.float64()})}),
    "i64": pa.int64(),
    "lists": pa.list_(pa.list_(pa.string())),
    "i8": pa.int8(),
    "i16": pa.int16(),
    "i32": pa.int32(),
    "flag": pa.bool_(),
    "f32": pa.float32(),
    "f64": pa.float64(),
    "text": pa.string(),
    "bytes": pa.binary(),
    "narrow": pa.decimal128(9, 2),
    "wide": pa.decimal128(38, 9),
    "day": pa.date32(),
    "nanos": pa.timestamp("ns"),
    "instant": pa.timestamp("us", "UTC"),
}
RARE = {
    "u8": pa.uint8(),
    "u16": pa.uint16(),
    "u32": pa.uint32(),
    "u64": pa.uint64(),
    "f16": pa.float16(),
    "millis": pa.timestamp("ms"),
    "time32": pa.time32("ms"),
    "time64": pa.time64("ns"),
    "long": pa.decimal256(60, 5),
    "fixed": pa.binary(3),
    "nothing": pa.null(),
}
ARROW_ONLY = {
    "large": pa.large_list(pa.large_string()),
    "views": pa.list_view(pa.string_view()),
    "large_views": pa.large_list_view(pa.binary_view()),
    "triple": pa.list_(pa.int16(), 3),
    "d32": pa.decimal32(8, 1),
    "d64": pa.decimal64(17, 3),
    "day64": pa.date64(),
    "seconds": pa.timestamp("s"),
    "span": pa.duration("us"),
}


def with_uuid(t: pa.Table) -> pa.Table:
    return t.append_column(
        "id",
        pa.array(
            [uuid.UUID(int=rng.getrandbits(128)).bytes for _ in range(len(t))],
            pa.uuid(),
        ),
    )


def write_parquet(common: pa.Table) -> None:
    def write(name: str, t: pa.Table, **options: object) -> None:
        pq.write_table(
            t,
            HERE / f"{name}.parquet",
            write_batch_size=37,
            data_page_size=150,
            store_schema=False,
            **options,
        )

    write(
        "indexed",
        common,
        row_group_size=250,
        write_page_index=True,
        dictionary_pagesize_limit=200,
    )
    small = common.slice(80, 100)
    write(
        "v2",
        small,
        data_page_version="2.0",
        compression="zstd",
        write_page_checksum=True,
        store_decimal_as_integer=True,
    )
    write(
        "int96",
        small.select(["nanos"]),
        use_deprecated_int96_timestamps=True,
        compression="brotli",
    )
    write("types", with_uuid(table(60, RARE)), compression="gzip")
    write("empty", common.slice(0, 0))
    encodings = {
        "i32": "DELTA_BINARY_PACKED",
        "i64": "DELTA_BINARY_PACKED",
        "text": "DELTA_BYTE_ARRAY",
        "wide": "DELTA_BYTE_ARRAY",
        "bytes": "DELTA_LENGTH_BYTE_ARRAY",
        "f32": "BYTE_STREAM_SPLIT",
        "f64": "BYTE_STREAM_SPLIT",
        "narrow": "BYTE_STREAM_SPLIT",
        "flag": "RLE",
    }
    path = HERE / "encodings.parquet"
    pq.write_table(
        common.select(list(encodings)),
        path,
        use_dictionary=False,
        column_encoding=encodings,
        compression="lz4",
    )


def write_orc(common: pa.Table) -> None:
    def write(name: str, t: pa.Table, **options: object) -> None:
        pyarrow.orc.write_table(t, HERE / f"{name}.orc", row_index_stride=50, **options)

    write(
        "indexed",
        common,
        batch_size=250,
        stripe_size=1,
        compression="zlib",
        dictionary_key_size_threshold=0.6,
    )
    small = common.slice(80, 120)
    write("v1", small, file_version="0.11", dictionary_key_size_threshold=1.0)
    for codec in ["snappy", "lz4", "zstd"]:
        write(
            codec,
            small.select(["text", "i64", "f64"]),
            compression=codec,
            compression_strategy="compression",
        )
    tags = pa.array([row % 3 % 2 for row in range(60)], pa.int8())
    members = [pa.array(range(60)), pa.array(map(str, range(60)))]
    write("union", pa.table({"u": pa.UnionArray.from_sparse(tags, members)}))


def write_arrow() -> None:
    t = with_uuid(table(40, COMMON | RARE | ARROW_ONLY))
    t = t.append_column("runs", pa.RunEndEncodedArray.from_arrays([3, 17, 40], ["a", None, "c"]))
    t = t.append_column("coded", t["text"].dictionary_encode()).append_column("coded_int", t["i32"].dictionary_encode())
    with pa.ipc.new_file(
        HERE / "types.arrow",
        t.schema,
        options=pa.ipc.IpcWriteOptions(compression="lz4"),
    ) as file:
        file.write_table(t)
    coded = pa.dictionary(pa.int8(), pa.string())
    options = pa.ipc.IpcWriteOptions(compression="zstd", emit_dictionary_deltas=True)
    with pa.ipc.new_stream(HERE / "deltas.arrows", pa.schema({"c": coded}), options=options) as stream:
        for words in [["a", None, "b"], ["a", "b", "c", "a"], ["z"], []]:
            stream.write_batch(pa.record_batch({"c": pa.array(words, coded)}))


def add_to(archive: zipfile.ZipFile, name: str, write: Callable[..., None], t: pa.Table, **options: object) -> None:
    sink = pa.BufferOutputStream()
    write(t, sink, **options)
    archive.writestr(zipfile.ZipInfo(name), sink.getvalue().to_pybytes(), zipfile.ZIP_DEFLATED)


def write_stream(t: pa.Table, sink: pa.NativeFile, compression: str | None = None) -> None:
    with pa.ipc.new_stream(sink, t.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as stream:
        stream.write_table(t)


def write_bombs() -> None:
    """Writes valid files of a few kilobytes that take hundreds of megabytes to decode."""
    size = 20_000_000
    text, nulls = pa.array([b"a" * 5 * size]), pa.ListArray.from_arrays([0, size], pa.nulls(size, pa.int8()))
    repeats = pa.ListArray.from_arrays([0, 3000], pa.array(["1" * 100_000] * 3000))
    with zipfile.ZipFile(HERE / "bombs.zip", "w") as bombs:
        add = functools.partial(add_to, bombs)
        for name, values in {"text": text, "nulls": nulls}.items():
            t = pa.table(dict.fromkeys("abcd", values))
            add(f"{name}.parquet", pq.write_table, t, compression="zstd", write_statistics=False)
            add(f"{name}.orc", pyarrow.orc.write_table, t, compression="zstd", compression_block_size=4 << 20)
            add(f"{name}.arrows", write_stream, t, compression="zstd")
        prefixes = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
        add("prefixes.parquet", pq.write_table, pa.table({"a": repeats}), write_statistics=False, **prefixes)
        documents = pa.ListArray.from_arrays([0, 3000], repeats.values.cast(pa.json_()))
        add("documents.parquet", pq.write_table, pa.table({"a": documents}), write_statistics=False)
        add("nothing.arrows", write_stream, pa.table({"a": pa.ListArray.from_arrays([0, size], pa.nulls(size))}))


def write_seeds() -> None:
    """Writes a tiny file of each type for the fuzzers, which are slow on large seeds and blind to compressed ones."""
    rows = 10
    with zipfile.ZipFile(HERE / "seeds.zip", "w") as seeds:
        add = functools.partial(add_to, seeds)
        columns = table(rows, COMMON | RARE | ARROW_ONLY)
        columns = columns.append_column("runs", pa.RunEndEncodedArray.from_arrays([3, rows], ["a", None]))
        columns = columns.append_column("coded", columns["text"].dictionary_encode())
        encodings = {"i64": "DELTA_BINARY_PACKED", "text": "DELTA_BYTE_ARRAY", "f64": "BYTE_STREAM_SPLIT", "flag": "RLE"}
        for i, name in enumerate(columns.column_names):
            t = pa.table({"n": pa.array(range(rows), pa.int32()), "v": columns[name]})
            add(f"{name}.arrows", write_stream, t.select(["v"]), compression={"i32": "lz4", "i16": "zstd"}.get(name))
            if name in COMMON:
                codec = "snappy" if name == "i32" else "uncompressed"
                add(f"{name}.orc", pyarrow.orc.write_table, t, row_index_stride=5, compression=codec)
                add(f"{name}.1.orc", pyarrow.orc.write_table, t, file_version="0.11", dictionary_key_size_threshold=1.0)
            if name in COMMON | RARE:
                options = {"compression": "snappy" if name == "i32" else "none", "store_schema": False}
                paged = {"write_batch_size": 5, "data_page_size": 1, "write_page_index": True, "data_page_version": f"{1 + i % 2}.0"}
                add(f"{name}.parquet", pq.write_table, t, **options, **paged)
            if name in encodings:
                add(f"{name}.1.parquet", pq.write_table, t, **options, use_dictionary=False, column_encoding={"v": encodings[name]})


def main() -> None:
    common = table(600, COMMON)
    writers: list[Callable[[pa.Table], None]] = [write_parquet, write_orc]
    for write in writers:
        write(common)
    write_arrow()
    write_seeds()
    write_bombs()
    write_digests(
        "fixtures.txt",
        HERE,
        [p for p in HERE.iterdir() if p.suffix not in {".py", ".txt", ".zip"}],
    )
    if len(sys.argv) > 1:
        misread = {"TestOrcFile.testTimestamp.orc", "int96_from_spark.parquet"}
        folder = Path(sys.argv[1])
        write_digests(
            "public.txt",
            folder,
            [p for p in folder.glob("*/*") if p.name not in misread],
        )


if __name__ == "__main__":
    main()

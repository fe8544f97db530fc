"""A table's buffers as Arrow."""

import json
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ..messages import Note
from .channel import Channel, plain_attributes

WIDE_INTEGER = pa.decimal128(20, 0)  # holds every int64 and uint64; the engine sends their digits


def _metadata(attributes: Note) -> dict[str, str] | None:
    plain = plain_attributes(attributes)
    return {key: value if isinstance(value, str) else json.dumps(value) for key, value in plain.items()} or None


def _is_spelled(column: Note) -> bool:
    return bool(column["wide"] and column["dtype"] == "string")


def schema_of(table: Note) -> pa.Schema:
    fields = []
    for column in table["columns"]:
        kind = WIDE_INTEGER if _is_spelled(column) else pa.type_for_alias(column["dtype"])
        for _ in range(column["depth"]):
            kind = pa.list_(kind)
        fields.append(pa.field(column["name"], kind, metadata=_metadata(column["attributes"])))
    return pa.schema(fields, metadata=_metadata(table["attributes"]))


def _read_column(column: Note, rows: int, channel: Channel) -> pa.Array:
    """A row whose source file lacked the column is null."""
    levels = [np.frombuffer(channel.buffer(), np.int64) for _ in range(column["depth"])]
    values, text, validity, absent = (channel.buffer() for _ in range(4))
    count = int(levels[-1][-1]) if levels else rows
    mask = pa.array(np.frombuffer(absent, bool)) if absent else None
    buffers = [pa.py_buffer(validity) if validity else None, pa.py_buffer(values)]
    if mask is not None and not levels and not validity:
        buffers[0] = pa.array(~np.frombuffer(absent, bool)).buffers()[1]
    if column["dtype"] == "null":
        array = pa.nulls(count)
    elif column["dtype"] == "string":
        array = pa.Array.from_buffers(pa.large_string(), count, [*buffers, pa.py_buffer(text)]).cast(pa.string())
        array = array.cast(WIDE_INTEGER) if _is_spelled(column) else array
    else:
        array = pa.Array.from_buffers(pa.type_for_alias(column["dtype"]), count, buffers)
    for level, offsets in reversed(list(enumerate(levels))):
        array = pa.ListArray.from_arrays(pa.array(offsets).cast(pa.int32()), array, mask=None if level else mask)
    return array


def batches_of(table: Note, channel: Channel) -> Iterator[pa.RecordBatch]:
    schema = schema_of(table)
    for note in channel.notes("rows"):
        yield pa.record_batch(
            [_read_column(column, note["rows"], channel) for column in table["columns"]], schema=schema
        )
